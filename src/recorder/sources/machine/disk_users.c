#include "recorder/sources/machine/disk_users.h"

#include "recorder/launch/proc.h"

static const int64_t OLDEST_READING_NS = 3 * SECOND;

enum { MAX_PROCESSES = 1 << 15, MAX_THREADS = 512, LEAST_BYTES = 1 << 20 };

static int64_t bytes_in(const char *text) {
    return clamp_ns(number_after(text, "read_bytes:"), 0, TIME_MAX) +
           clamp_ns(number_after(text, "write_bytes:"), 0, TIME_MAX);
}

static int64_t io_bytes(uint32_t pid) {
    char text[512];
    return proc_read(text, sizeof text, "/proc/%u/io", pid) ? bytes_in(text) : -1;
}

/* A process's counts take in those of each child that ends, so a shell would be named for its commands. Its threads'
 * counts do not. */
static int64_t threads_bytes(uint32_t pid) {
    id_array tids = {0};
    int64_t sum = 0;
    list_ids(&tids, MAX_THREADS, "/proc/%u/task", pid);
    ARRAY_EACH (tid, tids) {
        char text[512];
        proc_read(text, sizeof text, "/proc/%u/task/%u/io", pid, *tid);
        sum = min_ns(sum + bytes_in(text), TIME_MAX);
    }
    ARRAY_FREE(tids);
    return sum;
}

uint32_t find_disk_user(struct disk_users *users, int64_t now_ns) {
    id_array pids = {0};
    struct map bytes = {0};
    list_ids(&pids, MAX_PROCESSES, "/proc");
    uint32_t heaviest = 0;
    int64_t most = LEAST_BYTES;
    double all = 0;
    ARRAY_EACH (pid, pids) {
        int64_t total = io_bytes(*pid);
        int64_t rise = max_ns(total - max_ns((int64_t)map_get(&users->bytes, *pid) - 1, 0), 0);
        rise = rise > LEAST_BYTES ? min_ns(rise, threads_bytes(*pid)) : rise;
        map_put(&bytes, *pid, (uint64_t)(total + 1));
        all += (double)rise;
        heaviest = rise > most ? *pid : heaviest;
        most = max_ns(most, rise);
    }
    bool is_known = now_ns - users->read_ns < OLDEST_READING_NS && (double)most > all / 2;
    map_free(&users->bytes);
    *users = (struct disk_users){bytes, now_ns};
    ARRAY_FREE(pids);
    return is_known ? heaviest : 0;
}
