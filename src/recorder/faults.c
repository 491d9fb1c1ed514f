#include "recorder/faults.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/array.h"
#include "base/memory.h"

static void on_fault(int number, siginfo_t *information, void *context) {
    (void)context;
    uintptr_t page_size = (uintptr_t)getpagesize();
    void *page = (void *)((uintptr_t)information->si_addr & ~(page_size - 1));
    if (number == SIGBUS && information->si_code == BUS_ADRERR &&
        mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
        return;
    /* One that another process sent is no fault of this thread's. */
    if (information->si_code <= 0 && information->si_pid != getpid())
        return;
    abandon_guarded();
    signal(number, SIG_DFL);
    raise(number);
}

bool run_protected(void (*work)(void *), void *argument) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    static const int FAULTS[] = {SIGBUS}; /* the sanitizer is there to report the others */
#else
    static const int FAULTS[] = {SIGBUS, SIGSEGV, SIGFPE, SIGILL};
#endif
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
    sigset_t faults;
    sigemptyset(&faults);
    for (size_t index = 0; index < COUNT_OF(FAULTS); index++) {
        sigaction(FAULTS[index], &action, NULL);
        sigaddset(&faults, FAULTS[index]);
    }
    sigaction(SIGABRT, &action, NULL); /* abort unblocks it by itself */
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    return run_guarded(work, argument);
}
