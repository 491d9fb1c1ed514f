/* A connection of the recorder's own to the X server that a program uses. No call waits.
 *
 * It speaks the protocol itself, because libxcb waits for a server that has stopped, and prints a refusal on the
 * standard error that the recorder shares with the program. It reaches only Unix sockets. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

/* What a reply is for. The kind is the caller's own, and is not 0. */
struct x11_question {
    uint32_t kind, subject;
};

/* A reply, an error or an event. Reading beyond its end gives 0. */
struct x11_packet {
    const uint8_t *bytes;
    size_t size;
};

/* An event has the kind 0. A request that failed has an empty packet. */
typedef void x11_callback(void *context, struct x11_question question, struct x11_packet packet);

struct x11_connection {
    int fd;
    bool is_broken, is_ready;
    uint32_t server_pid;
    uint32_t first_id, root; /* once it is ready */
    uint16_t sequence;
    ARRAY(uint8_t) input;
    ARRAY(struct awaited_reply {
        uint16_t sequence;
        struct x11_question question;
    }) awaited;
};

/* Returns false unless the process has sockets to exactly one X server, and the recorder reaches that same server.
 * `authority` is the path of the file with the key. `ready` is passed to the callback once requests may be sent. */
bool x11_connect(struct x11_connection *connection, uint32_t pid, const char *authority, struct x11_question ready);
void x11_close(struct x11_connection *connection);

/* `words` follow the request's header. With a kind of 0, the request has no reply. */
void x11_send(struct x11_connection *connection, uint8_t opcode, uint8_t detail, const uint32_t *words, size_t count,
              struct x11_question question);

/* For the core requests that take a name. */
void x11_send_name(struct x11_connection *connection, uint8_t opcode, uint8_t detail, const char *name,
                   struct x11_question question);

/* Passes on whatever has come. */
void x11_receive(struct x11_connection *connection, x11_callback *take, void *context);

/* An unsigned number of 1, 2, 4 or 8 bytes. */
uint64_t x11_number(struct x11_packet packet, size_t offset, size_t size);
