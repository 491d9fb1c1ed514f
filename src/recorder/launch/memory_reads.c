/* Goal: the collector must go on watching while a program holds its address space lock, which may be for seconds.
 *
 * No signal or timeout ends a wait for that lock, and nothing tells beforehand whether the lock is free. So a reader
 * thread makes the call, and the caller gives up once the reader thread is seen blocked. Handing every read over would
 * slow a walk of an interpreter's frames tenfold. So for a moment after a read that did not wait, the caller reads
 * directly. */
#include "recorder/launch/memory_reads.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/units.h"
#include "recorder/launch/clock.h"
#include "recorder/launch/tasks.h"

static const int64_t PATIENCE_NS = 500 * MICROSECOND;
static const int64_t DIRECT_READS_NS = 200 * MICROSECOND;
static const int64_t BACK_OFF_NS = 5 * MILLISECOND;

enum { READER_THREADS = 4, READER_STACK_BYTES = 256 << 10, PROCESS_MEMORY = -1 };

struct request {
    uint32_t pid;
    int fd; /* or PROCESS_MEMORY */
    uint64_t offset;
    size_t size;
};

struct reader_thread {
    bool started;
    bool abandoned; /* the caller gave up, and has not taken the answer */
    pid_t tid;
    sem_t asked, answered;
    struct request request;
    void *bytes;
    size_t bytes_read;
    int error;
    bool waited;
    int64_t answered_ns;
};

struct pid_until {
    uint32_t pid;
    int64_t until_ns;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct reader_thread readers[READER_THREADS];
static struct pid_until seen_free, seen_awaited;

static size_t read_directly(const struct request *request, void *to) {
    struct iovec remote = {(void *)(uintptr_t)request->offset, request->size};
    errno = 0;
    ssize_t size = request->fd == PROCESS_MEMORY
                       ? process_vm_readv((pid_t)request->pid, &(struct iovec){to, request->size}, 1, &remote, 1, 0)
                       : pread(request->fd, to, request->size, (off_t)request->offset);
    return size > 0 ? (size_t)size : 0;
}

static long blocks_so_far(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static void *answer_requests(void *argument) {
    struct reader_thread *reader = argument;
    pthread_setname_np(pthread_self(), "judder-read");
    __atomic_store_n(&reader->tid, gettid(), __ATOMIC_RELAXED);
    for (;;) {
        if (sem_wait(&reader->asked))
            continue;
        long blocks = blocks_so_far();
        reader->bytes_read = read_directly(&reader->request, reader->bytes);
        reader->error = errno;
        reader->waited = blocks_so_far() != blocks;
        reader->answered_ns = monotonic_ns();
        sem_post(&reader->answered);
    }
    return NULL;
}

static bool start_reader(struct reader_thread *reader) {
    pthread_t thread;
    pthread_attr_t attributes;
    sigset_t signals;
    sigfillset(&signals);
    sem_init(&reader->asked, 0, 0);
    sem_init(&reader->answered, 0, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, READER_STACK_BYTES);
    reader->started = !pthread_attr_setsigmask_np(&attributes, &signals) &&
                      !pthread_create(&thread, &attributes, answer_requests, reader);
    pthread_attr_destroy(&attributes);
    return reader->started;
}

/* Returns false once the reader thread is in an uninterruptible sleep. Waiting for a CPU is no reason to give up. */
static bool await_answer(struct reader_thread *reader) {
    for (;;) {
        struct timespec now; /* sem_clockwait would do as well, but ThreadSanitizer does not know that function */
        clock_gettime(CLOCK_REALTIME, &now);
        int64_t until_ns = now.tv_sec * SECOND + now.tv_nsec + PATIENCE_NS;
        if (!sem_timedwait(&reader->answered, &(struct timespec){until_ns / SECOND, until_ns % SECOND}))
            return true;
        if (read_task_state((uint32_t)getpid(), (uint32_t)__atomic_load_n(&reader->tid, __ATOMIC_RELAXED)) == 'D')
            return false;
    }
}

static bool is_current(struct pid_until seen, uint32_t pid) {
    return seen.pid == pid && monotonic_ns() < seen.until_ns;
}

/* Also takes back the reader threads whose abandoned reads have ended. */
static bool is_locked(uint32_t pid) {
    bool locked = is_current(seen_awaited, pid);
    for (struct reader_thread *reader = readers; reader < readers + READER_THREADS; reader++) {
        reader->abandoned = reader->abandoned && sem_trywait(&reader->answered);
        locked |= reader->abandoned && reader->request.pid == pid;
    }
    return locked;
}

static size_t fail_with(int error) {
    errno = error;
    return 0;
}

static size_t read_unless_locked(const struct request *request, void *to) {
    if (is_locked(request->pid))
        return fail_with(EWOULDBLOCK);
    if (is_current(seen_free, request->pid))
        return read_directly(request, to);
    struct reader_thread *reader = readers;
    while (reader < readers + READER_THREADS && reader->abandoned)
        reader++;
    if (reader == readers + READER_THREADS)
        return fail_with(EWOULDBLOCK);
    if (!reader->started && !start_reader(reader))
        return read_directly(request, to); /* at the limit on threads, waiting is better than seeing nothing */
    free(reader->bytes);
    reader->bytes = malloc(request->size);
    if (!reader->bytes)
        return fail_with(ENOMEM);
    reader->request = *request;
    sem_post(&reader->asked);
    reader->abandoned = !await_answer(reader);
    if (reader->abandoned)
        return fail_with(EWOULDBLOCK);
    if (!reader->waited)
        seen_free = (struct pid_until){request->pid, reader->answered_ns + DIRECT_READS_NS};
    memcpy(to, reader->bytes, reader->bytes_read);
    errno = reader->error;
    return reader->bytes_read;
}

size_t proc_read_memory_file(uint32_t pid, int fd, uint64_t offset, void *to, size_t size) {
    pthread_mutex_lock(&mutex);
    size = read_unless_locked(&(struct request){pid, fd, offset, size}, to);
    pthread_mutex_unlock(&mutex);
    return size;
}

size_t proc_read_memory(uint32_t pid, uint64_t address, void *to, size_t size) {
    return proc_read_memory_file(pid, PROCESS_MEMORY, address, to, size);
}

void proc_note_lock_wait(uint32_t pid) {
    pthread_mutex_lock(&mutex);
    seen_awaited = (struct pid_until){pid, monotonic_ns() + BACK_OFF_NS};
    pthread_mutex_unlock(&mutex);
}

bool proc_memory_is_locked(uint32_t pid) {
    pthread_mutex_lock(&mutex);
    bool locked = is_locked(pid);
    pthread_mutex_unlock(&mutex);
    return locked;
}
