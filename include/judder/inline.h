/* What JD_ZONE and the other inline paths are made of. Nothing here is for programs to use, but it is compiled into
 * them, so no release may change it. src/wire/ring.h explains the protocol that it follows. */
#ifndef JUDDER_INLINE_H
#define JUDDER_INLINE_H

#ifdef __cplusplus
extern "C" {
#endif

#define JD_INLINE_ static inline __attribute__((always_inline, no_instrument_function))
#define JD_LIKELY_(condition) __builtin_expect(!!(condition), 1)

#define JD_ZONE_NUMBERED_(name, number) JD_ZONE_DECLARE_(name, number)
#define JD_ZONE_DECLARE_(name, number)                                                           \
    static struct jd_site jd_site_##number##_ = {0, __LINE__, "" name "", __FILE__};             \
    struct jd_site *const jd_zone_##number##_ __attribute__((cleanup(jd_zone_leave_), unused)) = \
        jd_zone_enter_(&jd_site_##number##_)

enum { JD_BLOCK_BYTES_ = 16368, JD_RECORD_ZONE_BEGIN_ = 1, JD_RECORD_ZONE_END_ = 2 };

struct jd_record_ {
    uint32_t type_and_size;
    uint32_t word;
    uint64_t ticks;
};

struct jd_block_ {
    uint32_t used;
    uint32_t reserved[3];
    unsigned char bytes[JD_BLOCK_BYTES_];
};

struct jd_cursor_ {
    struct jd_block_ *block; /* null until the library lends one, and wherever there is no cycle counter */
    uint32_t busy;           /* an append is under way, so a signal handler must keep out */
};

extern __thread struct jd_cursor_ jd_thread_cursor_ __attribute__((visibility("default"), tls_model("initial-exec")));

#ifdef __cplusplus
#define JD_CAST_(type, value) static_cast<type>(value)
#else
#define JD_CAST_(type, value) ((type)(value))
#endif

JD_INLINE_ uint64_t jd_cycles_(void) {
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#else
    return 0;
#endif
}

/* Returns 0 where the library must do it. */
JD_INLINE_ int jd_append_(uint32_t type, const struct jd_site *site) {
    const uint32_t size = sizeof(struct jd_record_);
    uint32_t id = __atomic_load_n(&site->id, __ATOMIC_RELAXED);
    int appended = 0;
    if (!JD_LIKELY_(id && !jd_thread_cursor_.busy))
        return 0;
    jd_thread_cursor_.busy = 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    struct jd_block_ *block = jd_thread_cursor_.block;
    if (JD_LIKELY_(block)) {
        uint32_t used = __atomic_load_n(&block->used, __ATOMIC_RELAXED);
        if (JD_LIKELY_((used & 0xFFFF) <= JD_BLOCK_BYTES_ - size)) {
            struct jd_record_ *record = JD_CAST_(struct jd_record_ *, JD_CAST_(void *, block->bytes + (used & 0xFFFF)));
            record->type_and_size = type | size << 16;
            record->word = id;
            record->ticks = jd_cycles_();
            __atomic_store_n(&block->used, used + 0x10000 + size, __ATOMIC_RELEASE);
            appended = 1;
        }
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    jd_thread_cursor_.busy = 0;
    return appended;
}

JD_INLINE_ struct jd_site *jd_zone_enter_(struct jd_site *site) {
    if (!JD_LIKELY_(jd_append_(JD_RECORD_ZONE_BEGIN_, site)))
        jd_zone_begin(site);
    return site;
}

JD_INLINE_ void jd_zone_leave_(struct jd_site *const *site) {
    if (!JD_LIKELY_(jd_append_(JD_RECORD_ZONE_END_, *site)))
        jd_zone_end(*site);
}

#ifdef __cplusplus
}
#endif

#endif
