/* Binaries as the recorder holds them. The helper process does all the opening and parsing (see helper.h). */
#pragma once

#include "recorder/symbols/code/build_id.h"
#include "recorder/symbols/code/code_kind.h"

/* Opens the file at once, so that it stays readable if it is deleted. A file that lacks the given build id is not used;
 * given none, the file is taken on trust and its own id is filled in. Never returns NULL. Threads may share the
 * result. */
struct binary *binary_open(const char *path, const char *location, const uint8_t *build_id, size_t build_id_size);

/* Stands for a process's JIT code, whose addresses are the process's. The perf map need not be there yet. */
struct binary *binary_of_perf_map(const char *path, const char *location, uid_t owner);
void binary_close(struct binary *binary);

/* Closes the file for good, here and in the helper, but leaves the binary valid: its code is named by offsets from then
 * on. This changes `fd`, so only the thread that unwinds may call it. */
void binary_close_file(struct binary *binary);

/* In hex; "" if there is none, or no binary. */
struct build_id_text binary_build_id(const struct binary *binary);

/* A binary in the helper process. */
struct loaded_binary {
    struct binary binary;
    void *state; /* of its kind; null if the file can no longer be read */
};

/* A binary that fails the helper on one topic is still asked about the others. */
enum query_topic { QUERY_OPEN, QUERY_RULES, QUERY_NAMES, QUERY_TOPICS };

enum { QUERY_TIMEOUT_MS = 3000 };

struct query {
    /* Runs in the helper, and returns the size of the reply, at most HELPER_MESSAGE_BYTES. */
    size_t (*answer)(struct loaded_binary *loaded, const struct query *query, void *reply);
    enum query_topic topic;
    int timeout_ms;
    uint64_t address;
    uint64_t debug_bytes;   /* QUERY_NAMES: the memory for the debug information of all binaries */
    bool has_failed_before; /* set by binary_query */
};

/* Has the helper answer a query, and returns the size of the reply, or 0 if there is none. A query that crashes or
 * hangs the helper is tried once more. After two failures, no query on that topic gets a reply for the binary. */
size_t binary_query(const struct binary *binary, struct query query, void *reply, size_t capacity);
