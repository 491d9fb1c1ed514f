/* Counts calls as statprof does, by the apply hook of Guile's debugging engine. The hook belongs to a thread, and no
 * function of Guile's sets it for a thread that has yet to run Scheme. So this sets the thread's fields itself. */
#include "runtimes/guile/inprocess/state.h"

enum { DEBUG_ENGINE = 1, EMPTY_LIST = 0x304, ONE = 1 << 2 | 2, UNSPECIFIED = 0x804 };

/* The operations of the stub of a primitive that takes one argument. */
enum { STUB_CALL = 3, STUB_HANDLE_INTERRUPTS, STUB_RETURN, STUB_OPERATIONS };

/* An object's words after its tag: a program's code, a hook's list of procedures, a frame's struct scm_frame. */
enum { CONTENT = 1, FRAME_IP = 3 };

static struct {
    uintptr_t *(*make_primitive)(const char *name, int required, int optional, int rest, uintptr_t (*)(uintptr_t *));
    uintptr_t (*keep_forever)(uintptr_t *object);
    uintptr_t *(*make_hook)(uintptr_t arity);
    uintptr_t (*cons)(uintptr_t *first, uintptr_t rest);
} guile;

static uintptr_t *counter; /* the procedure on each thread's hook */

static __attribute__((noinline)) uintptr_t jd_count_call_of_frame(uintptr_t *frame) {
    struct jd_tested_pages pages;
    pages.tests = 0;
    struct jd_memory memory = {jd_read_own_memory, &pages, false};
    struct jd_guile_location callee = jd_guile_locate(&memory, ((const uintptr_t *)frame[CONTENT])[FRAME_IP]);
    if (callee.code != JD_GUILE_GLUE)
        jd_runtime_count_call(callee.function);
    return UNSPECIFIED;
}

bool jd_guile_counting_attach(const struct jd_dynamic *library) {
    guile.make_primitive = (__typeof__(guile.make_primitive))jd_dynamic_function(library, "scm_c_make_gsubr");
    guile.keep_forever = (__typeof__(guile.keep_forever))jd_dynamic_function(library, "scm_permanent_object");
    guile.make_hook = (__typeof__(guile.make_hook))jd_dynamic_function(library, "scm_make_hook");
    guile.cons = (__typeof__(guile.cons))jd_dynamic_function(library, "scm_cons");
    return guile.make_primitive && guile.keep_forever && guile.make_hook && guile.cons;
}

/* Each thread gets a hook of its own, to which the program may add. */
static void set_hook(uintptr_t thread) {
    uintptr_t *hook = guile.make_hook(ONE);
    hook[CONTENT] = guile.cons(counter, EMPTY_LIST);
    *(uintptr_t **)(thread + JD_GUILE_APPLY_HOOK) = hook;
    *(int *)(thread + JD_GUILE_TRACE_LEVEL) = 1;
    *(uint8_t *)(thread + JD_GUILE_APPLY_HOOK_ENABLED) = true;
    *(uint8_t *)(thread + JD_GUILE_DISABLE_MCODE) = true;
}

void jd_guile_counting_add_thread(uintptr_t thread) {
    *(uint8_t *)(thread + JD_GUILE_ENGINE) = DEBUG_ENGINE;
    if (ACQUIRE(counter))
        set_hook(thread);
}

void jd_guile_counting_start(uintptr_t thread) {
    uintptr_t *procedure = guile.make_primitive("judder-count-call", 1, 0, 0, jd_count_call_of_frame);
    guile.keep_forever(procedure);
    /* Hooks are off while a hook runs. A signal's handler that ran there would go uncounted, and one that threw would
     * leave them off. So this primitive returns without handling interrupts. */
    uint32_t *stub = (uint32_t *)procedure[CONTENT];
    if ((stub[STUB_CALL] & 0xFF) == JD_GUILE_SUBR_CALL)
        stub[STUB_HANDLE_INTERRUPTS] = stub[STUB_RETURN];
    RELEASE(counter, procedure);
    set_hook(thread);
}

/* The hook is called from a procedure's first operation, and through a frame that returns to libguile. */
bool jd_guile_is_counting(struct jd_memory *memory, uint64_t ip) {
    const uintptr_t *procedure = ACQUIRE(counter);
    return procedure && (ip - procedure[CONTENT] < (uint64_t)STUB_OPERATIONS * JD_GUILE_OPERATION ||
                         jd_guile_in_library(&jd_guile, ip) || jd_memory_u32(memory, ip) == JD_GUILE_INSTRUMENT_ENTRY);
}
