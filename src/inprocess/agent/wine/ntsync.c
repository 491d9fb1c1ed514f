/* With ntsync, each Windows object is a descriptor from the kernel's /dev/ntsync, and waits and signals are ioctls.
 *
 * The kernel gives such an object no identity that two descriptors share. So a release is matched exactly only where
 * the waiter and the signaller use one handle. Every other release is recorded as a hint, which any wait may take. */
#include <errno.h>
#include <sys/ioctl.h>

#include "inprocess/agent/wine/awaited.h"
#include "inprocess/agent/wine/protocol.h"
#include "inprocess/agent/wine/server.h"
#include "inprocess/agent/wine/wine.h"

/* As in linux/ntsync.h, which most systems' headers lack. */
struct wait_arguments {
    uint64_t timeout, objects;
    uint32_t count, index, flags, owner, alert, unused;
};

#define SEMAPHORE_RELEASE _IOWR('N', 0x81, uint32_t)
#define WAIT_ANY _IOWR('N', 0x82, struct wait_arguments)
#define WAIT_ALL _IOWR('N', 0x83, struct wait_arguments)
#define MUTEX_UNLOCK _IOWR('N', 0x85, uint32_t[2])
#define MUTEX_KILL _IOW('N', 0x86, uint32_t)
#define EVENT_SET _IOR('N', 0x88, uint32_t)
#define EVENT_PULSE _IOR('N', 0x8a, uint32_t)

#define ANY_OBJECT (JD_OBJECT_SHARED | JD_NTSYNC_OBJECTS)

static int wait_on_objects(int fd, unsigned long request, struct wait_arguments *arguments) {
    const struct jd_awaited awaited = {JD_NTSYNC_OBJECTS, (const uint32_t *)(uintptr_t)arguments->objects,
                                       arguments->count <= WINE_MOST_HANDLES ? arguments->count : 0,
                                       (uint32_t)request == (uint32_t)WAIT_ALL};
    struct jd_waiting waiting;
    jd_awaited_begin(&awaited);
    jd_wait_begin(&waiting, JD_WAIT_WINDOWS_OBJECT, jd_awaited_ender(&awaited, 0));
    int result = NEXT(ioctl)(fd, request, arguments);
    bool was_ended = !result || errno == EOWNERDEAD;
    if (was_ended)
        waiting.object = jd_awaited_ender(&awaited, arguments->index);
    jd_wait_end(&waiting, TIMED_OUT_IF(!was_ended && errno == ETIMEDOUT), ANY_OBJECT);
    jd_awaited_end(&awaited);
    return result;
}

bool jd_ntsync_ioctl(int fd, unsigned long request, void *argument, int *result) {
    uint32_t code = (uint32_t)request;
    if ((code == WAIT_ANY || code == WAIT_ALL) && argument) {
        *result = wait_on_objects(fd, request, argument);
        return true;
    }
    bool unlocks = code == MUTEX_UNLOCK || code == MUTEX_KILL;
    if (!unlocks && code != SEMAPHORE_RELEASE && code != EVENT_SET && code != EVENT_PULSE)
        return false;
    uint64_t object = JD_NTSYNC_OBJECTS | (uint32_t)fd;
    jd_wine_release(jd_awaited_note_release(object) ? object : ANY_OBJECT, unlocks);
    *result = NEXT(ioctl)(fd, request, argument);
    return true;
}
