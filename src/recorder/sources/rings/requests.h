/* Passes a program's requests on to the retention stage, which has the answers. */
#pragma once

#include "recorder/sources/rings/reader.h"

enum { MAX_REQUESTS = 64 }; /* in a batch; each holds a descriptor */

/* For a JD_RECORD_PROFILE_RESET or JD_RECORD_PROFILE_REQUEST. */
void pass_on_profile_request(struct reader *reader, const struct ordered_record *ordered);
