#include "recorder/symbols/binary.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "base/map.h"
#include "base/memory.h"
#include "recorder/symbols/code_kinds.h"
#include "recorder/symbols/helper.h"
#include "recorder/symbols/jit/perf_map.h"

enum { MAX_FAILURES = 2 };

/* Every binary that this file hands out is the first member of one of these. */
struct held_binary {
    struct binary binary;
    unsigned known_to_helper; /* the number of the helper that has a copy */
    uint8_t failures[QUERY_TOPICS];
};

/* The first request about a binary to each helper also brings the binary, with its paths and its descriptor. */
struct request {
    struct query query; /* with no `answer`, the helper forgets the binary */
    uintptr_t key;
    struct binary binary;
    char path[PATH_MAX], location[PATH_MAX];
};

/* ---- In the helper ---- */

static size_t answer_open(struct loaded_binary *loaded, const struct query *query, void *reply) {
    (void)query;
    struct binary *binary = &loaded->binary;
    if (!binary_open_file(binary))
        return 0;
    for (const struct code_kind *const *kind = CODE_KINDS; *kind && !binary->kind; kind++)
        if ((*kind)->identify && (*kind)->identify(binary))
            binary->kind = *kind;
    *(struct binary *)reply = *binary;
    return binary->kind ? sizeof *binary : 0;
}

static void serve(const struct helper_message *message, struct helper_message *reply) {
    static struct map binaries; /* by their address in the recorder */
    const struct request *request = message->bytes;
    struct loaded_binary *loaded = map_get_pointer(&binaries, request->key);
    if (!loaded) {
        loaded = allocate(sizeof *loaded);
        loaded->binary = request->binary;
        loaded->binary.path = copy_string(request->path);
        loaded->binary.location = copy_string(request->location);
        loaded->binary.fd = message->fd;
        map_put_pointer(&binaries, request->key, loaded);
    }
    const struct code_kind *kind = loaded->binary.kind;
    if (!request->query.answer) {
        if (loaded->state)
            kind->unload(loaded->state);
        binary_release(&loaded->binary);
        free(loaded);
        map_put(&binaries, request->key, 0);
        return;
    }
    if (kind && !loaded->state)
        loaded->state = kind->load(&loaded->binary);
    if (loaded->state || request->query.topic == QUERY_OPEN)
        reply->size = request->query.answer(loaded, &request->query, reply->bytes);
    if (reply->size && request->query.topic == QUERY_OPEN)
        reply->fd = loaded->binary.fd;
}

/* ---- In the recorder ---- */

/* Guards the helper and what it knows. Nothing is allocated under the lock, as a failed allocation does not return. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static enum helper_outcome call(struct held_binary *held, struct query query, struct helper_message *reply) {
    static struct request request;
    struct helper_message message = {&request, offsetof(struct request, binary), -1};
    request.query = query;
    request.key = (uintptr_t)held;
    if (held->known_to_helper != helper_running()) {
        held->known_to_helper = helper_running();
        request.binary = held->binary;
        snprintf(request.path, sizeof request.path, "%s", held->binary.path);
        snprintf(request.location, sizeof request.location, "%s", held->binary.location);
        message = (struct helper_message){&request, sizeof request, held->binary.fd};
    }
    return helper_call(&message, reply, query.timeout_ms);
}

static void count_failure(struct held_binary *held, enum query_topic topic) {
    static const char *const LOSSES[QUERY_TOPICS][MAX_FAILURES] = {
        [QUERY_OPEN] = {NULL, "its code gets no names, and stacks may end there"},
        [QUERY_RULES] = {NULL, "stacks may end in its code"},
        [QUERY_NAMES] = {"its debug information is left unread", "its code gets no names"}};
    const char *loss = LOSSES[topic][held->failures[topic]++];
    if (loss)
        say("reading %s crashed or took too long; %s", held->binary.path, loss);
}

static bool call_until_replied(struct held_binary *held, struct query query, struct helper_message *reply) {
    static bool has_given_up;
    bool replied = false;
    pthread_mutex_lock(&lock);
    while (!replied && !has_given_up && held->failures[query.topic] < MAX_FAILURES) {
        if (!helper_start(serve)) {
            say("cannot start a process to read binaries; stacks and names are incomplete from here on");
            has_given_up = true;
            break;
        }
        query.has_failed_before = held->failures[query.topic];
        enum helper_outcome outcome = call(held, query, reply);
        replied = outcome == HELPER_REPLIED;
        if (outcome == HELPER_FAILED)
            count_failure(held, query.topic);
    }
    pthread_mutex_unlock(&lock);
    return replied;
}

size_t binary_query(const struct binary *binary, struct query query, void *reply, size_t capacity) {
    struct helper_message message = {reply, capacity, -1};
    return binary->kind && call_until_replied((struct held_binary *)binary, query, &message) ? message.size : 0;
}

static struct held_binary *hold(struct binary binary) {
    struct held_binary *held = allocate(sizeof *held);
    held->binary = binary;
    return held;
}

struct binary *binary_open(const char *path, const char *location, const uint8_t *build_id, size_t build_id_size) {
    struct held_binary *held = hold(binary_describe(path, location, build_id, build_id_size));
    struct binary opened;
    struct helper_message reply = {&opened, sizeof opened, -1};
    if (call_until_replied(held, (struct query){answer_open, QUERY_OPEN, .timeout_ms = QUERY_TIMEOUT_MS}, &reply) &&
        reply.fd >= 0) {
        opened.path = held->binary.path;
        opened.location = held->binary.location;
        opened.fd = reply.fd;
        held->binary = opened;
    }
    return &held->binary;
}

struct binary *binary_of_perf_map(const char *path, const char *location, uid_t owner) {
    struct binary *binary = &hold(binary_describe(path, location, NULL, 0))->binary;
    binary->kind = &JIT_CODE;
    binary->map_owner = owner;
    return binary;
}

void binary_close_file(struct binary *binary) {
    struct held_binary *held = (struct held_binary *)binary;
    pthread_mutex_lock(&lock);
    if (helper_running() && held->known_to_helper == helper_running())
        call(held, (struct query){.timeout_ms = QUERY_TIMEOUT_MS}, &(struct helper_message){NULL, 0, -1});
    held->known_to_helper = 0;
    memset(held->failures, MAX_FAILURES, sizeof held->failures);
    if (binary->fd >= 0)
        close(binary->fd);
    binary->fd = -1;
    pthread_mutex_unlock(&lock);
}

void binary_close(struct binary *binary) {
    if (!binary)
        return;
    binary_close_file(binary);
    binary_release(binary);
    free(binary);
}

struct build_id_text binary_build_id(const struct binary *binary) {
    return binary ? build_id_text(binary->build_id, binary->build_id_size) : build_id_text(NULL, 0);
}
