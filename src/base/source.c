#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { READ_BYTES = 128 << 10 };

bool source_open(struct source *source, const char *path, struct error *error) {
    return source_open_growing(source, path, NULL, NULL, error);
}

bool source_open_growing(struct source *source, const char *path, source_waiter *wait, void *context,
                         struct error *error) {
    bool is_input = !strcmp(path, "-");
    *source = (struct source){.name = is_input ? "standard input" : path, .wait = wait, .context = context};
    source->fd = is_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (source->fd < 0)
        return fail(error, "cannot read %s: %s", source->name, strerror(errno));
    source_fill(source, 1);
    if (source_check(source, error))
        return true;
    source_close(source);
    return false;
}

void source_from_bytes(struct source *source, const char *name, const void *bytes, size_t size) {
    *source = (struct source){.name = name, .fd = -1};
    ARRAY_RESERVE(source->buffer, size + 1);
    if (size)
        memcpy(source->buffer.items, bytes, size);
    source->buffer.count = size;
}

size_t source_fill(struct source *source, size_t wanted) {
    while (source->fd >= 0 && source->buffer.count - source->position < wanted) {
        ARRAY_REMOVE(source->buffer, 0, source->position);
        source->position = 0;
        ARRAY_RESERVE(source->buffer, source->buffer.count + READ_BYTES);
        ssize_t got = read(source->fd, source->buffer.items + source->buffer.count, READ_BYTES);
        if (got > 0) {
            source->buffer.count += (size_t)got;
        } else if (got ? errno != EINTR : !source->wait || !source->wait(source->context, source->fd)) {
            source->read_error = got ? errno : 0;
            close(source->fd);
            source->fd = -1;
        }
    }
    return source->buffer.count - source->position;
}

bool source_check(const struct source *source, struct error *error) {
    return !source->read_error || fail(error, "cannot read %s: %s", source->name, strerror(source->read_error));
}

void source_stop(struct source *source) {
    if (source->fd >= 0)
        close(source->fd);
    source->fd = -1;
}

void source_close(struct source *source) {
    source_stop(source);
    ARRAY_FREE(source->buffer);
}
