/* Programs that use all of some resource. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "scene.h"

static void *get_sampled_too(void *unused) {
    get_sampled();
    return unused;
}

static void all_descriptors(void) {
    int opened = 0;
    while (open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0)
        opened++;
    SEE(opened);
    join(start_thread(get_sampled_too, NULL));
    pid_t child = fork();
    if (!child) {
        get_sampled();
        _exit(0);
    }
    SEE(status_of(child));
}

static void most_address_space(void) {
    struct rlimit space;
    getrlimit(RLIMIT_AS, &space);
    SEE(mmap(NULL, space.rlim_cur / 10 * 9, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

/* Other processes of the user count against the limit too, so this looks for timers and does not use it up. */
static void no_timers(void) {
    join(start_thread(get_sampled_too, NULL));
    FILE *timers = fopen("/proc/self/timers", "re");
    SEE(timers && fgetc(timers) != EOF);
    if (timers)
        fclose(timers);
}

static void small_files_then_fork(void) {
    REQUIRE(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}));
    pid_t child = fork();
    if (!child)
        _exit(execl("/bin/true", "true", NULL));
    SEE(status_of(child));
}

static void lock_memory(void) {
    SEE(mlockall(MCL_CURRENT | MCL_FUTURE));
    get_sampled();
    pid_t child = fork();
    if (!child) {
        present_some();
        _exit(0);
    }
    SEE(status_of(child));
}

static void only_work(void) {
    get_sampled();
}

PLAY(SCENE(all_descriptors), SCENE(most_address_space), SCENE(no_timers), SCENE(small_files_then_fork),
     SCENE(lock_memory), SCENE(only_work))
