/* The names of a Windows program and its threads, and the function that each thread was started with. */
#pragma once

#include <sys/uio.h>

#include "inprocess/agent/wine/protocol.h"
#include "wire/records.h"

void jd_wine_name_process(enum jd_wine_role role, const char *name);

/* Takes the calling thread's first request. */
void jd_wine_thread_begins(const struct wine_request *request);

/* Call before a write. Returns whether it names a thread. */
bool jd_wine_naming_thread(int fd, const char *name, size_t size);

/* These see each reply, and each request with one piece of data, in order to name a thread that has yet to begin. */
void jd_wine_note_reply(const struct wine_reply *reply);
void jd_wine_note_description(const struct wine_request *request, const struct iovec *data);
