/* Passes a program's questions on to the keeper, which has the answers. */
#pragma once

#include "record/collect/image.h"

enum { MAX_QUESTIONS = 64 }; /* in a batch; each holds a descriptor */

/* For a JD_RECORD_PROFILE_RESET or JD_RECORD_PROFILE_QUESTION. */
void pass_on_profile_request(struct live_image *image, struct workbench *bench, const struct mark *mark);
