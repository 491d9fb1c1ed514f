/* The findings that a stream's pace and the profile's digest give. */
#pragma once

#include "analysis/findings/contenders.h"
#include "analysis/findings/digest.h"
#include "analysis/findings/finding.h"
#include "analysis/findings/pace.h"

struct stream_evidence {
    uint32_t id;
    const struct pace *pace; /* finished */
    const struct digest *digest;
    struct digest_thread presenter;
    uint64_t presenter_key;
    const struct contenders *contenders;
};

void find_in_stream(finding_array *findings, const struct stream_evidence *stream);
