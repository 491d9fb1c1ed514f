/* Makes a few records of most kinds, and then prints its own segment as an input of fuzz_rings.
 *
 *   seed_subject FRAMES
 */
#include <judder.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "../programs/loop.h"
#include "patch.h"
#include "wire/session.h"

JD_TRACE_RECORDED(progress, "Each frame");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static NAMED void *hold_lock(void *unused) {
    JD_ZONE("load");
    pthread_setname_np(pthread_self(), "loader");
    pthread_mutex_lock(&lock);
    work_for(6 * MS);
    usleep(60000);
    pthread_mutex_unlock(&lock);
    return unused;
}

static NAMED void wait_for_loader(void) {
    pthread_t loader;
    REQUIRE(!pthread_create(&loader, NULL, hold_lock, NULL));
    usleep(2000);
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    pthread_join(loader, NULL);
}

/* Zeros are left out, as the fuzzer's segment starts with nothing else. */
static void print_patches(const uint64_t *words, size_t count) {
    for (size_t first = 0; first < count; first++) {
        size_t end = first;
        while (end < count && end - first < 32 && words[end])
            end++;
        if (end == first)
            continue;
        struct patch patch = {(uint32_t)(first * sizeof *words), (uint16_t)((end - first) * sizeof *words)};
        REQUIRE(fwrite(&patch, sizeof patch, 1, stdout) && fwrite(words + first, patch.size, 1, stdout));
        first = end - 1;
    }
}

static void print_segment(void) {
    static uint64_t copy[(4 << 20) / sizeof(uint64_t)];
    const char *session = getenv(JD_SESSION_VARIABLE);
    FILE *maps = fopen("/proc/self/maps", "re");
    REQUIRE(session && maps);
    char line[1024];
    do
        REQUIRE(fgets(line, sizeof line, maps));
    while (!strstr(line, session));
    fclose(maps);
    memcpy(copy, (const void *)strtoul(line, NULL, 16), sizeof copy);
    print_patches(copy, sizeof copy / sizeof *copy);
}

int main(int count, char **words) {
    REQUIRE(count == 2);
    long frames = strtol(words[1], NULL, 10);
    for (long frame = 0; frame < frames; frame++) {
        JD_ZONE("frame");
        jd_trace(progress, "%s of %d, %.1f", "one", count, 0.5);
        if (frame == frames * 3 / 4)
            wait_for_loader();
        wait_for_tick(5 * MS);
        jd_frame();
    }
    print_segment();
    return 0;
}
