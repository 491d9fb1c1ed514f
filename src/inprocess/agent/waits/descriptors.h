/* What a descriptor leads to: the objects that pair a write with the read that it wakes, and a name for the report. */
#pragma once

#include "inprocess/agent/hooking/wrap.h"

enum jd_direction { JD_INCOMING, JD_OUTGOING };

/* The object for data that travels that way through a pipe, socket or eventfd; 0 for anything else. */
uint64_t jd_descriptor_object(int fd, enum jd_direction direction);

/* The object of an eventfd that means the same in every process; 0 for any other descriptor. The first call for an
 * eventfd reads a file in /proc. */
uint64_t jd_descriptor_shared_eventfd(int fd);

/* A writer of a full pipe waits for room, which the reader releases. */
static inline uint64_t jd_room_in(uint64_t object) {
    return object ? object ^ 1 : 0;
}

/* The number now stands for something else. */
void jd_descriptor_changed(int fd);
void jd_descriptor_closing(int fd);
void jd_descriptors_closing(unsigned first, unsigned last);
void jd_descriptor_copied(int fd, int copy);

/* What only the call that made a descriptor can tell. */
void jd_descriptor_is_eventfd(int fd);
void jd_descriptors_paired(const int ends[2]);

/* Whether the descriptor is a graphics card's. */
bool jd_descriptor_is_gpu(int fd);

/* Returns the bytes used, with the NUL, or 0. */
size_t jd_descriptor_path(int fd, char *path, size_t capacity);

/* Puts the file's path or the peer's address in the record's text, and returns the bytes used. */
size_t jd_descriptor_describe(int fd, struct jd_record_wait *record, size_t capacity);
