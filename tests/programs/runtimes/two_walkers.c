/* Two made-up interpreters, each with a walker, that call each other: a1 calls b2, which calls a3, which calls b4. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "inprocess/writer/core.h"

enum { DEPTH = 4 };

static const struct jd_core *core;
static struct jd_runtime_frame calls[DEPTH]; /* the even ones are a's, and the odd ones b's */
static volatile int depth;

static uint32_t walk(int parity, struct jd_runtime_frame *frames) {
    uint32_t count = 0;
    for (int index = depth - 1; index >= 0; index--)
        if (index % 2 == parity)
            frames[count++] = calls[index];
    return count;
}

static uint32_t walk_a(struct jd_runtime_frame *frames, uint32_t capacity, bool *cut) {
    *cut = capacity < DEPTH;
    return *cut ? 0 : walk(0, frames);
}

static uint32_t walk_b(struct jd_runtime_frame *frames, uint32_t capacity, bool *cut) {
    *cut = capacity < DEPTH;
    return *cut ? 0 : walk(1, frames);
}

static __attribute__((noinline)) void interpret(void) {
    char name[16];
    snprintf(name, sizeof name, "%c%d", "ab"[depth % 2], depth + 1);
    calls[depth] = (struct jd_runtime_frame){core->runtime->site(name, "script", 1), .anchor = (uintptr_t)name};
    if (++depth < DEPTH)
        interpret();
    else
        usleep(10000);
    depth--;
}

/* b's walker is withdrawn before frame 3. */
int main(void) {
    core = ((const struct jd_core *(*)(void))dlsym(RTLD_DEFAULT, JD_AGENT_CORE_SYMBOL))();
    core->runtime->set_walker(&(struct jd_walker){walk_a, .runtime = JD_MAX_RUNTIMES - 2});
    core->runtime->set_walker(&(struct jd_walker){walk_b, .runtime = JD_MAX_RUNTIMES - 1});
    for (int frame = 0; frame < 5; frame++) {
        if (frame == 3)
            core->runtime->set_walker(&(struct jd_walker){.runtime = JD_MAX_RUNTIMES - 1});
        interpret();
        jd_frame();
    }
    return 0;
}
