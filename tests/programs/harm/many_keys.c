/* Loads libjudder after 32 pthread keys are taken, and prints how often a thread that only computes called calloc. */
#include <dlfcn.h>
#include <pthread.h>

#include "../loop.h"

void *__libc_calloc(size_t count, size_t size);

static _Thread_local int allocations;

void *calloc(size_t count, size_t size) {
    allocations++;
    return __libc_calloc(count, size);
}

static void *compute(void *unused) {
    work_for(100 * MS);
    printf("%d\n", allocations);
    return unused;
}

int main(int count, char **words) {
    pthread_key_t key;
    for (int keys = 0; keys < 32; keys++)
        REQUIRE(!pthread_key_create(&key, NULL));
    void (*start_profile)(void) = count > 1 ? dlsym(dlopen(words[1], RTLD_NOW), "jd_profile_start") : NULL;
    REQUIRE(start_profile);
    start_profile();
    pthread_t thread;
    REQUIRE(!pthread_create(&thread, NULL, compute, NULL) && !pthread_join(thread, NULL));
}
