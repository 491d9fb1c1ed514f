#include "recorder/faults.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"

enum { EXIT_WITHIN_SECONDS = 3 };

static const struct session *_Atomic current_session;
static _Atomic bool faulted;
static _Atomic int exit_status;
static _Thread_local bool catches_faults;

static _Noreturn void stop_thread(void) {
    static const char MESSAGE[] =
        "judder: the recorder met a fault; the recording ends here, and the program runs on\n";
    (void)!write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    session_withdraw(current_session);
    faulted = true;
    for (;;)
        pause();
}

static void on_fault(int number, siginfo_t *information, void *context) {
    (void)context;
    uintptr_t page_size = (uintptr_t)getpagesize();
    void *page = (void *)((uintptr_t)information->si_addr & ~(page_size - 1));
    if (number == SIGBUS && information->si_code == BUS_ADRERR &&
        mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
        return;
    /* A signal that another process sent is no fault of this thread's. */
    if (information->si_code <= 0 && information->si_pid != getpid())
        return;
    if (catches_faults)
        stop_thread();
    signal(number, SIG_DFL);
    raise(number);
}

void catch_faults(const struct session *session) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    static const int FAULTS[] = {SIGBUS}; /* the sanitizer is there to report the others */
#else
    static const int FAULTS[] = {SIGBUS, SIGSEGV, SIGFPE, SIGILL};
#endif
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
    current_session = session;
    catches_faults = true;
    sigset_t faults;
    sigemptyset(&faults);
    for (size_t index = 0; index < COUNT_OF(FAULTS); index++) {
        sigaction(FAULTS[index], &action, NULL);
        sigaddset(&faults, FAULTS[index]);
    }
    sigaction(SIGABRT, &action, NULL); /* abort unblocks it by itself */
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

bool fault_happened(void) {
    return faulted;
}

static void exit_now(int number) {
    (void)number;
    _exit(exit_status);
}

void exit_soon(int wait_status) {
    exit_status = WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGALRM);
    signal(SIGALRM, exit_now);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    alarm(EXIT_WITHIN_SECONDS);
}
