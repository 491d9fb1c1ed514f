/* A little of everything, free of races and leaks, to run under sanitizers, allocators and limits. */
#include <dlfcn.h>

#include "scene.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int total;

static void *contend(void *unused) {
    void *plugin = dlopen("libplugin.so", RTLD_NOW);
    for (int round = 0; round < 10; round++) {
        char *volatile block = malloc(1000);
        pthread_mutex_lock(&lock);
        work_for(MS);
        total++;
        pthread_mutex_unlock(&lock);
        usleep(2500);
        free(block);
    }
    if (plugin)
        dlclose(plugin);
    return unused;
}

static void everything(void) {
    for (int round = 0; round < 2; round++) {
        pthread_t other = start_thread(contend, NULL);
        contend(NULL);
        join(other);
    }
    SEE(total);
    pid_t child = fork();
    if (!child) {
        get_sampled();
        execl("/bin/true", "true", NULL);
        _exit(1);
    }
    SEE(status_of(child));
}

static void overflow(void) {
    volatile char *volatile block = malloc(8);
    block[8] = 1;
    free((void *)block);
}

PLAY(SCENE(everything), SCENE(overflow))
