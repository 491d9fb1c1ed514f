/* Reads a blocked Guile thread from the recorder. */
#include "runtimes/guile/frames.h"
#include "runtimes/guile/procedures.h"
#include "runtimes/runtime.h"

static bool walk_thread(const struct runtime_process *process, const struct runtime_walk *wanted) {
    const struct jd_guile_layout *layout = process->layout;
    struct jd_memory memory = {process->read, process->context, false};
    struct jd_guile_walk walk;
    if (!jd_guile_walk_start(&walk, &memory, layout, jd_memory_u64(&memory, wanted->handle + layout->thread_offset)))
        return true;
    do {
        struct jd_guile_procedure procedure;
        const struct jd_guile_source *source = &procedure.source;
        enum jd_guile_code code = jd_guile_describe(&memory, layout, walk.ip, &procedure);
        if (code == JD_GUILE_GLUE)
            continue;
        if (code == JD_GUILE_NO_CODE ||
            !wanted->add_frame(wanted->context,
                               &(struct runtime_frame){procedure.name, source->file, source->first_line, source->line,
                                                       jd_guile_walk_anchor(&walk)}))
            return false;
    } while (jd_guile_walk_step(&walk));
    return jd_guile_walk_is_whole(&walk);
}

const struct runtime_reader guile_reader = {.walk = walk_thread, .hides_c_library = true};
