/* One request a connection, in fixed memory. A library for HTTP would bring TLS into every run of judder. */
#include "ui/cli/metrics_server.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/array.h"
#include "base/memory.h"
#include "base/units.h"
#include "recorder/launch/clock.h"

static const int64_t CLIENT_PATIENCE_NS = 10 * SECOND;
/* A pause after each turn bounds the CPU time that a flood can take from the program. */
static const useconds_t PAUSE_MICROSECONDS = 5000;

enum { MAX_CLIENTS = 32, ACCEPTS_A_TURN = 4, BACKLOG = 128, REQUEST_BYTES = 4096, STACK_BYTES = 256 << 10 };

struct page {
    unsigned users; /* only the server counts them */
    size_t head_size, size;
    char text[]; /* the whole response */
};

struct client {
    int fd; /* -1 in a free slot */
    int64_t since_ns;
    char request[REQUEST_BYTES];
    size_t received;
    struct page *page; /* that `reply` lies in, or null */
    const char *reply; /* what is yet to be sent; null until the request is whole */
    size_t reply_size;
};

struct metrics_server {
    int listener, stop;
    char address[NI_MAXHOST + NI_MAXSERV + 3];
    pthread_t thread;
    bool was_started, has_thread;
    _Atomic(struct page *) published; /* the thread that swaps a page out of here owns the page */
    struct page *page;
    struct client clients[MAX_CLIENTS];
};

/* ---- Binding ---- */

static struct addrinfo *resolve(const char *address) {
    const char *colon = strrchr(address, ':');
    const char *port = colon ? colon + 1 : address;
    int length = colon ? (int)(colon - address) : 0;
    bool has_brackets = length > 2 && address[0] == '[' && address[length - 1] == ']';
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", has_brackets ? length - 2 : length, address + has_brackets);
    if (!*port || port[strspn(port, "0123456789")] || strlen(port) > 5 || strtol(port, NULL, 10) > UINT16_MAX ||
        (!has_brackets && strchr(host, ':')))
        return NULL;
    struct addrinfo *found = NULL;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    return getaddrinfo(!*host || !strcmp(host, "localhost") ? "127.0.0.1" : host, port, &hints, &found) ? NULL : found;
}

static void name_address(struct metrics_server *server) {
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    if (!getsockname(server->listener, (struct sockaddr *)&bound, &size))
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(server->address, sizeof server->address, bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

struct metrics_server *metrics_server_open(const char *address, struct error *error) {
    struct addrinfo *found = resolve(address);
    if (!found) {
        fail(error, "--metrics takes a port, or a numeric address and a port such as 0.0.0.0:9464, not \"%s\"",
             address);
        return NULL;
    }
    struct metrics_server *server = allocate(sizeof *server);
    server->stop = eventfd(0, EFD_CLOEXEC);
    server->listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool listens = server->stop >= 0 && server->listener >= 0 &&
                   !setsockopt(server->listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
                   !bind(server->listener, found->ai_addr, found->ai_addrlen) && !listen(server->listener, BACKLOG);
    if (!listens)
        fail(error, "cannot serve metrics at %s: %s", address, strerror(errno));
    freeaddrinfo(found);
    if (!listens) {
        metrics_server_close(server);
        return NULL;
    }
    name_address(server);
    return server;
}

const char *metrics_server_address(const struct metrics_server *server) {
    return server->address;
}

/* ---- The server's thread, which allocates nothing ---- */

static void release(struct page *page) {
    if (page && !--page->users)
        free(page);
}

static void hang_up(struct client *client) {
    if (client->fd >= 0)
        close(client->fd);
    release(client->page);
    client->fd = -1;
    client->page = NULL;
    client->reply = NULL;
}

static void refuse(struct client *client, const char *response) {
    client->reply = response;
    client->reply_size = strlen(response);
}

#define REFUSAL(status) "HTTP/1.1 " status "\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"

static void answer(struct metrics_server *server, struct client *client) {
    bool is_head = !strncmp(client->request, "HEAD ", strlen("HEAD "));
    if (!is_head && strncmp(client->request, "GET ", strlen("GET ")) != 0) {
        refuse(client, REFUSAL("405 Method Not Allowed\r\nAllow: GET, HEAD"));
        return;
    }
    char *path = strchr(client->request, ' ') + 1;
    path[strcspn(path, " ?\r\n")] = '\0';
    if (strcmp(path, "/metrics") != 0) {
        refuse(client, strcmp(path, "/") ? REFUSAL("404 Not Found") : REFUSAL("302 Found\r\nLocation: /metrics"));
        return;
    }
    struct page *published = atomic_exchange(&server->published, NULL);
    if (published) {
        release(server->page);
        server->page = published;
    }
    client->page = server->page;
    client->page->users++;
    client->reply = client->page->text;
    client->reply_size = is_head ? client->page->head_size : client->page->size;
}

/* Returns whether to keep the connection open. */
static bool serve(struct metrics_server *server, struct client *client) {
    if (!client->reply) {
        ssize_t size = recv(client->fd, client->request + client->received, REQUEST_BYTES - 1 - client->received, 0);
        if (size <= 0)
            return size && errno == EAGAIN;
        client->received += (size_t)size;
        client->request[client->received] = '\0';
        if (strstr(client->request, "\n\r\n") || strstr(client->request, "\n\n"))
            answer(server, client);
        else if (client->received == REQUEST_BYTES - 1)
            refuse(client, REFUSAL("431 Request Header Fields Too Large"));
        else
            return true;
    }
    ssize_t size = send(client->fd, client->reply, client->reply_size, MSG_NOSIGNAL);
    if (size < 0)
        return errno == EAGAIN;
    client->reply += size;
    client->reply_size -= (size_t)size;
    return client->reply_size;
}

/* When all slots are taken the oldest client is dropped, so that idle clients cannot keep a scraper out. */
static void admit(struct metrics_server *server) {
    for (int count = 0, fd; count < ACCEPTS_A_TURN; count++) {
        if ((fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) < 0)
            return;
        struct client *place = server->clients;
        for (struct client *client = place; client < server->clients + MAX_CLIENTS && place->fd >= 0; client++)
            if (client->fd < 0 || client->since_ns < place->since_ns)
                place = client;
        hang_up(place);
        place->fd = fd;
        place->since_ns = monotonic_ns();
        place->received = 0;
        if (!serve(server, place))
            hang_up(place);
    }
}

static void *run_server(void *context) {
    struct metrics_server *server = context;
    prctl(PR_SET_NAME, "judder-metrics");
    for (size_t index = 0; index < MAX_CLIENTS; index++)
        server->clients[index].fd = -1;
    struct pollfd polled[MAX_CLIENTS + 2] = {[MAX_CLIENTS] = {server->listener, POLLIN}, {server->stop, POLLIN}};
    while (!polled[MAX_CLIENTS + 1].revents) {
        int timeout_ms = -1;
        for (size_t index = 0; index < MAX_CLIENTS; index++) {
            polled[index] =
                (struct pollfd){server->clients[index].fd, server->clients[index].reply ? POLLOUT : POLLIN, 0};
            timeout_ms = polled[index].fd < 0 ? timeout_ms : 1000;
        }
        poll(polled, COUNT_OF(polled), timeout_ms);
        for (size_t index = 0; index < MAX_CLIENTS; index++) {
            struct client *client = &server->clients[index];
            if ((polled[index].revents && !serve(server, client)) ||
                monotonic_ns() - client->since_ns > CLIENT_PATIENCE_NS)
                hang_up(client);
        }
        if (polled[MAX_CLIENTS].revents)
            admit(server);
        usleep(PAUSE_MICROSECONDS);
    }
    for (size_t index = 0; index < MAX_CLIENTS; index++)
        hang_up(&server->clients[index]);
    return NULL;
}

/* ---- The publisher's thread ---- */

static void start_thread(struct metrics_server *server) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int failure = pthread_create(&server->thread, &attributes, run_server, server);
    pthread_attr_destroy(&attributes);
    server->was_started = true;
    server->has_thread = !failure;
    if (failure)
        say("cannot serve metrics at %s: %s", server->address, strerror(failure));
}

void metrics_server_publish(struct metrics_server *server, const char *text, size_t size) {
    char head[256];
    size_t head_size = (size_t)snprintf(head, sizeof head,
                                        "HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                                        "X-Content-Type-Options: nosniff\r\nContent-Length: %zu\r\n"
                                        "Connection: close\r\n\r\n",
                                        size);
    struct page *page = allocate(sizeof *page + head_size + size);
    page->users = 1;
    page->head_size = head_size;
    page->size = head_size + size;
    memcpy(mempcpy(page->text, head, head_size), text, size);
    release(atomic_exchange(&server->published, page));
    if (!server->was_started)
        start_thread(server);
}

void metrics_server_close(struct metrics_server *server) {
    if (server->has_thread) {
        eventfd_write(server->stop, 1);
        pthread_join(server->thread, NULL);
    }
    if (server->listener >= 0)
        close(server->listener);
    if (server->stop >= 0)
        close(server->stop);
    release(server->page);
    release(atomic_load(&server->published));
    free(server);
}
