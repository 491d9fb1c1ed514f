/* The scene "steady" of ../game.c as a Windows game, which presents through OpenGL:   game.exe SECONDS
 *
 * Its workers take their jobs from a semaphore, and tell of their results by a critical section and an event. */
#include <stdio.h>
#include <stdlib.h>

#include "../../../tests/programs/windows/window.h"

enum { WORKERS = 3, STEPS_PER_JOB = 250000 };

static HANDLE jobs, jobs_done;
static CRITICAL_SECTION results;
static int jobs_left;

static NAMED void compute(void) {
    volatile unsigned value = 1;
    for (int step = 0; step < STEPS_PER_JOB; step++)
        value = value * 1664525 + 1013904223;
}

static DWORD WINAPI work(void *unused) {
    (void)unused;
    while (!WaitForSingleObject(jobs, INFINITE)) {
        compute();
        EnterCriticalSection(&results);
        if (!--jobs_left)
            SetEvent(jobs_done);
        LeaveCriticalSection(&results);
    }
    return 0;
}

int main(int count, char **arguments) {
    int presents = count > 1 ? 60 * atoi(arguments[1]) : 0;
    jobs = CreateSemaphoreA(NULL, 0, WORKERS, NULL);
    jobs_done = CreateEventA(NULL, FALSE, FALSE, NULL);
    InitializeCriticalSection(&results);
    for (int index = 0; index < WORKERS; index++)
        CreateThread(NULL, 0, work, NULL, 0, NULL);
    HDC device = open_gl_window();
    for (int frame = 0; frame < presents; frame++) {
        handle_messages();
        jobs_left = WORKERS;
        ReleaseSemaphore(jobs, WORKERS, NULL);
        compute();
        WaitForSingleObject(jobs_done, INFINITE);
        glClear(GL_COLOR_BUFFER_BIT);
        SwapBuffers(device);
        wait_for_next_frame();
    }
    printf("presents %d\n", presents);
    return 0;
}
