#include "recorder/sources/shared/sockets.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

#include "base/array.h"
#include "model/catalog.h"

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
    char room[sizeof(struct sockaddr_un) + 1];
};

union message {
    struct nlmsghdr header;
    char room[512];
};

/* sock_diag answers within the call. Returns the reply's body, or null if it has fewer than `least` bytes. */
static const void *ask_sock_diag(union message *message, const void *request, size_t size, size_t least) {
    *message = (union message){{(uint32_t)NLMSG_LENGTH(size), SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST}};
    memcpy(NLMSG_DATA(&message->header), request, size);
    int diag = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    if (diag < 0)
        return NULL;
    ssize_t got = send(diag, message, message->header.nlmsg_len, 0) > 0 ? recv(diag, message, sizeof *message, 0) : -1;
    close(diag);
    bool is_reply = got >= (ssize_t)NLMSG_LENGTH(least) && message->header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    return is_reply ? NLMSG_DATA(&message->header) : NULL;
}

uint32_t unix_peer_inode(uint32_t inode) {
    struct unix_diag_req request = {
        AF_UNIX, .udiag_states = UINT32_MAX, inode, UDIAG_SHOW_PEER, {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
    union message message;
    const struct reply {
        struct unix_diag_msg socket;
        struct rtattr attribute;
        uint32_t peer;
    } *reply = ask_sock_diag(&message, &request, sizeof request, sizeof *reply);
    return reply && reply->attribute.rta_type == UNIX_DIAG_PEER ? reply->peer : 0;
}

static void copy_host(uint32_t host[4], const union address *address) {
    if (address->any.sa_family == AF_INET)
        host[0] = address->v4.sin_addr.s_addr;
    else
        memcpy(host, &address->v6.sin6_addr, sizeof address->v6.sin6_addr);
}

/* The other end of a connection within the machine is the socket with the two addresses swapped. */
static uint32_t tcp_peer_inode(const union address *own, const union address *other) {
    struct inet_diag_req_v2 request = {
        (uint8_t)own->any.sa_family, IPPROTO_TCP, .idiag_states = UINT32_MAX,
        .id = {other->v4.sin_port, own->v4.sin_port, .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
    copy_host(request.id.idiag_src, other);
    copy_host(request.id.idiag_dst, own);
    union message message;
    const struct inet_diag_msg *reply = ask_sock_diag(&message, &request, sizeof request, sizeof *reply);
    return reply && reply->id.idiag_dport == own->v4.sin_port ? reply->idiag_inode : 0;
}

static bool is_display_address(const char *path) {
    const char *compositor = getenv("WAYLAND_DISPLAY");
    return strstr(path, "/.X11-unix/X") || !strncmp(base_name(path), "wayland-", strlen("wayland-")) ||
           (compositor && !strcmp(base_name(path), base_name(compositor)));
}

static int borrow_descriptor(uint32_t pid, int fd) {
    int process = (int)syscall(SYS_pidfd_open, pid, 0);
    int copy = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    if (process >= 0)
        close(process);
    return copy;
}

/* A socket pair's credentials are its maker's, whoever holds the other end now, so they count only with an address. */
struct socket_peer find_socket_peer(uint32_t pid, int fd, uint32_t inode) {
    union address own = {.room = ""}, other = {.room = ""};
    struct ucred credentials = {0};
    int type = 0;
    int copy = borrow_descriptor(pid, fd);
    if (copy >= 0) {
        getsockname(copy, &own.any, &(socklen_t){sizeof own.local});
        getpeername(copy, &other.any, &(socklen_t){sizeof other.local});
        getsockopt(copy, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){sizeof credentials});
        getsockopt(copy, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
        close(copy);
    }
    if (other.any.sa_family == AF_INET || other.any.sa_family == AF_INET6)
        return (struct socket_peer){.inode = type == SOCK_STREAM ? tcp_peer_inode(&own, &other) : 0};
    const char *path = other.room + offsetof(struct sockaddr_un, sun_path);
    path += !path[0]; /* an abstract address */
    bool has_address = other.any.sa_family == AF_UNIX && path[0];
    /* An init system may have listened in the server's place. */
    if (has_address && credentials.pid > 1)
        return (struct socket_peer){(uint32_t)credentials.pid, unix_peer_inode(inode), is_display_address(path)};
    return (struct socket_peer){0, unix_peer_inode(inode), has_address && is_display_address(path)};
}

bool find_unix_server(uint32_t pid, int fd, struct unix_server *server) {
    struct ucred credentials = {0};
    int copy = borrow_descriptor(pid, fd);
    if (copy < 0)
        return false;
    *server = (struct unix_server){.address_size = sizeof server->address - 1};
    getpeername(copy, (struct sockaddr *)&server->address, &server->address_size);
    getsockopt(copy, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){sizeof credentials});
    close(copy);
    server->pid = (uint32_t)credentials.pid;
    return server->address.sun_family == AF_UNIX && server->address_size > sizeof server->address.sun_family &&
           server->address_size < sizeof server->address && credentials.pid > 0;
}

int connect_to_unix_server(const struct unix_server *server) {
    struct ucred peer = {0};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    if (connect(fd, (const struct sockaddr *)&server->address, server->address_size) ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) ||
        (uint32_t)peer.pid != server->pid) {
        close(fd);
        return -1;
    }
    return fd;
}
