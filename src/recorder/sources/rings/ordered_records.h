/* Takes the records whose order across threads matters: presents, and all that the program says about them. */
#pragma once

#include "recorder/sources/rings/reader.h"

/* Takes those up to `until_ns` in time order. Later ones wait, as another thread may yet add an earlier one. */
void ordered_records_take(struct reader *reader, int64_t until_ns);
