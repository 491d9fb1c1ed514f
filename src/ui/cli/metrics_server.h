/* Serves one page over HTTP, from a thread of its own. No client can make the thread that publishes it wait. */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct metrics_server;

/* Binds to "PORT" on loopback, or to "HOST:PORT" with a numeric host. It starts no thread, so the process may still
 * fork. Null on failure. */
struct metrics_server *metrics_server_open(const char *address, struct error *error);

/* As bound: "127.0.0.1:9464". */
const char *metrics_server_address(const struct metrics_server *server);

/* Copies the page. The first call starts the thread, with the caller's signal mask. */
void metrics_server_publish(struct metrics_server *server, const char *text, size_t size);

void metrics_server_close(struct metrics_server *server);
