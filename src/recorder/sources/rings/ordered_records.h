/* Takes the records whose order across threads matters: presents, and all that the program says about them. */
#pragma once

#include "recorder/sources/rings/reader.h"

/* Takes the records up to `until_ns` in time order. Later records wait, as another thread may add an earlier one. */
void ordered_records_take(struct reader *reader, int64_t until_ns);
