/* Stands for a program with a later release's writer. Its test adds a last ring and a last drop to the wire's tables.
 * It writes FLOOD + 3 things that today's recorder does not know, and so does a forked child. */
#include <judder.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inprocess/writer/ring.h"

enum { FLOOD = 10000, NEW_RING = JD_RINGS - 1, NEW_DROP = JD_DROPS - 1, NEW_TYPE = JD_RECORD_TYPES };

static void write_record(int ring, int type, uint32_t word) {
    jd_ring_write(jd_self(), (enum jd_ring_kind)ring, (enum jd_record_type)type, word, 0, jd_ticks());
}

static void write_all(void) {
    jd_frame();
    for (int count = 0; count < FLOOD; count++)
        write_record(NEW_RING, NEW_TYPE, 0);
    write_record(JD_RING_WAITS, NEW_TYPE, 0);
    jd_count_drop((enum jd_drop)NEW_DROP);
    struct jd_record_wait *wait = jd_ring_open(jd_self(), JD_RING_WAITS, JD_RECORD_WAIT, sizeof *wait, jd_ticks());
    wait->head.word = JD_WAITS;
    wait->start_ticks = wait->head.ticks;
    jd_ring_close(jd_self(), JD_RING_WAITS);
    for (int frame = 0; frame < 10; frame++) {
        JD_ZONE("step");
        usleep(1000);
        jd_frame();
    }
}

int main(void) {
    write_all();
    if (!fork()) {
        write_all();
        _exit(0);
    }
    wait(NULL);
}
