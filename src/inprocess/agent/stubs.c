#include "inprocess/agent/stubs.h"

#include "inprocess/agent/agent.h"
#include "inprocess/agent/forward.h"
#include "inprocess/agent/modules.h"

enum { WRAPPERS = 128, STUBS = WRAPPERS + JD_FORWARDERS };

#define PARAMETERS                                                                                          \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, uintptr_t h, \
        uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l

typedef uintptr_t any_function(PARAMETERS);

/* Wrappers first, then forwarders. */
static struct binding {
    const struct jd_hook *hook; /* null when free */
    uintptr_t real;
} bindings[STUBS];

uintptr_t jd_call_real(const struct jd_call *call) {
    const uintptr_t *a = call->arguments;
    return ((any_function *)call->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
}

#define DEFINE_WRAPPER(number)                                                                                      \
    static uintptr_t wrapper_##number(PARAMETERS) {                                                                 \
        struct jd_call call = {bindings[number].hook, bindings[number].real, {a, b, c, d, e, f, g, h, i, j, k, l}}; \
        return call.hook->around(&call);                                                                            \
    }
#define LIST_WRAPPER(number) wrapper_##number,

/* The numbers are pasted together in octal. */
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define SIXTY_FOUR(each, n) \
    EIGHT(each, n##0)       \
    EIGHT(each, n##1)       \
    EIGHT(each, n##2) EIGHT(each, n##3) EIGHT(each, n##4) EIGHT(each, n##5) EIGHT(each, n##6) EIGHT(each, n##7)
#define EVERY_WRAPPER(each) SIXTY_FOUR(each, 00) SIXTY_FOUR(each, 01)

EVERY_WRAPPER(DEFINE_WRAPPER)
static any_function *const WRAPPER_CODE[WRAPPERS] = {EVERY_WRAPPER(LIST_WRAPPER)};

static uintptr_t code_of(int index) {
    if (index < WRAPPERS)
        return (uintptr_t)WRAPPER_CODE[index];
    return (uintptr_t)jd_forwarders + (uintptr_t)(index - WRAPPERS) * JD_FORWARDER_BYTES;
}

uintptr_t jd_forward(uintptr_t number, const uintptr_t *arguments) {
    if (number == JD_FORWARD_DLSYM)
        return (uintptr_t)jd_modules_before_dlsym();
    const struct binding *binding = &bindings[WRAPPERS + number];
    binding->hook->before(binding->hook, arguments);
    return binding->real;
}

uintptr_t jd_stub_for(const struct jd_hook *hook, uintptr_t real) {
    int first = hook->around ? 0 : WRAPPERS;
    int end = hook->around ? WRAPPERS : STUBS;
    for (int index = first; index < end; index++)
        if (code_of(index) == real || (ACQUIRE(bindings[index].real) == real && LOAD(bindings[index].hook) == hook))
            return code_of(index);
    for (int index = first; index < end; index++) {
        if (SWAP_IF(bindings[index].hook, NULL, hook)) {
            RELEASE(bindings[index].real, real);
            return code_of(index);
        }
    }
    jd_count_drop(JD_DROP_HOOKS);
    return real;
}

uintptr_t jd_stub_of(uintptr_t real, const char *name) {
    /* This runs for every relocation of every library, so each kind stops at its first entry that was never used. */
    for (int index = 0; real && index < STUBS; index++) {
        uintptr_t bound = ACQUIRE(bindings[index].real);
        if (!bound && !LOAD(bindings[index].hook)) {
            if (index >= WRAPPERS)
                break;
            index = WRAPPERS - 1;
        } else if (bound == real) {
            const struct jd_hook *hook = bindings[index].hook;
            if (jd_same_text(name, hook->name ? hook->name : jd_process.settings.frame_symbol))
                return code_of(index);
        }
    }
    return 0;
}

void jd_stubs_release(uintptr_t start, uintptr_t end) {
    for (int index = 0; index < STUBS; index++) {
        if (LOAD(bindings[index].real) >= start && LOAD(bindings[index].real) < end) {
            STORE(bindings[index].real, 1); /* no address, but not 0: the entry has been used */
            RELEASE(bindings[index].hook, NULL);
        }
    }
}
