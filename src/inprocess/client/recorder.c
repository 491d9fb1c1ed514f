/* A program's dealings with its recorder: starting one, and asking it for the numbers. */
#include "inprocess/client/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "inprocess/client/link.h"
#include "inprocess/client/statements.h"

#define RECORD_VARIABLE "JUDDER_RECORD"

enum { MAX_FLAGS = 32, OWN_WORDS = 5, NAP_NS = 500000, MOST_NAPS = 4000 };

_Static_assert(sizeof(struct jd_totals) - offsetof(struct jd_totals, frames) <=
                   sizeof((struct jd_header *)0)->control.answer,
               "the answer must fit");

/* Not nanosleep, which is a cancellation point. */
static void nap(void) {
    SYSTEM_CALL(SYS_nanosleep, &((long[]){0, NAP_NS}), 0);
}

/* An installed judder lies in bin/, beside the lib/ that holds this library. */
static bool find_judder_beside_library(char *path, size_t capacity) {
    Dl_info self;
    const char *slash = dladdr((void *)jd_start_recorder, &self) ? strrchr(self.dli_fname, '/') : NULL;
    if (!slash || strncmp(slash + 1, "libjudder", strlen("libjudder")) != 0 ||
        (size_t)(slash - self.dli_fname) >= capacity)
        return false;
    *(char *)mempcpy(path, self.dli_fname, (size_t)(slash - self.dli_fname)) = '\0';
    jd_append_text(path, capacity, "/../bin/judder");
    return !access(path, X_OK);
}

static int spawn_recorder(const char *const *flags, const struct jd_header *header) {
    char pid[16] = "";
    jd_append_number(pid, sizeof pid, header->pid);
    const char *words[OWN_WORDS + MAX_FLAGS] = {"judder", "attach", "--detach", pid};
    for (int index = 0; flags && flags[index]; index++) {
        if (index == MAX_FLAGS)
            return -E2BIG;
        words[OWN_WORDS - 1 + index] = flags[index];
    }
    char path[PATH_MAX];
    pid_t starter;
    int failure = posix_spawnp(&starter, find_judder_beside_library(path, sizeof path) ? path : "judder", NULL, NULL,
                               (char **)words, environ);
    if (failure)
        return -failure;
    /* That process ends once the recorder has attached. A handler of the program's may reap it first. */
    while (waitpid(starter, NULL, 0) < 0 && errno == EINTR) {
    }
    return 0;
}

int jd_start_recorder(const char *const *flags) {
    const struct jd_header *header = jd_core()->header();
    if (!header)
        return -ENOTSUP;
    if (jd_core()->has_recorder())
        return -EALREADY;
    int saved = errno;
    int cancel_state; /* a thread that was cancelled as it waits would keep all others from starting a profile */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int result = spawn_recorder(flags, header);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
    if (result || !jd_core()->has_recorder())
        return result ? result : -EIO;
    SYSTEM_CALL(SYS_prctl, PR_SET_PTRACER, LOAD(header->control.recorder_pid));
    jd_restate_if_asked();
    return 0;
}

static void complain(const char *problem, const char *detail) {
    char line[256] = "judder: " RECORD_VARIABLE " ";
    jd_append_text(line, sizeof line - 1, problem);
    jd_append_text(line, sizeof line - 1, detail);
    jd_append_text(line, sizeof line, "\n");
    SYSTEM_CALL(SYS_write, STDERR_FILENO, line, strlen(line));
}

void jd_start_recorder_if_asked(void) {
    const char *wanted = secure_getenv(RECORD_VARIABLE);
    char text[1024] = "";
    if (!wanted || !*wanted || !strcmp(wanted, "0"))
        return;
    jd_append_text(text, sizeof text, strcmp(wanted, "1") != 0 ? wanted : "");
    /* A child that links libjudder too would otherwise record over the same files. */
    unsetenv(RECORD_VARIABLE);
    const char *flags[MAX_FLAGS + 2] = {0};
    char *rest = text;
    for (int count = 0; count <= MAX_FLAGS && (flags[count] = strtok_r(count ? NULL : text, " ", &rest));)
        count++;
    if (flags[0] && flags[0][0] != '-') {
        complain("takes 1, or options of judder attach such as \"-o FILE\", not ", flags[0]);
        return;
    }
    int result = jd_start_recorder(flags);
    /* The recorder has given its own reason for -EIO. */
    if (result && result != -EALREADY && result != -EIO)
        complain("is set, but the judder command could not be started: ", strerror(-result));
}

static int ask(const struct jd_header *header, uint32_t key, struct jd_totals *totals) {
    static uint32_t last_ticket;
    uint32_t ticket = ++last_ticket;
    jd_restate_if_asked();
    jd_core()->tell(JD_RECORD_REQUEST, key, ticket);
    for (int naps = 0; ACQUIRE(header->control.answered) != ticket; naps++) {
        if (naps == MOST_NAPS)
            return -ETIMEDOUT;
        nap();
    }
    size_t size = totals->size < sizeof *totals ? totals->size : sizeof *totals;
    memcpy((char *)totals + offsetof(struct jd_totals, frames), header->control.answer,
           size - offsetof(struct jd_totals, frames));
    return 0;
}

int jd_get_totals(const char *stream, struct jd_totals *totals) {
    static uint32_t asking_pid; /* one request at a time; a lock that a fork leaves open */
    if (!totals || totals->size < offsetof(struct jd_totals, frames))
        return -EINVAL;
    const struct jd_header *header = jd_core()->header();
    if (!header || !jd_core()->has_recorder())
        return -ENOTCONN;
    for (int naps = 0; __atomic_exchange_n(&asking_pid, header->pid, __ATOMIC_ACQUIRE) == header->pid; naps++) {
        if (naps == MOST_NAPS)
            return -ETIMEDOUT;
        nap();
    }
    int result = ask(header, jd_stream_key(stream), totals);
    RELEASE(asking_pid, 0);
    return result;
}
