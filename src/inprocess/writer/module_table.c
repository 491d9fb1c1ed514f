#include "inprocess/writer/module_table.h"

#include "inprocess/writer/bell.h"

static uint32_t claimed_count;

uint32_t jd_module_claim(void) {
    uint32_t index;
    do {
        index = LOAD(claimed_count);
        if (index == JD_MAX_MODULES || !jd_commit_pages(&jd_process.segment->modules[index], sizeof(struct jd_module)))
            return JD_NO_MODULE;
    } while (!SWAP_IF(claimed_count, index, index + 1));
    /* Another thread may claim an entry meanwhile, and its count must not be overwritten with an older one. */
    for (uint32_t published = 0; published != LOAD(claimed_count);) {
        published = LOAD(claimed_count);
        __atomic_store_n(&jd_process.segment->header.module_count, published, __ATOMIC_SEQ_CST);
    }
    return index;
}

struct jd_module *jd_module_begin_change(uint32_t index) {
    struct jd_module *entry = &jd_process.segment->modules[index];
    STORE(entry->version, entry->version | 1);
    __sync_synchronize();
    return entry;
}

void jd_module_end_change(struct jd_module *entry) {
    RELEASE(entry->version, entry->version + 1);
    FETCH_ADD(jd_process.segment->header.module_changes, 1);
    jd_bell_tell(JD_AWAIT_RECORD | JD_AWAIT_NEWS);
}

void jd_module_mark_unloaded(uint32_t index) {
    struct jd_module *entry = jd_module_begin_change(index);
    entry->unload_ticks = jd_ticks();
    jd_module_end_change(entry);
}
