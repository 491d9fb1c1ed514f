#include "ui/text/gpu_text.h"

#include "analysis/cause/activities.h"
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
