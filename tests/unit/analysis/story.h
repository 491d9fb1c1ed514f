/* Simulates what the agent would record of a program at 50 Hz, and runs the analysis on it. Times are in ms. */
#pragma once

#include "analysis/analysis.h"

/* The first three threads are the game's. SERVER and COMPACTOR are in a second process, and DATABASE in a third. */
enum { GAME = 1, LOADER, PHYSICS, SERVER, COMPACTOR, DATABASE, STORY_THREADS };
enum { STORY_PERIOD_MS = 20 };

uint32_t story_pid(uint32_t thread);

struct story {
    struct analysis *analysis;
    double now_ms[STORY_THREADS]; /* how far each thread has got */
    uint32_t dropped;             /* video frames, for the next present */
};

void story_begin(struct story *story);
void story_begin_with(struct story *story, const struct analysis_options *options);

/* A stack is written innermost first: "inflate<decode". A name that begins with script_ is a script's. */
const struct stack *story_stack(struct story *story, const char *functions);

int64_t story_ns(double ms);

/* Adds an event on the thread from where it has got to, for `ms`; the thread's time does not move on. */
void story_event(struct story *story, uint32_t thread, double ms, struct event event);

/* Time between two usage readings. */
void story_usage(struct story *story, uint32_t thread, double ms, double cpu_ms, uint32_t blocks, uint32_t preemptions);

void story_work(struct story *story, uint32_t thread, double ms, const char *stack);

/* `details` gives the wait's kind, object, flags, value and text. */
void story_wait(struct story *story, uint32_t thread, double ms, struct event details, const char *stack);
void story_release(struct story *story, uint32_t thread, uint64_t object);

/* The thread waits on `object` until `waker` has got to where it is now, releases it, and 0.1 ms have passed. */
void story_hand_over(struct story *story, uint32_t waker, uint32_t thread, enum jd_wait wait, uint64_t object);

/* The game sleeps to the next refresh, and presents. */
void story_end_frame(struct story *story);
void story_present(struct story *story);

/* On-time frames of `work_ms` in update<main. */
void story_smooth(struct story *story, int frames, double work_ms);

/* Ends the story, and returns its only hitch, after checking that its parts sum to its interval. */
const struct hitch *story_hitch(struct story *story);

void assert_cause(const struct hitch *hitch, enum kind kind, const char *thread, const char *function);
