/* The objects of pipes and sockets. Every process computes the same one, which pairs a write with the read that it
 * wakes. */
#pragma once

#include "wire/records.h"

/* A channel is 2 bits that tell the end, the bit JD_IS_CHANNEL, and a hash that both ends share. */
enum { JD_ONE_WAY = 1, JD_END_A, JD_END_B, JD_END_MASK = 3, JD_IS_CHANNEL = 4 };

static inline uint32_t jd_channel(uint64_t identity, uint32_t end) {
    uint32_t name = (uint32_t)((identity * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
    return ((name | JD_IS_CHANNEL) & ~(uint32_t)JD_END_MASK) | end;
}

static inline uint32_t jd_channel_between(uint64_t here, uint64_t there) {
    return here < there ? jd_channel(here << 32 ^ there, JD_END_A) : jd_channel(there << 32 ^ here, JD_END_B);
}

/* The lowest bit is left for jd_room_in. */
static inline uint64_t jd_channel_object(uint32_t channel, bool is_outgoing) {
    if ((channel & JD_END_MASK) != JD_ONE_WAY && is_outgoing)
        channel ^= JD_END_A ^ JD_END_B;
    return JD_OBJECT_SHARED | (uint64_t)channel << 1;
}

/* A process often cannot tell the other end of a Unix socket. Its object then holds its own end's inode, and the
 * recorder turns that into the channel's object. */
enum { JD_UNPAIRED_OUTGOING = 2, JD_UNPAIRED_INODE_SHIFT = 2 };
#define JD_OBJECT_UNPAIRED (JD_OBJECT_SHARED | UINT64_C(1) << 34)

static inline uint64_t jd_unpaired_object(uint32_t inode, bool is_outgoing) {
    return JD_OBJECT_UNPAIRED | (uint64_t)inode << JD_UNPAIRED_INODE_SHIFT | (is_outgoing ? JD_UNPAIRED_OUTGOING : 0);
}

static inline bool jd_object_is_unpaired(uint64_t object) {
    return object >> 34 == JD_OBJECT_UNPAIRED >> 34;
}
