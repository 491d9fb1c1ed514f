#include "runtimes/v8/inprocess/code_events.h"

#include <string.h>

#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/agent/runtimes/jit_code.h"
#include "inprocess/writer/system.h"
#include "wire/jit.h"

enum { CODE_ADDED, CODE_MOVED, CODE_REMOVED };
enum { BYTECODE, MACHINE_CODE, WEBASSEMBLY_CODE };

/* v8::JitCodeEvent */
struct code_event {
    int type, code_type;
    uintptr_t start;
    size_t size;
    void *script, *user_data, *webassembly_source;
    union {
        struct {
            const char *name; /* with no NUL */
            size_t name_length;
        };
        uintptr_t new_start;
    };
};

/* An interpreted function has no code of its own, but its frame points to its bytecode array, four words below the
 * frame pointer. Events give the first bytecode, which follows a header whose size differs between versions. So what
 * gets the function's name is the range in which that pointer can lie. No two arrays start so close together. */
enum { BYTECODE_SLOT = -4 * (int)sizeof(void *), LARGEST_HEADER_BYTES = 80, HEADER_DOUBT_BYTES = 48 };

/* V8 cuts names at 4 KiB; one that is longer than this has no place that could be kept. */
enum { NAME_BYTES = 1024 };

static THREAD_LOCAL struct builtins {
    uintptr_t original, copy;
    size_t size;
} builtins;

void jd_v8_set_builtins(uintptr_t original, uintptr_t copy, size_t size) {
    builtins = (struct builtins){original, copy, original == copy ? 0 : size};
}

/* Time in the routines that only make calls or look up properties is the calling function's own. */
static bool is_glue(const char *builtin) {
    static const char *const PARTS[] = {"IC",        "Trampoline",  "Entry",       "Interpreter", "Baseline",
                                        "Construct", "RecordWrite", "CompileLazy", "AdaptorWith", "Deoptimiz"};
    for (size_t index = 0; index < sizeof PARTS / sizeof *PARTS; index++)
        if (strstr(builtin, PARTS[index]))
            return true;
    return jd_starts_with(builtin, "Call");
}

static void add_bracketed(const struct code_event *event, const char *kind, const char *name) {
    char text[JD_JIT_TEXT_MAX + 1] = "[";
    char *end = stpcpy(text + 1, kind);
    strcpy(mempcpy(end, name, strnlen(name, (size_t)(text + sizeof text - sizeof "]" - end))), "]");
    jd_jit_code_added(event->start, event->size, text, NULL, 0);
}

static void add_builtin(const struct code_event *event, const char *name) {
    if (jd_starts_with(name, "InterpreterEntryTrampoline"))
        jd_jit_interpreter_added(event->start, event->size, BYTECODE_SLOT);
    else if (is_glue(name))
        jd_jit_code_added(event->start, event->size, "", NULL, 0);
    else
        add_bracketed(event, "", name);
}

/* Cuts ":NUMBER" off the end of `text`. Returns 0 if it has no such end. */
static uint32_t cut_number(char *text) {
    char *colon = strrchr(text, ':');
    size_t digits = colon ? strlen(colon + 1) : 0;
    if (!digits || strspn(colon + 1, "0123456789") != digits)
        return 0;
    uint32_t number = 0;
    for (const char *digit = colon + 1; *digit; digit++)
        number = number * 10 + (uint32_t)(*digit - '0');
    *colon = '\0';
    return number;
}

/* Both a function's name and its script's may have spaces, but a script's is mostly a path, a URL or one of Node's. */
static char *find_separator(char *text) {
    for (char *space = text; (space = strchr(space, ' ')); space++)
        if (space == text || space[1] == '/' || jd_starts_with(space, " file:") || !strcmp(space, " [worker eval]"))
            return space;
    return strrchr(text, ' ');
}

/* `text` is like "*update /game/main.js:12:3", where the first character tells the tier. */
static void add_function(const struct code_event *event, char *text, bool is_top_level) {
    text += strspn(text, "~^+*'");
    uint32_t column = cut_number(text);
    uint32_t line = cut_number(text);
    is_top_level |= line == 1 && column == 1; /* the function that Node wraps a module in */
    line = line ? line : column;
    char *separator = line ? find_separator(text) : NULL;
    const char *file = separator ? separator + 1 : "";
    if (separator)
        *separator = '\0';
    const char *path = jd_starts_with(file, "file://");
    file = path ? path : file;
    file += strlen(file) > JD_JIT_TEXT_MAX ? strlen(file) - JD_JIT_TEXT_MAX : 0;
    const char *name = text[0] ? text : is_top_level ? "(top level)" : "(anonymous)";
    if (event->code_type == BYTECODE)
        jd_jit_code_added(event->start - LARGEST_HEADER_BYTES, HEADER_DOUBT_BYTES, name, file, line);
    else
        jd_jit_code_added(event->start, event->size, name, file, line);
}

/* The event's name begins with a tag and a colon. */
static void add_code(const struct code_event *event) {
    char tag[NAME_BYTES];
    *(char *)mempcpy(tag, event->name, event->name_length < sizeof tag ? event->name_length : sizeof tag - 1) = '\0';
    char *colon = strchr(tag, ':');
    if (!colon)
        return;
    *colon = '\0';
    if (!strcmp(tag, "Builtin"))
        add_builtin(event, colon + 1);
    else if (!strcmp(tag, "RegExp") || jd_starts_with(tag, "RegExp."))
        add_bracketed(event, "RegExp ", colon + 1);
    else if (strstr(tag, "Handler") || !strcmp(tag, "Stub"))
        jd_jit_code_added(event->start, event->size, "", NULL, 0);
    else
        add_function(event, colon + 1, !strcmp(tag, "Script") || !strcmp(tag, "Eval"));
}

static void add_code_and_copy(const struct code_event *event) {
    add_code(event);
    struct code_event other = *event;
    if (event->start - builtins.original < builtins.size)
        other.start += builtins.copy - builtins.original;
    else if (event->start - builtins.copy < builtins.size)
        other.start -= builtins.copy - builtins.original;
    if (other.start != event->start)
        add_code(&other);
}

void jd_v8_on_code_event(const void *given) {
    const struct code_event *event = given;
    uintptr_t header_bytes = event->code_type == BYTECODE ? LARGEST_HEADER_BYTES : 0;
    if (event->type == CODE_ADDED)
        add_code_and_copy(event);
    else if (event->type == CODE_MOVED)
        jd_jit_code_moved(event->start - header_bytes, event->new_start - header_bytes);
    else if (event->type == CODE_REMOVED)
        jd_jit_code_removed(event->start - header_bytes);
}
