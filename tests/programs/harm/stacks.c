/* Stacks that are small, or not where a thread's usually is. */
#include <limits.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "scene.h"

enum { PAGE = 4096 };

/* With a page that cannot be touched on either side. */
static char *guarded_memory(size_t size) {
    char *memory = mmap(NULL, size + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED && !mprotect(memory + PAGE, size, PROT_READ | PROT_WRITE));
    return memory + PAGE;
}

static void work_and_wait(void) {
    get_sampled();
    usleep(5000);
}

static void *run_small_thread(void *unused) {
    work_and_wait();
    return unused;
}

static void smallest_thread(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 16 << 10);
    REQUIRE(!pthread_create(&thread, &attributes, run_small_thread, NULL));
    join(thread);
}

static void run_coroutine(char *stack, size_t size) {
    static ucontext_t caller;
    static ucontext_t callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    callee.uc_link = &caller;
    makecontext(&callee, work_and_wait, 0);
    SEE(swapcontext(&caller, &callee));
}

static void coroutine(void) {
    run_coroutine(guarded_memory(2 * PAGE), 2 * PAGE);
}

static void coroutine_inside_own_stack(void) {
    _Alignas(PAGE) char room[3 * PAGE];
    run_coroutine(room, 2 * PAGE);
    work_and_wait();
    REQUIRE(!mprotect(room + 2 * PAGE, PAGE, PROT_NONE));
    run_coroutine(room, 2 * PAGE);
    REQUIRE(!mprotect(room + 2 * PAGE, PAGE, PROT_READ | PROT_WRITE));
}

static void work_in_handler(int number) {
    (void)number;
    get_sampled();
}

/* Each size has room for the program's own handler, and only the larger ones for a sample as well. */
static void alternate_stacks(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = work_in_handler, .sa_flags = SA_ONSTACK}, NULL);
    size_t least = (size_t)sysconf(_SC_MINSIGSTKSZ);
    const size_t sizes[] = {least + 512, least + 1536, 2 * least + 1024, 64 << 10};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        REQUIRE(!sigaltstack(&(stack_t){.ss_sp = guarded_memory(64 << 10), .ss_size = sizes[index]}, NULL));
        SEE(raise(SIGUSR1));
    }
}

PLAY(SCENE(smallest_thread), SCENE(coroutine), SCENE(coroutine_inside_own_stack), SCENE(alternate_stacks))
