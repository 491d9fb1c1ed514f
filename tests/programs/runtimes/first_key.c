/* A library to preload. It leaves the first thread's key 0 with a value that is no address. */
#include <pthread.h>

static __attribute__((constructor)) void set_first_key(void) {
    pthread_key_t key;
    pthread_key_create(&key, NULL); /* so that key 0 exists, whoever made it */
    pthread_setspecific(0, (void *)1);
}
