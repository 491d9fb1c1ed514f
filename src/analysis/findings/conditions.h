/* Tests whether a condition of the machine went with a stream's hitches. */
#pragma once

#include "analysis/findings/finding.h"
#include "model/machine.h"

struct episode {
    int64_t start_ns, end_ns;
};

typedef ARRAY(struct episode) episode_array;

/* The latest episodes of something, in order and apart. A zeroed one is empty. */
struct episodes {
    episode_array all;
    int64_t known_from_ns; /* earlier ones have been forgotten */
};

/* Hitches in quick succession are one episode, since they are no independent evidence. */
void episodes_add_hitch(struct episodes *hitches, int64_t start_ns, int64_t end_ns);

typedef ARRAY(struct disk_use) disk_use_array;

/* What the readings of the machine have said. A zeroed one is empty. */
struct machine_history {
    struct episodes active[CONDITIONS];
    disk_use_array disk_uses, gpu_uses; /* the latter name no disk */
};

void machine_history_add(struct machine_history *history, const struct entry *entry);
/* Takes an ENTRY_GPU_USAGE, and returns the conditions that held in it. */
uint32_t machine_history_add_gpu(struct machine_history *history, const struct entry *entry);
void machine_history_free(struct machine_history *history);

/* `run` is the stream's time. Returns the conditions that cannot be ruled out. */
uint32_t find_conditions(finding_array *findings, uint32_t stream, const struct episodes *hitches, struct episode run,
                         const struct machine_history *history);
