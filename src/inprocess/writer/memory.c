#include "inprocess/writer/memory.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/uio.h>
#include <unistd.h>

#include "inprocess/writer/thread.h"

/* Has the kernel compare a word, and then wake and move nobody. */
long jd_test_page(uintptr_t page) {
    long result = SYSTEM_CALL(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, page, 0);
    return result == -EAGAIN ? 0 : result;
}

bool jd_is_readable(uintptr_t page) {
    return !jd_test_page(page);
}

bool jd_word_equals(uintptr_t address, uint32_t value) {
    return !SYSTEM_CALL(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, address, value);
}

size_t jd_copy_tested(void *to, uintptr_t from, size_t size) {
    uintptr_t page = (uintptr_t)getpagesize();
    size_t readable = 0;
    while (readable < size && jd_is_readable((from + readable) & ~(page - 1)))
        readable += page - (from + readable) % page;
    size = size < readable ? size : readable;
    jd_copy_words(to, from, size);
    return size;
}

long jd_copy_under_lock(void *to, uintptr_t from, size_t size) {
    struct iovec local = {to, size};
    struct iovec remote = {(void *)from, size};
    long copied = SYSTEM_CALL(SYS_process_vm_readv, jd_thread.slot->tid, &local, 1, &remote, 1, 0);
    return copied == -EFAULT ? 0 : copied;
}
