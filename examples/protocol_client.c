/* A small client of a binary protocol, traced at three levels. It plays 300 video frames from a server in a second
 * thread, and drops those that come too late to show. Every 60th is slow to send, so the drops are real.
 *
 *     protocol_client -t help
 *     protocol_client -t 'wire_*'                 the bytes
 *     protocol_client -t fields | grep '\.id='    the messages
 *     protocol_client -t drop_stats=100           a summary every 100 frames
 */
#include <errno.h>
#include <judder.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

JD_TRACE(wire_read, "Bytes read from the wire");
JD_TRACE(wire_write, "Bytes written to the wire");
JD_TRACE(fields, "The fields of each message");
JD_TRACE_RECORDED(drops, "Each frame that came too late");
JD_TWEAK(drop_stats, 0, "Report drops every N frames");
JD_TWEAK(late_ms, 10, "Drop a frame that is more than this late");

enum { FRAMES = 300, PERIOD_US = 5000, SLOW_EVERY = 60, SLOW_US = 30000, PAYLOAD_BYTES = 12 };

/* Both ends are on one machine, so these go on the wire as they are. */
struct frame {
    char tag[4];
    uint32_t id;
    int64_t due_us;
    uint32_t length;
    uint8_t payload[PAYLOAD_BYTES];
};

struct receipt {
    char tag[4];
    uint32_t id;
};

static int64_t now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void *serve(void *socket) {
    int fd = *(int *)socket;
    int64_t start_us = now_us();
    for (uint32_t id = 1; id <= FRAMES; id++) {
        struct frame frame = {{'F', 'R', 'A', 'M'}, id, start_us + (int64_t)id * PERIOD_US, PAYLOAD_BYTES, {0}};
        memset(frame.payload, (int)id, sizeof frame.payload);
        int64_t wait_us = frame.due_us - now_us() + (id % SLOW_EVERY ? 0 : SLOW_US);
        if (wait_us > 0)
            usleep((useconds_t)wait_us);
        struct receipt receipt;
        if (send(fd, &frame, sizeof frame, MSG_NOSIGNAL) < 0 || recv(fd, &receipt, sizeof receipt, MSG_WAITALL) <= 0)
            break;
    }
    close(fd);
    return NULL;
}

static bool read_frame(int fd, struct frame *frame) {
    if (recv(fd, frame, sizeof *frame, MSG_WAITALL) != sizeof *frame)
        return false;
    jd_trace_hex(wire_read, frame, sizeof *frame);
    jd_trace_fields(fields, struct frame, frame, tag, id, due_us, length, payload);
    return true;
}

static bool write_receipt(int fd, uint32_t id) {
    struct receipt receipt = {{'S', 'E', 'E', 'N'}, id};
    jd_trace_fields(fields, struct receipt, &receipt, tag, id);
    jd_trace_hex(wire_write, &receipt, sizeof receipt);
    return send(fd, &receipt, sizeof receipt, MSG_NOSIGNAL) == sizeof receipt;
}

static void count_frame(bool dropped) {
    static long frames, drops;
    frames++;
    drops += dropped;
    if (frames >= jd_value(drop_stats)) {
        jd_trace(drop_stats, "dropped %ld of %ld frames (%.1f%%)", drops, frames,
                 100.0 * (double)drops / (double)frames);
        frames = drops = 0;
    }
}

int main(int count, char **words) {
    for (int letter; (letter = getopt(count, words, "t:")) != -1;)
        if (letter != 't' || jd_traces_set(optarg) < 0)
            return 2;
    int sockets[2];
    pthread_t server;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) || (errno = pthread_create(&server, NULL, serve, &sockets[1]))) {
        perror("protocol_client");
        return 1;
    }
    for (struct frame frame; read_frame(sockets[0], &frame) && write_receipt(sockets[0], frame.id);) {
        long late_us = (long)(now_us() - frame.due_us);
        bool dropped = late_us > jd_value(late_ms) * 1000;
        if (dropped)
            jd_trace(drops, "frame %u is %ld us late", frame.id, late_us);
        else
            jd_frame();
        count_frame(dropped);
    }
    close(sockets[0]);
    return pthread_join(server, NULL) != 0;
}
