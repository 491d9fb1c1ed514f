/* Uses the Boehm collector and knows nothing of judder but jd_frame. Built as a library, late.c loads it. */
#define GC_THREADS
#include <gc.h>
#include <judder.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#include "../loop.h"

static int first_saw, second_saw;
static GC_on_collection_event_proc before_second;
static int stop_checks;
static bool collector_may_go, collector_is_done;

static void count_first(GC_EventType event) {
    first_saw += event == GC_EVENT_RECLAIM_END;
}

static void count_second(GC_EventType event) {
    second_saw += event == GC_EVENT_RECLAIM_END;
    before_second(event);
}

/* Makes a collection long, with the world stopped, on a machine of any speed. */
static void dawdle(GC_EventType event) {
    if (event == GC_EVENT_MARK_END)
        work_for(250 * MS);
}

static void present(int count) {
    while (count--) {
        wait_for_tick(20 * MS);
        jd_frame();
    }
}

static void callbacks(void) {
    printf("at first %s\n", GC_get_on_collection_event() ? "one" : "none");
    GC_set_on_collection_event(count_first);
    GC_gcollect();
    before_second = GC_get_on_collection_event();
    GC_set_on_collection_event(count_second);
    GC_gcollect();
    GC_set_on_collection_event(NULL);
    GC_gcollect();
    printf("own %d, saw %d and %d\n", before_second == count_first, first_saw, second_saw);
}

static int give_up(void) {
    return --stop_checks < 0;
}

static void abandoned(void) {
    int given_up = 0;
    for (int checks = 1; checks < 4; checks++) {
        stop_checks = checks;
        given_up += !GC_try_to_collect(give_up);
        present(10);
    }
    GC_gcollect();
    printf("gave up %d\n", given_up);
}

static void incremental(void) {
    GC_enable_incremental();
    for (GC_word until = GC_get_gc_no() + 10; GC_get_gc_no() < until;)
        memset(GC_MALLOC(200), 1, 200);
}

NAMED static void collect_slowly(void) {
    GC_set_on_collection_event(dawdle);
    GC_gcollect();
}

static void *collect_when_told(void *unused) {
    pthread_setname_np(pthread_self(), "collector");
    while (!__atomic_load_n(&collector_may_go, __ATOMIC_ACQUIRE))
        wait_for_tick(MS);
    collect_slowly();
    __atomic_store_n(&collector_is_done, true, __ATOMIC_RELEASE);
    return unused;
}

static void present_beside_collector(int64_t work_ns) {
    pthread_t thread;
    REQUIRE(!pthread_create(&thread, NULL, collect_when_told, NULL));
    present(2);
    __atomic_store_n(&collector_may_go, true, __ATOMIC_RELEASE);
    while (!__atomic_load_n(&collector_is_done, __ATOMIC_ACQUIRE)) {
        work_for(work_ns);
        present(1);
    }
    pthread_join(thread, NULL);
}

static void stopped_asleep(void) {
    present_beside_collector(0);
}

static void stopped_at_work(void) {
    present_beside_collector(15 * MS);
}

int play(const char *scene) {
    static const struct {
        const char *name;
        void (*run)(void);
    } SCENES[] = {{"callbacks", callbacks},           {"abandoned", abandoned},
                  {"incremental", incremental},       {"own_thread", collect_slowly},
                  {"stopped_asleep", stopped_asleep}, {"stopped_at_work", stopped_at_work}};
    GC_INIT();
    present(3);
    for (size_t index = 0; index < sizeof SCENES / sizeof *SCENES; index++)
        if (!strcmp(scene, SCENES[index].name))
            SCENES[index].run();
    present(3);
    printf("%lu\n", (unsigned long)GC_get_gc_no());
    return 0;
}

int main(int count, char **arguments) {
    return count == 2 ? play(arguments[1]) : 2;
}
