/* sound_client CYCLES: a JACK client whose callback does nothing. It prints its thread's CPU time for each cycle, and
 * that thread's page faults, both from the third cycle on. */
#include <jack/jack.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { SETTLING_CYCLES = 2 };

static long cycle = -SETTLING_CYCLES, cycles, faults;
static int64_t cpu_ns;
static sem_t done;

static void add_usage(int sign) {
    struct rusage usage;
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    getrusage(RUSAGE_THREAD, &usage);
    cpu_ns += sign * (now.tv_sec * 1000000000 + now.tv_nsec);
    faults += sign * (usage.ru_minflt + usage.ru_majflt);
}

static int process(jack_nframes_t samples, void *unused) {
    (void)samples, (void)unused;
    if (!cycle)
        add_usage(-1);
    if (cycle++ == cycles) {
        add_usage(1);
        sem_post(&done);
    }
    return 0;
}

int main(int count, char **words) {
    if (count != 2 || (cycles = atol(words[1])) < 1 || sem_init(&done, 0, 0))
        return 2;
    jack_client_t *client = jack_client_open("bench", JackNoStartServer, NULL);
    if (!client || jack_set_process_callback(client, process, NULL) || jack_activate(client))
        return 1;
    while (sem_wait(&done)) {
    }
    jack_client_close(client);
    printf("cycle_ns %.0f\nfaults %ld\n", (double)cpu_ns / (double)cycles, faults);
}
