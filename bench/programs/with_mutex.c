/* Not linked with judder: it is run with the agent and without. */
#include "bursts.h"

static _Thread_local pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

WORK(mutex, pthread_mutex_lock(&lock); pthread_mutex_unlock(&lock))

int main(int argc, char **argv) {
    static const struct work WORKS[] = {ROW(counter_read), ROW(flag_test), ROW(mutex)};
    return RUN_BURSTS(WORKS);
}
