/* Attaches to Guile 3.0.
 *
 * libguile exports neither its threads nor its loaded code. Its calls to its own functions cannot be hooked either,
 * where it was linked with -Bsymbolic. But it tells other libraries about both: each thread goes to
 * pthread_setspecific, and each image's data to GC_add_roots. */
#include <pthread.h>

#include "inprocess/agent/hooking/stubs.h"
#include "runtimes/guile/inprocess/state.h"

enum { PAGE_BYTES = 4096, LARGEST_FRAME_BYTES = 1024 };

static uintptr_t thread_key; /* plus 1 */
static bool has_started, fits_layout;

static uint64_t bias; /* of libguile */
static uintptr_t find_variable, read_variable, name_primitive;

/* The first key that libguile sets is that of its threads. */
static uintptr_t on_set_specific(const struct jd_call *call) {
    uintptr_t key = (pthread_key_t)call->arguments[0];
    uintptr_t value = call->arguments[1];
    SWAP_IF(thread_key, 0, key + 1);
    if (LOAD(thread_key) == key + 1 && value && jd_self()) {
        struct jd_tested_pages pages = {0};
        struct jd_memory memory = {jd_read_own_memory, &pages, false};
        if (jd_memory_u64(&memory, value + JD_GUILE_PTHREAD) == (uintptr_t)pthread_self()) {
            fits_layout = true;
            jd_guile_thread = value;
            jd_own_runtime.adopt_thread();
            if (jd_runtime_counts_calls())
                jd_guile_counting_add_thread(jd_guile_thread);
        } else if (!fits_layout) {
            jd_runtime_unsupported(JD_RUNTIME_GUILE);
        }
    }
    return jd_call_real(call);
}

/* The names are in an array that only a static variable points to. That array is large, and so starts a page of the
 * collector's. It is known by the name of one primitive. */
static uint64_t find_primitive_names(struct jd_memory *memory) {
    uintptr_t variable = ((uintptr_t(*)(const char *))find_variable)("cons");
    uintptr_t primitive = ((uintptr_t(*)(uintptr_t))read_variable)(variable);
    uintptr_t name = ((uintptr_t(*)(uintptr_t))name_primitive)(primitive);
    int32_t number = jd_guile_primitive_at(memory, jd_memory_u64(memory, primitive + JD_GUILE_WORD));
    const ElfW(Ehdr) *header = (const void *)(uintptr_t)jd_guile.library;
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    for (const ElfW(Phdr) *segment = segments; number >= 0 && segment < segments + header->e_phnum; segment++) {
        uint64_t end = segment->p_type == PT_LOAD ? bias + segment->p_vaddr + segment->p_memsz : 0;
        uint64_t zeroed = (bias + segment->p_vaddr + segment->p_filesz) & ~(uint64_t)(JD_GUILE_WORD - 1);
        for (uint64_t at = zeroed; at + JD_GUILE_WORD <= end; at += JD_GUILE_WORD) {
            memory->failed = false;
            uint64_t array = jd_memory_u64(memory, at);
            if (array % PAGE_BYTES == 0 && jd_memory_u64(memory, array + (uint64_t)number * JD_GUILE_WORD) == name)
                return at;
        }
    }
    return 0;
}

/* scm_call_n's jmp_buf has its stack pointer, which glibc has rotated and mixed with the thread's pointer guard. */
static uint32_t find_jump_buffer_height(struct jd_memory *memory) {
#ifdef __x86_64__
    enum { SAVED_SP = 6 * JD_GUILE_WORD, ROTATION = 17 };
    uint64_t guard;
    __asm__("mov %%fs:0x30, %0" : "=r"(guard));
    uint64_t buffer = jd_memory_u64(memory, jd_guile_thread + JD_GUILE_REGISTERS);
    uint64_t saved = jd_memory_u64(memory, buffer + SAVED_SP);
    uint64_t height = buffer - ((saved >> ROTATION | saved << (64 - ROTATION)) ^ guard);
    return height < LARGEST_FRAME_BYTES && !memory->failed ? (uint32_t)height : 0;
#else
    (void)memory;
    return 0;
#endif
}

/* The first image is loaded when Guile has defined its primitives, and has run no Scheme yet. */
static void note_image(uintptr_t data) {
    if (!jd_guile_thread || !jd_self())
        return;
    struct jd_tested_pages pages = {0};
    struct jd_memory memory = {jd_read_own_memory, &pages, false};
    jd_guile_add_image(data);
    if (!jd_guile.jump_buffer_height)
        jd_guile.jump_buffer_height = find_jump_buffer_height(&memory);
    if (!SWAP_IF(has_started, false, true))
        return;
    memory.failed = false;
    jd_guile.primitive_names = find_primitive_names(&memory);
    if (jd_runtime_counts_calls())
        jd_guile_counting_start(jd_guile_thread);
}

static uintptr_t on_add_roots(const struct jd_call *call) {
    jd_call_real(call);
    if (!LOAD(jd_guile_collector)) {
        STORE(jd_guile_collector, call->real);
        jd_own_runtime.hide((const void *)call->real);
    }
    note_image(call->arguments[0]);
    return 0;
}

static bool detect(const struct jd_dynamic *library) {
    return jd_dynamic_function(library, "scm_major_version");
}

/* Guile cannot be asked for its version before it has started. scm_values_2 came with 3.0, and a later series whose
 * threads differ is noticed when its first thread starts. */
static bool attach(const struct jd_dynamic *library) {
    uintptr_t code = jd_dynamic_function(library, "scm_major_version");
    const struct jd_module *module = jd_guile_module_at(code);
    find_variable = jd_dynamic_function(library, "scm_c_lookup");
    read_variable = jd_dynamic_function(library, "scm_variable_ref");
    name_primitive = jd_dynamic_function(library, "scm_subr_name");
    jd_guile = (struct jd_guile_layout){0};
    if (sizeof(void *) != JD_GUILE_WORD || !jd_dynamic_function(library, "scm_values_2") || !module ||
        !jd_first_definition("GC_add_roots") || !find_variable || !read_variable || !name_primitive ||
        !jd_guile_counting_attach(library) || !jd_guile_map_tables()) {
        jd_runtime_unsupported(JD_RUNTIME_GUILE);
        return false;
    }
    bias = library->bias;
    jd_guile.library = module->start;
    jd_guile.library_end = module->end;
    jd_guile.thread_offset = (uintptr_t)&jd_guile_thread - (uintptr_t)pthread_self();
#ifdef __x86_64__
    jd_guile.jump_buffer_pc = 7 * JD_GUILE_WORD;
#else
    jd_guile.jump_buffer_pc = 11 * JD_GUILE_WORD;
#endif
    jd_own_runtime.hide((const void *)code);
    return true;
}

static const struct jd_hook IMPORTS[] = {
    {"pthread_setspecific", .around = on_set_specific},
    {"GC_add_roots", .around = on_add_roots},
    {0},
};

const struct jd_runtime jd_guile_runtime = {.detect = detect,
                                            .attach = attach,
                                            .imports = IMPORTS,
                                            .walk = jd_guile_walk_own_thread,
                                            .layout = &jd_guile,
                                            .layout_size = sizeof jd_guile};
