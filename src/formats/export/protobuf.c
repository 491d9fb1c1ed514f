#include "formats/export/protobuf.h"

#include "base/varint.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_LENGTH = 2 };

void protobuf_varint(struct protobuf *message, uint64_t value) {
    ARRAY_RESERVE(message->bytes, message->bytes.count + VARINT_MAX_BYTES);
    uint8_t *end = put_varint(message->bytes.items + message->bytes.count, value);
    message->bytes.count = (size_t)(end - message->bytes.items);
}

static void add_tag(struct protobuf *message, uint32_t field, enum wire_type type) {
    protobuf_varint(message, (uint64_t)field << 3 | type);
}

void protobuf_integer(struct protobuf *message, uint32_t field, uint64_t value) {
    add_tag(message, field, WIRE_VARINT);
    protobuf_varint(message, value);
}

void protobuf_fixed64(struct protobuf *message, uint32_t field, uint64_t value) {
    add_tag(message, field, WIRE_FIXED64);
    for (unsigned shift = 0; shift < 64; shift += 8)
        ARRAY_PUSH(message->bytes, (uint8_t)(value >> shift));
}

void protobuf_bytes(struct protobuf *message, uint32_t field, const void *bytes, size_t size) {
    add_tag(message, field, WIRE_LENGTH);
    protobuf_varint(message, size);
    if (!size)
        return;
    ARRAY_RESERVE(message->bytes, message->bytes.count + size);
    memcpy(message->bytes.items + message->bytes.count, bytes, size);
    message->bytes.count += size;
}

void protobuf_string(struct protobuf *message, uint32_t field, const char *text) {
    protobuf_bytes(message, field, text, strlen(text));
}

/* One byte is set aside for the length, which is enough for most messages. */
size_t protobuf_open(struct protobuf *message, uint32_t field) {
    add_tag(message, field, WIRE_LENGTH);
    protobuf_varint(message, 0);
    return message->bytes.count;
}

void protobuf_close(struct protobuf *message, size_t mark) {
    uint8_t length[VARINT_MAX_BYTES];
    size_t size = message->bytes.count - mark;
    size_t extra = (size_t)(put_varint(length, size) - length) - 1;
    if (extra) {
        ARRAY_RESERVE(message->bytes, message->bytes.count + extra);
        memmove(message->bytes.items + mark + extra, message->bytes.items + mark, size);
        message->bytes.count += extra;
    }
    memcpy(message->bytes.items + mark - 1, length, extra + 1);
}

void protobuf_free(struct protobuf *message) {
    ARRAY_FREE(message->bytes);
}
