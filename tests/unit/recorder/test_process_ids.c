/* A segment may claim any pid, and the recorder believes only what it can prove. */
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recorder/sources/shared/process.h"
#include "testing.h"

/* The child has the same bytes at the same address either way. Returns -1 if its memory cannot be read at all. */
static int is_believed(int sharing) {
    struct jd_segment *segment =
        mmap(NULL, JD_SEGMENT_MIN_BYTES, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    assert_true(segment != MAP_FAILED);
    segment->header = (struct jd_header){.address = (uintptr_t)segment, .start_ticks = 7};
    pid_t child = fork();
    if (!child)
        _exit(pause());
    assert_true(child > 0);
    struct live_process process = {.pid = (uint32_t)child, .view = {segment, JD_SEGMENT_MIN_BYTES}};
    bool believed;
    do
        believed = process_can_be_watched(&process);
    while (!believed && errno == EWOULDBLOCK);
    int result = !believed && errno ? -1 : believed;
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    munmap(segment, JD_SEGMENT_MIN_BYTES);
    return result;
}

TEST(a_process_is_watched_only_if_it_has_the_segment) {
    int with_segment = is_believed(MAP_SHARED);
    if (with_segment < 0)
        skip(); /* a sandbox or an emulator */
    assert_int_equal(with_segment, 1);
    assert_int_equal(is_believed(MAP_PRIVATE), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_process_is_watched_only_if_it_has_the_segment)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
