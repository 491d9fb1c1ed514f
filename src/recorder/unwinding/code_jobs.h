/* The stage between the collector and retention, which does the jobs of batch/code_job.h. It may wait for the disk. */
#pragma once

#include "recorder/batch/batch.h"

struct code_jobs;

struct code_jobs *code_jobs_new(void);

/* Fills in the batch's stacks and counted functions, and frees its jobs. Batches must come in order. */
void code_jobs_run(struct code_jobs *jobs, struct batch *batch);

/* Reads what is new in the files that name JIT code. Returns whether to do so again between batches. */
bool code_jobs_read_jit_files(struct code_jobs *jobs);

/* Closes the binaries that the batches' stacks point to. */
void code_jobs_free(struct code_jobs *jobs);
