#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "recorder/sources/display/timed_read.h"
#include "testing.h"

static const int64_t AMPLE_NS = 30 * SECOND;
static uint8_t bytes[TIMED_READ_BYTES];

/* Opening a file blocks while another descriptor has a lease on it, as it does while a server does not answer. */
TEST(a_blocked_read_times_out_and_later_ones_work_once_it_ends) {
    char path[] = "timed-read-XXXXXX";
    int fd = mkstemp(path);
    assert_int_equal(write(fd, "key", 3), 3);
    signal(SIGIO, SIG_IGN);
    if (fcntl(fd, F_SETLEASE, F_WRLCK)) {
        unlink(path);
        skip();
    }
    assert_int_equal(timed_read(path, bytes, 10 * MILLISECOND), 0);
    assert_int_equal(timed_read("/proc/self/stat", bytes, AMPLE_NS), 0);
    close(fd);
    size_t size = 0;
    for (int tries = 0; tries < 30000 && !(size = timed_read(path, bytes, AMPLE_NS)); tries++)
        usleep(1000);
    unlink(path);
    assert_int_equal(size, 3);
    assert_memory_equal(bytes, "key", 3);
}

TEST(only_a_regular_file_is_read) {
    assert_int_not_equal(timed_read("/proc/self/stat", bytes, AMPLE_NS), 0);
    assert_int_equal(timed_read("/dev/zero", bytes, AMPLE_NS), 0);
    assert_int_equal(timed_read("no such file", bytes, AMPLE_NS), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_blocked_read_times_out_and_later_ones_work_once_it_ends),
        cmocka_unit_test(only_a_regular_file_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
