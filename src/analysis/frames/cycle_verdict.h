/* A cycle is judged by its slack, at once and by itself. docs/guides/control-loop.md states the rules.
 *
 *     due        due        due        due        due
 *     |-[work]   |-[work .................][work][work]-[work]
 *      on time    late                      late, catching up; then on time
 */
#pragma once

#include "analysis/frames/judge.h"

/* `frame` comes with its number, its present, and the end of the cycle before as its start. */
void verdict_cycle(struct frame *frame, bool follows_late_cycle);
