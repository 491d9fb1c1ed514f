/* The test's own process as a subject: its binaries, copies of its stack, and the fixture libraries. */
#pragma once

#include <ucontext.h>

#include "recorder/symbols/symbols.h"
#include "recorder/symbols/unwind.h"

enum { FRAMES_MAX = 256 };

struct trace {
    struct code_address frames[FRAMES_MAX];
    size_t count;
    bool whole;
};

typedef void chain_function(void (*callback)(void));

/* The last copy taken, and tools that last for a group of tests. */
extern struct stack_copy copied;
extern struct unwinder *unwinder;
extern struct symbolizer *symbolizer;

int self_set_up(void **state);
int self_tear_down(void **state);

binary_finder self_find;
/* The place of an address in this process. */
struct code_address self_place(uint64_t address);

/* Lasts until the next call. */
const char *fixture_path(const char *file);
bool fixture_exists(const char *library);
void *fixture_symbol(const char *library, const char *name);
/* Runs a fixture's function, with copy_here as its callback. */
void fixture_run(const char *library, const char *function);

/* Copies the stack from `sp` to `end`, and forgets all other registers. */
void copy_stack(uint64_t pc, uint64_t sp, uint64_t end);
/* Each copies the main thread's stack, with all registers or with those that calls preserve. */
void copy_interrupted(const ucontext_t *context);
void copy_here(void);
void forget_all_but_sp(void);

struct trace unwind_copied(void);
/* The names in a trace, innermost first, each with a space on both sides. Lasts until the next call. */
const char *trace_names(const struct trace *trace);
/* Fails unless the copy unwinds to the root with `names` in a row. `label` goes in the message. */
void expect_whole_with(const char *label, const char *names);
