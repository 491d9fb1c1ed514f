/* A program here is a list of scenes, and plays the one that its first argument names between two runs of presents.
 * A scene prints what it observes, which must be the same with judder as without. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../loop.h"

#ifdef __cplusplus
extern "C"
#endif
    void
    eglSwapBuffers(void (*during)(void), void *surface);

#define SEE(value) printf("%s: %lld\n", #value, (long long)(value))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define SCENE(function) \
    { #function, function }

enum { PRESENTS = 5 };

struct scene {
    const char *name;
    void (*play)(void);
};

static char *own_path;

static inline void present_some(void) {
    for (int done = 0; done < PRESENTS; done++) {
        usleep(1000);
        eglSwapBuffers(NULL, NULL);
    }
}

/* Long enough for several samples. */
static inline void get_sampled(void) {
    work_for(30 * MS);
}

static inline pthread_t start_thread(void *(*routine)(void *), void *argument) {
    pthread_t thread;
    REQUIRE(!pthread_create(&thread, NULL, routine, argument));
    return thread;
}

static inline void *join(pthread_t thread) {
    void *result = NULL;
    REQUIRE(!pthread_join(thread, &result));
    return result;
}

static inline int status_of(pid_t child) {
    int status = 0;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

/* The scene "child" is one run of presents, for a program that starts itself again. */
static inline int play(char **words, const struct scene *scenes, size_t count) {
    REQUIRE(words[1] && !setvbuf(stdout, NULL, _IONBF, 0));
    own_path = words[0];
    present_some();
    if (!strcmp(words[1], "child"))
        return 0;
    for (size_t index = 0; index < count; index++) {
        if (!strcmp(words[1], scenes[index].name)) {
            scenes[index].play();
            present_some();
            return 0;
        }
    }
    return 2;
}

#define PLAY(...)                                           \
    int main(int count, char **words) {                     \
        static const struct scene SCENES[] = {__VA_ARGS__}; \
        (void)count;                                        \
        return play(words, SCENES, COUNT_OF(SCENES));       \
    }
