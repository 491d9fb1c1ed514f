#include "inprocess/writer/restrictions.h"

#include <linux/audit.h>
#include <string.h>

#include "inprocess/writer/bpf.h"
#include "inprocess/writer/system.h"

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__i386__)
#define OWN_ARCHITECTURE AUDIT_ARCH_I386
#elif defined(__aarch64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__arm__)
#define OWN_ARCHITECTURE AUDIT_ARCH_ARM
#else /* where there is no agent, and so no filter is ever seen */
#define OWN_ARCHITECTURE 0
#endif

/* The kernel's modes of dispatch: calls from outside the range are dispatched, or those from inside it. */
enum { DISPATCH_OFF, DISPATCH_OUTSIDE, DISPATCH_INSIDE };
enum { SELECTOR_ALLOWS = 0 };

struct jd_filter_table jd_filter_table;
bool jd_has_restrictions;

static uint32_t enforced; /* a bit for each filter */
static bool forbids_all;

static THREAD_LOCAL struct {
    unsigned long mode;
    uintptr_t start, length;
    const volatile char *selector; /* null if dispatch cannot be switched off */
} dispatch;

static bool is_same_filter(const struct jd_filter *filter, const struct sock_filter *code, uint32_t length) {
    if (ACQUIRE(filter->length) != length)
        return false;
    const struct sock_filter *known = &jd_filter_table.instructions[filter->first];
    for (uint32_t at = 0; at < length; at++)
        if (known[at].code != code[at].code || known[at].jt != code[at].jt || known[at].jf != code[at].jf ||
            known[at].k != code[at].k)
            return false;
    return true;
}

/* Each thread of a pool may install the same filter, so a copy is kept only once. */
int jd_filter_add(const struct sock_filter *code, uint32_t length) {
    struct jd_filter_table *table = &jd_filter_table;
    uint32_t index = 0;
    while (index < JD_MAX_FILTERS && !is_same_filter(&table->filters[index], code, length))
        index++;
    if (index == JD_MAX_FILTERS) {
        index = FETCH_ADD(table->filter_count, 1);
        uint32_t first = FETCH_ADD(table->instruction_count, length);
        if (index >= JD_MAX_FILTERS || first > JD_MAX_FILTER_INSTRUCTIONS - length)
            return -1;
        memcpy(&table->instructions[first], code, length * sizeof *code);
        table->filters[index].first = first;
        RELEASE(table->filters[index].length, length);
    }
    FETCH_ADD(table->filters[index].installations, 1);
    return (int)index;
}

void jd_filter_enforce(int index) {
    if (index < 0)
        __atomic_store_n(&forbids_all, true, __ATOMIC_SEQ_CST);
    else
        __atomic_fetch_or(&enforced, 1u << index, __ATOMIC_SEQ_CST);
    __atomic_store_n(&jd_has_restrictions, true, __ATOMIC_SEQ_CST);
}

/* The filter's bit stays, since another thread may be installing the same filter. */
void jd_filter_withdraw(int index) {
    if (index >= 0)
        FETCH_ADD(jd_filter_table.filters[index].installations, -1u);
}

int jd_filters_adopt(void) {
    const struct jd_filter_table *table = &jd_filter_table;
    if (table->filter_count > JD_MAX_FILTERS || table->instruction_count > JD_MAX_FILTER_INSTRUCTIONS)
        return -1;
    uint32_t installations = 0;
    for (uint32_t index = 0; index < table->filter_count; index++) {
        const struct jd_filter *filter = &table->filters[index];
        if ((uint64_t)filter->first + filter->length > table->instruction_count || filter->installations > UINT16_MAX)
            return -1;
        installations += filter->installations;
        jd_filter_enforce((int)index);
    }
    return (int)installations;
}

/* A filter that looks at the call's address is asked about both ends of the site. */
static bool filter_allows(const struct jd_filter *filter, struct seccomp_data *call, struct jd_call_site site,
                          uint32_t unknown_words) {
    const struct sock_filter *code = &jd_filter_table.instructions[filter->first];
    uint32_t words_read = 0;
    call->instruction_pointer = site.start;
    bool allows = jd_bpf_allows(code, filter->length, call, &words_read);
    call->instruction_pointer = site.end;
    if (allows && words_read & JD_BPF_ADDRESS_WORDS)
        allows = jd_bpf_allows(code, filter->length, call, &words_read);
    return allows && !(words_read & unknown_words);
}

bool jd_filters_allow(long number, const long *arguments, struct jd_call_site site, bool with_pending) {
    if (LOAD(forbids_all))
        return false;
    struct seccomp_data call = {(int)number, .arch = OWN_ARCHITECTURE};
    for (int index = 0; arguments && index < JD_CALL_ARGUMENTS; index++)
        call.args[index] = (unsigned long)arguments[index];
    uint32_t unknown_words = (arguments ? 0u : JD_BPF_ARGUMENT_WORDS) | (site.start ? 0u : JD_BPF_ADDRESS_WORDS);
    for (uint32_t left = with_pending ? UINT32_MAX : ACQUIRE(enforced); left; left &= left - 1) {
        const struct jd_filter *filter = &jd_filter_table.filters[__builtin_ctz(left)];
        if (ACQUIRE(filter->installations) && !filter_allows(filter, &call, site, unknown_words))
            return false;
    }
    return true;
}

void jd_dispatch_set(unsigned long mode, uintptr_t start, uintptr_t length, const char *selector) {
    dispatch.start = start;
    dispatch.length = length;
    dispatch.selector = selector;
    SIGNAL_FENCE();
    dispatch.mode = mode;
    if (mode != DISPATCH_OFF)
        STORE(jd_has_restrictions, true);
}

bool jd_dispatch_exempts(struct jd_call_site site) {
    if (dispatch.mode == DISPATCH_OFF)
        return true;
    bool starts_inside = site.start - dispatch.start < dispatch.length;
    if (!site.start)
        return false;
    if (dispatch.mode == DISPATCH_OUTSIDE)
        return starts_inside && site.end - dispatch.start < dispatch.length;
    return dispatch.mode == DISPATCH_INSIDE && !starts_inside && dispatch.start - site.start > site.end - site.start;
}

bool jd_dispatch_is_idle(void) {
    return dispatch.mode == DISPATCH_OFF || (dispatch.selector && *dispatch.selector == SELECTOR_ALLOWS);
}
