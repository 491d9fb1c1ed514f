/* Names the other end of a wait: a file, an address, a process or a command. */
#pragma once

#include "recorder/sources/process.h"

void remember_process(struct workbench *bench, uint32_t pid, const char *name);

/* The text lives in the batch. Null if the record tells nothing. */
const char *describe_peer(struct workbench *bench, const struct jd_record_wait *record);

/* Turns what /proc calls a pipe, a socket or the like into a word, in place; leaves a path as it is. */
void tidy_descriptor_name(char *name, size_t capacity);

/* The name of a live or recently recorded process. Returns false if there is none. */
bool name_process(const struct workbench *bench, uint32_t pid, char *name, size_t capacity);
