/* Hashes the words by which a runtime identifies a function. */
#pragma once

#include <stdint.h>

static inline uint64_t jd_hash_add(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}
