/* The profiler, from code. Include <judder.h>, whose rules hold here too; docs/profile.md is the manual.
 *
 * A process has one profile, which covers all of its threads. A child of fork inherits whether it runs, and none of its
 * results.
 */
#include <judder.h>

#ifndef JUDDER_PROFILE_H
#define JUDDER_PROFILE_H

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts and stops nest, also across threads, and the stretches between the outermost ones add up. In a process with
 * no recorder, the first start starts one that writes no file, and waits for that as jd_start_recorder does; so it is
 * not safe in a signal handler. It takes effect even if that fails, and jd_profile_read then gives the reason. */
JD_API int jd_profile_start(void);

/* -EINVAL, and no effect, if every start has had its stop. */
JD_API int jd_profile_stop(void);

/* Forgets the results so far. A recording keeps them. -EBUSY while the profile runs. */
JD_API int jd_profile_reset(void);

/* 1 while it runs, else 0. */
JD_API int jd_profile_is_active(void);

/* Asks for this many samples in a second of each thread's CPU time, from 1 to 10,000, or gives -EINVAL. The kernel may
 * give fewer, and times are right all the same. */
JD_API int jd_profile_set_rate(uint32_t hz);

/* The rate in force, or 0 where no samples can be taken. */
JD_API uint32_t jd_profile_rate(void);

/* Counts one call of a function that the compiler does not see, such as an interpreter's. The site gives its name, file
 * and first line. It may be anywhere in memory, but must start with an `id` of 0. */
JD_API void jd_profile_count_call(struct jd_site *function);

enum jd_calls_status {
    JD_CALLS_COUNTED,
    JD_CALLS_BEFORE_START,     /* it was on the stack before the start, and has not been called since */
    JD_CALLS_NOT_INSTRUMENTED, /* nothing counts its calls */
};

/* Only the library makes these two structures, so later releases may add to them. Times are CPU time. */
struct jd_profile_function {
    const char *name;
    const char *file; /* "" if not known */
    uint32_t line;    /* 0 if not known */
    uint32_t calls_status;
    int64_t self_ns;
    int64_t total_ns; /* with what it called; recursion counts once */
    uint64_t samples; /* that found it running itself */
    uint64_t calls;   /* only with JD_CALLS_COUNTED */
};

struct jd_profile {
    const struct jd_profile_function *const *functions; /* most self time first */
    uint32_t function_count;
    uint32_t functions_left_out; /* for lack of room */
    int64_t wall_ns;             /* how long the profile has run */
    int64_t cpu_ns;              /* the sum of the functions' self times */
    int64_t counting_ns;         /* spent counting calls, which is in no other figure of CPU time */
    uint64_t samples;
    double sample_hz;    /* the rate achieved; 0 with no samples */
    uint32_t calls_lost; /* 1 if there was no room for some counts, which are then too low */
};

/* Gives the results since the last reset, whether the profile runs or not. Waits for the recorder to name the
 * functions. -ENOENT if judder is not installed, -ENOTSUP with JUDDER_ATTACH=0, -ENOTCONN if the recorder has gone,
 * -ETIMEDOUT after 10 s, -ENOMEM; `*profile` is then null. Not safe in a signal handler. */
JD_API int jd_profile_read(struct jd_profile **profile);

/* Frees it with its rows and their names. Null is harmless. Not safe in a signal handler. */
JD_API void jd_profile_free(struct jd_profile *profile);

/* The first row of that name, or null if the function had neither samples nor calls. */
JD_API const struct jd_profile_function *jd_profile_find(const struct jd_profile *profile, const char *name);

/* Reads the results and writes them as a table. Waits and fails as jd_profile_read does, or fails with -EIO. Not safe
 * in a signal handler. */
JD_API int jd_profile_print(FILE *out);

#ifdef __cplusplus
}
#endif

#endif
