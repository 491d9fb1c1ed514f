/* The little of wineserver's protocol that is the same from version to version. The requests' numbers are not, so none
 * is used.
 *
 * Each Windows thread has three pipes to the server. It writes a request to the first, and reads the reply from the
 * second. If the reply is "pending", the thread then blocks on the third until the server sends a wake-up.
 *
 *     waiter      request  reply   [ reads its wait pipe                    ]
 *     server           ====                            ==== wake-up, reply
 *     signaller                        ======== request
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { WINE_STATUS_TIMEOUT = 0x102, WINE_STATUS_PENDING = 0x103, WINE_MOST_HANDLES = 64 };

/* Data of `data_size` bytes follows. A request about an object has the handle as its first argument. */
struct wine_request {
    uint32_t number, data_size, reply_size;
    uint32_t arguments[13];
};

struct wine_reply {
    uint32_t status, data_size;
    uint32_t results[14];
};

struct wine_wake_up {
    uint32_t cookie[2];
    uint32_t status; /* the index of the handle that ended the wait, or an NTSTATUS */
    uint32_t unused;
};

/* The second piece of data in a request to wait. */
struct wine_select {
    enum { WINE_WAIT_ANY = 1, WINE_WAIT_ALL, WINE_SIGNAL_AND_WAIT } operation;
    uint32_t handles[]; /* with WINE_SIGNAL_AND_WAIT, the one to wait on and then the one to signal */
};

/* ReleaseMutex has a handle and nothing else. A few other requests look the same, such as ResumeThread. */
static inline bool wine_request_may_unlock(const struct wine_request *request) {
    return !request->data_size && (int32_t)request->arguments[0] > 0 && !request->arguments[1];
}
