#include "recorder/sources/display/wayland_outputs.h"

#include <errno.h>
#include <unistd.h>

#include "base/memory.h"
#include "recorder/sources/display/windows.h"
#include "recorder/sources/shared/sockets.h"

/* A message is 32-bit words: its object, its size and opcode, and its arguments. A client's ids count up. */
enum { DISPLAY_ID = 1, REGISTRY_ID, FIRST_OUTPUT_ID };
enum { DISPLAY_GET_REGISTRY = 1, REGISTRY_BIND = 0, REGISTRY_GLOBAL = 0, REGISTRY_GLOBAL_REMOVE = 1, OUTPUT_MODE = 1 };
enum { MODE_IS_CURRENT = 1, MAX_OUTPUTS = 64, INPUT_WORDS = 4096, HEAD_WORDS = 2 };

static const char OUTPUT_INTERFACE[] = "wl_output";

struct output {
    uint32_t name;
    int32_t millihertz; /* 0 while it is not known */
    bool is_gone;
};

struct wayland_outputs {
    int fd;
    bool is_broken;
    struct output all[MAX_OUTPUTS];
    uint32_t count;
    uint32_t input[INPUT_WORDS];
    size_t input_bytes;
};

static void send_request(struct wayland_outputs *outputs, uint32_t *words, uint32_t size) {
    words[1] |= size << 16;
    outputs->is_broken |= send(outputs->fd, words, size, MSG_NOSIGNAL) != (ssize_t)size;
}

struct wayland_outputs *wayland_outputs_open(uint32_t pid, int fd) {
    struct unix_server server;
    int own = find_unix_server(pid, fd, &server) ? connect_to_unix_server(&server) : -1;
    if (own < 0)
        return NULL;
    struct wayland_outputs *outputs = allocate(sizeof *outputs);
    uint32_t request[] = {DISPLAY_ID, DISPLAY_GET_REGISTRY, REGISTRY_ID};
    outputs->fd = own;
    send_request(outputs, request, sizeof request);
    return outputs;
}

static void bind_output(struct wayland_outputs *outputs, uint32_t name) {
    outputs->is_broken |= outputs->count == MAX_OUTPUTS;
    if (outputs->is_broken)
        return;
    uint32_t version = 1, id = FIRST_OUTPUT_ID + outputs->count;
    uint32_t request[] = {REGISTRY_ID, REGISTRY_BIND, name, sizeof OUTPUT_INTERFACE, 0, 0, 0, version, id};
    memcpy(request + 4, OUTPUT_INTERFACE, sizeof OUTPUT_INTERFACE);
    outputs->all[outputs->count++] = (struct output){.name = name};
    send_request(outputs, request, sizeof request);
}

static void take_event(struct wayland_outputs *outputs, const uint32_t *words, size_t count) {
    uint32_t object = words[0], opcode = words[1] & UINT16_MAX;
    const uint32_t *arguments = words + HEAD_WORDS;
    count -= HEAD_WORDS;
    if (object == REGISTRY_ID && opcode == REGISTRY_GLOBAL && count >= 6) {
        if (!memcmp(arguments + 2, OUTPUT_INTERFACE, sizeof OUTPUT_INTERFACE))
            bind_output(outputs, arguments[0]);
    } else if (object == REGISTRY_ID && opcode == REGISTRY_GLOBAL_REMOVE && count >= 1) {
        for (uint32_t index = 0; index < outputs->count; index++)
            outputs->all[index].is_gone |= outputs->all[index].name == arguments[0];
    } else if (object - FIRST_OUTPUT_ID < outputs->count && opcode == OUTPUT_MODE && count >= 4) {
        if (arguments[0] & MODE_IS_CURRENT)
            outputs->all[object - FIRST_OUTPUT_ID].millihertz = (int32_t)arguments[3];
    }
}

static void receive(struct wayland_outputs *outputs) {
    char *bytes = (char *)outputs->input;
    ssize_t got = recv(outputs->fd, bytes + outputs->input_bytes, sizeof outputs->input - outputs->input_bytes, 0);
    outputs->is_broken |= !got || (got < 0 && errno != EAGAIN && errno != EINTR);
    outputs->input_bytes += got > 0 ? (size_t)got : 0;
    size_t at = 0, held = outputs->input_bytes / 4;
    while (held - at >= HEAD_WORDS) {
        size_t count = (outputs->input[at + 1] >> 16) / 4;
        outputs->is_broken |= count < HEAD_WORDS || count > INPUT_WORDS;
        if (outputs->is_broken || count > held - at)
            break;
        take_event(outputs, outputs->input + at, count);
        at += count;
    }
    outputs->input_bytes -= 4 * at;
    memmove(bytes, bytes + 4 * at, outputs->input_bytes);
}

/* Only the program is told which monitor its window is on. */
double wayland_outputs_rate(struct wayland_outputs *outputs) {
    if (!outputs->is_broken)
        receive(outputs);
    double hz = 0;
    for (const struct output *each = outputs->all; !outputs->is_broken && each < outputs->all + outputs->count;
         each++) {
        if (each->is_gone)
            continue;
        if (each->millihertz <= 0 || (hz > 0 && !is_same_rate(hz, each->millihertz / 1e3)))
            return 0;
        hz = each->millihertz / 1e3;
    }
    return hz;
}

void wayland_outputs_free(struct wayland_outputs *outputs) {
    close(outputs->fd);
    free(outputs);
}
