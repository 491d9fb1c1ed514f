#include "inprocess/writer/segment.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "inprocess/writer/bell.h"
#include "inprocess/writer/session.h"
#include "inprocess/writer/standalone.h"
#include "inprocess/writer/switches.h"

#if defined(__i386__)
enum { MACHINE_32BIT = EM_386 };
#elif defined(__arm__)
enum { MACHINE_32BIT = EM_ARM };
#else
enum { MACHINE_32BIT = 0 };
#endif

#ifdef SYS_fcntl64
enum { CALL_FCNTL = SYS_fcntl64, CALL_STATFS = SYS_statfs64 };
#else
enum { CALL_FCNTL = SYS_fcntl, CALL_STATFS = SYS_statfs };
#endif

static char segment_path[JD_PATH_BYTES];

/* The largest size that takes little of the address space that the program may use, and raises no SIGXFSZ. */
static uint32_t affordable_size(void) {
    struct rlimit64 space = {RLIM64_INFINITY, RLIM64_INFINITY};
    struct rlimit64 file = space;
    SYSTEM_CALL(SYS_prlimit64, 0, RLIMIT_AS, 0, &space);
    SYSTEM_CALL(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &file);
    uint32_t size = JD_SEGMENT_BYTES;
    while (size > JD_SEGMENT_MIN_BYTES && (size > space.rlim_cur / 64 || size > file.rlim_cur))
        size /= 2;
    return size <= file.rlim_cur ? size : 0;
}

/* Both have a second way, for a seccomp filter that forbids the first. */
static bool lock_file(long fd) {
    long result = SYSTEM_CALL(SYS_flock, fd, LOCK_SH | LOCK_NB);
    return result == -EPERM ? !SYSTEM_CALL(CALL_FCNTL, fd, F_OFD_SETLK, &(struct flock64){.l_type = F_RDLCK}) : !result;
}

static bool set_size(long fd, uint32_t size) {
    long result = SYSTEM_CALL(SYS_ftruncate, fd, size);
    if (result != -EPERM)
        return !result;
    return SYSTEM_CALL(SYS_lseek, fd, size - 1, SEEK_SET) > 0 && SYSTEM_CALL(SYS_write, fd, "", 1) == 1;
}

static struct jd_segment *map_new_segment(uint32_t size) {
    const char *folder = jd_session_folder();
    char *path = segment_path;
    path[0] = '\0';
    if (!folder)
        jd_standalone_sweep();
    jd_append_text(path, JD_PATH_BYTES, folder ? folder : JD_SHARED_MEMORY);
    jd_append_text(path, JD_PATH_BYTES, folder ? "/" : "/" JD_STANDALONE_PREFIX);
    jd_append_number(path, JD_PATH_BYTES, jd_process.pid);
    jd_append_text(path, JD_PATH_BYTES, ".");
    jd_append_number(path, JD_PATH_BYTES, jd_ticks());
    long fd = SYSTEM_CALL(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return NULL;

    void *memory = NULL;
    SYSTEM_CALL(SYS_fchmod, fd, 0600); /* whatever the umask */
    if (lock_file(fd) && set_size(fd, size))
        memory = jd_map(NULL, size, MAP_SHARED | MAP_NORESERVE, (int)fd);
    SYSTEM_CALL(SYS_close, fd);
    if (memory && jd_commit_pages(memory, offsetof(struct jd_segment, modules)) &&
        jd_commit_pages(jd_extension_of(memory), sizeof(struct jd_extension))) {
        SYSTEM_CALL(SYS_madvise, memory, size, MADV_DONTDUMP);
        return memory;
    }
    if (memory)
        jd_unmap(memory, size);
    return NULL; /* the file stays, and tells the recorder that a process could not be recorded */
}

/* The program may need shared memory too, and gets SIGBUS if none is left. */
static uint32_t within_share(uint32_t size) {
    struct statfs64 room;
    if (!jd_libc_may_call(CALL_STATFS, NULL) ||
        statfs64(jd_session_folder() ? jd_session_folder() : JD_SHARED_MEMORY, &room) || !room.f_blocks)
        return size;
    while (size > JD_SEGMENT_MIN_BYTES && size > room.f_bavail * (uint64_t)room.f_bsize / JD_SHARED_MEMORY_SHARE)
        size /= 2;
    return size;
}

bool jd_segment_create(void) {
    jd_process.size = within_share(affordable_size());
    jd_process.segment = jd_process.size ? map_new_segment(jd_process.size) : NULL;
    return jd_process.segment;
}

static void describe_tables(struct jd_extension *extension) {
    extension->ring_count = JD_RINGS;
    extension->drop_count = JD_DROPS;
    for (uint32_t ring = JD_BASE_RINGS; ring < JD_RINGS; ring++)
        extension->block_bytes[ring - JD_BASE_RINGS] = jd_block_size(ring);
}

void jd_segment_publish(void) {
    struct jd_header *header = &jd_process.segment->header;
    header->version = JD_WIRE_VERSION;
    header->size = jd_process.size;
    header->machine_32bit = MACHINE_32BIT;
    header->pid = jd_process.pid;
    header->clock = jd_process.settings.clock;
    header->flags =
        JD_HAS_EXTENSION | (jd_process.hooks ? JD_HAS_AGENT : 0u) | (jd_session_folder() ? JD_IN_SESSION : 0u);
    header->address = (uintptr_t)header;
    header->start_ticks = jd_ticks();
    SYSTEM_CALL(SYS_prctl, PR_GET_NAME, header->name);
    if (jd_process.settings.tracer_pid)
        SYSTEM_CALL(SYS_prctl, PR_SET_PTRACER, jd_process.settings.tracer_pid);
    jd_report_refusals(&header->flags, JD_SANDBOXED);
    describe_tables(jd_extension_of(jd_process.segment));
    jd_process.pool_used = JD_EXTENSION_END(JD_RINGS);
    RELEASE(header->magic, JD_SEGMENT_MAGIC);
    RELEASE(*jd_process.state, JD_RECORDING);
    jd_bell_announce_segment();
}

/* The child's code refers to the parent's sites, and has the parent's libraries. */
static bool inherit_tables(struct jd_segment *child, const struct jd_segment *parent) {
    uint32_t modules = LOAD(parent->header.module_count);
    uint32_t sites = jd_process.sites_used < JD_SITE_BYTES ? jd_process.sites_used : JD_SITE_BYTES;
    if (modules > JD_MAX_MODULES || !jd_commit_pages(child->modules, modules * sizeof *child->modules) ||
        !jd_commit_pages(child->sites, sites) || !jd_commit_pages(&child->switches, jd_switches_saved_bytes()))
        return false;
    memcpy(child->modules, parent->modules, modules * sizeof *child->modules);
    memcpy(child->sites, parent->sites, sites);
    jd_switches_restore(child);
    child->runtimes = parent->runtimes;
    child->header.module_count = modules;
    child->header.module_changes = 1;
    return true;
}

bool jd_segment_replace(void) {
    uint32_t size = jd_process.size;
    struct jd_segment *own =
        affordable_size() >= size && (!jd_session_folder() || jd_has_recorder()) ? map_new_segment(size) : NULL;
    if (!own)
        return false;
    if (inherit_tables(own, jd_process.segment) &&
        SYSTEM_CALL(SYS_mremap, own, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, jd_process.segment) ==
            (long)jd_process.segment)
        return true;
    jd_unmap(own, size);
    return false;
}

void jd_segment_detach(void) {
    if (jd_map(jd_process.segment, jd_process.size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1))
        jd_switches_restore(jd_process.segment);
}

/* In a session, the recorder removes the file once it has read it. */
__attribute__((destructor)) static void remove_own_segment(void) {
    if (!jd_session_folder() && LOAD(*jd_process.state) == JD_RECORDING)
        SYSTEM_CALL(SYS_unlinkat, AT_FDCWD, segment_path, 0);
}
