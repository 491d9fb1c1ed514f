#include "recorder/sources/peers/other_ends.h"

#include <stdio.h>
#include <unistd.h>

#include "model/outsider.h"
#include "recorder/sources/shared/sockets.h"

static const int64_t SEARCH_AGAIN_NS = 10 * SECOND;
static const int64_t SEARCH_FOR_LOCK_AGAIN_NS = 200 * MILLISECOND;

enum { MAX_KNOWN = 256 };

struct known_end {
    uint64_t key;
    int64_t begun_ns;
    struct socket_peer socket;
    struct holder_search search;
};

/* The number after `prefix`, or -1. */
static int64_t number_in(const char *link, const char *prefix) {
    return strncmp(link, prefix, strlen(prefix)) ? -1 : strtoll(link + strlen(prefix), NULL, 10);
}

/* Any path may be a named pipe, but a read of an ordinary file has no other end. */
static bool is_pipe(uint32_t pid, uint32_t tid, const char *link) {
    char function[64];
    return number_in(link, "pipe:[") >= 0 ||
           (proc_read(function, sizeof function, "/proc/%u/task/%u/wchan", pid, tid) && strstr(function, "pipe"));
}

static void begin(struct known_end *end, uint32_t pid, struct awaited awaited, const char *link) {
    struct holder_search *search = &end->search;
    int64_t socket = number_in(link, "socket:[");
    snprintf(search->link, sizeof search->link, "%s", link);
    search->terminal = number_in(link, "/dev/pts/");
    search->pid = 0;
    if (awaited.access == ACCESS_LOCK) {
        search->holding = HOLDS_LOCK;
    } else if (socket >= 0) {
        end->socket = find_socket_peer(pid, awaited.fd, (uint32_t)socket);
        snprintf(search->link, sizeof search->link, "socket:[%u]", end->socket.inode);
        /* The process that listened may have handed the connection to a worker. */
        if (!end->socket.inode || (end->socket.server && !holder_is_not(search, end->socket.server)))
            return;
        end->socket.server = 0;
    } else if (search->terminal >= 0) {
        search->holding = HOLDS_TERMINAL;
    } else if (is_pipe(pid, awaited.tid, link)) {
        search->holding = awaited.access == ACCESS_READ ? HOLDS_WRITING_END : HOLDS_READING_END;
    } else {
        return;
    }
    holder_search_begin(search, pid);
    holder_search_step(search);
}

static bool is_outdated(const struct known_end *end, int64_t now_ns) {
    if (end->search.pid)
        return !holder_still_holds(&end->search);
    int64_t rest_ns = end->search.holding == HOLDS_LOCK ? SEARCH_FOR_LOCK_AGAIN_NS : SEARCH_AGAIN_NS;
    return !end->begun_ns || (!end->socket.server && !end->search.candidates.count && now_ns - end->begun_ns > rest_ns);
}

static struct known_end *end_for(struct other_ends *ends, uint64_t key) {
    ARRAY_EACH (end, ends->known)
        if (end->key == key)
            return end;
    if (ends->known.count == MAX_KNOWN) {
        ARRAY_FREE(ends->known.items[0].search.candidates);
        ARRAY_REMOVE(ends->known, 0, 1);
    }
    ARRAY_PUSH(ends->known, (struct known_end){.key = key});
    return &ARRAY_LAST(ends->known);
}

struct other_end other_end_of(struct other_ends *ends, uint32_t pid, struct awaited awaited, int64_t now_ns) {
    char link[LINK_BYTES];
    if (!read_descriptor_link(pid, (uint32_t)awaited.fd, link))
        return (struct other_end){0};
    if (!strcmp(link, "anon_inode:[eventfd]"))
        return (struct other_end){.kind = END_OWN};
    struct known_end *end = end_for(ends, hash_mix(hash_mix(hash_string(link), pid), awaited.access));
    if (is_outdated(end, now_ns)) {
        end->begun_ns = now_ns;
        begin(end, pid, awaited, link);
    }
    uint32_t holder = end->socket.server ? end->socket.server : end->search.pid;
    bool is_output = awaited.fd == STDOUT_FILENO && awaited.access == ACCESS_WRITE;
    return (struct other_end){!holder         ? END_UNKNOWN
                              : holder == pid ? END_OWN
                                              : END_PEER,
                              holder,
                              (is_output ? OUTSIDER_READS_OUTPUT : 0) |
                                  (awaited.access == ACCESS_LOCK ? OUTSIDER_HOLDS_LOCK : 0) |
                                  (end->socket.is_display ? OUTSIDER_IS_DISPLAY : 0)};
}

bool other_ends_search(struct other_ends *ends) {
    for (size_t index = ends->known.count; index--;) {
        if (ends->known.items[index].search.candidates.count) {
            holder_search_step(&ends->known.items[index].search);
            return true;
        }
    }
    return false;
}

void other_ends_free(struct other_ends *ends) {
    ARRAY_EACH (end, ends->known)
        ARRAY_FREE(end->search.candidates);
    ARRAY_FREE(ends->known);
}
