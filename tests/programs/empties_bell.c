/* Truncates the session's bell, as a sandbox could, and then does things that ring it. */
#include <judder.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *present(void *unused) {
    for (int frame = 0; frame < 20; frame++) {
        usleep(2000);
        jd_frame();
    }
    return unused;
}

int main(void) {
    char path[256];
    snprintf(path, sizeof path, "%s/bell", getenv("JUDDER_SESSION"));
    present(NULL);
    if (truncate(path, 0))
        return 1;
    int status = 1;
    if (!fork())
        _exit(0);
    wait(&status);
    pthread_t thread;
    return status || pthread_create(&thread, NULL, present, NULL) || pthread_join(thread, NULL);
}
