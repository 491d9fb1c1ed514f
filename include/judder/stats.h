/* Run statistics. Include <judder.h>, whose rules hold here too; docs/statistics.md is the manual.
 *
 * A statistic belongs to the process, by its name: it keeps its value when its thread ends or its plug-in is unloaded.
 * Each thread counts in memory of its own, which a thread's first count claims with a few system calls.
 */
#include <judder.h>

#ifndef JUDDER_STATS_H
#define JUDDER_STATS_H

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Recordings store these numbers. */
enum jd_stat_kind {
    JD_STAT_COUNTER = 1, /* a sum */
    JD_STAT_SECONDS,     /* a sum of nanoseconds, printed as seconds */
    JD_STAT_GAUGE,       /* a signed level */
    JD_STAT_MAXIMUM,     /* the largest value seen */
    JD_STAT_HISTOGRAM,   /* printed as NAME_median, NAME_mean and NAME_max */
};

/* A handle, which may be copied or dropped at any time. A zeroed one counts nothing. */
struct jd_stat {
    uint32_t sum_;    /* the cell that the inline path may add to, or 0 */
    uint32_t number_; /* tells it from every other statistic, removed ones too */
};

enum jd_stats_format { JD_STATS_LINE, JD_STATS_JSON };

/* ---- Declaring, at file scope. Other files say JD_STAT_EXTERN(name). ---- */

#define JD_COUNTER(name, description) JD_STAT_IF(1, JD_STAT_COUNTER, name, description)
#define JD_SECONDS(name, description) JD_STAT_IF(1, JD_STAT_SECONDS, name, description)
#define JD_GAUGE(name, description) JD_STAT_IF(1, JD_STAT_GAUGE, name, description)
#define JD_MAXIMUM(name, description) JD_STAT_IF(1, JD_STAT_MAXIMUM, name, description)
#define JD_HISTOGRAM(name, description) JD_STAT_IF(1, JD_STAT_HISTOGRAM, name, description)

/* A gauge whose level is what `int64_t function(void *context)` returns, as jd_stat_set_callback describes. */
#define JD_STAT_CALLBACK(name, function, description) JD_STAT_CALLBACK_(JD_STAT_GAUGE, name, function, description)

/* The same for a time: the function returns nanoseconds, which are printed as seconds. */
#define JD_SECONDS_CALLBACK(name, function, description) JD_STAT_CALLBACK_(JD_STAT_SECONDS, name, function, description)

/* One of a group of costly counters. `group` is a constant: while it is 0, these are neither counted nor printed. */
#define JD_COUNTER_IF(group, name, description) JD_STAT_IF(group, JD_STAT_COUNTER, name, description)

/* ---- Counting ---- */

#define jd_count(name, amount) jd_stat_add(JD_STAT(name), amount) /* to seconds, the amount is in nanoseconds */
#define jd_gauge_add(name, change) jd_stat_add(JD_STAT(name), JD_STAT_CAST_(uint64_t, change))
#define jd_gauge_set(name, level) jd_stat_set(JD_STAT(name), level)
#define jd_observe(name, value) jd_stat_add(JD_STAT(name), value) /* for a maximum or a histogram */
#define jd_count_if(group, name, amount) ((group) ? jd_count(name, amount) : JD_STAT_CAST_(void, 0))

/* Adds the time that the rest of the enclosing scope takes to a JD_SECONDS. */
#define JD_TIMED(name) JD_STAT_TIMED(JD_STAT(name))

#ifdef __cplusplus
#define JD_STAT_CAST_(type, value) static_cast<type>(value)
#define JD_STAT_NULL_ nullptr
#else
#define JD_STAT_CAST_(type, value) ((type)(value))
#define JD_STAT_NULL_ NULL
#endif

#ifndef JD_DISABLE

/* The handle of a declared statistic, for the functions below. */
#define JD_STAT(name) (&jd_statistic_##name##_)
#define JD_STAT_EXTERN(name) extern struct jd_stat jd_statistic_##name##_

#define JD_STAT_IF(group, kind, name, description)                                                              \
    JD_STAT_EXTERN(name);                                                                                       \
    __attribute__((constructor(102), no_instrument_function)) static void jd_define_statistic_##name##_(void) { \
        if (group)                                                                                              \
            jd_stat_declare_(JD_STAT(name), kind, #name, description, __FILE__, __LINE__);                      \
    }                                                                                                           \
    struct jd_stat jd_statistic_##name##_ = {0, 0}

#define JD_STAT_CALLBACK_(kind, name, function, description)                                                       \
    JD_STAT_EXTERN(name);                                                                                          \
    __attribute__((constructor(103), no_instrument_function)) static void jd_connect_statistic_##name##_(void) {   \
        jd_stat_set_callback(JD_STAT(name), function, JD_STAT_NULL_);                                              \
    }                                                                                                              \
    __attribute__((destructor(103), no_instrument_function)) static void jd_disconnect_statistic_##name##_(void) { \
        jd_stat_set_callback(JD_STAT(name), JD_STAT_NULL_, JD_STAT_NULL_);                                         \
    }                                                                                                              \
    JD_STAT_IF(1, kind, name, description)

#define JD_STAT_TIMED(stat) JD_STAT_TIMED_NUMBERED_(stat, __COUNTER__)

/* Defines a statistic at run time, as SET.NAME, or as NAME if `set` is null. The same name and kind again give the
 * same statistic. Names are letters, digits, '_' and '-', up to 79 bytes in all, or -EINVAL. -EEXIST if the name has
 * another kind, -ENOSPC past 511 statistics or 64 histograms at once. May wait for another thread's definition, and is
 * not safe in a signal handler. */
JD_API int jd_stat_define(struct jd_stat *stat, enum jd_stat_kind kind, const char *set, const char *name,
                          const char *description);

/* The linkable twin of jd_stat_add, which adds to a sum or a gauge, or shows a value to a maximum or a histogram. */
JD_API void jd_stat_record(const struct jd_stat *stat, uint64_t value);

/* Sets a gauge. Of calls that race, one wins. */
JD_API void jd_stat_set(const struct jd_stat *stat, int64_t level);

/* Has `function` called whenever the program reads or prints the statistic, on the thread that does so. It returns a
 * gauge's level, or the total of a counter, or that of seconds in nanoseconds. A null one ends that and keeps the last
 * value. Waits up to 2 s for calls that are under way, so it is not safe in a signal handler, nor beside another such
 * call for the same statistic. */
JD_API void jd_stat_set_callback(const struct jd_stat *stat, int64_t (*function)(void *context), void *context);

/* Starts a set's statistics again from 0, or all statistics if `set` is null. Gauges keep their levels. Other threads
 * may count meanwhile. -EINVAL for a malformed name. Calls the callbacks, and is not safe in a signal handler. */
JD_API int jd_stats_reset(const char *set);

/* Removes a set's statistics, which frees their room and names. Their callbacks end as with jd_stat_set_callback. Stop
 * using their handles first: jd_stat_add on a removed counter or seconds is memory-safe, but may change the value of a
 * later statistic. -EINVAL for a null or malformed name. Not safe in a signal handler. */
JD_API int jd_stats_remove(const char *set);

/* Reads one field by the key that it is printed with, such as "steps", "vm.lifetime_max" or "cpu", or gives -ENOENT.
 * The second gives the whole part, which is exact past 2^53. As safe in a signal handler as its callback is. */
JD_API int jd_stats_get(const char *key, double *value);
JD_API int jd_stats_get_integer(const char *key, int64_t *value);

/* Writes one line: wall, cpu, peak_rss and every statistic, as key=value. Not safe in a signal handler. */
JD_API int jd_stats_print(FILE *out);

/* The same in either format. Unless `set` is null, it writes that set alone, without the set's name in the keys. */
JD_API int jd_stats_write(FILE *out, const char *set, enum jd_stats_format format);

/* ---- The inline path. src/wire/statistics.h explains it. ---- */

JD_API void jd_stat_declare_(struct jd_stat *stat, enum jd_stat_kind kind, const char *name, const char *description,
                             const char *file, uint32_t line);
JD_API uint64_t jd_stat_clock_(void);

extern JD_API __thread uint64_t *jd_thread_cells_ __attribute__((tls_model("initial-exec")));

JD_INLINE_ void jd_stat_add(const struct jd_stat *stat, uint64_t value) {
    uint32_t sum = __atomic_load_n(&stat->sum_, __ATOMIC_RELAXED);
    uint64_t *cells = __atomic_load_n(&jd_thread_cells_, __ATOMIC_RELAXED);
    if (!JD_LIKELY_(sum && cells)) {
        jd_stat_record(stat, value);
        return;
    }
#ifdef __x86_64__
    /* One instruction, which no signal handler can split. It needs no lock, since no other thread writes the cell. */
    __asm__ volatile("add{q %1, %0| %0, %1}" : "+m"(cells[sum]) : "r"(value) : "cc");
#elif __GCC_ATOMIC_LLONG_LOCK_FREE == 2
    __atomic_fetch_add(&cells[sum], value, __ATOMIC_RELAXED);
#else
    jd_stat_record(stat, value); /* so that a program compiled for ARMv6 needs no libatomic */
#endif
}

struct jd_timer_ {
    const struct jd_stat *stat;
    uint64_t start_ns;
};

JD_INLINE_ void jd_timer_stop_(const struct jd_timer_ *timer) {
    jd_stat_add(timer->stat, jd_stat_clock_() - timer->start_ns);
}

#define JD_STAT_TIMED_NUMBERED_(stat, number) JD_STAT_TIMED_DECLARE_(stat, number)
#define JD_STAT_TIMED_DECLARE_(stat, number)    \
    const struct jd_timer_ jd_timer_##number##_ \
        __attribute__((cleanup(jd_timer_stop_), unused)) = {stat, jd_stat_clock_()}

#else /* JD_DISABLE: arguments are checked and not evaluated, nothing is printed, and no key is found. */

#define JD_STAT(name) JD_STAT_CAST_(struct jd_stat *, JD_STAT_NULL_)
#define JD_STAT_EXTERN(name) JD_ASSERT_(1, #name) /* takes the semicolon, and declares nothing */
#define JD_STAT_IF(group, kind, name, description) JD_STAT_EXTERN(name)
#define JD_STAT_CALLBACK_(kind, name, function, description)                          \
    __attribute__((unused)) static inline void jd_connect_statistic_##name##_(void) { \
        JD_STAT_CAST_(void, function);                                                \
    }                                                                                 \
    JD_STAT_EXTERN(name)
#define JD_STAT_TIMED(stat) JD_STAT_CAST_(void, sizeof *(stat))
#define jd_stat_add(stat, value) (JD_STAT_CAST_(void, sizeof *(stat)), JD_STAT_CAST_(void, sizeof((value) + 0)))
#define jd_stat_record(stat, value) jd_stat_add(stat, value)
#define jd_stat_set(stat, level) jd_stat_add(stat, level)

static inline int jd_stat_define(struct jd_stat *stat, enum jd_stat_kind kind, const char *set, const char *name,
                                 const char *description) {
    (void)stat, (void)kind, (void)set, (void)name, (void)description;
    return 0;
}

static inline void jd_stat_set_callback(const struct jd_stat *stat, int64_t (*function)(void *), void *context) {
    (void)stat, (void)function, (void)context;
}

static inline int jd_stats_reset(const char *set) {
    (void)set;
    return 0;
}

static inline int jd_stats_remove(const char *set) {
    (void)set;
    return 0;
}

static inline int jd_stats_get(const char *key, double *value) {
    (void)key;
    *value = 0;
    return -2; /* ENOENT */
}

static inline int jd_stats_get_integer(const char *key, int64_t *value) {
    (void)key;
    *value = 0;
    return -2;
}

static inline int jd_stats_print(FILE *out) {
    (void)out;
    return 0;
}

static inline int jd_stats_write(FILE *out, const char *set, enum jd_stats_format format) {
    (void)out, (void)set, (void)format;
    return 0;
}

#endif

#ifdef __cplusplus
}
#endif

#endif
