#include "ui/text/gpu_text.h"

#include <math.h>

#include "analysis/cause/activities.h"
#include "analysis/stream_pace.h"
#include "base/memory.h"
#include "ui/text/outsider_text.h"
#include "ui/text/stack_text.h"

/* From the program's own function on: the libraries between it and the driver are the same in every such call. */
static void print_call(const struct printer *printer, const char *lead, const struct stack *stack) {
    const struct stack *own = stack;
    while (own && location_is_third_party(own->location))
        own = own->caller;
    if (!stack)
        return;
    print(printer, PLAIN, "%s", lead);
    print_brief_stack(printer, own && (own->caller || own->location->line) ? own : stack, 0);
}

static void print_times(const struct printer *printer, struct gpu_figures figures) {
    print(printer, STRONG, "the GPU");
    print(printer, PLAIN, " took %s", duration_words(figures.busy_ns).text);
    if (figures.usual_ns)
        print(printer, PLAIN, ", against %s usually", duration_words(figures.usual_ns).text);
}

void print_gpu_cause(const struct printer *printer, const struct cause *cause) {
    if (cause_is_extra_gpu_work(cause) || !cause->via_count) {
        print_times(printer, cause->gpu);
        print_call(printer, ", for work submitted in ", cause->stack);
        return;
    }
    const struct via_step *waiter = &cause->via[cause->via_count - 1];
    char *label = thread_group_label(&waiter->thread_group);
    print(printer, THREAD, "%s", label);
    free(label);
    print(printer, PLAIN, " waited for the GPU");
    print_call(printer, " in ", waiter->stack);
    if (cause->gpu.usual_ns) {
        print(printer, PLAIN, "; ");
        print_times(printer, cause->gpu);
    } else {
        print_call(printer, ", for work submitted in ", cause->stack);
    }
}

json_t *gpu_figures_json(struct gpu_figures figures) {
    return json_pack("{s:o, s:o}", "gpu_ns", figures.busy_ns ? json_integer(figures.busy_ns) : json_null(),
                     "gpu_usual_ns", figures.usual_ns ? json_integer(figures.usual_ns) : json_null());
}

void print_gpu_clause(const struct printer *printer, const struct cause *cause) {
    if (cause->gpu_rival.kind) {
        print(printer, PLAIN, "; at about that time, ");
        print_outsider(printer, &cause->gpu_rival);
        print(printer, PLAIN, " took the GPU");
    }
    if (cause->evicted_bytes)
        print(printer, PLAIN, "%s %.0f MiB of the program's video memory was evicted",
              cause->gpu_rival.kind ? ", and" : "; at about that time,", (double)cause->evicted_bytes / (1 << 20));
}

void add_gpu_to_cause_json(json_t *object, const struct cause *cause) {
    json_object_update_new(object, gpu_figures_json(cause->gpu));
    json_object_set_new(object, "gpu_taken_by", outsider_json(&cause->gpu_rival));
    json_object_set_new(object, "evicted_bytes", json_count(cause->evicted_bytes));
}

static const struct {
    const char *key, *noun;
} BOTTLENECK_WORDS[BOTTLENECKS] = {
    [BOTTLENECK_CPU] = {"cpu", "the CPU"},
    [BOTTLENECK_GPU] = {"gpu", "the GPU"},
    [BOTTLENECK_DISPLAY] = {"display", "the display"},
    [BOTTLENECK_LIMITER] = {"limiter", "its own limiter"},
    [BOTTLENECK_DRIVER] = {"gpu or display", "the GPU or the display"},
};

void print_pace(const struct printer *printer, const struct stream_report *stream) {
    struct stream_pace pace = stream_pace_of(stream);
    print(printer, PLAIN, "set by ");
    print(printer, STRONG, "%s", BOTTLENECK_WORDS[pace.set_by].noun);
    if (pace.share < 0.85)
        print(printer, PLAIN, ", for about %.0f%% of the time", 10 * round(10 * pace.share));
    if (pace.gpu_share > 0 && stream->totals.gpu.count)
        print(printer, PLAIN, "; the GPU is busy for %.0f%% of a frame", ceil(100 * pace.gpu_share));
    if (pace.set_by == BOTTLENECK_DRIVER)
        print(printer, FAINT, "; judder run --gpu tells which");
}

void print_gpu_usage(const struct printer *printer, const struct stream_report *stream) {
    const struct gpu_usage *usage = &stream->gpu_usage;
    const struct gpu_rival *rival = gpu_usage_main_rival(usage);
    if (usage->known & GPU_USAGE_BUSY)
        print(printer, PLAIN, "busy for this program for %.0f%% of the time%s",
              100 * gpu_usage_share(usage, usage->busy_ns), usage->known & GPU_USAGE_MEMORY ? ", with " : "");
    if (usage->known & GPU_USAGE_MEMORY)
        print(printer, PLAIN, "up to %.0f MiB of memory", (double)usage->most_memory_bytes / (1 << 20));
    if (usage->evicted_bytes >= GPU_LEAST_EVICTED_BYTES)
        print(printer, WARNING, "; %.0f MiB was evicted from video memory", (double)usage->evicted_bytes / (1 << 20));
    if (rival) {
        print(printer, PLAIN, "; ");
        print_outsider(printer, &(struct outsider){OUTSIDER_PROCESS, .id = rival->pid, rival->name});
        print(printer, PLAIN, " used the GPU for %.0f%% of the time", 100 * gpu_usage_share(usage, rival->busy_ns));
    }
}

static json_t *text_json(void (*print_text)(const struct printer *, const struct stream_report *),
                         const struct stream_report *stream) {
    char *text = NULL;
    size_t size = 0;
    struct printer printer = {open_memstream(&text, &size), NULL};
    if (!printer.out)
        out_of_memory();
    print_text(&printer, stream);
    if (fclose(printer.out))
        out_of_memory();
    json_t *value = json_string(text);
    free(text);
    return value;
}

json_t *pace_json(const struct stream_report *stream) {
    struct stream_pace pace = stream_pace_of(stream);
    if (!pace.set_by)
        return json_null();
    return json_pack("{s:s, s:f, s:o}", "set_by", BOTTLENECK_WORDS[pace.set_by].key, "time_pct", 100 * pace.share,
                     "text", text_json(print_pace, stream));
}

json_t *gpu_usage_json(const struct stream_report *stream) {
    const struct gpu_usage *usage = &stream->gpu_usage;
    if (!gpu_usage_is_known(usage))
        return json_null();
    const struct gpu_rival *rival = gpu_usage_main_rival(usage);
    json_t *other = !rival ? json_null()
                           : json_pack("{s:s, s:o, s:f}", "name", rival->name, "pid",
                                       rival->pid ? json_integer(rival->pid) : json_null(), "busy_pct",
                                       100 * gpu_usage_share(usage, rival->busy_ns));
    return json_pack(
        "{s:o, s:o, s:o, s:o, s:o}", "busy_pct",
        usage->known & GPU_USAGE_BUSY ? json_real(100 * gpu_usage_share(usage, usage->busy_ns)) : json_null(),
        "memory_bytes", usage->known & GPU_USAGE_MEMORY ? json_count(usage->most_memory_bytes) : json_null(),
        "evicted_bytes", usage->known & GPU_USAGE_EVICTION ? json_count(usage->evicted_bytes) : json_null(), "other",
        other, "text", text_json(print_gpu_usage, stream));
}

void print_gpu_brief(const struct printer *printer, const struct stream_report *stream) {
    struct stream_pace pace = stream_pace_of(stream);
    const struct gpu_usage *usage = &stream->gpu_usage;
    if (stream->totals.gpu.count)
        print(printer, PLAIN, " · GPU %s",
              duration_words((int64_t)distribution_percentile_ns(&stream->totals.gpu, 50)).text);
    else if (usage->known & GPU_USAGE_BUSY)
        print(printer, PLAIN, " · GPU %.0f%%", 100 * gpu_usage_share(usage, usage->busy_ns));
    if (pace.set_by)
        print(printer, FAINT, " · paced by %s", BOTTLENECK_WORDS[pace.set_by].noun);
}
