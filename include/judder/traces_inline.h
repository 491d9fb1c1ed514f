/* What the macros of traces.h are made of. Nothing here is for programs to use. */
#ifndef JUDDER_TRACES_INLINE_H
#define JUDDER_TRACES_INLINE_H

#ifdef __cplusplus
#define JD_EXTERN_ extern "C"
extern "C" {
#else
#define JD_EXTERN_ extern
#endif

enum { JD_DECLARED_TRACE_, JD_DECLARED_RECORDED_, JD_DECLARED_TWEAK_ };
enum { JD_ONLY_RECORDED_ = 1, JD_RECORD_TRACE_ = 27, JD_INLINE_WORDS_ = 6 };

struct jd_switch_ {
    uint32_t mode;
    int32_t value;
};

struct jd_named_ {
    struct jd_switch_ *now; /* `own` at first, and then in shared memory, where `judder set` can reach it */
    struct jd_switch_ own;
    uint32_t kind;
    const char *name, *description;
};

struct jd_trace_site_ {
    uint32_t id;
    uint32_t inline_id; /* the same, once the library has seen that the format takes integers alone */
    uint32_t line;
    struct jd_named_ *named;
    const char *format, *file, *function;
};

enum jd_field_kind_ {
    JD_FIELD_BYTES_,
    JD_FIELD_SIGNED_,
    JD_FIELD_UNSIGNED_,
    JD_FIELD_REAL_,
    JD_FIELD_POINTER_,
    JD_FIELD_STRING_,
    JD_FIELD_LETTERS_
};

struct jd_field_ {
    const char *name;
    const void *address;
    size_t size;
    int kind;
};

JD_API void jd_trace_declare_(struct jd_named_ *named);
JD_API void jd_trace_declared_(const void *address_in_module);
JD_API void jd_trace_format_(struct jd_trace_site_ *site, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
JD_API void jd_trace_words_(struct jd_trace_site_ *site, const uint64_t *words, size_t count);
JD_API void jd_trace_hex_(struct jd_trace_site_ *site, const void *bytes, size_t length);
JD_API void jd_trace_fields_(struct jd_trace_site_ *site, const char *type, const struct jd_field_ *fields,
                             size_t count);

#ifdef __cplusplus
}
#endif

#ifdef JD_DISABLE
#define JD_MODE_OF_(named) (0 * sizeof(named))
#define JD_VALUE_OF_(named) ((named)->own.value)
#define JD_REGISTER_(name)
#else
#define JD_MODE_OF_(named) __atomic_load_n(&(named)->now->mode, __ATOMIC_RELAXED)
#define JD_VALUE_OF_(named) __atomic_load_n(&(named)->now->value, __ATOMIC_RELAXED)

/* The first runs after the library's constructor and before the program's own. The second runs once all of the
 * module's traces are known, which is when a mistyped name can be told from one that is still to come. */
#define JD_REGISTER_(name)                                                                              \
    __attribute__((constructor(102), no_instrument_function)) static void jd_declare_##name##_(void) {  \
        jd_trace_declare_(&jd_named_##name##_);                                                         \
    }                                                                                                   \
    __attribute__((constructor(103), no_instrument_function)) static void jd_declared_##name##_(void) { \
        jd_trace_declared_(#name);                                                                      \
    }
#endif

#ifdef __cplusplus
#define JD_ASSERT_ static_assert
#else
#define JD_ASSERT_ _Static_assert
#endif

#define JD_DEFINE_SWITCH_(name, kind, value, description)                                                        \
    JD_TRACE_EXTERN(name);                                                                                       \
    struct jd_named_ jd_named_##name##_ = {&jd_named_##name##_.own, {0, value}, kind, #name, "" description ""}; \
    JD_REGISTER_(name)                                                                                           \
    JD_ASSERT_(sizeof #name <= 64, "the name of a trace has at most 63 bytes")

#define JD_FIRST_(first, ...) first
#define JD_TRACE_SITE_(name, format)                                                                               \
    static struct jd_trace_site_ jd_trace_here_ = {0,        0,       __LINE__, &jd_named_##name##_, "" format "", \
                                                   __FILE__, __func__}

/* As jd_append_, with `count` words after the head. The count is a constant, so the tests on it cost nothing. */
JD_INLINE_ int jd_append_words_(uint32_t id, uint32_t count, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                                uint64_t f) {
    const uint32_t size = JD_CAST_(uint32_t, sizeof(struct jd_record_)) + 8 * count;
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
            uint64_t *words = JD_CAST_(uint64_t *, JD_CAST_(void *, record + 1));
            record->type_and_size = JD_RECORD_TRACE_ | size << 16;
            record->word = id;
            if (count > 0)
                words[0] = a;
            if (count > 1)
                words[1] = b;
            if (count > 2)
                words[2] = c;
            if (count > 3)
                words[3] = d;
            if (count > 4)
                words[4] = e;
            if (count > 5)
                words[5] = f;
            record->ticks = jd_cycles_();
            __atomic_store_n(&block->used, used + 0x10000 + size, __ATOMIC_RELEASE);
            appended = 1;
        }
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    jd_thread_cursor_.busy = 0;
    return appended;
}

JD_INLINE_ void jd_trace_integers_(struct jd_trace_site_ *site, const struct jd_named_ *named, uint32_t count,
                                   uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f) {
    uint32_t id = __atomic_load_n(&site->inline_id, __ATOMIC_RELAXED);
    if (!JD_LIKELY_(JD_MODE_OF_(named) == JD_ONLY_RECORDED_ && jd_append_words_(id, count, a, b, c, d, e, f))) {
        const uint64_t words[JD_INLINE_WORDS_] = {a, b, c, d, e, f};
        jd_trace_words_(site, words, count);
    }
}

/* Each form of JD_TRACE_WRITE_ chooses with `if`, since gcc checks no format in the unused branch of a `?:`. */
#ifdef __cplusplus

extern "C++" {
/* Whether there are at most `room` arguments, and all are integers of up to 64 bits. */
template <int room, typename... Types> struct jd_are_integers_ { static constexpr bool value = room >= 0; };
template <typename Type> struct jd_is_integer_ { static constexpr bool value = __is_enum(Type); };
#define JD_INTEGER_(type) \
    template <> struct jd_is_integer_<type> { static constexpr bool value = true; }
JD_INTEGER_(bool);
JD_INTEGER_(char);
JD_INTEGER_(signed char);
JD_INTEGER_(unsigned char);
JD_INTEGER_(short);
JD_INTEGER_(unsigned short);
JD_INTEGER_(int);
JD_INTEGER_(unsigned);
JD_INTEGER_(long);
JD_INTEGER_(unsigned long);
JD_INTEGER_(long long);
JD_INTEGER_(unsigned long long);
template <int room, typename First, typename... Rest> struct jd_are_integers_<room, First, Rest...> {
    static constexpr bool value = jd_is_integer_<First>::value && jd_are_integers_<room - 1, Rest...>::value;
};

template <bool> struct jd_choice_ {};

template <typename... Types>
JD_INLINE_ void jd_trace_chosen_(jd_choice_<true>, jd_trace_site_ *site, const jd_named_ *named, Types... values) {
    const uint64_t words[JD_INLINE_WORDS_] = {static_cast<uint64_t>(values)...};
    jd_trace_integers_(site, named, sizeof...(values), words[0], words[1], words[2], words[3], words[4], words[5]);
}

template <typename... Types>
JD_INLINE_ void jd_trace_chosen_(jd_choice_<false>, jd_trace_site_ *site, const jd_named_ *, Types... values) {
    void (*const unchecked)(jd_trace_site_ *, const char *, ...) = jd_trace_format_; /* the macro has checked */
    unchecked(site, site->format, values...);
}

template <typename... Types>
JD_INLINE_ void jd_trace_choose_(jd_trace_site_ *site, const jd_named_ *named, const char *, Types... values) {
    jd_trace_chosen_(jd_choice_<jd_are_integers_<JD_INLINE_WORDS_, Types...>::value>(), site, named, values...);
}

template <typename Type> constexpr int jd_kind_of_(jd_choice_<true>, const Type *) {
    return static_cast<Type>(-1) < static_cast<Type>(0) ? JD_FIELD_SIGNED_ : JD_FIELD_UNSIGNED_;
}
template <typename Type> constexpr int jd_kind_of_(jd_choice_<false>, const Type *) {
    return JD_FIELD_BYTES_;
}
template <typename Type, bool = __is_enum(Type)> struct jd_stored_as_ { typedef Type type; };
template <typename Type> struct jd_stored_as_<Type, true> { typedef __underlying_type(Type) type; };
template <typename Type> struct jd_field_kind_of_ {
    static constexpr int value = jd_kind_of_(jd_choice_<jd_is_integer_<Type>::value>(),
                                             static_cast<const typename jd_stored_as_<Type>::type *>(nullptr));
};
template <typename Type> struct jd_field_kind_of_<Type *> { static constexpr int value = JD_FIELD_POINTER_; };
template <size_t size> struct jd_field_kind_of_<char[size]> { static constexpr int value = JD_FIELD_LETTERS_; };
#define JD_FIELD_IS_(type, kind) \
    template <> struct jd_field_kind_of_<type> { static constexpr int value = kind; }
JD_FIELD_IS_(float, JD_FIELD_REAL_);
JD_FIELD_IS_(double, JD_FIELD_REAL_);
JD_FIELD_IS_(char *, JD_FIELD_STRING_);
JD_FIELD_IS_(const char *, JD_FIELD_STRING_);
template <typename Type> constexpr int jd_field_kind_at_(const Type *) {
    return jd_field_kind_of_<Type>::value;
}
}

#define JD_TRACE_WRITE_(named, ...)                     \
    if ((false))                                        \
        jd_trace_format_(&jd_trace_here_, __VA_ARGS__); \
    else                                                \
        jd_trace_choose_(&jd_trace_here_, named, __VA_ARGS__)
#define JD_FIELD_KIND_(field) jd_field_kind_at_(&(field))

#else

/* The arguments are padded to seven with a mark. The conditional applies the usual promotions to any scalar. */
struct jd_no_argument_;
#define JD_NONE_ ((struct jd_no_argument_ *)0)
#define JD_IS_NONE_(value) _Generic(1 ? (value) : 0, struct jd_no_argument_ * : 1, default : 0)
#define JD_IS_INTEGER_(value)                                                                    \
    _Generic(1 ? (value) : 0, int : 1, unsigned : 1, long : 1, unsigned long : 1, long long : 1, \
             unsigned long long : 1, default : 0)
#define JD_WORD_(value) ((uint64_t) __builtin_choose_expr(JD_IS_INTEGER_(value), (value), 0))
#define JD_COUNT_SIX_(test, a, b, c, d, e, f) (test(a) + test(b) + test(c) + test(d) + test(e) + test(f))

#define JD_TRACE_WRITE_(named, ...)                                                                                    \
    JD_TRACE_CHOOSE_(named, jd_trace_format_(&jd_trace_here_, __VA_ARGS__), __VA_ARGS__, JD_NONE_, JD_NONE_, JD_NONE_, \
                     JD_NONE_, JD_NONE_, JD_NONE_, JD_NONE_, 0)
#define JD_TRACE_CHOOSE_(named, general, format, a, b, c, d, e, f, g, ...)                                       \
    if (JD_IS_NONE_(g) &&                                                                                        \
        JD_COUNT_SIX_(JD_IS_INTEGER_, a, b, c, d, e, f) + JD_COUNT_SIX_(JD_IS_NONE_, a, b, c, d, e, f) == 6)     \
        jd_trace_integers_(&jd_trace_here_, named, JD_COUNT_SIX_(JD_IS_INTEGER_, a, b, c, d, e, f), JD_WORD_(a), \
                           JD_WORD_(b), JD_WORD_(c), JD_WORD_(d), JD_WORD_(e), JD_WORD_(f));                     \
    else                                                                                                         \
        general

/* An array has the class of a pointer too, but the comma turns it into another type. */
#define JD_IS_POINTER_(field)                                               \
    (__builtin_classify_type(field) == __builtin_classify_type(JD_NONE_) && \
     __builtin_types_compatible_p(__typeof__(field), __typeof__(((void)0, (field)))))

// clang-format off
#define JD_FIELD_KIND_(field)                                                                                          \
    _Generic((field),                                                                                                  \
             char: JD_FIELD_SIGNED_, _Bool: JD_FIELD_UNSIGNED_,                                                        \
             signed char: JD_FIELD_SIGNED_, unsigned char: JD_FIELD_UNSIGNED_,                                         \
             short: JD_FIELD_SIGNED_, unsigned short: JD_FIELD_UNSIGNED_,                                              \
             int: JD_FIELD_SIGNED_, unsigned: JD_FIELD_UNSIGNED_,                                                      \
             long: JD_FIELD_SIGNED_, unsigned long: JD_FIELD_UNSIGNED_,                                                \
             long long: JD_FIELD_SIGNED_, unsigned long long: JD_FIELD_UNSIGNED_,                                      \
             float: JD_FIELD_REAL_, double: JD_FIELD_REAL_,                                                            \
             default: _Generic(&(field),                                                                               \
                               char *const *: JD_FIELD_STRING_, const char *const *: JD_FIELD_STRING_,                 \
                               const char (*)[sizeof(field)]: JD_FIELD_LETTERS_,                                       \
                               default: JD_IS_POINTER_(field) ? JD_FIELD_POINTER_ : JD_FIELD_BYTES_))
// clang-format on

#endif

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define JD_FIELD_(field) {#field, &jd_whole_->field, sizeof jd_whole_->field, JD_FIELD_KIND_(jd_whole_->field)},
#define JD_SEVENTEENTH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, chosen, ...) chosen
#define JD_EACH_FIELD_(...)                                                                                 \
    JD_SEVENTEENTH_(__VA_ARGS__, JD_FIELDS_16_, JD_FIELDS_15_, JD_FIELDS_14_, JD_FIELDS_13_, JD_FIELDS_12_, \
                    JD_FIELDS_11_, JD_FIELDS_10_, JD_FIELDS_9_, JD_FIELDS_8_, JD_FIELDS_7_, JD_FIELDS_6_,   \
                    JD_FIELDS_5_, JD_FIELDS_4_, JD_FIELDS_3_, JD_FIELDS_2_, JD_FIELD_, 0)                   \
    (__VA_ARGS__)
#define JD_FIELDS_2_(field, last) JD_FIELD_(field) JD_FIELD_(last)
#define JD_FIELDS_3_(field, ...) JD_FIELD_(field) JD_FIELDS_2_(__VA_ARGS__)
#define JD_FIELDS_4_(field, ...) JD_FIELD_(field) JD_FIELDS_3_(__VA_ARGS__)
#define JD_FIELDS_5_(field, ...) JD_FIELD_(field) JD_FIELDS_4_(__VA_ARGS__)
#define JD_FIELDS_6_(field, ...) JD_FIELD_(field) JD_FIELDS_5_(__VA_ARGS__)
#define JD_FIELDS_7_(field, ...) JD_FIELD_(field) JD_FIELDS_6_(__VA_ARGS__)
#define JD_FIELDS_8_(field, ...) JD_FIELD_(field) JD_FIELDS_7_(__VA_ARGS__)
#define JD_FIELDS_9_(field, ...) JD_FIELD_(field) JD_FIELDS_8_(__VA_ARGS__)
#define JD_FIELDS_10_(field, ...) JD_FIELD_(field) JD_FIELDS_9_(__VA_ARGS__)
#define JD_FIELDS_11_(field, ...) JD_FIELD_(field) JD_FIELDS_10_(__VA_ARGS__)
#define JD_FIELDS_12_(field, ...) JD_FIELD_(field) JD_FIELDS_11_(__VA_ARGS__)
#define JD_FIELDS_13_(field, ...) JD_FIELD_(field) JD_FIELDS_12_(__VA_ARGS__)
#define JD_FIELDS_14_(field, ...) JD_FIELD_(field) JD_FIELDS_13_(__VA_ARGS__)
#define JD_FIELDS_15_(field, ...) JD_FIELD_(field) JD_FIELDS_14_(__VA_ARGS__)
#define JD_FIELDS_16_(field, ...) JD_FIELD_(field) JD_FIELDS_15_(__VA_ARGS__)

#endif
