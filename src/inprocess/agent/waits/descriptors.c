/* Each descriptor is classified on its first use, and forgotten when its number is closed or reused. Forgetting is
 * harmless in a child of vfork, which shares this memory but not the descriptors. */
#include "inprocess/agent/waits/descriptors.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "wire/channels.h"
#include "wire/footprint.h"

enum { PLACES = 16384, PAIRS = 256, DRM_MAJOR = 226, NVIDIA_MAJOR = 195 };

/* What is known of a descriptor. For a pipe or socket, that is its channel. For
 * an eventfd, 29 bits are a serial number that its duplicates share, or with the top bit the kernel's id for it. */
enum { UNSEEN, PLAIN, GPU, PLAIN_NO_EVENTFD, FIRST_CHANNEL = JD_IS_CHANNEL };
#define HAS_KERNELS_ID (UINT32_C(1) << 31)
enum { EVENT_COUNTER = 0 }; /* in place of an end */
/* A Unix socket that the recorder pairs. It lacks JD_IS_CHANNEL, so no channel has this value. */
enum { UNPAIRED = 2 * JD_IS_CHANNEL | JD_ONE_WAY };

/* No address has this bit. */
#define EVENT_COUNTER_OBJECT (UINT64_C(1) << 62)

/* A descriptor's place is its number modulo PLACES, and `quotients` tells which of the numbers has the place. */
static uint32_t known[PLACES];
static uint16_t quotients[PLACES];
static uint32_t unpaired_inodes[PLACES];
static uint32_t last_event_counter;

static bool is_event_counter(uint32_t entry) {
    return entry >= FIRST_CHANNEL && (entry & JD_END_MASK) == EVENT_COUNTER;
}

static uint32_t recall(int fd) {
    return fd >= 0 && LOAD(quotients[fd % PLACES]) == (uint16_t)(fd / PLACES) ? LOAD(known[fd % PLACES]) : UNSEEN;
}

/* An eventfd cannot be recognised later, so it keeps its place against a descriptor that can. */
static void remember(int fd, uint32_t entry) {
    if (fd < 0 || recall(fd) == entry)
        return;
    bool is_taken = LOAD(quotients[fd % PLACES]) != (uint16_t)(fd / PLACES);
    if (is_taken && is_event_counter(LOAD(known[fd % PLACES])) && !is_event_counter(entry))
        return;
    STORE(known[fd % PLACES], entry);
    if (is_taken)
        STORE(quotients[fd % PLACES], (uint16_t)(fd / PLACES));
}

/* The inodes of socket pairs, which nothing else connects. */
static struct pair { uint32_t inode, peer; } pairs[PAIRS];

static bool status_of(int fd, struct statx *status) {
    return !SYSTEM_CALL(SYS_statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, status);
}

/* A hash of one end's address, or 0 if it has none. */
static uint32_t address_of(int fd, long system_call) {
    unsigned char address[sizeof(struct sockaddr_storage)];
    socklen_t size = sizeof address;
    if (SYSTEM_CALL(system_call, fd, address, &size) || size > sizeof address)
        return 0;
    uint32_t hash = 2166136261u;
    for (socklen_t at = 0; at < size; at++)
        hash = (hash ^ address[at]) * 16777619u; // NOLINT(clang-analyzer-core.UndefinedBinaryOperatorResult)
    return hash;
}

/* 0 unless the other end is a process on this machine that the kernel can name. */
static pid_t peer_process(int fd) {
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    SYSTEM_CALL(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer.pid;
}

/* A display server is seldom recorded, and its clients write to it many times in a frame. */
static bool leads_to_display(const struct sockaddr_un *peer) {
    return memmem(peer, sizeof *peer, "/.X11-unix/", strlen("/.X11-unix/")) ||
           memmem(peer, sizeof *peer, "/wayland-", strlen("/wayland-"));
}

static uint32_t classify_socket(int fd, uint32_t inode) {
    const struct pair *pair = &pairs[inode % PAIRS];
    if (LOAD(pair->inode) == inode)
        return jd_channel_between(inode, LOAD(pair->peer));
    struct sockaddr_un peer = {0};
    socklen_t size = sizeof peer;
    if (SYSTEM_CALL(SYS_getpeername, fd, &peer, &size) || leads_to_display(&peer))
        return PLAIN;
    /* The clients of a Unix socket have no address to tell them apart. */
    if (peer.sun_family == AF_UNIX) {
        STORE(unpaired_inodes[fd % PLACES], inode);
        return UNPAIRED;
    }
    uint32_t there = address_of(fd, SYS_getpeername);
    return there ? jd_channel_between(address_of(fd, SYS_getsockname), there) : PLAIN;
}

static uint32_t classify(int fd) {
    struct statx status = {0};
    if (!status_of(fd, &status))
        return UNSEEN;
    if (S_ISFIFO(status.stx_mode))
        return jd_channel(status.stx_ino, JD_ONE_WAY);
    if (S_ISSOCK(status.stx_mode))
        return classify_socket(fd, (uint32_t)status.stx_ino);
    bool is_gpu = status.stx_rdev_major == DRM_MAJOR || status.stx_rdev_major == NVIDIA_MAJOR;
    return S_ISCHR(status.stx_mode) && is_gpu ? GPU : PLAIN;
}

static uint32_t entry_of(int fd) {
    if (fd < 0 || LOAD(*jd_process.state) != JD_RECORDING)
        return UNSEEN;
    uint32_t entry = recall(fd);
    if (entry == UNSEEN)
        remember(fd, entry = classify(fd));
    return entry;
}

bool jd_descriptor_is_gpu(int fd) {
    return entry_of(fd) == GPU;
}

uint64_t jd_descriptor_object(int fd, enum jd_direction direction) {
    uint32_t entry = entry_of(fd);
    if (is_event_counter(entry))
        return EVENT_COUNTER_OBJECT | entry | (entry & HAS_KERNELS_ID ? JD_OBJECT_SHARED : 0);
    if (entry < FIRST_CHANNEL)
        return 0;
    if (entry == UNPAIRED)
        return jd_unpaired_object(LOAD(unpaired_inodes[fd % PLACES]), direction == JD_OUTGOING);
    return jd_channel_object(entry, direction == JD_OUTGOING);
}

/* Linux tells the id since 5.2. Without it, the descriptor's number will do within the process. */
static uint32_t eventfd_id(int fd) {
    static const char LABEL[] = "eventfd-id: ";
    char path[48] = "/proc/thread-self/fdinfo/";
    char text[256];
    jd_append_number(path, sizeof path, (uint64_t)fd);
    const char *line = strstr(jd_read_text(path, text, sizeof text), LABEL);
    return line ? (uint32_t)jd_leading_number(line + strlen(LABEL)) : (jd_process.pid << 20) + (uint32_t)fd;
}

uint64_t jd_descriptor_shared_eventfd(int fd) {
    uint32_t entry = entry_of(fd);
    if (entry == PLAIN || (is_event_counter(entry) && !(entry & HAS_KERNELS_ID))) {
        char path[32];
        bool is_eventfd = jd_descriptor_path(fd, path, sizeof path) && !strcmp(path, "anon_inode:[eventfd]");
        remember(fd, entry = is_eventfd ? HAS_KERNELS_ID | eventfd_id(fd) * FIRST_CHANNEL : PLAIN_NO_EVENTFD);
    }
    return is_event_counter(entry) ? jd_descriptor_object(fd, JD_INCOMING) : 0;
}

void jd_descriptor_changed(int fd) {
    remember(fd, UNSEEN);
}

size_t jd_descriptor_path(int fd, char *path, size_t capacity) {
    char link[40] = "/proc/thread-self/fd/";
    jd_append_number(link, sizeof link, (uint64_t)fd);
    long length = SYSTEM_CALL(SYS_readlinkat, AT_FDCWD, link, path, capacity - 1);
    if (length <= 0)
        return 0;
    path[length] = '\0';
    return (size_t)length + 1;
}

size_t jd_descriptor_describe(int fd, struct jd_record_wait *record, size_t capacity) {
    socklen_t size = (socklen_t)capacity;
    if (!SYSTEM_CALL(SYS_getpeername, fd, record->text, &size) && size <= capacity) {
        record->value = (uint64_t)peer_process(fd);
        record->head.word |= JD_WAIT_ON_SOCKET | (record->value ? JD_WAIT_FOR_PID : 0);
        for (; size % 8; size++)
            record->text[size] = '\0';
        return size;
    }
    return jd_descriptor_path(fd, record->text, capacity);
}

/* A child of vfork must neither forget its parent's eventfds nor add any. */
static void replace(int fd, uint32_t entry) {
    bool has_eventfd = is_event_counter(entry) || is_event_counter(recall(fd));
    long pid = has_eventfd ? SYSTEM_CALL(SYS_getpid) : 0;
    if (pid <= 0 || pid == (long)jd_process.pid || LOAD(*jd_process.state) == JD_FORKED)
        remember(fd, entry);
}

void jd_descriptor_closing(int fd) {
    replace(fd, UNSEEN);
}

void jd_descriptors_closing(unsigned first, unsigned last) {
    for (unsigned place = 0; place < PLACES; place++) {
        unsigned fd = LOAD(quotients[place]) * (unsigned)PLACES + place;
        if (fd >= first && fd <= last && LOAD(known[place]) != UNSEEN)
            replace((int)fd, UNSEEN);
    }
}

void jd_descriptor_copied(int fd, int copy) {
    uint32_t entry = recall(fd);
    replace(copy, is_event_counter(entry) ? entry : UNSEEN);
}

void jd_descriptor_is_eventfd(int fd) {
    remember(fd, (FETCH_ADD(last_event_counter, 1) % (HAS_KERNELS_ID / FIRST_CHANNEL - 1) + 1) * FIRST_CHANNEL);
}

void jd_descriptors_paired(const int ends[2]) {
    uint32_t inodes[2];
    for (int end = 0; end < 2; end++) {
        struct statx status = {0};
        status_of(ends[end], &status);
        inodes[end] = (uint32_t)status.stx_ino;
    }
    for (int end = 0; end < 2; end++) {
        STORE(pairs[inodes[end] % PAIRS].peer, inodes[!end]);
        STORE(pairs[inodes[end] % PAIRS].inode, inodes[end]);
    }
}
