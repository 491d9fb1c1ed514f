/* Frames that a program announces itself. */
#include "client/link.h"

void jd_frame(void) {
    jd_core()->frame(&(struct jd_record_present){.source = JD_SOURCE_API, .hold = 1});
}
