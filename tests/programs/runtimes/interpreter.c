/* An interpreter that recurses in C and is part of its program. Valid as C and as C++. */
#include <errno.h>
#include <judder/runtime.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "../loop.h"

static jmp_buf on_error;
static ucontext_t scheduler, task;
static struct jd_coroutine *coroutine;

NAMED static void evaluate(const char *name, void (*body)(void)) {
    jd_runtime_enter(jd_runtime_function(name, "plot.toy", 10));
    jd_runtime_line(12);
    body();
    jd_runtime_exit();
}

NAMED static void mark(void) {
    usleep(30000);
}

NAMED static void call_inner(void) {
    evaluate("inner", mark);
}

NAMED static void jump_out(void) {
    longjmp(on_error, 1);
}

NAMED static void catch_error(void) {
    uint32_t depth = jd_runtime_depth();
    if (!setjmp(on_error))
        evaluate("thrower", jump_out);
    jd_runtime_unwind(depth);
    mark();
}

NAMED static void yield_and_mark(void) {
    jd_coroutine_switch(NULL, NULL);
    swapcontext(&task, &scheduler);
    mark();
}

NAMED static void run_task(void) {
    evaluate("task", yield_and_mark);
}

NAMED static void schedule(void) {
    static char stack[64 << 10];
    getcontext(&task);
    task.uc_stack.ss_sp = stack;
    task.uc_stack.ss_size = sizeof stack;
    task.uc_link = &scheduler;
    makecontext(&task, run_task, 0);
    for (int turn = 0; turn < 2; turn++) {
        jd_coroutine_switch(coroutine, NULL);
        swapcontext(&scheduler, &task);
    }
    jd_coroutine_switch(NULL, NULL);
}

static void *take_coroutine(void *result) {
    *(int *)result = jd_coroutine_switch(coroutine, NULL);
    return NULL; /* ending leaves it */
}

static int switch_in_a_thread(void) {
    pthread_t thread;
    int result = 1;
    REQUIRE(!pthread_create(&thread, NULL, take_coroutine, &result) && !pthread_join(thread, NULL));
    return result;
}

NAMED static void misuse(void) {
    jd_runtime_unwind(1000);
    jd_coroutine_switch(coroutine, NULL);
    jd_runtime_exit();
    printf("busy %d\n", switch_in_a_thread() == -EBUSY);
    jd_coroutine_switch(NULL, NULL);
    printf("free %d\n", !switch_in_a_thread() && !jd_coroutine_switch(coroutine, NULL));
    jd_runtime_enter(0);
    jd_coroutine_free(coroutine);
    jd_coroutine_free(NULL);
    mark();
}

NAMED static void in_child(void) {
    fflush(stdout);
    if (fork()) {
        wait(NULL);
        return;
    }
    jd_frame();
    mark();
    jd_frame();
    _exit(0);
}

NAMED static void too_many_functions(void) {
    uint32_t line = 1;
    while (jd_runtime_function("generated", "(a string)", line))
        line++;
    JD_ZONE("still named");
    evaluate("one too many", mark);
}

int main(void) {
    void (*scenes[])(void) = {call_inner, catch_error, schedule, misuse, in_child, too_many_functions};
    coroutine = jd_coroutine_new();
    REQUIRE(coroutine);
    jd_frame();
    for (size_t index = 0; index < sizeof scenes / sizeof *scenes; index++) {
        evaluate("outer", scenes[index]);
        jd_frame();
    }
    return 0;
}
