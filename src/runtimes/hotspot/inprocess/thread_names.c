#include "runtimes/hotspot/inprocess/thread_names.h"

#include "inprocess/agent/runtimes/own_memory.h"
#include "inprocess/agent/threads/names.h"
#include "runtimes/hotspot/inprocess/walker.h"

enum { MOST_CHARACTERS = 63, BYTES_PER_CHARACTER = 3 };

/* Places in JNI's table of functions, which its specification fixes. */
enum jni_function {
    FIND_CLASS = 6,
    EXCEPTION_CLEAR = 17,
    DELETE_LOCAL_REF = 23,
    GET_FIELD_ID = 94,
    GET_OBJECT_FIELD = 95,
    GET_LONG_FIELD = 101,
    GET_STRING_LENGTH = 164,
    GET_STRING_UTF_REGION = 221,
    EXCEPTION_CHECK = 228,
};

typedef void any_function(void);

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define JNI(jni, function, type) ((__typeof__(type) *)(*(any_function *const *const *)(jni))[function])

/* Of java.lang.Thread: its name, and the address of the VM's own structure. */
static void *name_field, *thread_field;

static void *find_field(void *jni, void *class, const char *name, const char *type) {
    void *field = JNI(jni, GET_FIELD_ID, void *(void *, void *, const char *, const char *))(jni, class, name, type);
    if (!field)
        JNI(jni, EXCEPTION_CLEAR, void(void *))(jni);
    return field;
}

void jd_hotspot_start_naming_threads(void *jni) {
    /* The java command makes a thread for main. A program that creates the VM on its first thread keeps its name. */
    if (jd_self() && jd_thread.slot->tid != jd_process.pid)
        jd_name_thread(0, "main");
    void *class = JNI(jni, FIND_CLASS, void *(void *, const char *))(jni, "java/lang/Thread");
    if (!class) {
        JNI(jni, EXCEPTION_CLEAR, void(void *))(jni);
        return;
    }
    name_field = find_field(jni, class, "name", "Ljava/lang/String;");
    if (name_field)
        RELEASE(thread_field, find_field(jni, class, "eetop", "J"));
    JNI(jni, DELETE_LOCAL_REF, void(void *, void *))(jni, class);
}

/* Thread.start and Thread.setName hold the thread's monitor, which it needs before it can end. */
static uint32_t id_of(void *jni, void *thread) {
    struct jd_tested_pages pages = {0};
    struct jd_hotspot vm = {&jd_hotspot_layout, .memory = {.read = jd_read_own_memory, .context = &pages}};
    uint64_t address = JNI(jni, GET_LONG_FIELD, uint64_t(void *, void *, void *))(jni, thread, thread_field);
    return address ? (uint32_t)jd_hotspot_get(&vm, jd_hotspot_get(&vm, address, THREAD_OS_THREAD), OS_THREAD_ID) : 0;
}

uintptr_t jd_hotspot_name_thread_after(const struct jd_call *call) {
    uintptr_t result = jd_call_real(call);
    void *jni = (void *)call->arguments[0];
    void *thread = (void *)call->arguments[1];
    if (!ACQUIRE(thread_field) || !jd_self() || JNI(jni, EXCEPTION_CHECK, uint8_t(void *))(jni))
        return result;
    uint32_t tid = id_of(jni, thread);
    void *string = tid ? JNI(jni, GET_OBJECT_FIELD, void *(void *, void *, void *))(jni, thread, name_field) : NULL;
    if (!string)
        return result;
    char name[MOST_CHARACTERS * BYTES_PER_CHARACTER + 1] = "";
    int32_t length = JNI(jni, GET_STRING_LENGTH, int32_t(void *, void *))(jni, string);
    length = length < MOST_CHARACTERS ? length : MOST_CHARACTERS;
    JNI(jni, GET_STRING_UTF_REGION, void(void *, void *, int32_t, int32_t, char *))(jni, string, 0, length, name);
    /* -Xcheck:jni warns of a call that is not followed by this check. */
    if (!JNI(jni, EXCEPTION_CHECK, uint8_t(void *))(jni) && name[0])
        jd_name_thread(tid, name);
    JNI(jni, DELETE_LOCAL_REF, void(void *, void *))(jni, string);
    return result;
}
