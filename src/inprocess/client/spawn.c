#include "inprocess/client/spawn.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define RECORD_VARIABLE "JUDDER_RECORD"

enum { MAX_FLAGS = 32, OWN_WORDS = 5 };

/* An installed judder lies in bin/, beside the lib/ that holds this library. */
static bool find_judder_beside_library(char *path, size_t capacity) {
    Dl_info self;
    const char *slash = dladdr((void *)find_judder_beside_library, &self) ? strrchr(self.dli_fname, '/') : NULL;
    if (!slash || strncmp(slash + 1, "libjudder", strlen("libjudder")) != 0 ||
        (size_t)(slash - self.dli_fname) >= capacity)
        return false;
    *(char *)mempcpy(path, self.dli_fname, (size_t)(slash - self.dli_fname)) = '\0';
    jd_append_text(path, capacity, "/../bin/judder");
    return !access(path, X_OK);
}

static int run_attach(const char *const *flags, const struct jd_header *header) {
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

int jd_spawn_recorder(const struct jd_core *core, const char *const *flags) {
    const struct jd_header *header = core->header();
    if (!header)
        return -ENOTSUP;
    if (core->has_recorder())
        return -EALREADY;
    int saved = errno;
    int cancel_state; /* a thread that was cancelled as it waits would keep all others from starting a profile */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int result = run_attach(flags, header);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
    if (result || !core->has_recorder())
        return result ? result : -EIO;
    SYSTEM_CALL(SYS_prctl, PR_SET_PTRACER, LOAD(header->control.recorder_pid));
    return 0;
}

static void complain(const char *problem, const char *detail) {
    char line[256] = "judder: " RECORD_VARIABLE " ";
    jd_append_text(line, sizeof line - 1, problem);
    jd_append_text(line, sizeof line - 1, detail);
    jd_append_text(line, sizeof line, "\n");
    SYSTEM_CALL(SYS_write, STDERR_FILENO, line, strlen(line));
}

void jd_spawn_recorder_if_asked(const struct jd_core *core) {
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
    int result = jd_spawn_recorder(core, flags);
    /* The recorder has given its own reason for -EIO. */
    if (result && result != -EALREADY && result != -EIO)
        complain("is set, but the judder command could not be started: ", strerror(-result));
}
