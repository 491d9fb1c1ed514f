/* Mono, through its profiler API: the names of compiled methods and of threads, and the collector's pauses. Any number
 * of profilers may listen, so the program's own go on working. The declarations are those of Mono 5.6 and later. */
#include <string.h>

#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/agent/hooking/stubs.h"
#include "inprocess/agent/runtimes/jit_code.h"
#include "inprocess/agent/runtimes/report.h"
#include "inprocess/agent/threads/names.h"
#include "inprocess/writer/sites.h"

enum { NAME_BYTES = 256, MOST_NESTING = 4 };

/* From MonoProfilerGCEvent and MonoProfilerCodeBufferType. */
enum { STOPPING_WORLD = 6, WORLD_STARTED = 9 };
enum { BUFFER_OF_METHOD = 0, BUFFER_OF_HELPER = 6 };

typedef void buffer_callback(void *profiler, const uint8_t *start, uint64_t size, int type, const void *data);
typedef void collector_callback(void *profiler, int event, uint32_t generation);
typedef void name_callback(void *profiler, uintptr_t handle, const char *name);

// clang-format off
#define MONO_FUNCTIONS(ROW)                                                                     \
    ROW(int,          mini_parse_debug_option,                    const char *)                 \
    ROW(int,          mono_jit_aot_compiling,                     void)                         \
    ROW(void *,       mono_profiler_create,                       void *)                       \
    ROW(void,         mono_profiler_set_jit_code_buffer_callback, void *, buffer_callback *)    \
    ROW(void,         mono_profiler_set_gc_event_callback,        void *, collector_callback *) \
    ROW(void,         mono_profiler_set_thread_name_callback,     void *, name_callback *)      \
    ROW(const char *, mono_method_get_name,                       void *)                       \
    ROW(void *,       mono_method_get_class,                      void *)                       \
    ROW(uint32_t,     mono_method_get_token,                      void *)                       \
    ROW(const char *, mono_class_get_name,                        void *)                       \
    ROW(const char *, mono_class_get_namespace,                   void *)                       \
    ROW(void *,       mono_class_get_nesting_type,                void *)
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a type and a name
#define DECLARE(result, name, ...) static result (*name)(__VA_ARGS__);
MONO_FUNCTIONS(DECLARE)

static bool is_listening;

/* Appends "Space.Outer.Inner.". */
static void append_class(char name[NAME_BYTES], void *class) {
    void *classes[MOST_NESTING];
    size_t count = 0;
    for (; class && count < MOST_NESTING; class = mono_class_get_nesting_type(class))
        classes[count++] = class;
    const char *space = count ? mono_class_get_namespace(classes[count - 1]) : NULL;
    if (space && space[0]) {
        jd_append_text(name, NAME_BYTES, space);
        jd_append_text(name, NAME_BYTES, ".");
    }
    while (count--) {
        jd_append_text(name, NAME_BYTES, mono_class_get_name(classes[count]));
        jd_append_text(name, NAME_BYTES, ".");
    }
}

static void name_method(char name[NAME_BYTES], void *method) {
    const char *own_name = mono_method_get_name(method);
    append_class(name, mono_method_get_class(method));
    /* The runtime's own wrappers, such as its allocators, have no token, and are put in this class. */
    bool is_glue = !mono_method_get_token(method) && jd_same_text(name, "System.Object.");
    if (is_glue || !strncmp(own_name, "runtime_invoke_", strlen("runtime_invoke_")))
        memcpy(name, "[stub] ", sizeof "[stub] ");
    jd_append_text(name, NAME_BYTES, own_name);
}

/* A method's first call reaches the compiler through a helper. */
static void on_code_written(void *profiler, const uint8_t *start, uint64_t size, int type, const void *data) {
    (void)profiler;
    if (!jd_self())
        return;
    char name[NAME_BYTES] = "";
    if (type == BUFFER_OF_METHOD && data)
        name_method(name, (void *)data);
    else
        jd_append_text(name, NAME_BYTES, type == BUFFER_OF_HELPER ? "[stub] JIT trampoline" : "[stub] trampoline");
    jd_jit_code_added((uintptr_t)start, (size_t)size, name, NULL, 0);
}

/* The thread that set off a collection stops the world and starts it again, under the collector's lock. */
static void on_collector_event(void *profiler, int event, uint32_t generation) {
    (void)profiler;
    if (event != STOPPING_WORLD && event != WORLD_STARTED)
        return;
    jd_runtime_set_world_stopped(event == STOPPING_WORLD);
    if (event == WORLD_STARTED)
        jd_runtime_collection_end(0, generation == 1);
    else if (jd_self())
        jd_runtime_pause_begin(jd_site_id("gc", "", 0), jd_ticks());
}

static void on_thread_named(void *profiler, uintptr_t handle, const char *name) {
    (void)profiler;
    if (name && name[0])
        jd_name_pthread(handle, name);
}

static void start_listening(void) {
    /* Code that is compiled ahead of time goes into a file, which must be the same as without judder. */
    if (mono_jit_aot_compiling())
        return;
    mini_parse_debug_option("disable_omit_fp");
    void *profiler = mono_profiler_create(NULL);
    mono_profiler_set_jit_code_buffer_callback(profiler, on_code_written);
    mono_profiler_set_gc_event_callback(profiler, on_collector_event);
    mono_profiler_set_thread_name_callback(profiler, on_thread_named);
}

/* Mono reads this variable as it starts, whoever embeds it: after the host has given it an allocator, and before it
 * compiles anything. */
static uintptr_t get_variable(const struct jd_call *call) {
    if (!LOAD(is_listening) && jd_same_text((const char *)call->arguments[0], "MONO_DEBUG") &&
        SWAP_IF(is_listening, false, true))
        start_listening();
    return jd_call_real(call);
}

static const struct jd_hook IMPORTS[] = {{"getenv", .around = get_variable}, {0}};

static bool detect(const struct jd_dynamic *library) {
    return jd_dynamic_function(library, "mono_jit_init_version");
}

static bool attach(const struct jd_dynamic *library) {
    bool has_all = true;
#define FIND(result, name, ...)                                     \
    (name) = (__typeof__(name))jd_dynamic_function(library, #name); \
    has_all = has_all && (name);
    MONO_FUNCTIONS(FIND)
    STORE(is_listening, false);
    if (!has_all)
        jd_runtime_unsupported(JD_RUNTIME_MONO);
    return has_all;
}

const struct jd_runtime jd_mono_runtime = {.detect = detect, .attach = attach, .imports = IMPORTS};
