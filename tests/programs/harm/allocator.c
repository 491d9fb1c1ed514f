/* Replaces malloc with one that counts its calls, and that uses functions which judder wraps. */
#include "scene.h"

enum { HEADER_BYTES = 16 };

static _Alignas(HEADER_BYTES) char heap[1 << 20];
static size_t used;
static int calls;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *take(size_t size) {
    pthread_mutex_lock(&lock);
    usleep(100);
    char *block = heap + used;
    used += HEADER_BYTES + (size + HEADER_BYTES - 1) / HEADER_BYTES * HEADER_BYTES;
    if (used > sizeof heap)
        abort();
    calls++;
    pthread_mutex_unlock(&lock);
    memcpy(block, &size, sizeof size);
    return block + HEADER_BYTES;
}

void *malloc(size_t size) {
    return take(size);
}

void *calloc(size_t count, size_t size) {
    return take(count * size);
}

void *realloc(void *old, size_t size) {
    size_t old_size = 0;
    if (!old)
        return take(size);
    memcpy(&old_size, (char *)old - HEADER_BYTES, sizeof old_size);
    return memcpy(take(size), old, old_size < size ? old_size : size);
}

void free(void *block) {
    (void)block;
}

static void *allocate_some(void *unused) {
    for (int round = 0; round < 20; round++) {
        char *volatile block = malloc(100);
        work_for(MS / 2);
        free(block);
    }
    return unused;
}

static void count_calls(void) {
    SEE(calls);
    pthread_t other = start_thread(allocate_some, NULL);
    allocate_some(NULL);
    join(other);
    present_some();
    SEE(calls);
}

PLAY(SCENE(count_calls))
