/* Preloaded, this makes a program hitch every few seconds, in its call of HOOK: a function with no floating-point
 * arguments that the presenting thread calls in every frame. */
#include <dlfcn.h>

enum { HITCH_MS = 150, EVERY_MS = 8000 };

#include "provocations.h"

#ifndef HOOK
#define HOOK SDL_RenderClear
#endif
#define TEXT_OF(name) #name
#define NAME_OF(macro) TEXT_OF(macro)

typedef long any_function(long, long, long, long, long, long, long, long, long, long);

long HOOK(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
    static size_t count;
    static int64_t due_ns;
    static any_function *real;
    if (!real)
        real = (any_function *)dlsym(RTLD_NEXT, NAME_OF(HOOK));
    if (now_ns() > due_ns) {
        if (due_ns)
            provoke_hitch(count++ % PROVOCATIONS);
        due_ns = now_ns() + EVERY_MS * MS;
    }
    return real(a, b, c, d, e, f, g, h, i, j);
}
