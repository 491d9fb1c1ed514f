#include "inprocess/agent/runtimes/jit_code.h"

#include <string.h>

#include "inprocess/writer/ring.h"
#include "wire/jit.h"

static void announce(const struct jd_record_jit_code *change, const char *name, const char *file) {
    struct jd_thread *self = jd_self();
    if (!self)
        return;
    size_t name_length = strnlen(name, JD_JIT_TEXT_MAX);
    size_t file_length = strnlen(file, JD_JIT_TEXT_MAX);
    struct jd_record_jit_code *record = jd_ring_open(self, JD_RING_JIT_CODE, JD_RECORD_JIT_CODE,
                                                     sizeof *record + name_length + file_length + 2, jd_ticks());
    if (!record)
        return;
    struct jd_record head = {record->head.type_and_size, change->head.word, record->head.ticks};
    *record = *change;
    record->head = head;
    *(char *)mempcpy(record->text, name, name_length) = '\0';
    *(char *)mempcpy(record->text + name_length + 1, file, file_length) = '\0';
    jd_ring_close(self, JD_RING_JIT_CODE);
}

void jd_jit_code_added(uintptr_t start, size_t size, const char *name, const char *file, uint32_t line) {
    announce(&(struct jd_record_jit_code){.head.word = JD_JIT_ADDED, .start = start, .size = size, .line = line}, name,
             file ? file : "");
}

void jd_jit_frameless_code_added(uintptr_t start, size_t size, const char *name) {
    announce(
        &(struct jd_record_jit_code){.head.word = JD_JIT_ADDED, .start = start, .size = size, .frame = JD_FRAME_FIXED},
        name, "");
}

void jd_jit_readable_code_added(uintptr_t start, size_t size, const char *name) {
    uint16_t frame = jd_jit_frame_of((const uint8_t *)start, size);
    announce(&(struct jd_record_jit_code){.head.word = JD_JIT_ADDED, .start = start, .size = size, .frame = frame},
             name, "");
}

void jd_jit_interpreter_added(uintptr_t start, size_t size, int16_t function_slot) {
    announce(
        &(struct jd_record_jit_code){
            .head.word = JD_JIT_ADDED, .start = start, .size = size, .function_slot = function_slot},
        "", "");
}

void jd_jit_code_moved(uintptr_t from, uintptr_t to) {
    announce(&(struct jd_record_jit_code){.head.word = JD_JIT_MOVED, .start = to, .old_start = from}, "", "");
}

void jd_jit_code_removed(uintptr_t start) {
    announce(&(struct jd_record_jit_code){.head.word = JD_JIT_REMOVED, .start = start}, "", "");
}
