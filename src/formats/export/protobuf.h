/* Writes Protocol Buffers' wire format into memory. */
#pragma once

#include <stdint.h>

#include "base/array.h"

/* A zeroed message is empty. */
struct protobuf {
    ARRAY(uint8_t) bytes;
};

/* For bool, enums and all of int32, int64, uint32 and uint64. A negative number is passed sign-extended. */
void protobuf_integer(struct protobuf *message, uint32_t field, uint64_t value);
void protobuf_fixed64(struct protobuf *message, uint32_t field, uint64_t value);
void protobuf_bytes(struct protobuf *message, uint32_t field, const void *bytes, size_t size);
void protobuf_string(struct protobuf *message, uint32_t field, const char *text);

/* Opens a nested message or a packed list, and returns the mark that closes it. They close innermost first. */
size_t protobuf_open(struct protobuf *message, uint32_t field);
void protobuf_close(struct protobuf *message, size_t mark);

/* One item of a packed list of integers. */
void protobuf_varint(struct protobuf *message, uint64_t value);

void protobuf_free(struct protobuf *message);
