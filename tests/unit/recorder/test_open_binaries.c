#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "recorder/unwinding/open_binaries.h"
#include "testing.h"

/* Loads a copy of this program, as a game loads a copy of its plug-in, and deletes the copy. */
static const struct binary *load_copy(struct open_binaries *binaries) {
    char path[] = "/tmp/judder-test-XXXXXX";
    struct binary *self = binary_open("/proc/self/exe", NULL, NULL, 0);
    int fd = mkstemp(path);
    assert_int_equal(sendfile(fd, self->fd, &(off_t){0}, (size_t)self->size), self->size);
    close(fd);
    struct module_change module = {.path = path, .build_id = self->build_id, .build_id_size = self->build_id_size};
    const struct binary *binary = open_binaries_find(binaries, 0, (struct file_view){0}, &module, false);
    unlink(path);
    binary_close(self);
    assert_true(binary->fd >= 0);
    return binary;
}

TEST(a_deleted_file_is_shared_by_its_copies_and_closed_after_its_last_use) {
    struct open_binaries binaries = {0};
    const struct binary *kept =
        open_binaries_find(&binaries, 0, (struct file_view){0}, &(struct module_change){.path = "/bin/sh"}, false);
    const struct binary *first = load_copy(&binaries);
    if (!first->build_id_size) {
        open_binaries_free(&binaries);
        skip();
    }
    assert_ptr_equal(load_copy(&binaries), first);

    int fd = first->fd;
    open_binaries_close_deleted(&binaries, SECOND);
    open_binaries_use(&binaries, first, 100 * SECOND);
    open_binaries_close_deleted(&binaries, 99 * SECOND + DELETED_FILE_GRACE_NS);
    assert_int_equal(first->fd, fd);
    open_binaries_close_deleted(&binaries, 100 * SECOND + DELETED_FILE_GRACE_NS);
    assert_true(first->fd < 0 && fcntl(fd, F_GETFD) < 0 && kept->fd >= 0);

    assert_string_equal(load_copy(&binaries)->path, first->path);
    open_binaries_free(&binaries);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deleted_file_is_shared_by_its_copies_and_closed_after_its_last_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
