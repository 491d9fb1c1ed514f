#include "recorder/sources/shared/peers.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/un.h>

#include "recorder/launch/proc.h"

static size_t place_of(uint64_t pid_namespace, uint32_t inner_pid) {
    return (hash_mix(pid_namespace, 0) + inner_pid) % RECENT_PROCESSES;
}

void remember_process(struct process_names *names, const struct live_process *process) {
    names->recent[process->pid % RECENT_PROCESSES].pid = process->pid;
    names->recent[process->pid % RECENT_PROCESSES].name = process->name;
    if (!process->pid_namespace)
        return;
    size_t place = place_of(process->pid_namespace, process->inner_pid);
    names->in_namespaces[place].pid_namespace = process->pid_namespace;
    names->in_namespaces[place].inner_pid = process->inner_pid;
    names->in_namespaces[place].pid = process->pid;
}

/* A process that ended before the recorder found it goes by its own id. */
uint32_t outer_pid(const struct process_names *names, const struct live_process *observer, uint32_t pid) {
    size_t place = place_of(observer->pid_namespace, pid);
    if (!observer->pid_namespace)
        return pid;
    if (names->in_namespaces[place].pid_namespace == observer->pid_namespace &&
        names->in_namespaces[place].inner_pid == pid)
        return names->in_namespaces[place].pid;
    return names->recent[pid % RECENT_PROCESSES].pid == pid ? pid : 0;
}

bool name_process(const struct process_names *names, uint32_t pid, char *name, size_t capacity) {
    if (pid && names->recent[pid % RECENT_PROCESSES].pid == pid)
        return snprintf(name, capacity, "%s", names->recent[pid % RECENT_PROCESSES].name) > 0;
    if (!proc_read(name, capacity, "/proc/%u/comm", pid))
        return false;
    name[strcspn(name, "\n")] = '\0';
    return true;
}

void tidy_descriptor_name(char *name, size_t capacity) {
    char word[32];
    if (sscanf(name, "anon_inode:[%28[^]]", word) == 1 || (strstr(name, ":[") && sscanf(name, "%28[a-z]:", word) == 1))
        snprintf(name, capacity, "%s %s", strchr("aeiou", word[0]) ? "an" : "a", word);
}

static void describe_address(const void *bytes, size_t size, char *text, size_t capacity) {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
        char room[sizeof(struct sockaddr_un) + 1];
    } address = {.room = ""};
    memcpy(&address, bytes, size < sizeof address.local ? size : sizeof address.local);
    char host[INET6_ADDRSTRLEN];
    const char *path = address.room + offsetof(struct sockaddr_un, sun_path);
    if (address.any.sa_family == AF_INET && inet_ntop(AF_INET, &address.v4.sin_addr, host, sizeof host))
        snprintf(text, capacity, "%s:%u", host, ntohs(address.v4.sin_port));
    else if (address.any.sa_family == AF_INET6 && inet_ntop(AF_INET6, &address.v6.sin6_addr, host, sizeof host))
        snprintf(text, capacity, "[%s]:%u", host, ntohs(address.v6.sin6_port));
    else if (address.any.sa_family == AF_UNIX && (path[0] || path[1]))
        snprintf(text, capacity, "%s%s", path[0] ? "" : "@", path[0] ? path : path + 1);
    else
        snprintf(text, capacity, "a socket");
}

const char *describe_peer(const struct process_names *names, struct sink *sink, const struct jd_record_wait *record,
                          uint32_t pid) {
    size_t size = record_size(&record->head) - sizeof *record;
    if (!size && !pid)
        return NULL;
    char text[320] = "";
    char process[64];
    if (record->head.word & JD_WAIT_ON_SOCKET) {
        describe_address(record->text, size, text, sizeof text);
        /* The kernel gives the maker of a socket pair as its peer, whoever holds the other end now. */
        if (strcmp(text, "a socket") != 0 && name_process(names, pid, process, sizeof process))
            snprintf(text + strlen(text), sizeof text - strlen(text), " (%s)", process);
    } else if (size) {
        snprintf(text, sizeof text, "%.*s", (int)size, record->text);
        if ((record->head.word & JD_WAIT_KIND_MASK) != JD_WAIT_CHILD)
            tidy_descriptor_name(text, sizeof text);
    } else if (!name_process(names, pid, text, sizeof text)) {
        return NULL;
    }
    return arena_copy_text(&sink->batch->arena, text, sizeof text);
}
