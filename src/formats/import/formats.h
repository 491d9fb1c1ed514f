/* The reader of each family of logs. Those of tables say that they failed through import_fail. */
#pragma once

#include "formats/import/table.h"

void read_frame_log(struct table *table);
void read_fraps(struct table *table);
void read_mangohud(struct table *table);

/* Also OCAT, FrameView and CapFrameX's CSV, which are built on PresentMon and keep its columns. */
void read_presentmon(struct table *table);

bool read_capframex_json(struct import *import, struct line_reader *text);
