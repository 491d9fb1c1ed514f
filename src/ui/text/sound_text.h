/* A sound stream's xruns and findings, in words and as JSON. */
#pragma once

#include "analysis/report.h"
#include "ui/text/json_value.h"
#include "ui/text/printer.h"

/* One line, or none for a stream that has no server to report them. */
void print_xruns(const struct printer *printer, const struct stream_report *stream);

/* These two print what follows the stream's name, without the full stop. */
void print_quantum_finding(const struct printer *printer, const struct report *report, const struct finding *finding);
void print_priority_finding(const struct printer *printer, const struct report *report, const struct finding *finding);

/* Null, as JSON, for any other kind of stream. */
json_t *sound_json(const struct stream_report *stream);
