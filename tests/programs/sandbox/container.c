/* Stands in for Steam's container, pressure-vessel, in what bears on a preloaded library.
 *
 *     container RUNTIME COMMAND...           as pressure-vessel-wrap, outside
 *     container --inside LIBRARY COMMAND...  as its adverb, inside
 *
 * Outside, $LIB is resolved, and the library is handed on by an argument: under /run/host if it lies in /usr, and else
 * with its own folder mounted. bubblewrap gets its options in a file. The runtime's /usr replaces the host's, and /dev,
 * /tmp and the process ids are shared. Inside, LD_PRELOAD is replaced by a link to that library. */
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../loop.h"

#define ADD(fd, ...) add_words(fd, (const char *[]){__VA_ARGS__, NULL})

static void add_words(int fd, const char **words) {
    for (; *words; words++)
        REQUIRE(write(fd, *words, strlen(*words) + 1) > 0);
}

static int run_inside(const char *library, char **command) {
    const char *link = "/run/pressure-vessel-libs/libjudder-agent.so";
    REQUIRE(!unsetenv("LD_PRELOAD"));
    REQUIRE(!library[0] || (!symlink(library, link) && !setenv("LD_PRELOAD", link, 1)));
    int status = -1;
    pid_t child = fork();
    if (!child)
        _exit(execvp(command[0], command));
    return waitpid(child, &status, 0) != child || status;
}

int main(int count, char **words) {
    REQUIRE(count > 2 && count < 32);
    if (!strcmp(words[1], "--inside"))
        return run_inside(words[2], words + 3);
    const char *preload = getenv("LD_PRELOAD");
    const char *token = preload ? strstr(preload, "$LIB") : NULL;
    char library[PATH_MAX] = "", folder[PATH_MAX], number[16];
    if (token)
        snprintf(library, sizeof library, "%s%.*slib/x86_64-linux-gnu%s",
                 strncmp(preload, "/usr/", 5) ? "" : "/run/host", (int)(token - preload), preload,
                 token + strlen("$LIB"));
    const char *bubblewrap = getenv("BWRAP");
    REQUIRE(bubblewrap);
    int fd = memfd_create("options", 0);
    ADD(fd, "--ro-bind", words[1], "/usr", "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64");
    ADD(fd, "--ro-bind", "/usr", "/run/host/usr", "--dev-bind", "/dev", "/dev", "--proc", "/proc");
    ADD(fd, "--ro-bind", words[0], "/run/adverb", "--dir", "/run/pressure-vessel-libs");
    ADD(fd, "--bind", getenv("HOME"), getenv("HOME"), "--setenv", "container", "pressure-vessel");
    if (token && strncmp(preload, "/usr/", 5) != 0) {
        dirname(strcpy(folder, library));
        ADD(fd, "--ro-bind", folder, folder);
    }
    REQUIRE(!lseek(fd, 0, SEEK_SET) && !unsetenv("LD_PRELOAD"));
    snprintf(number, sizeof number, "%d", fd);
    char *arguments[40] = {(char *)bubblewrap, "--args", number, "/run/adverb", "--inside", library};
    memcpy(arguments + 6, words + 2, (size_t)(count - 2) * sizeof *words);
    return execv(arguments[0], arguments);
}
