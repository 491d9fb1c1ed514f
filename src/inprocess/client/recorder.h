/* Starting a recorder from the environment. */
#pragma once

void jd_start_recorder_if_asked(void);
