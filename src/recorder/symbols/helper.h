/* The helper process, which opens and parses binaries and debug files for judder. libdw, libelf and the demanglers can
 * crash on a damaged file, and a read can block for ever. Recovering in a signal handler would not do, since the crash
 * may leave malloc's lock held. A process can simply be killed and started again.
 *
 * The helper is a fork of the calling thread with no exec, so a request can name a function by its address, and every
 * program that links this folder has a helper. The C library resets its own locks in a fork, and no other thread ever
 * uses the parsing libraries. The helper keeps none of the recorder's descriptors, has a process group of its own, and
 * is killed when the recorder ends. Other threads overlook this child by waiting with __WNOTHREAD.
 *
 * There is one helper at a time. Except for helper_usage, calls must not overlap. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { HELPER_MESSAGE_BYTES = 64 << 10, HELPER_MAX_STARTS = 12 };

struct helper_message {
    void *bytes;
    size_t size; /* of a message to receive: first its capacity */
    int fd;      /* a descriptor that goes with the bytes, or -1 */
};

/* Runs in the helper. The reply comes empty, with room for HELPER_MESSAGE_BYTES. */
typedef void helper_server(const struct helper_message *request, struct helper_message *reply);

/* Starts a helper unless one is running. Returns its number, from 1, or 0 if that fails or was tried too often. */
unsigned helper_start(helper_server *serve);

/* The number of the running helper, or 0. */
unsigned helper_running(void);

enum helper_outcome {
    HELPER_REPLIED,
    HELPER_WAS_GONE, /* it had ended before the request, which is therefore not to blame */
    HELPER_FAILED,   /* it ended or timed out over the request */
};

/* After any outcome but a reply, no helper is running. */
enum helper_outcome helper_call(const struct helper_message *request, struct helper_message *reply, int timeout_ms);

struct helper_usage {
    pid_t pid;            /* of the running helper, or 0 */
    int64_t ended_cpu_ns; /* of all earlier helpers */
    uint64_t ended_peak_bytes;
};

struct helper_usage helper_usage(void);

/* Ends the helper, if one runs. The next query starts another. */
void helper_stop(void);
