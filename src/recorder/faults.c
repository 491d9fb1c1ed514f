#include "recorder/faults.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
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

/* The main thread passes signals on to the program. Linux takes only a negative code with another sender's id, and
 * SI_ASYNCIO is one that the main thread treats as it does a plain kill. */
static void give_to_main_thread(siginfo_t information) {
    int saved = errno;
    information.si_code = information.si_code == SI_QUEUE ? SI_QUEUE : SI_ASYNCIO;
    syscall(SYS_rt_tgsigqueueinfo, getpid(), getpid(), information.si_signo, &information);
    errno = saved;
}

static void on_fault(int number, siginfo_t *information, void *context) {
    (void)context;
    uintptr_t page_size = (uintptr_t)getpagesize();
    void *page = (void *)((uintptr_t)information->si_addr & ~(page_size - 1));
    if (number == SIGBUS && information->si_code == BUS_ADRERR &&
        mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
        return;
    /* A signal that another process sent is no fault of this thread's. */
    if (information->si_code <= 0 && information->si_pid != getpid()) {
        if (catches_faults)
            give_to_main_thread(*information);
        return;
    }
    if (catches_faults)
        stop_thread();
    signal(number, SIG_DFL);
    raise(number);
}

void catch_faults(const struct session *session) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    static const int FAULTS[] = {SIGABRT, SIGBUS}; /* the sanitizer is there to report the others */
#else
    static const int FAULTS[] = {SIGABRT, SIGBUS, SIGSEGV, SIGFPE, SIGILL};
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
