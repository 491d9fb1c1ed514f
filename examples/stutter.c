/* A small 60 Hz game with no display, which stutters in three ways that real games do:
 *
 *   - the loader thread unpacks textures while it holds the lock that drawing needs;
 *   - the game asks a slow score server for the table, and waits for the answer;
 *   - it finds paths for the whole map at once when a door opens.
 */
#include <judder.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#define NOINLINE __attribute__((noinline))

enum { FRAMES = 420, PERIOD_NS = 16666667, TEXTURE_BYTES = 1 << 20, TEXTURES_IN_A_ROOM = 14, MAP_SIDE = 192 };

static void check(int ok, const char *what) {
    if (!ok) {
        perror(what);
        exit(1);
    }
}

/* ---- Textures ---- */

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t room_entered;
static unsigned char texture[TEXTURE_BYTES], packed[2 * TEXTURE_BYTES];
static uLongf packed_size = sizeof packed;

static void make_texture_pack(void) {
    for (size_t at = 0; at < sizeof texture; at++)
        texture[at] = (unsigned char)(at / 64 + (size_t)random() % 8);
    check(compress2(packed, &packed_size, texture, sizeof texture, 1) == Z_OK, "compress");
}

static NOINLINE void decode_texture(void) {
    z_stream stream = {
        .next_in = packed, .avail_in = (uInt)packed_size, .next_out = texture, .avail_out = sizeof texture};
    check(inflateInit(&stream) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END, "inflate");
    inflateEnd(&stream);
}

static void *load_rooms(void *unused) {
    pthread_setname_np(pthread_self(), "loader");
    while (!sem_wait(&room_entered)) {
        pthread_mutex_lock(&cache_lock);
        for (int index = 0; index < TEXTURES_IN_A_ROOM; index++)
            decode_texture();
        pthread_mutex_unlock(&cache_lock);
    }
    return unused;
}

static NOINLINE unsigned draw(void) {
    unsigned brightness = 0;
    pthread_mutex_lock(&cache_lock);
    for (size_t at = 0; at < sizeof texture; at++)
        brightness += texture[at];
    pthread_mutex_unlock(&cache_lock);
    return brightness;
}

/* ---- Scores ---- */

static int start_score_server(void) {
    int ends[2];
    check(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
    pid_t server = fork();
    check(server >= 0, "fork");
    close(ends[server ? 1 : 0]);
    if (server)
        return ends[0];
    for (char request; read(ends[1], &request, 1) == 1;) {
        usleep(280000);
        check(write(ends[1], &request, 1) == 1, "write");
    }
    _exit(0);
}

static NOINLINE void fetch_scores(int server) {
    char table;
    check(write(server, "?", 1) == 1, "write");
    check(read(server, &table, 1) == 1, "read");
}

/* ---- Paths ---- */

static int distances[MAP_SIDE][MAP_SIDE];

/* Relaxes every cell in the worst possible order until nothing changes. */
static NOINLINE void find_all_paths(void) {
    memset(distances, 0x3F, sizeof distances);
    distances[MAP_SIDE - 1][MAP_SIDE - 1] = 0;
    for (int changed = 1; changed;) {
        changed = 0;
        for (int y = 0; y < MAP_SIDE; y++) {
            for (int x = 0; x < MAP_SIDE; x++) {
                int right = distances[y][x + 1 < MAP_SIDE ? x + 1 : x];
                int below = distances[y + 1 < MAP_SIDE ? y + 1 : y][x];
                int best = (right < below ? right : below) + 1 + (x * y) % 3;
                changed |= best < distances[y][x];
                distances[y][x] = best < distances[y][x] ? best : distances[y][x];
            }
        }
    }
}

static NOINLINE int open_door(void) {
    JD_ZONE("ai");
    for (int monster = 0; monster < 2; monster++)
        find_all_paths();
    return distances[0][0];
}

/* ---- The loop ---- */

static void wait_for_refresh(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long next_ns = ((now.tv_sec * 1000000000LL + now.tv_nsec) / PERIOD_NS + 1) * PERIOD_NS;
    struct timespec until = {next_ns / 1000000000, next_ns % 1000000000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

int main(void) {
    int score_server = start_score_server();
    make_texture_pack();
    pthread_t loader;
    check(!sem_init(&room_entered, 0, 0) && !pthread_create(&loader, NULL, load_rooms, NULL), "pthread_create");

    __attribute__((unused)) volatile long scene = 0;
    for (int frame = 1; frame <= FRAMES; frame++) {
        if (frame % 110 == 0)
            scene += open_door();
        if (frame == 250)
            fetch_scores(score_server);
        scene += draw();
        if (frame % 60 == 30)
            sem_post(&room_entered);
        wait_for_refresh();
        jd_frame();
    }
    close(score_server);
    wait(NULL);
    return 0;
}
