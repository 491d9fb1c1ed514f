/* A stub takes the place of a hooked function. Each stub is bound to one hook and to one real function, since several
 * libraries may define a name: an overlay and SDL, or libGL and libGLX. */
#pragma once

#include <stdint.h>

/* A hooked function takes at most this many words, none of them floating-point. */
enum { JD_CALL_WORDS = 12 };

struct jd_hook;

struct jd_call {
    const struct jd_hook *hook;
    uintptr_t real;
    uintptr_t arguments[JD_CALL_WORDS];
};

struct jd_hook {
    const char *name; /* null for the --frame-at symbol */

    /* Runs in place of the function, which it calls through jd_call_real. */
    uintptr_t (*around)(const struct jd_call *call);

    /* Or, for a function of any signature: runs first, and leaves no frame behind. See forward.h. */
    void (*before)(const struct jd_hook *hook, const uintptr_t *arguments);

    /* Or, for a function or variable that a library imports: the one that it is to use instead, with no stub. */
    void *replacement;

    /* For the hook's own use. */
    uint8_t source;   /* an enum jd_source */
    int8_t argument;  /* the index of the argument that matters, such as the window; -1 for none */
    const char *note; /* the op that the call tags the next frame with */
};

uintptr_t jd_call_real(const struct jd_call *call);

/* The argument that the hook's `argument` names, or 0. */
static inline uintptr_t jd_hooked_argument(const struct jd_call *call) {
    return call->hook->argument < 0 ? 0 : call->arguments[call->hook->argument];
}

/* Returns what to call in place of `real`: `real` itself if it is a stub already, or if none is left. */
uintptr_t jd_stub_for(const struct jd_hook *hook, uintptr_t real);

/* The same for a hook of one library's calls. jd_stub_of does not give such a stub. */
uintptr_t jd_private_stub_for(const struct jd_hook *hook, uintptr_t real);

/* The stub that stands for `real` under this name, or 0. */
uintptr_t jd_stub_of(uintptr_t real, const char *name);

/* Frees the stubs of the functions between these addresses. */
void jd_stubs_release(uintptr_t start, uintptr_t end);
