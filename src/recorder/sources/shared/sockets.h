/* Asks the kernel about the other end of another process's socket. Nothing is sent on the socket or over a network. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

struct socket_peer {
    uint32_t server; /* the process that listened, for a Unix socket that connected to an address; or 0 */
    uint32_t inode;  /* the other end's, if that is on this machine; or 0 */
    bool is_display; /* the address is an X server's or a Wayland compositor's */
};

struct socket_peer find_socket_peer(uint32_t pid, int fd, uint32_t inode);

/* 0 if the socket has no other end, or was made in another network namespace. */
uint32_t unix_peer_inode(uint32_t inode);

struct unix_server {
    uint32_t pid;               /* the process that listened */
    struct sockaddr_un address; /* its path, or what follows the NUL of an abstract one, ends in a NUL */
    socklen_t address_size;
};

/* Returns false unless the descriptor is a Unix socket that connected to an address. */
bool find_unix_server(uint32_t pid, int fd, struct unix_server *server);

/* Returns a descriptor that never blocks, or -1. The program may see another socket under the same name than the
 * recorder does, so the server's pid must match. */
int connect_to_unix_server(const struct unix_server *server);
