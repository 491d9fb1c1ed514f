#include "recorder/sources/display/x11_connection.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "recorder/launch/tasks.h"
#include "recorder/sources/display/timed_read.h"
#include "recorder/sources/shared/sockets.h"

/* The client chooses the byte order of the protocol. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "requests are sent as they lie in memory");

#define SOCKET_PREFIX "/tmp/.X11-unix/X"
#define COOKIE_NAME "MIT-MAGIC-COOKIE-1"

/* The program has just read its authority file, so that file is in memory. */
static const int64_t AUTHORITY_TIMEOUT_NS = 500 * MILLISECOND;

enum { MAX_DESCRIPTORS = 256, COOKIE_BYTES = 16, MAX_REQUEST_WORDS = 8 };
enum { PACKET_BYTES = 32, MAX_PACKET_BYTES = 1 << 20, READ_BYTES = 16 << 10, MAX_READS = 16, MAX_AWAITED = 256 };
enum { PACKET_ERROR = 0, PACKET_REPLY = 1, PACKET_GENERIC_EVENT = 35, SETUP_SUCCEEDED = 1 };

uint64_t x11_number(struct x11_packet packet, size_t offset, size_t size) {
    uint64_t number = 0;
    if (offset < packet.size && size <= packet.size - offset)
        memcpy(&number, packet.bytes + offset, size);
    return number;
}

/* Null if the address is not an X server's. */
static const char *display_number(const struct unix_server *server) {
    const char *path = server->address.sun_path + !server->address.sun_path[0];
    return strncmp(path, SOCKET_PREFIX, strlen(SOCKET_PREFIX)) ? NULL : path + strlen(SOCKET_PREFIX);
}

static bool is_socket(uint32_t pid, uint32_t fd) {
    char path[48], target[sizeof "socket:" - 1];
    snprintf(path, sizeof path, "/proc/%u/fd/%u", pid, fd);
    return readlink(path, target, sizeof target) == sizeof target && !memcmp(target, "socket:", sizeof target);
}

static bool find_server(uint32_t pid, struct unix_server *found) {
    id_array descriptors = {0};
    bool is_single = true;
    *found = (struct unix_server){0};
    list_ids(&descriptors, MAX_DESCRIPTORS, "/proc/%u/fd", pid);
    ARRAY_EACH (fd, descriptors) {
        struct unix_server server;
        if (!is_socket(pid, *fd) || !find_unix_server(pid, (int)*fd, &server) || !display_number(&server))
            continue;
        is_single &= !found->pid || found->pid == server.pid;
        *found = server;
    }
    ARRAY_FREE(descriptors);
    return found->pid && is_single;
}

/* An authority file's numbers are big-endian. */
static size_t take_short(struct x11_packet file, size_t *at) {
    *at += 2;
    return __builtin_bswap16((uint16_t)x11_number(file, *at - 2, 2));
}

static struct x11_packet take_field(struct x11_packet file, size_t *at) {
    size_t size = take_short(file, at);
    *at += size;
    return *at <= file.size ? (struct x11_packet){file.bytes + *at - size, size} : (struct x11_packet){file.bytes, 0};
}

static bool is_text(struct x11_packet field, const char *text) {
    return field.size == strlen(text) && !memcmp(field.bytes, text, field.size);
}

/* Only the key for this display is taken. */
static bool read_cookie(const char *path, const char *display, uint8_t cookie[COOKIE_BYTES]) {
    enum { FAMILY_LOCAL = 256, FAMILY_ANY = 65535 };
    uint8_t bytes[TIMED_READ_BYTES];
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    struct x11_packet file = {bytes, timed_read(path, bytes, AUTHORITY_TIMEOUT_NS)};
    for (size_t at = 0; at < file.size;) {
        size_t family = take_short(file, &at);
        struct x11_packet address = take_field(file, &at), number = take_field(file, &at);
        struct x11_packet name = take_field(file, &at), key = take_field(file, &at);
        if ((family == FAMILY_ANY || (family == FAMILY_LOCAL && is_text(address, host))) &&
            (!number.size || is_text(number, display)) && is_text(name, COOKIE_NAME) && key.size == COOKIE_BYTES) {
            memcpy(cookie, key.bytes, COOKIE_BYTES);
            return true;
        }
    }
    return false;
}

/* A server that has left a socket's worth of requests unread is given up. */
static void send_bytes(struct x11_connection *connection, const void *bytes, size_t size) {
    if (!connection->is_broken && send(connection->fd, bytes, size, MSG_NOSIGNAL) != (ssize_t)size)
        connection->is_broken = true;
}

static void send_setup(struct x11_connection *connection, const char *authority, const char *display) {
    struct {
        uint16_t byte_order, major, minor, name_size, key_size, unused;
        char name[20];
        uint8_t key[COOKIE_BYTES];
    } setup = {'l', 11, .name = COOKIE_NAME};
    bool has_key = read_cookie(authority, display, setup.key);
    setup.name_size = has_key ? strlen(COOKIE_NAME) : 0;
    setup.key_size = has_key ? COOKIE_BYTES : 0;
    send_bytes(connection, &setup, has_key ? sizeof setup : sizeof setup - sizeof setup.name - sizeof setup.key);
}

bool x11_connect(struct x11_connection *connection, uint32_t pid, const char *authority, struct x11_question ready) {
    struct unix_server server;
    int fd = find_server(pid, &server) ? connect_to_unix_server(&server) : -1;
    if (fd < 0)
        return false;
    *connection = (struct x11_connection){fd, .server_pid = server.pid};
    ARRAY_PUSH(connection->awaited, (struct awaited_reply){0, ready});
    send_setup(connection, authority, display_number(&server));
    return true;
}

void x11_close(struct x11_connection *connection) {
    close(connection->fd);
    ARRAY_FREE(connection->input);
    ARRAY_FREE(connection->awaited);
}

void x11_send(struct x11_connection *connection, uint8_t opcode, uint8_t detail, const uint32_t *words, size_t count,
              struct x11_question question) {
    uint32_t request[1 + MAX_REQUEST_WORDS] = {opcode | (uint32_t)detail << 8 | (uint32_t)(count + 1) << 16};
    connection->is_broken |= count > MAX_REQUEST_WORDS || connection->awaited.count == MAX_AWAITED;
    if (connection->is_broken)
        return;
    for (size_t index = 0; index < count; index++)
        request[1 + index] = words[index];
    send_bytes(connection, request, (1 + count) * sizeof *request);
    connection->sequence++;
    if (question.kind)
        ARRAY_PUSH(connection->awaited, (struct awaited_reply){connection->sequence, question});
}

void x11_send_name(struct x11_connection *connection, uint8_t opcode, uint8_t detail, const char *name,
                   struct x11_question question) {
    uint32_t words[MAX_REQUEST_WORDS] = {0};
    size_t length = strnlen(name, sizeof words - sizeof *words);
    words[0] = (uint32_t)length;
    memcpy(words + 1, name, length);
    x11_send(connection, opcode, detail, words, 1 + (length + 3) / 4, question);
}

/* From its first bytes, of which there are at least 8. */
static uint64_t size_of_packet(const struct x11_connection *connection, struct x11_packet start) {
    uint8_t type = start.bytes[0] & 0x7F;
    if (!connection->is_ready)
        return 8 + 4 * x11_number(start, 6, 2);
    return PACKET_BYTES + (type == PACKET_REPLY || type == PACKET_GENERIC_EVENT ? 4 * x11_number(start, 4, 4) : 0);
}

/* The first screen follows the vendor's name and the formats of pixmaps. */
static void take_setup(struct x11_connection *connection, struct x11_packet setup) {
    size_t screens = 40 + ((size_t)x11_number(setup, 24, 2) + 3) / 4 * 4 + 8 * (size_t)x11_number(setup, 29, 1);
    connection->is_ready = true;
    connection->is_broken |= setup.bytes[0] != SETUP_SUCCEEDED;
    connection->first_id = (uint32_t)x11_number(setup, 12, 4);
    connection->root = (uint32_t)x11_number(setup, screens, 4);
}

static void pass_on(struct x11_connection *connection, struct x11_packet packet, x11_callback *take, void *context) {
    bool is_setup = !connection->is_ready;
    if (is_setup)
        take_setup(connection, packet);
    if (!is_setup && packet.bytes[0] != PACKET_REPLY && packet.bytes[0] != PACKET_ERROR) {
        take(context, (struct x11_question){0}, packet);
    } else if (is_setup ||
               (connection->awaited.count && connection->awaited.items[0].sequence == x11_number(packet, 2, 2))) {
        struct x11_question question = connection->awaited.items[0].question;
        ARRAY_REMOVE(connection->awaited, 0, 1);
        take(context, question, packet.bytes[0] == PACKET_ERROR ? (struct x11_packet){0} : packet);
    }
}

static void take_packets(struct x11_connection *connection, x11_callback *take, void *context) {
    size_t at = 0;
    while (connection->input.count - at >= 8 && !connection->is_broken) {
        struct x11_packet rest = {connection->input.items + at, connection->input.count - at};
        uint64_t size = size_of_packet(connection, rest);
        connection->is_broken |= size > MAX_PACKET_BYTES;
        if (size > rest.size)
            break;
        pass_on(connection, (struct x11_packet){rest.bytes, (size_t)size}, take, context);
        at += (size_t)size;
    }
    ARRAY_REMOVE(connection->input, 0, at);
}

void x11_receive(struct x11_connection *connection, x11_callback *take, void *context) {
    ssize_t got = READ_BYTES;
    for (int reads = 0; reads < MAX_READS && got == READ_BYTES && !connection->is_broken; reads++) {
        ARRAY_RESERVE(connection->input, connection->input.count + READ_BYTES);
        got = recv(connection->fd, connection->input.items + connection->input.count, READ_BYTES, 0);
        connection->is_broken |= !got || (got < 0 && errno != EAGAIN && errno != EINTR);
        connection->input.count += got > 0 ? (size_t)got : 0;
        take_packets(connection, take, context);
    }
}
