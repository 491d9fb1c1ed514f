/* A 32-bit recorder has no use for the 64-bit unwinder, and these only let it link. */
#include "recorder/symbols/code/machine.h"

#if MACHINE == EM_NONE

enum call_kind machine_call_before(const uint8_t code[CODE_BYTES], int64_t *distance) {
    (void)code;
    (void)distance;
    return CALL_NONE;
}

bool machine_is_stub(const uint8_t code[CODE_BYTES]) {
    (void)code;
    return false;
}

bool machine_is_signal_return(const uint8_t code[CODE_BYTES]) {
    (void)code;
    return false;
}

uint64_t machine_guess_frame_size(const uint8_t *code, size_t size, uint64_t saved_bytes) {
    (void)code;
    (void)size;
    return saved_bytes;
}

#endif
