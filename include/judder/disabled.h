/* What is left of judder under JD_DISABLE: every function does nothing, so the program needs no library. */
#ifndef JUDDER_DISABLED_H
#define JUDDER_DISABLED_H

#include <errno.h>

#undef JD_ZONE
#define JD_ZONE(name) JD_ASSERT_(sizeof("" name ""), "")

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

// clang-format off
JD_API void jd_frame(void) {}
JD_API int jd_frame_with(const struct jd_frame_info *info) { return 0; }
JD_API int jd_deadline_begin(const char *stream, int64_t due_ns, int64_t deadline_ns) { return 0; }
JD_API void jd_deadline_end(void) {}
JD_API void jd_op(const char *name, uint64_t bytes) {}
JD_API void jd_op_withdraw(const char *name) {}
JD_API void jd_mark(const char *note) {}
JD_API void jd_pause_begin(const char *name) {}
JD_API void jd_pause_begin_generation(const char *name, unsigned generation) {}
JD_API void jd_pause_end(void) {}
JD_API int jd_set_refresh(const char *stream, double hz) { return 0; }
JD_API int jd_set_moving(const char *stream, int moving) { return 0; }
JD_API int jd_set_fact(const char *key, const char *value) { return 0; }
JD_API int jd_measure_refresh(void (*swap)(void *context), void *context, double seconds, double *hz)
    { return -ENOTSUP; }
JD_API void jd_fiber_name(uint32_t fiber, const char *name, int32_t priority, uint32_t roles) {}
JD_API void jd_fiber_end(uint32_t fiber) {}
JD_API uint32_t jd_fiber_declare_state(const char *name, int is_wait) { return 0; }
JD_API void jd_fiber_state(uint32_t fiber, uint32_t state) {}
JD_API void jd_fiber_wake(uint32_t fiber, uint32_t waker) {}
JD_API void jd_fiber_frame(uint32_t fiber) {}
JD_API int jd_start_recorder(const char *const *flags) { return -ENOTSUP; }
JD_API int jd_get_totals(const char *stream, struct jd_totals *totals) { return -ENOTCONN; }
JD_API void jd_zone_begin(struct jd_site *site) {}
JD_API void jd_zone_end(struct jd_site *site) {}
JD_API int jd_traces_set(const char *settings) { return 0; }
JD_API void jd_traces_set_handler(jd_trace_handler *handler) {}
JD_API int jd_profile_start(void) { return 0; }
JD_API int jd_profile_stop(void) { return 0; }
JD_API int jd_profile_reset(void) { return 0; }
JD_API int jd_profile_is_active(void) { return 0; }
JD_API int jd_profile_set_rate(uint32_t hz) { return 0; }
JD_API uint32_t jd_profile_rate(void) { return 0; }
JD_API void jd_profile_count_call(struct jd_site *function) {}
JD_API int jd_profile_read(struct jd_profile **profile) { if (profile) *profile = JD_STAT_NULL_; return -ENOTSUP; }
JD_API void jd_profile_free(struct jd_profile *profile) {}
JD_API const struct jd_profile_function *jd_profile_find(const struct jd_profile *profile, const char *name)
    { return JD_STAT_NULL_; }
JD_API int jd_profile_print(FILE *out) { return 0; }
JD_API void jd_trace_declare_(struct jd_named_ *named) {}
JD_API void jd_trace_declared_(const void *address_in_module) {}
JD_API void jd_trace_format_(struct jd_trace_site_ *site, const char *format, ...) {}
JD_API void jd_trace_words_(struct jd_trace_site_ *site, const uint64_t *words, size_t count) {}
JD_API void jd_trace_hex_(struct jd_trace_site_ *site, const void *bytes, size_t length) {}
JD_API void jd_trace_fields_(struct jd_trace_site_ *site, const char *type, const struct jd_field_ *fields, size_t count)
    {}
// clang-format on

#pragma GCC diagnostic pop

#endif
