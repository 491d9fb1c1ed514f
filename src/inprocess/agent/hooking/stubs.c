#include "inprocess/agent/hooking/stubs.h"

#include "inprocess/agent/hooking/bindings.h"
#include "inprocess/agent/hooking/wrap.h"

extern const char jd_forwarders[] __attribute__((visibility("hidden")));

#define PARAMETERS                                                                                          \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, uintptr_t h, \
        uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l

typedef uintptr_t any_function(PARAMETERS);

uintptr_t jd_call_real(const struct jd_call *call) {
    const uintptr_t *a = call->arguments;
    return ((any_function *)call->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
}

#define DEFINE_STUB(number)                                                                            \
    static uintptr_t around_stub_##number(PARAMETERS) {                                                \
        struct jd_call call = {                                                                        \
            jd_bindings[number].hook, jd_bindings[number].real, {a, b, c, d, e, f, g, h, i, j, k, l}}; \
        return call.hook->around(&call);                                                               \
    }
#define LIST_STUB(number) around_stub_##number,

/* The numbers are pasted together in octal. */
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define SIXTY_FOUR(each, n) \
    EIGHT(each, n##0)       \
    EIGHT(each, n##1)       \
    EIGHT(each, n##2) EIGHT(each, n##3) EIGHT(each, n##4) EIGHT(each, n##5) EIGHT(each, n##6) EIGHT(each, n##7)
#define EVERY_STUB(each) SIXTY_FOUR(each, 00) SIXTY_FOUR(each, 01) SIXTY_FOUR(each, 02)

EVERY_STUB(DEFINE_STUB)
static any_function *const AROUND_STUBS[JD_AROUND_STUBS] = {EVERY_STUB(LIST_STUB)};

static bool is_private[JD_STUBS];

/* Whether any address that hashes here was ever bound. Every relocation of every library is looked up, and few are. */
static bool *bound_mark(uintptr_t real) {
    static bool marks[2048];
    return &marks[(uint32_t)real * UINT32_C(0x9E3779B9) >> 21];
}

static uintptr_t code_of(int index) {
    if (index < JD_AROUND_STUBS)
        return (uintptr_t)AROUND_STUBS[index];
    return (uintptr_t)jd_forwarders + (uintptr_t)(index - JD_AROUND_STUBS) * JD_FORWARDER_BYTES;
}

uintptr_t jd_stub_for(const struct jd_hook *hook, uintptr_t real) {
    int first = hook->around ? 0 : JD_AROUND_STUBS;
    int end = hook->around ? JD_AROUND_STUBS : JD_STUBS;
    for (int index = first; index < end; index++)
        if (code_of(index) == real ||
            (ACQUIRE(jd_bindings[index].real) == real && LOAD(jd_bindings[index].hook) == hook))
            return code_of(index);
    for (int index = first; index < end; index++) {
        if (SWAP_IF(jd_bindings[index].hook, NULL, hook)) {
            STORE(*bound_mark(real), true);
            RELEASE(jd_bindings[index].real, real);
            return code_of(index);
        }
    }
    jd_count_drop(JD_DROP_HOOKS);
    return real;
}

uintptr_t jd_private_stub_for(const struct jd_hook *hook, uintptr_t real) {
    uintptr_t stub = jd_stub_for(hook, real);
    for (int index = 0; index < JD_STUBS; index++)
        is_private[index] |= code_of(index) == stub;
    return stub;
}

uintptr_t jd_stub_of(uintptr_t real, const char *name) {
    if (!real || !LOAD(*bound_mark(real)))
        return 0;
    for (int index = 0; index < JD_STUBS; index++) {
        if (ACQUIRE(jd_bindings[index].real) == real && !is_private[index]) {
            const struct jd_hook *hook = jd_bindings[index].hook;
            if (jd_same_text(name, hook->name ? hook->name : jd_process.settings.frame_symbol))
                return code_of(index);
        }
    }
    return 0;
}

void jd_stubs_release(uintptr_t start, uintptr_t end) {
    for (int index = 0; index < JD_STUBS; index++) {
        if (LOAD(jd_bindings[index].real) >= start && LOAD(jd_bindings[index].real) < end) {
            STORE(jd_bindings[index].real, 1); /* no address, but not 0: the entry has been used */
            is_private[index] = false;
            RELEASE(jd_bindings[index].hook, NULL);
        }
    }
}
