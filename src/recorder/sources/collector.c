#include "recorder/sources/collector.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "recorder/launch/proc.h"
#include "recorder/sources/peers.h"
#include "recorder/sources/streams.h"
#include "recorder/sources/watchdog.h"
#include "recorder/sources/zones.h"

static const int64_t DRAIN_EVERY_NS = 20 * MILLISECOND;
static const int64_t HURRIED_DRAIN_NS = 2 * MILLISECOND;
static const int64_t SEARCH_EVERY_NS = 15 * MILLISECOND;

enum { MAX_LIVE_PROCESSES = 1024, EASY_HAUL_BYTES = 96 << 10, NAMES_BYTES = 4 << 20, SETUP_SECONDS = 2 };

void collector_start(struct collector *collector, const char *folder, struct tick_clock *clock,
                     const struct watch_options *options) {
    struct workbench *bench = &collector->bench;
    bench->clock = clock;
    bench->options = *options;
    bench->names.limit_bytes = bench->script_names.limit_bytes = NAMES_BYTES;
    bench->batch = allocate(sizeof *bench->batch);
    code_library_start(&bench->library);
    collector->start_ns = clock->anchors[0].ns;
    collector->folder = opendir(folder);
    if (!collector->folder)
        out_of_memory();
}

/* The program's lock goes with its mapping. */
static bool is_in_use(int fd) {
    if (flock(fd, LOCK_EX | LOCK_NB))
        return true;
    flock(fd, LOCK_UN);
    return false;
}

/* Also proves that the pid means the same process here, which it need not from inside a container. */
static bool can_watch(const struct jd_header *header) {
    struct jd_header remote;
    return proc_read_memory(header->pid, header->address, &remote, sizeof remote) == sizeof remote &&
           remote.start_ticks == header->start_ticks;
}

static void add_process(struct collector *collector, int fd, const char *file_name, const struct jd_header *header,
                        void *memory) {
    struct workbench *bench = &collector->bench;
    struct live_process *process = allocate(sizeof *process);
    *process = (struct live_process){
        ++collector->process_count, header->pid, catalog_name(&bench->names, header->name, sizeof header->name),
        {memory, header->size},     fd,          .start_ns = collector->start_ns};
    snprintf(process->file_name, sizeof process->file_name, "%s", file_name);
    bench->first_pid = bench->first_pid ? bench->first_pid : process->pid;
    process->watchable = can_watch(header);
    process->has_agent = header->flags & JD_HAS_AGENT;
    process->began_earlier = header->start_ticks < bench->clock->anchors[0].ticks && !process->has_agent;
    if (!process->has_agent)
        bench_add_note(bench, NOTE_NO_AGENT, process->name);
    ARRAY_PUSH(collector->processes, process);
    remember_process(bench, process->pid, process->name);
    batch_add(bench->batch,
              &(struct entry){ENTRY_PROCESS, monotonic_ns(), .process = {process->id, process->pid, process->name}},
              NULL);
}

struct candidate {
    char file_name[sizeof((struct live_process *)0)->file_name];
    uint64_t ticks;
};

/* A file with no header yet is being set up, unless nobody holds it any more. */
static void adopt(struct collector *collector, const char *file_name, bool last) {
    int fd = openat(dirfd(collector->folder), file_name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat file;
    if (fd < 0)
        return;
    struct jd_header header = {0};
    bool is_file = !fstat(fd, &file) && S_ISREG(file.st_mode);
    bool ready = is_file && pread(fd, &header.magic, sizeof header.magic, 0) > 0 && header.magic &&
                 pread(fd, &header, sizeof header, 0) == sizeof header;
    if (is_file && !ready && !last && (time(NULL) - file.st_mtime < SETUP_SECONDS || is_in_use(fd))) {
        close(fd);
        return;
    }
    bool sane = ready && header.magic == JD_SEGMENT_MAGIC && header.version == JD_WIRE_VERSION &&
                header.size >= JD_SEGMENT_MIN_BYTES && header.size <= JD_SEGMENT_BYTES &&
                collector->processes.count < MAX_LIVE_PROCESSES;
    void *memory =
        sane ? mmap(NULL, header.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0) : MAP_FAILED;
    if (memory != MAP_FAILED) {
        add_process(collector, fd, file_name, &header, memory);
        return;
    }
    collector->bench.losses[ready && header.magic != JD_SEGMENT_MAGIC ? LOSS_CORRUPT : LOSS_PROCESSES]++;
    unlinkat(dirfd(collector->folder), file_name, 0);
    close(fd);
}

static void retire(struct collector *collector, size_t index) {
    struct live_process *process = collector->processes.items[index];
    struct workbench *bench = &collector->bench;
    process_drain(process, bench, true);
    if (process->streams.count)
        scheduling_read(bench, monotonic_ns()); /* for its last frames */
    scheduling_end_process(&bench->scheduling, process);
    int64_t now_ns = monotonic_ns();
    watchdog_rest(process, bench, now_ns);
    streams_end_all(process, bench, now_ns);
    batch_add(bench->batch, &(struct entry){ENTRY_PROCESS_END, now_ns, .process = {.id = process->id}}, NULL);
    ARRAY_REMOVE(collector->processes, index, 1);
    unlinkat(dirfd(collector->folder), process->file_name, 0);
    munmap(process->view.memory, process->view.size);
    close(process->fd);
    call_tables_free(&process->calls, bench);
    process_free_state(process);
    free(process);
}

static bool is_known(const struct collector *collector, const char *file_name) {
    ARRAY_EACH (process, collector->processes)
        if (!strcmp((*process)->file_name, file_name))
            return true;
    return false;
}

static int by_age(const void *a, const void *b) {
    return COMPARE(((const struct candidate *)a)->ticks, ((const struct candidate *)b)->ticks);
}

/* Oldest first, so that a pid ends up with the name of its last process. Those that are gone already are taken in and
 * let go one by one, so a storm of short processes needs few descriptors. */
static void search(struct collector *collector, bool last) {
    ARRAY(struct candidate) found = {0};
    rewinddir(collector->folder);
    for (struct dirent *entry; (entry = readdir(collector->folder));) {
        struct candidate candidate;
        const char *dot = strchr(entry->d_name, '.');
        if (!dot || dot == entry->d_name || strlen(entry->d_name) >= sizeof candidate.file_name ||
            is_known(collector, entry->d_name))
            continue;
        strcpy(candidate.file_name, entry->d_name);
        candidate.ticks = strtoull(dot + 1, NULL, 10);
        ARRAY_PUSH(found, candidate);
    }
    ARRAY_SORT(found, by_age);
    size_t old_count = collector->processes.count;
    ARRAY_EACH (candidate, found) {
        size_t count = collector->processes.count;
        adopt(collector, candidate->file_name, last);
        if (collector->processes.count > count && !is_in_use(ARRAY_LAST(collector->processes)->fd))
            retire(collector, count);
    }
    ARRAY_FREE(found);
    for (size_t index = last ? collector->processes.count : old_count; index--;)
        if (last || !is_in_use(collector->processes.items[index]->fd))
            retire(collector, index);
}

/* With no agent to list its libraries, they are read from /proc now and then. It may also have allowed that by now. */
static void survey(struct live_process *process, struct workbench *bench, int64_t now_ns) {
    int64_t pause_ns = process->watchable                    ? (process->has_unknown_code ? SECOND / 10 : 5 * SECOND)
                       : now_ns - process->start_ns < SECOND ? 0
                                                             : SECOND / 10;
    if (process->has_agent || (process->surveyed_ns && now_ns - process->surveyed_ns < pause_ns))
        return;
    process->surveyed_ns = now_ns;
    process->has_unknown_code = false;
    struct jd_header header = process->view.memory->header;
    header.pid = process->pid;
    process->watchable = can_watch(&header);
    if (process->watchable)
        code_map_survey(&process->code, &bench->library, process->pid);
}

/* Comes back before the busiest thread has filled a third of a ring, and eases off only by steps. */
static int64_t pace_drains(struct collector *collector, int64_t now_ns) {
    int64_t passed_ns = clamp_ns(now_ns - collector->drained_ns, HURRIED_DRAIN_NS, DRAIN_EVERY_NS);
    int64_t fitting_ns = passed_ns * EASY_HAUL_BYTES / (int64_t)(collector->bench.largest_haul + 1);
    collector->drained_ns = now_ns;
    collector->pause_ns = clamp_ns(min_ns(fitting_ns, collector->pause_ns * 3 / 2), HURRIED_DRAIN_NS, DRAIN_EVERY_NS);
    return now_ns + collector->pause_ns;
}

int64_t collector_poll(struct collector *collector, int64_t late_ns) {
    struct workbench *bench = &collector->bench;
    int64_t now_ns = monotonic_ns();
    if (now_ns >= collector->next_search_ns) {
        collector->next_search_ns = now_ns + SEARCH_EVERY_NS;
        search(collector, false);
    }
    int64_t next_ns = TIME_MAX;
    bench->largest_haul = 0;
    ARRAY_EACH (each, collector->processes) {
        struct live_process *process = *each;
        int64_t drained_ns = monotonic_ns();
        survey(process, bench, drained_ns);
        process_drain(process, bench, false);
        if (!process->watchable && process->streams.count && drained_ns - process->start_ns > SECOND / 2 &&
            !process->noted_unwatched && is_in_use(process->fd)) {
            process->noted_unwatched = true;
            bench_add_note(bench, NOTE_UNWATCHED, process->name);
        }
        next_ns = min_ns(next_ns, watchdog_check(process, bench, drained_ns, late_ns));
    }
    scheduling_read(bench, now_ns);
    zones_hand_over(bench, now_ns, false);
    return min_ns(next_ns, pace_drains(collector, now_ns));
}

void collector_add_stop(struct collector *collector, uint32_t pid, int64_t start_ns, int64_t end_ns) {
    ARRAY_EACH (process, collector->processes)
        if (!pid || (*process)->pid == pid)
            bench_add_event(&collector->bench, &(struct event){start_ns, end_ns, (*process)->id, .type = EVENT_STOP},
                            NULL);
}

void collector_finish(struct collector *collector) {
    search(collector, true);
    zones_hand_over(&collector->bench, monotonic_ns(), true);
}

struct batch *collector_take_batch(struct collector *collector, int64_t time_ns) {
    struct batch *batch = collector->bench.batch;
    draft_finish(&collector->bench.zone_draft, &batch->zones, &batch->arena);
    draft_finish(&collector->bench.line_draft, &batch->lines, &batch->arena);
    for (uint32_t loss = 0; loss < LOSSES; loss++) {
        if (collector->reported_losses[loss] == collector->bench.losses[loss])
            continue;
        collector->reported_losses[loss] = collector->bench.losses[loss];
        batch_add(batch, &(struct entry){ENTRY_LOSS, time_ns, .loss = {loss, collector->bench.losses[loss]}}, NULL);
    }
    batch->time_ns = time_ns;
    batch->cost = collector->bench.cost;
    collector->bench.batch = allocate(sizeof *batch);
    return batch;
}

void collector_free(struct collector *collector) {
    struct workbench *bench = &collector->bench;
    if (collector->folder)
        closedir(collector->folder);
    ARRAY_FREE(collector->processes);
    if (bench->batch)
        batch_free(bench->batch);
    code_library_free(&bench->library);
    scheduling_free(&bench->scheduling);
    catalog_free(&bench->names);
    catalog_free(&bench->script_names);
    map_free(&bench->examined_programs);
    zone_table_free(&bench->zones);
    ARRAY_FREE(bench->haul.pieces);
    ARRAY_FREE(bench->haul.words);
}
