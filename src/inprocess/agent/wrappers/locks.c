/* Wrappers for mutexes, conditions, read-write locks, semaphores and barriers. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#include "inprocess/agent/runtimes/dispatch.h"
#include "inprocess/agent/runtimes/suspension.h"
#include "inprocess/agent/waits/waits.h"

#define ADDRESS(pointer) ((uint64_t)(uintptr_t)(pointer))
#define UNTIL_ETIMEDOUT TIMED_OUT_IF(result == ETIMEDOUT)

/* ---- Mutexes. A mutex's first word is 0 when it is free, and 1 when it is held and nobody waits. Reading that word,
 * rather than trying the lock first, means that the agent makes no call but the program's own. ---- */

static inline int lock_word(const void *mutex) {
    return LOAD(((const pthread_mutex_t *)mutex)->__data.__lock);
}

static inline bool may_block(const void *mutex) {
    return !LIKELY(!lock_word(mutex)) &&
           (!jd_thread.slot || (uint32_t)LOAD(((const pthread_mutex_t *)mutex)->__data.__owner) != jd_thread.slot->tid);
}

/* Robust and priority-inheriting mutexes hold their owner's id, with the top bit set for waiters. */
static inline bool has_waiters(const void *mutex) {
    int word = lock_word(mutex);
    return !LIKELY(word == 1) && (word < 0 || (word & 0x7FFFF) == 2);
}

/* The slow paths are functions of their own, so that the fast paths need no stack frame. */
static __attribute__((noinline)) int wait_for_mutex(pthread_mutex_t *mutex) {
    return WAIT_IN(JD_WAIT_MUTEX, ADDRESS(mutex), NEXT(pthread_mutex_lock)(mutex), 0);
}

static __attribute__((noinline)) int unlock_contended(pthread_mutex_t *mutex) {
    if (has_waiters(mutex))
        jd_release(ADDRESS(mutex));
    return NEXT(pthread_mutex_unlock)(mutex);
}

static int first_lock(pthread_mutex_t *mutex);
static int first_unlock(pthread_mutex_t *mutex);
static int (*real_lock)(pthread_mutex_t *) = first_lock;
static int (*real_unlock)(pthread_mutex_t *) = first_unlock;

/* Done ahead of the first call where possible: on AMD, a jump that has had two targets stays a nanosecond slower. */
static __attribute__((constructor)) void find_mutex_functions(void) {
    STORE(real_lock, NEXT(pthread_mutex_lock));
    STORE(real_unlock, NEXT(pthread_mutex_unlock));
}

static int first_lock(pthread_mutex_t *mutex) {
    find_mutex_functions();
    return LOAD(real_lock)(mutex);
}

static int first_unlock(pthread_mutex_t *mutex) {
    find_mutex_functions();
    return LOAD(real_unlock)(mutex);
}

EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex) {
    return may_block(mutex) ? wait_for_mutex(mutex) : LOAD(real_lock)(mutex);
}

EXPORT int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    return LIKELY(lock_word(mutex) == 1) ? LOAD(real_unlock)(mutex) : unlock_contended(mutex);
}

#define LOCK_MUTEX(call, flags) (may_block(mutex) ? WAIT_IN(JD_WAIT_MUTEX, ADDRESS(mutex), call, flags) : (call))

WRAP_TIMED(int, pthread_mutex_timedlock, __pthread_mutex_timedlock64,
           (pthread_mutex_t *restrict mutex, const struct timespec *restrict until),
           LOCK_MUTEX(next(mutex, until), UNTIL_ETIMEDOUT))

WRAP_TIMED(int, pthread_mutex_clocklock, __pthread_mutex_clocklock64,
           (pthread_mutex_t *restrict mutex, clockid_t clock, const struct timespec *restrict until),
           LOCK_MUTEX(next(mutex, clock, until), UNTIL_ETIMEDOUT))

EXPORT int mtx_lock(mtx_t *mutex) {
    return LOCK_MUTEX(NEXT(mtx_lock)(mutex), 0);
}

WRAP_TIMED(int, mtx_timedlock, __mtx_timedlock64, (mtx_t *restrict mutex, const struct timespec *restrict until),
           LOCK_MUTEX(next(mutex, until), TIMED_OUT_IF(result == thrd_timedout)))

EXPORT int mtx_unlock(mtx_t *mutex) {
    if (has_waiters(mutex))
        jd_release(ADDRESS(mutex));
    return NEXT(mtx_unlock)(mutex);
}

/* ---- Conditions. A wait unlocks and relocks its mutex inside the C library, out of the wrappers' sight. ---- */

/* A wait for an interpreter lock times out every few milliseconds. If the lock is then free, the wait has succeeded.
 * If not, the interpreter waits again, and the thread's slot shows the wait between the two calls too. The thread holds
 * the mutex that guards the lock's word, so the interpreter will read the same value. */
static bool finds_lock_free(struct jd_waiting *waiting, const struct jd_interpreter_lock *lock) {
    bool is_free = LOAD(*lock->is_held) != 1;
    if (!is_free && !waiting->outer_kind)
        waiting->outer_kind = JD_WAIT_INTERPRETER;
    return is_free;
}

#define WAIT_FOR_CONDITION(call, timed_out)                                                          \
    __extension__({                                                                                  \
        struct jd_waiting waiting;                                                                   \
        if (has_waiters(mutex))                                                                      \
            jd_release(ADDRESS(mutex));                                                              \
        const struct jd_interpreter_lock *lock = jd_runtimes_lock_of(condition);                     \
        jd_wait_begin(&waiting, lock ? JD_WAIT_INTERPRETER : JD_WAIT_CONDITION, ADDRESS(condition)); \
        int result = (call);                                                                         \
        bool expired = result == (timed_out) && !(lock && finds_lock_free(&waiting, lock));          \
        jd_wait_end(&waiting, JD_WAIT_RELOCKED | TIMED_OUT_IF(expired), ADDRESS(mutex));             \
        result;                                                                                      \
    })

EXPORT int pthread_cond_wait(pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex) {
    return WAIT_FOR_CONDITION(NEXT(pthread_cond_wait)(condition, mutex), ETIMEDOUT);
}

WRAP_TIMED(int, pthread_cond_timedwait, __pthread_cond_timedwait64,
           (pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex, const struct timespec *restrict until),
           WAIT_FOR_CONDITION(next(condition, mutex, until), ETIMEDOUT))

WRAP_TIMED(int, pthread_cond_clockwait, __pthread_cond_clockwait64,
           (pthread_cond_t *restrict condition, pthread_mutex_t *restrict mutex, clockid_t clock,
            const struct timespec *restrict until),
           WAIT_FOR_CONDITION(next(condition, mutex, clock, until), ETIMEDOUT))

EXPORT int cnd_wait(cnd_t *condition, mtx_t *mutex) {
    return WAIT_FOR_CONDITION(NEXT(cnd_wait)(condition, mutex), thrd_timedout);
}

WRAP_TIMED(int, cnd_timedwait, __cnd_timedwait64,
           (cnd_t *restrict condition, mtx_t *restrict mutex, const struct timespec *restrict until),
           WAIT_FOR_CONDITION(next(condition, mutex, until), thrd_timedout))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and a type
#define WRAP_RELEASE(name, type)                \
    EXPORT int name(type *object) {             \
        jd_release_if_awaited(ADDRESS(object)); \
        return NEXT(name)(object);              \
    }
// NOLINTEND(bugprone-macro-parentheses)

WRAP_RELEASE(pthread_cond_signal, pthread_cond_t)
WRAP_RELEASE(pthread_cond_broadcast, pthread_cond_t)
WRAP_RELEASE(cnd_signal, cnd_t)
WRAP_RELEASE(cnd_broadcast, cnd_t)
WRAP_RELEASE(pthread_rwlock_unlock, pthread_rwlock_t)
WRAP_RELEASE(sem_post, sem_t)

/* ---- Read-write locks. A try that fails changes nothing, and the real call then gives the real answer. ---- */

#define LOCK_RWLOCK(try, call) (try(lock) ? WAIT_IN(JD_WAIT_RWLOCK, ADDRESS(lock), call, UNTIL_ETIMEDOUT) : 0)

EXPORT int pthread_rwlock_rdlock(pthread_rwlock_t *lock) {
    return LOCK_RWLOCK(pthread_rwlock_tryrdlock, NEXT(pthread_rwlock_rdlock)(lock));
}

EXPORT int pthread_rwlock_wrlock(pthread_rwlock_t *lock) {
    return LOCK_RWLOCK(pthread_rwlock_trywrlock, NEXT(pthread_rwlock_wrlock)(lock));
}

/* The timed forms check their deadline even when the lock is free, so they are never tried first. */
#define LOCK_RWLOCK_UNTIL(call) WAIT_IN(JD_WAIT_RWLOCK, ADDRESS(lock), call, UNTIL_ETIMEDOUT)

WRAP_TIMED(int, pthread_rwlock_timedrdlock, __pthread_rwlock_timedrdlock64,
           (pthread_rwlock_t *restrict lock, const struct timespec *restrict until),
           LOCK_RWLOCK_UNTIL(next(lock, until)))

WRAP_TIMED(int, pthread_rwlock_timedwrlock, __pthread_rwlock_timedwrlock64,
           (pthread_rwlock_t *restrict lock, const struct timespec *restrict until),
           LOCK_RWLOCK_UNTIL(next(lock, until)))

WRAP_TIMED(int, pthread_rwlock_clockrdlock, __pthread_rwlock_clockrdlock64,
           (pthread_rwlock_t *restrict lock, clockid_t clock, const struct timespec *restrict until),
           LOCK_RWLOCK_UNTIL(next(lock, clock, until)))

WRAP_TIMED(int, pthread_rwlock_clockwrlock, __pthread_rwlock_clockwrlock64,
           (pthread_rwlock_t *restrict lock, clockid_t clock, const struct timespec *restrict until),
           LOCK_RWLOCK_UNTIL(next(lock, clock, until)))

/* ---- Semaphores. A wait is a cancellation point even when it need not block, so it is never tried first. ---- */

static bool is_posted(sem_t *semaphore) {
    int value = 0;
    return !sem_getvalue(semaphore, &value) && value > 0;
}

#define TAKE_SEMAPHORE(call) \
    (is_posted(semaphore)    \
         ? (call)            \
         : WAIT_IN(JD_WAIT_SEMAPHORE, ADDRESS(semaphore), call, TIMED_OUT_IF(result && errno == ETIMEDOUT)))

SKIP_OLDEST_FORM(sem_post);
SKIP_OLDEST_FORM(sem_wait);
EXPORT int sem_wait(sem_t *semaphore) {
    struct jd_sent_signal signal = is_posted(semaphore) ? (struct jd_sent_signal){0} : jd_suspension_begin();
    if (!signal.number)
        return TAKE_SEMAPHORE(NEXT(sem_wait)(semaphore));
    /* The handler may have interrupted another wait, which goes on. */
    int result = NEXT(sem_wait)(semaphore);
    jd_suspension_end(&signal);
    jd_forget_signal();
    return result;
}

WRAP_TIMED(int, sem_timedwait, __sem_timedwait64, (sem_t *restrict semaphore, const struct timespec *restrict until),
           TAKE_SEMAPHORE(next(semaphore, until)))

WRAP_TIMED(int, sem_clockwait, __sem_clockwait64,
           (sem_t *restrict semaphore, clockid_t clock, const struct timespec *restrict until),
           TAKE_SEMAPHORE(next(semaphore, clock, until)))

/* Every arrival is a release, and the last arrival during a wait is what ended the wait. */
EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier) {
    jd_release(ADDRESS(barrier));
    return WAIT_IN(JD_WAIT_BARRIER, ADDRESS(barrier), NEXT(pthread_barrier_wait)(barrier), 0);
}
