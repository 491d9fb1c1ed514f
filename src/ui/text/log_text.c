#include "ui/text/log_text.h"

#include <inttypes.h>
#include <strings.h>

#include "base/units.h"
#include "ui/text/gpu_text.h"

bool is_compositor(const struct stream_report *stream) {
    static const char *const NAMES[] = {"dwm.exe",      "gamescope", "gamescope-wl", "gnome-shell", "Hyprland",
                                        "kwin_wayland", "kwin_x11",  "sway",         "weston",      "Xwayland"};
    for (size_t index = 0; index < COUNT_OF(NAMES); index++)
        if (!strcasecmp(stream->name, NAMES[index]))
            return true;
    return false;
}

void print_sampled(const struct printer *printer, const struct stream_report *stream) {
    print(printer, PLAIN,
          " was sampled %s, at %.1f fps on average: ", counted_words(stream->totals.frames, "time").text,
          totals_average_fps(&stream->totals));
    print(printer, WARNING, "the rows are not frames, so late frames cannot be counted");
    end_line(printer);
    print(printer, FAINT, "MangoHud logs every frame with log_interval=0.");
    end_line(printer);
}

static int by_time_lost(const void *a, const void *b) {
    const struct hitch *first = *(const struct hitch *const *)a;
    const struct hitch *second = *(const struct hitch *const *)b;
    int order = COMPARE(hitch_lost_ns(second), hitch_lost_ns(first));
    return order ? order : COMPARE(first->number, second->number);
}

void print_gpu_reason(const struct printer *printer, const struct hitch *hitch) {
    if (!hitch->gpu_reason.busy_ns)
        return;
    print(printer, PLAIN, ": ");
    print_gpu_cause(printer, &(struct cause){KIND_GPU, .gpu = hitch->gpu_reason});
}

void print_gpu_share(const struct printer *printer, const struct stream_report *stream) {
    uint64_t count = 0;
    int64_t lost_ns = 0;
    ARRAY_EACH (hitch, stream->hitches) {
        count += hitch->gpu_reason.busy_ns != 0;
        lost_ns += hitch->gpu_reason.busy_ns ? hitch_lost_ns(hitch) : 0;
    }
    if (!stream->totals.gpu.count || !stream->hitches.count)
        return;
    print(printer, PLAIN, "Extra work on the GPU explains %s of the %s", count ? count_words(count).text : "none",
          counted_words(stream->hitches.count, "hitch").text);
    if (count)
        print(printer, PLAIN, ", which lost %s", duration_words(lost_ns).text);
    print(printer, PLAIN, ".");
    end_line(printer);
}

static void print_hitch(const struct printer *printer, const struct report *report, const struct hitch *hitch) {
    static const char *const CLASSES[] = {
        [FRAME_LATE] = "late", [FRAME_FREEZE] = "freeze", [FRAME_HANDOVER] = "handover", [FRAME_GAP] = "gap"};
    char number[24];
    snprintf(number, sizeof number, "#%" PRIu64, hitch->number);
    print(printer, STRONG, "%9s", duration_words(hitch->end_ns - hitch->start_ns).text);
    print(printer, PLAIN, "  %8s  %9.2f s", hitch->expected_ns ? duration_words(hitch->expected_ns).text : "",
          to_seconds(max_ns(hitch->start_ns - report->start_ns, 0)));
    print(printer, FAINT, "  %8s  ", number);
    print(printer, PLAIN, "%s", CLASSES[hitch->class]);
    for (size_t index = 0; index < hitch->op_count; index++) {
        print(printer, PLAIN, "%s", index ? ", " : ", with ");
        print(printer, CODE, "%s", hitch->ops[index].name);
    }
    print_gpu_reason(printer, hitch);
    end_line(printer);
}

void print_worst_hitches(const struct printer *printer, const struct report *report, const struct stream_report *stream,
                         size_t most) {
    if (!stream->hitches.count)
        return;
    ARRAY(const struct hitch *) worst = {0};
    ARRAY_EACH (hitch, stream->hitches)
        ARRAY_PUSH(worst, hitch);
    ARRAY_SORT(worst, by_time_lost);
    end_line(printer);
    print(printer, FAINT, "%9s  %8s  %11s  %8s  %s", "took", "expected", "at", "frame", "hitch");
    end_line(printer);
    size_t shown = worst.count > most + 1 ? most : worst.count;
    for (size_t index = 0; index < shown; index++)
        print_hitch(printer, report, worst.items[index]);
    if (shown < worst.count) {
        print(printer, FAINT, "and %s smaller hitches; judder report --json lists them",
              count_words(worst.count - shown).text);
        end_line(printer);
    }
    print_gpu_share(printer, stream);
    ARRAY_FREE(worst);
}

void print_skipped_rows(const struct printer *printer, const struct log_summary *log) {
    print(printer, WARNING, "Skipped %s of %s. %s", count_words(log->skipped_rows).text,
          counted_words(log->rows, "row").text, log->skipped_rows == 1 ? "It" : "The first");
    if (log->first_skipped_line)
        print(printer, WARNING, " is on line %" PRIu64 ", and", log->first_skipped_line);
    print(printer, WARNING, " %s.", log->skip_cause);
    end_line(printer);
}

void print_log_caveats(const struct printer *printer, const struct log_summary *log) {
    if (log->skipped_rows || log->displayed_frames)
        end_line(printer);
    if (log->skipped_rows)
        print_skipped_rows(printer, log);
    if (log->displayed_frames) {
        print(printer, PLAIN, "Frame generation was on for %s, which are timed by when they were displayed.",
              counted_words(log->displayed_frames, "frame").text);
        end_line(printer);
    }
}
