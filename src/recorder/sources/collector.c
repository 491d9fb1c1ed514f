#include "recorder/sources/collector.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/same_file.h"
#include "base/units.h"
#include "recorder/sources/shared/process_ids.h"

/* The table of sources, in the order of polling. The rings come first, since the others go by what they say. */
#define EACH_SOURCE(row)                                                                                 \
    row(RING_SOURCE) row(PAGE_SOURCE) row(MARK_SOURCE) row(PERF_SOURCE) row(PROC_SOURCE) row(CPU_SOURCE) \
        row(PEER_SOURCE) row(MACHINE_SOURCE) row(DISPLAY_SOURCE) row(DRM_SOURCE)

#define DECLARE_SOURCE(name) extern const struct source name;
#define POINT_TO_SOURCE(name) &(name),
EACH_SOURCE(DECLARE_SOURCE)
static const struct source *const SOURCES[] = {EACH_SOURCE(POINT_TO_SOURCE)};

static const int64_t SEARCH_EVERY_NS = 5 * MILLISECOND, CHECK_LOCK_EVERY_NS = 15 * MILLISECOND;
/* A folder's time comes from a clock that moves with the kernel's tick. */
static const int64_t FOLDER_TIME_STEP_NS = 20 * MILLISECOND;
/* Routine rounds come sooner for some time after a stream's first frame or a late one. */
static const int64_t ALERT_ROUND_NS = 250 * MILLISECOND, ROUTINE_ROUND_NS = 1050 * MILLISECOND;
static const int64_t ALERT_AFTER_START_NS = 2 * SECOND, ALERT_AFTER_HITCH_NS = 5 * SECOND, IDLE_AFTER_NS = SECOND / 2;
/* A frame that is overdue for less is most often jitter. */
static const int64_t HITCH_NS = 4 * MILLISECOND;
/* For each live process, silent processes go this much longer between looks at their headers, and between polls. */
static const int64_t SCAN_REST_NS = 20 * MICROSECOND, SILENT_REST_NS = 8 * MILLISECOND;

enum { MAX_LIVE_PROCESSES = 1024, FEW_PROCESSES = 64, SETUP_SECONDS = 2 };

void collector_start(struct collector *collector, const struct session *session, struct tick_clock *clock,
                     const struct watch_options *options, struct perf *perf) {
    struct source_context *context = &collector->context;
    context->clock = clock;
    context->options = *options;
    context->perf = perf;
    sink_start(&context->sink);
    for (size_t index = 0; index < COUNT_OF(SOURCES); index++) {
        void *state = SOURCES[index]->start(context);
        if (state)
            ARRAY_PUSH(collector->sources, (struct running_source){SOURCES[index], state});
    }
    collector->start_ns = clock->anchors[0].ns;
    collector->schedule = (struct schedule){session->bell, .due_ns = monotonic_ns()};
    collector->folders[PLAIN_FOLDER] = opendir(session->folder);
    if (!collector->folders[PLAIN_FOLDER])
        out_of_memory();
    collector->folders[SANDBOX_FOLDER] = opendir(session->sandbox_folder);
    stat("/", &collector->own_root);
}

static int folder_fd(const struct collector *collector, bool is_sandboxed) {
    DIR *folder = collector->folders[is_sandboxed ? SANDBOX_FOLDER : PLAIN_FOLDER];
    return folder ? dirfd(folder) : -1;
}

static int64_t poll_process(struct collector *collector, struct live_process *process, int64_t late_ns, bool last) {
    struct poll_time time = {monotonic_ns(), late_ns, last};
    int64_t next_ns = TIME_MAX;
    ARRAY_EACH (running, collector->sources)
        if (running->source->poll_process)
            next_ns = min_ns(next_ns, running->source->poll_process(running->state, process, &time));
    process->thread_changes.count = 0;
    return next_ns;
}

static int64_t poll_sources(struct collector *collector, const struct poll_time *time) {
    int64_t next_ns = TIME_MAX;
    ARRAY_EACH (running, collector->sources)
        if (running->source->poll)
            next_ns = min_ns(next_ns, running->source->poll(running->state, time));
    return next_ns;
}

/* The process may end before another thread gets to its files, so its root is opened here. */
static void hold_root(struct collector *collector, const struct live_process *process) {
    char path[32];
    struct stat root;
    struct root_handles handles = {-1, -1, process->is_sandboxed};
    snprintf(path, sizeof path, "/proc/%u/root", process->pid);
    if (process_has_known_ids(process) && !stat(path, &root) &&
        (process->is_sandboxed || !is_same_file(&root, &collector->own_root))) {
        handles.folder_fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        snprintf(path, sizeof path, "/proc/%u/ns/mnt", process->pid);
        handles.namespace_fd = handles.folder_fd < 0 ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    }
    if (handles.folder_fd >= 0 || process->is_sandboxed)
        process_add_job(process, &collector->context.sink,
                        (struct code_job){JOB_ROOT, .item = NO_ITEM, .root = handles});
}

static uint64_t file_key(const char *file_name, bool is_sandboxed) {
    return hash_mix(hash_string(file_name), is_sandboxed);
}

struct candidate {
    char file_name[SEGMENT_NAME_BYTES];
    bool is_sandboxed;
    uint64_t ticks;
};

static void add_process(struct collector *collector, int fd, const struct candidate *candidate,
                        const struct jd_header *header, void *memory) {
    struct sink *sink = &collector->context.sink;
    struct live_process *process = allocate(sizeof *process);
    *process = (struct live_process){
        ++collector->process_count, header->pid, catalog_name(&sink->names, header->name, sizeof header->name),
        {memory, header->size},     fd,          .start_ns = collector->start_ns};
    snprintf(process->file_name, sizeof process->file_name, "%s", candidate->file_name);
    process->is_sandboxed = candidate->is_sandboxed;
    process->inner_pid = header->pid;
    process_identify(process);
    hold_root(collector, process);
    process->has_agent = header->flags & JD_HAS_AGENT;
    process->began_earlier = header->start_ticks < collector->context.clock->anchors[0].ticks && !process->has_agent;
    if (!process->has_agent)
        sink_add_note(sink, NOTE_NO_AGENT, process->name);
    ARRAY_EACH (earlier, collector->processes)
        if ((*earlier)->pid == process->pid) /* which has called exec */
            (*earlier)->silent_since_ns = (*earlier)->lock_checked_ns = 0;
    ARRAY_PUSH(collector->processes, process);
    map_put_pointer(&collector->by_file, file_key(process->file_name, process->is_sandboxed), process);
    remember_process(&collector->context.process_names, process);
    sink_add_entry(
        sink, &(struct entry){ENTRY_PROCESS, monotonic_ns(), .process = {process->id, process->pid, process->name}});
}

/* A file with no header yet is being set up, unless nobody holds it any more. */
static void open_segment(struct collector *collector, const struct candidate *candidate, bool last) {
    int folder = folder_fd(collector, candidate->is_sandboxed);
    int fd = openat(folder, candidate->file_name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat file;
    if (fd < 0)
        return;
    struct jd_header header = {0};
    bool is_file = !fstat(fd, &file) && S_ISREG(file.st_mode);
    bool ready = is_file && pread(fd, &header.magic, sizeof header.magic, 0) > 0 && header.magic &&
                 pread(fd, &header, sizeof header, 0) == sizeof header;
    if (is_file && !ready && !last && (time(NULL) - file.st_mtime < SETUP_SECONDS || segment_is_in_use(fd))) {
        collector->has_unready_segment = true;
        close(fd);
        return;
    }
    bool sane = ready && header.magic == JD_SEGMENT_MAGIC && header.version == JD_WIRE_VERSION &&
                header.size >= JD_SEGMENT_MIN_BYTES && header.size <= JD_SEGMENT_BYTES &&
                collector->processes.count < MAX_LIVE_PROCESSES;
    void *memory =
        sane ? mmap(NULL, header.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0) : MAP_FAILED;
    if (memory != MAP_FAILED) {
        madvise(memory, header.size, MADV_DONTFORK); /* or the helper that reads binaries would keep it in memory */
        add_process(collector, fd, candidate, &header, memory);
        return;
    }
    collector->context.sink.losses[ready && header.magic != JD_SEGMENT_MAGIC ? LOSS_CORRUPT : LOSS_PROCESSES]++;
    unlinkat(folder, candidate->file_name, 0);
    close(fd);
}

static void end_process(struct collector *collector, size_t index) {
    struct live_process *process = collector->processes.items[index];
    struct sink *sink = &collector->context.sink;
    poll_process(collector, process, 0, true);
    ARRAY_EACH (running, collector->sources)
        if (running->source->end_process)
            running->source->end_process(running->state, process);
    sink_add_entry(sink, &(struct entry){ENTRY_PROCESS_END, monotonic_ns(), .process = {.id = process->id}});
    ARRAY_REMOVE(collector->processes, index, 1);
    map_put(&collector->by_file, file_key(process->file_name, process->is_sandboxed), 0);
    unlinkat(folder_fd(collector, process->is_sandboxed), process->file_name, 0);
    munmap(process->view.memory, process->view.size);
    close(process->fd);
    process_free(process);
}

static int by_age(const void *a, const void *b) {
    return COMPARE(((const struct candidate *)a)->ticks, ((const struct candidate *)b)->ticks);
}

/* Oldest first, so that a pid ends up with the name of its last process. Those that are gone already are taken in and
 * let go one by one, so a storm of short processes needs few descriptors. */
static void find_processes(struct collector *collector, bool last) {
    ARRAY(struct candidate) found = {0};
    collector->has_unready_segment = false;
    for (size_t index = 0; index < SESSION_FOLDERS && collector->folders[index]; index++) {
        rewinddir(collector->folders[index]);
        for (struct dirent *entry; (entry = readdir(collector->folders[index]));) {
            struct candidate candidate = {.is_sandboxed = index == SANDBOX_FOLDER};
            const char *dot = strchr(entry->d_name, '.');
            if (!dot || dot == entry->d_name || strlen(entry->d_name) >= sizeof candidate.file_name ||
                map_get(&collector->by_file, file_key(entry->d_name, candidate.is_sandboxed)))
                continue;
            strcpy(candidate.file_name, entry->d_name);
            candidate.ticks = strtoull(dot + 1, NULL, 10);
            ARRAY_PUSH(found, candidate);
        }
    }
    ARRAY_SORT(found, by_age);
    ARRAY_EACH (candidate, found) {
        size_t count = collector->processes.count;
        open_segment(collector, candidate, last);
        if (collector->processes.count > count && !segment_is_in_use(ARRAY_LAST(collector->processes)->fd))
            end_process(collector, count);
    }
    ARRAY_FREE(found);
}

static int64_t ns_of(struct timespec time) {
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* The calendar may have been set back since the listing. */
static bool folders_may_have_changed(const struct collector *collector, int64_t realtime_ns) {
    struct stat folder;
    for (size_t index = 0; index < SESSION_FOLDERS && collector->folders[index]; index++)
        if (fstat(dirfd(collector->folders[index]), &folder) ||
            ns_of(folder.st_mtim) > collector->listed_realtime_ns - FOLDER_TIME_STEP_NS)
            return true;
    return collector->has_unready_segment ||
           llabs(realtime_ns - collector->listed_realtime_ns - 5 * SECOND) > 5 * SECOND;
}

/* Returns when to try again, if the bell has rung and it is too soon for a search. */
static int64_t search_if_due(struct collector *collector, int64_t now_ns) {
    if (now_ns < collector->next_search_ns)
        return collector->wants_search ? now_ns + BRISK_ROUND_NS : TIME_MAX;
    struct timespec today;
    clock_gettime(CLOCK_REALTIME, &today);
    if (folders_may_have_changed(collector, ns_of(today))) {
        collector->listed_realtime_ns = ns_of(today);
        find_processes(collector, false);
    }
    collector->wants_search = false;
    collector->next_search_ns = now_ns + SEARCH_EVERY_NS;
    return TIME_MAX;
}

static uint32_t *awaited_of(const struct live_process *process) {
    return &process->view.memory->header.awaited;
}

static const uint32_t ALWAYS_AWAITED = JD_AWAIT_RECORD | JD_AWAIT_NEWS | JD_AWAIT_URGENT;

/* A silent process is still polled now and then, since a signal may have killed it. */
static bool can_leave_out(const struct collector *collector, const struct live_process *process, int64_t now_ns) {
    if (!process->silent_since_ns)
        return false;
    int64_t rest_ns = min_ns(process->polled_ns - process->silent_since_ns + BRISK_ROUND_NS,
                             (int64_t)collector->processes.count * SILENT_REST_NS);
    return collector->scanned_ns != collector->schedule.round_ns ||
           (now_ns - process->polled_ns < rest_ns &&
            (SHARED_LOAD(*awaited_of(process)) & ALWAYS_AWAITED) == ALWAYS_AWAITED);
}

static bool has_ended(struct live_process *process, int64_t now_ns) {
    if (now_ns - process->lock_checked_ns < CHECK_LOCK_EVERY_NS)
        return false;
    process->lock_checked_ns = now_ns;
    return !segment_is_in_use(process->fd);
}

/* What the bell is to ring for is set before the reading, so that nothing falls between the two. Whether it is to ring
 * for a present or for activity is known only afterwards, and what came meanwhile then brings another round. */
static int64_t poll_and_await(struct collector *collector, struct live_process *process, const struct poll_time *time) {
    uint32_t flags = SHARED_LOAD(process->view.memory->header.flags);
    process->rings_bell = flags & JD_RINGS_BELL && process->has_agent;
    if (!process->rings_bell) {
        process->silent_since_ns = 0;
        return poll_process(collector, process, time->late_ns, false);
    }
    uint32_t left = __atomic_exchange_n(awaited_of(process), ALWAYS_AWAITED, __ATOMIC_SEQ_CST);
    const uint32_t *present_time = &jd_extension_of(process->view.memory)->present_time;
    process->next_frame.present_time = SHARED_LOAD(*present_time);
    int64_t next_ns = poll_process(collector, process, time->late_ns, false);
    int64_t soon_ns = monotonic_ns() + BRISK_ROUND_NS;

    if (process->next_frame.stream) {
        ARRAY_PUSH(collector->schedule.followed, process);
    } else if (next_ns > soon_ns) {
        bool awaits_activity = process->awaits_activity || process->is_short_of_room;
        uint32_t more = JD_AWAIT_PRESENT | (awaits_activity ? JD_AWAIT_ACTIVITY : 0u);
        bool has_written = !(__atomic_fetch_or(awaited_of(process), more, __ATOMIC_SEQ_CST) & JD_AWAIT_RECORD);
        if (SHARED_LOAD(*present_time) != process->next_frame.present_time || (awaits_activity && has_written))
            next_ns = soon_ns;
    }
    /* The lock goes a little after the last destructor. */
    if (flags & JD_EXITED && !process->exit_seen_ns)
        process->exit_seen_ns = time->now_ns;
    if (process->exit_seen_ns && time->now_ns - process->exit_seen_ns < SECOND)
        next_ns = min_ns(next_ns, soon_ns);

    bool is_silent =
        left & JD_AWAIT_RECORD && next_ns == TIME_MAX && !process->streams.count && !process->writes_silently;
    process->silent_since_ns = !is_silent ? 0 : process->silent_since_ns ? process->silent_since_ns : time->now_ns;
    process->polled_ns = time->now_ns;
    return next_ns;
}

static void note_frames(struct collector *collector, const struct live_process *process, int64_t now_ns) {
    bool has_hitch = process->overdue_since_ns && now_ns - process->overdue_since_ns >= HITCH_NS;
    ARRAY_EACH (stream, process->streams) {
        collector->presented_ns = max_ns(collector->presented_ns, stream->last_ns);
        collector->alert_until_ns = max_ns(collector->alert_until_ns, stream->silence_end_ns + ALERT_AFTER_HITCH_NS);
        if (stream->presents < RECENT_INTERVALS)
            collector->alert_until_ns = max_ns(collector->alert_until_ns, stream->last_ns + ALERT_AFTER_START_NS);
    }
    if (has_hitch)
        collector->alert_until_ns = now_ns + ALERT_AFTER_HITCH_NS;
}

void collector_begin_round(struct collector *collector, int64_t now_ns) {
    bool has_rung = schedule_begin_round(&collector->schedule, now_ns);
    collector->wants_search |= has_rung;
    if (has_rung || now_ns - collector->scanned_ns >= (int64_t)collector->processes.count * SCAN_REST_NS ||
        collector->processes.count < FEW_PROCESSES)
        collector->scanned_ns = now_ns;
}

void collector_poll(struct collector *collector, int64_t late_ns) {
    struct poll_time time = {monotonic_ns(), late_ns, false};
    collector->schedule.followed.count = 0;
    int64_t next_ns = search_if_due(collector, time.now_ns);
    for (size_t index = 0; index < collector->processes.count; index++) {
        struct live_process *process = collector->processes.items[index];
        if (can_leave_out(collector, process, time.now_ns))
            continue;
        if (has_ended(process, time.now_ns)) {
            end_process(collector, index--);
            continue;
        }
        next_ns = min_ns(next_ns, poll_and_await(collector, process, &time));
        note_frames(collector, process, time.now_ns);
    }
    next_ns = min_ns(next_ns, poll_sources(collector, &time));
    /* With no process left, or none yet, the next may be one that rings no bell. */
    if (collector->processes.count || !collector->attended_ns)
        collector->attended_ns = time.now_ns;
    if (time.now_ns < collector->context.brisk_until_ns ||
        (!collector->processes.count && time.now_ns - collector->attended_ns < 2 * SECOND))
        next_ns = min_ns(next_ns, time.now_ns + BRISK_ROUND_NS);
    collector->schedule.due_ns = next_ns;
}

int64_t collector_sleep(struct collector *collector, int64_t longest_ns) {
    int64_t round_ns = collector->schedule.round_ns;
    bool is_alert = round_ns < collector->alert_until_ns && round_ns - collector->presented_ns < IDLE_AFTER_NS;
    int64_t pause_ns = is_alert ? ALERT_ROUND_NS : ROUTINE_ROUND_NS;
    collector->schedule.routine_ns = round_ns + min_ns(pause_ns, longest_ns);
    return schedule_sleep(&collector->schedule, collector->context.clock);
}

void collector_catch_up(struct collector *collector) {
    if (collector->scanned_ns == collector->schedule.round_ns)
        return;
    collector->scanned_ns = collector->schedule.round_ns;
    collector_poll(collector, 0);
}

void collector_check_all(struct collector *collector) {
    ARRAY_EACH (process, collector->processes)
        (*process)->silent_since_ns = (*process)->lock_checked_ns = 0;
}

void collector_add_stop(struct collector *collector, uint32_t pid, int64_t start_ns, int64_t end_ns) {
    ARRAY_EACH (process, collector->processes) {
        if (pid && (*process)->pid != pid)
            continue;
        (*process)->signalled_ns = end_ns;
        (*process)->silent_since_ns = 0;
        if (start_ns)
            sink_add_event(&collector->context.sink,
                           &(struct event){start_ns, end_ns, (*process)->id, .type = EVENT_STOP});
    }
}

void collector_finish(struct collector *collector) {
    find_processes(collector, true);
    while (collector->processes.count)
        end_process(collector, collector->processes.count - 1);
    poll_sources(collector, &(struct poll_time){monotonic_ns(), 0, true});
}

void collector_free(struct collector *collector) {
    for (size_t index = 0; index < SESSION_FOLDERS; index++)
        if (collector->folders[index])
            closedir(collector->folders[index]);
    ARRAY_FREE(collector->processes);
    ARRAY_FREE(collector->schedule.followed);
    map_free(&collector->by_file);
    ARRAY_EACH (running, collector->sources)
        running->source->stop(running->state);
    ARRAY_FREE(collector->sources);
    sink_free(&collector->context.sink);
    socket_pairs_free(&collector->context.socket_pairs);
}
