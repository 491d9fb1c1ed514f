/* A game that is held up by each kind of wait in turn:   waits.exe gl|d3d9|d3d11 SCENE...
 *
 * In each scene, a thread named after the scene sleeps in a function named after the scene, and then ends the wait of
 * the game's thread. It sleeps so that a busy machine changes little. All the while, a decoy signals an event too. */
#include <stdio.h>
#include <string.h>

#include "presents.h"

enum { STALL_MS = 150, FIRST_FRAME = 30, FRAMES_APART = 12 };

static HANDLE go, held, event, other_event, semaphore, mutex, decoys_event;
static CRITICAL_SECTION section;
static SRWLOCK lock = SRWLOCK_INIT;
static CONDITION_VARIABLE condition = CONDITION_VARIABLE_INIT;
static volatile LONG is_done;
static DWORD game_thread;

#define STALL(name)                        \
    static NAMED void stall_##name(void) { \
        Sleep(STALL_MS);                   \
        sink = __LINE__;                   \
    }
#define WORKER(name, before, after)                 \
    STALL(name)                                     \
    static DWORD WINAPI work_##name(void *unused) { \
        (void)unused;                               \
        WaitForSingleObject(go, INFINITE);          \
        before;                                     \
        SetEvent(held);                             \
        stall_##name();                             \
        after;                                      \
        Sleep(INFINITE);                            \
        return 0;                                   \
    }

static void signal_condition(void) {
    AcquireSRWLockExclusive(&lock);
    is_done = TRUE;
    ReleaseSRWLockExclusive(&lock);
    WakeConditionVariable(&condition);
}

static void signal_a_copy(void) {
    HANDLE copy;
    DuplicateHandle(GetCurrentProcess(), event, GetCurrentProcess(), &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
    SetEvent(copy);
}

WORKER(event, , SetEvent(event))
WORKER(semaphore, , ReleaseSemaphore(semaphore, 1, NULL))
WORKER(mutex, WaitForSingleObject(mutex, INFINITE), ReleaseMutex(mutex))
WORKER(section, EnterCriticalSection(&section), LeaveCriticalSection(&section))
WORKER(srw, AcquireSRWLockExclusive(&lock), ReleaseSRWLockExclusive(&lock))
WORKER(condition, , signal_condition())
WORKER(any, , SetEvent(event))
WORKER(all, , SetEvent(event))
WORKER(retry, , SetEvent(event))
WORKER(copy, , signal_a_copy())
WORKER(exit, , ExitThread(0))
WORKER(message, , PostThreadMessageA(game_thread, WM_USER, 0, 0))

static NAMED void wait_event(HANDLE worker) {
    (void)worker;
    sink = WaitForSingleObject(event, INFINITE);
}

static NAMED void wait_semaphore(HANDLE worker) {
    (void)worker;
    sink = WaitForSingleObject(semaphore, INFINITE);
}

static NAMED void wait_mutex(HANDLE worker) {
    (void)worker;
    WaitForSingleObject(mutex, INFINITE);
    sink = ReleaseMutex(mutex);
}

/* The game is late by itself, and then waits briefly for a worker that has held the lock all along. */
static NAMED void wait_mutex_late(HANDLE worker) {
    Sleep(STALL_MS - 10);
    wait_mutex(worker);
}

static NAMED void wait_section(HANDLE worker) {
    (void)worker;
    EnterCriticalSection(&section);
    LeaveCriticalSection(&section);
}

static NAMED void wait_section_late(HANDLE worker) {
    Sleep(STALL_MS - 10);
    wait_section(worker);
}

static NAMED void wait_srw(HANDLE worker) {
    (void)worker;
    AcquireSRWLockShared(&lock);
    ReleaseSRWLockShared(&lock);
}

static NAMED void wait_condition(HANDLE worker) {
    (void)worker;
    AcquireSRWLockExclusive(&lock);
    while (!is_done)
        SleepConditionVariableSRW(&condition, &lock, INFINITE, 0);
    ReleaseSRWLockExclusive(&lock);
}

static NAMED void wait_any(HANDLE worker) {
    sink = WaitForMultipleObjects(3, (HANDLE[]){worker, semaphore, event}, FALSE, INFINITE);
}

/* The decoy signals the other event long before the worker does its own. */
static NAMED void wait_all(HANDLE worker) {
    (void)worker;
    SetEvent(decoys_event);
    sink = WaitForMultipleObjects(2, (HANDLE[]){other_event, event}, TRUE, INFINITE);
}

static NAMED void wait_retry(HANDLE worker) {
    (void)worker;
    while (WaitForSingleObject(event, 40) == WAIT_TIMEOUT)
        sink = 0;
}

static NAMED void wait_exit(HANDLE worker) {
    sink = WaitForSingleObject(worker, INFINITE);
}

static NAMED void wait_message(HANDLE worker) {
    (void)worker;
    for (MSG message; GetMessageA(&message, NULL, 0, 0) && message.message != WM_USER;)
        DispatchMessageA(&message);
}

/* ---- Scenes with no worker ---- */

static NAMED void wait_timeout(HANDLE worker) {
    (void)worker;
    sink = WaitForSingleObject(event, STALL_MS);
}

static NAMED void wait_timer(HANDLE worker) {
    (void)worker;
    HANDLE timer = CreateWaitableTimerA(NULL, TRUE, NULL);
    SetWaitableTimer(timer, &(LARGE_INTEGER){.QuadPart = STALL_MS * -10000LL}, 0, NULL, NULL, FALSE);
    sink = WaitForSingleObject(timer, INFINITE);
}

static NAMED void stall_itself(HANDLE worker) {
    (void)worker;
    Sleep(STALL_MS);
    sink = 0;
}

static NAMED void find_paths(HANDLE worker) {
    (void)worker;
    work_for(STALL_MS);
}

/* Whoever runs the game sees the line, and stops wineserver for a while. */
static NAMED void ask_server(HANDLE worker) {
    (void)worker;
    puts("stop the server");
    fflush(stdout);
    for (double start_ms = now_ms(), last_ms = start_ms; now_ms() - last_ms < STALL_MS && last_ms - start_ms < 9000;) {
        last_ms = now_ms();
        ResetEvent(event);
    }
}

/* It is a FIFO, which whoever runs the game writes to a while after the line. */
static NAMED void read_level(HANDLE worker) {
    (void)worker;
    char byte;
    DWORD count;
    HANDLE file = CreateFileA("level.pak", GENERIC_READ, FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
    puts("write the level");
    fflush(stdout);
    sink = ReadFile(file, &byte, 1, &count, NULL);
}

static const struct scene {
    const char *name;
    void (*wait)(HANDLE worker);
    LPTHREAD_START_ROUTINE work;
} SCENES[] = {
    {"event", wait_event, work_event},
    {"semaphore", wait_semaphore, work_semaphore},
    {"mutex", wait_mutex, work_mutex},
    {"section", wait_section, work_section},
    {"srw", wait_srw, work_srw},
    {"condition", wait_condition, work_condition},
    {"any", wait_any, work_any},
    {"all", wait_all, work_all},
    {"retry", wait_retry, work_retry},
    {"copy", wait_event, work_copy},
    {"exit", wait_exit, work_exit},
    {"message", wait_message, work_message},
    {"unnamed", wait_event, work_event},
    {"mutex_late", wait_mutex_late, work_mutex},
    {"section_late", wait_section_late, work_section},
    {"timeout", wait_timeout, NULL},
    {"timer", wait_timer, NULL},
    {"sleep", stall_itself, NULL},
    {"work", find_paths, NULL},
    {"server", ask_server, NULL},
    {"file", read_level, NULL},
};

/* The worker is named by its creator, at once, and with more letters than Linux keeps. */
static HANDLE start_worker(const struct scene *scene) {
    wchar_t name[64];
    swprintf(name, ARRAYSIZE(name), L"Background Worker %hs", scene->name);
    HANDLE worker = CreateThread(NULL, 0, scene->work, NULL, 0, NULL);
    if (strcmp(scene->name, "unnamed") != 0)
        name_other_thread(worker, name);
    SetEvent(go);
    WaitForSingleObject(held, INFINITE);
    return worker;
}

static void play(const char *name) {
    for (const struct scene *scene = SCENES; scene < SCENES + ARRAYSIZE(SCENES); scene++)
        if (!strcmp(scene->name, name))
            scene->wait(scene->work ? start_worker(scene) : NULL);
}

static DWORD WINAPI be_decoy(void *unused) {
    (void)unused;
    name_thread(L"Decoy");
    for (HANDLE unheeded = CreateEventA(NULL, FALSE, FALSE, NULL); unheeded;)
        SetEvent(WaitForSingleObject(decoys_event, 3) == WAIT_TIMEOUT ? unheeded : other_event);
    return 0;
}

int main(int count, char **arguments) {
    name_thread(L"GameThread");
    game_thread = GetCurrentThreadId();
    HANDLE *events[] = {&go, &held, &event, &other_event, &decoys_event};
    for (size_t index = 0; index < ARRAYSIZE(events); index++)
        *events[index] = CreateEventA(NULL, FALSE, FALSE, NULL);
    semaphore = CreateSemaphoreA(NULL, 0, 1, NULL);
    mutex = CreateMutexA(NULL, FALSE, NULL);
    InitializeCriticalSection(&section);
    CreateThread(NULL, 0, be_decoy, NULL, 0, NULL);

    struct screen screen = open_screen(arguments[1]);
    for (int frame = -FIRST_FRAME; frame < (count - 2) * FRAMES_APART; frame++) {
        handle_messages();
        if (frame >= 0 && frame % FRAMES_APART == 0)
            play(arguments[2 + frame / FRAMES_APART]);
        present(&screen);
        wait_for_next_frame();
    }
    return 0;
}
