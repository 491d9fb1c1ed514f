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
    row(RING_SOURCE) row(PAGE_SOURCE) row(PERF_SOURCE) row(PROC_SOURCE) row(CPU_SOURCE) row(PEER_SOURCE) \
        row(MACHINE_SOURCE)

#define DECLARE_SOURCE(name) extern const struct source name;
#define POINT_TO_SOURCE(name) &(name),
EACH_SOURCE(DECLARE_SOURCE)
static const struct source *const SOURCES[] = {EACH_SOURCE(POINT_TO_SOURCE)};

static const int64_t SEARCH_EVERY_NS = 15 * MILLISECOND;

enum { MAX_LIVE_PROCESSES = 1024, SETUP_SECONDS = 2 };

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
    ARRAY_PUSH(collector->processes, process);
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
    unlinkat(folder_fd(collector, process->is_sandboxed), process->file_name, 0);
    munmap(process->view.memory, process->view.size);
    close(process->fd);
    process_free(process);
}

static bool is_known(const struct collector *collector, const char *file_name, bool is_sandboxed) {
    ARRAY_EACH (process, collector->processes)
        if ((*process)->is_sandboxed == is_sandboxed && !strcmp((*process)->file_name, file_name))
            return true;
    return false;
}

static int by_age(const void *a, const void *b) {
    return COMPARE(((const struct candidate *)a)->ticks, ((const struct candidate *)b)->ticks);
}

/* Oldest first, so that a pid ends up with the name of its last process. Those that are gone already are taken in and
 * let go one by one, so a storm of short processes needs few descriptors. */
static void find_processes(struct collector *collector, bool last) {
    ARRAY(struct candidate) found = {0};
    for (size_t index = 0; index < SESSION_FOLDERS && collector->folders[index]; index++) {
        rewinddir(collector->folders[index]);
        for (struct dirent *entry; (entry = readdir(collector->folders[index]));) {
            struct candidate candidate = {.is_sandboxed = index == SANDBOX_FOLDER};
            const char *dot = strchr(entry->d_name, '.');
            if (!dot || dot == entry->d_name || strlen(entry->d_name) >= sizeof candidate.file_name ||
                is_known(collector, entry->d_name, candidate.is_sandboxed))
                continue;
            strcpy(candidate.file_name, entry->d_name);
            candidate.ticks = strtoull(dot + 1, NULL, 10);
            ARRAY_PUSH(found, candidate);
        }
    }
    ARRAY_SORT(found, by_age);
    size_t old_count = collector->processes.count;
    ARRAY_EACH (candidate, found) {
        size_t count = collector->processes.count;
        open_segment(collector, candidate, last);
        if (collector->processes.count > count && !segment_is_in_use(ARRAY_LAST(collector->processes)->fd))
            end_process(collector, count);
    }
    ARRAY_FREE(found);
    for (size_t index = last ? collector->processes.count : old_count; index--;)
        if (last || !segment_is_in_use(collector->processes.items[index]->fd))
            end_process(collector, index);
}

int64_t collector_poll(struct collector *collector, int64_t late_ns) {
    struct poll_time time = {monotonic_ns(), late_ns, false};
    if (time.now_ns >= collector->next_search_ns) {
        collector->next_search_ns = time.now_ns + SEARCH_EVERY_NS;
        find_processes(collector, false);
    }
    int64_t next_ns = TIME_MAX;
    ARRAY_EACH (process, collector->processes)
        next_ns = min_ns(next_ns, poll_process(collector, *process, late_ns, false));
    return min_ns(next_ns, poll_sources(collector, &time));
}

void collector_add_stop(struct collector *collector, uint32_t pid, int64_t start_ns, int64_t end_ns) {
    ARRAY_EACH (process, collector->processes) {
        if (pid && (*process)->pid != pid)
            continue;
        (*process)->signalled_ns = end_ns;
        if (start_ns)
            sink_add_event(&collector->context.sink,
                           &(struct event){start_ns, end_ns, (*process)->id, .type = EVENT_STOP});
    }
}

void collector_finish(struct collector *collector) {
    find_processes(collector, true);
    poll_sources(collector, &(struct poll_time){monotonic_ns(), 0, true});
}

void collector_free(struct collector *collector) {
    for (size_t index = 0; index < SESSION_FOLDERS; index++)
        if (collector->folders[index])
            closedir(collector->folders[index]);
    ARRAY_FREE(collector->processes);
    ARRAY_EACH (running, collector->sources)
        running->source->stop(running->state);
    ARRAY_FREE(collector->sources);
    sink_free(&collector->context.sink);
    socket_pairs_free(&collector->context.socket_pairs);
}
