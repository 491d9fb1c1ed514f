/* What to try about a cause or a finding. advice_table.c has every line. */
#pragma once

#include "analysis/cause/call_site.h"
#include "ui/text/printer.h"

/* A row's key is the name that JSON has for the thing. */
enum advice_topic {
    TOPIC_KIND,
    TOPIC_ACTIVITY,
    TOPIC_OUTSIDER,
    TOPIC_HANDICAP,
    TOPIC_MISSING,
    TOPIC_FINDING,
    TOPIC_CONDITION,
    TOPIC_CASE, /* a special case of one of those, which the code picks by its key */
};

struct advice {
    enum advice_topic topic;
    const char *key;
    const char *line; /* "Developer: ... Player: ...", or what either can do to learn more */
};

/* Never null: with no such row, its key is null and its line is general. A unit test sees that no row is missing. */
const struct advice *find_advice(enum advice_topic topic, const char *key);

/* In a present, or on the socket of an X server or a Wayland compositor. */
bool waits_for_display_server(const struct cause *cause);

/* What a wait of KIND_IO was for. */
struct io_case {
    const char *advice_key; /* of its row in TOPIC_CASE; null if it has none */
    const char *noun;       /* for the cause's short name */
};

struct io_case io_case_of(const struct cause *cause);

/* The closest row there is. */
const struct advice *advice_for_cause(const struct cause *cause);
const struct advice *advice_for_outsider(const struct outsider *outsider);

/* Its line. */
const char *cause_advice(const struct cause *cause);

/* As in JSON; null for MISSING_NOTHING. */
const char *missing_key(enum missing missing);

/* What evidence an unknown cause lacked and how to get it; null for any other. */
const char *missing_advice(enum missing missing);

void print_advice_line(const struct printer *printer, const struct advice *advice, int indent);
