#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "recorder/launch/clock.h"
#include "recorder/launch/memory_file.h"
#include "recorder/launch/memory_reads.h"
#include "testing.h"

static const size_t MAPPED_BYTES = 1 << 30;
static const char GREETING[] = "hello";

/* Two threads that do this keep the lock held, with a writer in its queue. */
static void *map_for_ever(void *unused) {
    for (;;)
        munmap(mmap(NULL, MAPPED_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), MAPPED_BYTES);
    return unused;
}

static int error_of_reading(pid_t pid) {
    char copy[sizeof GREETING] = "";
    if (proc_read_memory((uint32_t)pid, (uintptr_t)GREETING, copy, sizeof copy) != sizeof copy)
        return errno;
    assert_string_equal(copy, GREETING);
    return 0;
}

static bool comes_to(pid_t pid, int error) {
    for (int64_t until_ns = monotonic_ns() + 30 * SECOND; monotonic_ns() < until_ns; usleep(1000))
        if (error_of_reading(pid) == error)
            return true;
    return false;
}

TEST(a_read_gives_up_while_the_lock_is_held_and_other_processes_are_still_read) {
    pid_t child = fork();
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pthread_create(&(pthread_t){0}, NULL, map_for_ever, NULL);
        map_for_ever(NULL);
    }
    assert_true(comes_to(child, EWOULDBLOCK));
    assert_true(comes_to(getpid(), 0));
    kill(child, SIGSTOP);
    assert_true(comes_to(child, 0));
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    assert_true(comes_to(child, ESRCH));
}

TEST(an_address_that_is_not_mapped_is_no_lock) {
    assert_int_equal(proc_read_memory((uint32_t)getpid(), 0, &(char){0}, 1), 0);
    assert_int_equal(errno, EFAULT);
}

/* Returns the first byte of this process's maps, read just after one of its threads was seen waiting for the lock. */
static int read_maps_at_a_wait(int64_t timeout_ns) {
    FILE *maps = open_memory_file((uint32_t)getpid(), "maps", timeout_ns);
    assert_non_null(maps);
    proc_note_lock_wait((uint32_t)getpid());
    int first = fgetc(maps);
    assert_int_equal(first == EOF, ferror(maps) != 0);
    fclose(maps);
    return first;
}

TEST(a_file_is_tried_again_only_until_its_timeout) {
    int tries = 0;
    while (read_maps_at_a_wait(0) != EOF)
        assert_true(++tries < 1000);
    assert_true(isxdigit(read_maps_at_a_wait(30 * SECOND)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_gives_up_while_the_lock_is_held_and_other_processes_are_still_read),
        cmocka_unit_test(an_address_that_is_not_mapped_is_no_lock),
        cmocka_unit_test(a_file_is_tried_again_only_until_its_timeout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
