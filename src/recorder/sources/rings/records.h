/* From the records that were copied out of a thread's rings to entries. */
#pragma once

#include "recorder/sources/rings/reader.h"

void records_take_block(struct reader *reader, const struct copied_block *block, int64_t now_ns);

/* For a thread whose own record of its name was lost, or came before the recorder. */
void records_name_thread_from_slot(struct reader *reader, uint32_t slot, int64_t time_ns);
