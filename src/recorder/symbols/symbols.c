#include "recorder/symbols/symbols.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/names.h"
#include "recorder/symbols/helper.h"

enum {
    DEBUG_BUDGET_BYTES = 36 << 20,
    /* The distribution's libraries share only this much of it, since lines in the user's own code matter more. */
    SYSTEM_DEBUG_BUDGET_BYTES = 4 << 20,
    /* Loading debug information is taken for a hang if it is slower than this. */
    SLOWEST_BYTES_PER_MS = 32 << 10,
    LONGEST_TIMEOUT_MS = 60000,
};

/* The pointers of the frames mean nothing in the recorder. Each frame's three strings follow each other in `text`. */
struct names_reply {
    size_t count;
    struct source_frame frames[SYMBOLS_MAX_INLINED];
    char text[SYMBOLS_MAX_INLINED * 3 * NAME_MAX_BYTES];
};
_Static_assert(sizeof(struct names_reply) <= HELPER_MESSAGE_BYTES, "a reply must fit in one message");

struct symbolizer {
    uint64_t debug_bytes;
    struct names_reply reply;
    char offset_name[NAME_MAX_BYTES];
};

/* ---- In the helper ---- */

static char *pack_string(char *end, const char *text) {
    return end + sprintf(end, "%.*s", NAME_MAX_BYTES - 1, text ? text : "") + 1;
}

static size_t answer_names(struct loaded_binary *loaded, const struct query *query, void *bytes) {
    static uint64_t whole_bytes;
    static struct debug_budget budget;
    if (whole_bytes != query->debug_bytes) {
        whole_bytes = query->debug_bytes;
        budget = (struct debug_budget){whole_bytes - whole_bytes / 3, SYSTEM_DEBUG_BUDGET_BYTES, whole_bytes / 3};
    }
    struct names_reply *reply = bytes;
    reply->count = loaded->binary.kind->name(loaded->state, query->address, query->has_failed_before ? NULL : &budget,
                                             reply->frames);
    char *end = reply->text;
    for (const struct source_frame *frame = reply->frames; frame < reply->frames + reply->count; frame++)
        end = pack_string(pack_string(pack_string(end, frame->function), frame->file), frame->function_file);
    return (size_t)(end - (char *)reply);
}

/* ---- In the recorder ---- */

struct symbolizer *symbolizer_new(void) {
    struct symbolizer *symbolizer = allocate(sizeof *symbolizer);
    symbolizer->debug_bytes = DEBUG_BUDGET_BYTES;
    return symbolizer;
}

void symbolizer_set_debug_budget(struct symbolizer *symbolizer, uint64_t bytes) {
    symbolizer->debug_bytes = bytes;
}

void symbolizer_free(struct symbolizer *symbolizer) {
    free(symbolizer);
}

static const char *unpack_string(const char **next, const char *end) {
    const char *text = *next;
    const char *terminator = text < end ? memchr(text, '\0', (size_t)(end - text)) : NULL;
    *next = terminator ? terminator + 1 : end;
    return terminator ? text : "";
}

/* A damaged file may have corrupted the helper, so the reply is not trusted. */
static size_t ask_helper(struct symbolizer *symbolizer, const struct binary *binary, uint64_t address,
                         struct source_frame frames[SYMBOLS_MAX_INLINED]) {
    struct names_reply *reply = &symbolizer->reply;
    uint64_t timeout_ms = QUERY_TIMEOUT_MS + symbolizer->debug_bytes / SLOWEST_BYTES_PER_MS;
    struct query query = {answer_names, QUERY_NAMES,
                          timeout_ms < LONGEST_TIMEOUT_MS ? (int)timeout_ms : LONGEST_TIMEOUT_MS, address,
                          .debug_bytes = symbolizer->debug_bytes};
    const char *end = (char *)reply + binary_query(binary, query, reply, sizeof *reply);
    const char *next = reply->text;
    if (end < next || reply->count > SYMBOLS_MAX_INLINED)
        return 0;
    for (size_t index = 0; index < reply->count; index++) {
        frames[index] = reply->frames[index];
        frames[index].function = unpack_string(&next, end);
        frames[index].file = unpack_string(&next, end);
        const char *function_file = unpack_string(&next, end);
        frames[index].function_file = function_file[0] ? function_file : NULL;
    }
    return reply->count;
}

static const char *name_by_offset(struct symbolizer *symbolizer, const struct binary *binary, uint64_t offset) {
    const char *path = binary ? binary->path : "";
    const char *slash = strrchr(path, '/');
    snprintf(symbolizer->offset_name, sizeof symbolizer->offset_name, "%s%s0x%" PRIx64, slash ? slash + 1 : path,
             binary ? "+" : "", offset);
    return symbolizer->offset_name;
}

size_t symbolize(struct symbolizer *symbolizer, const struct binary *binary, uint64_t address,
                 struct source_frame frames[SYMBOLS_MAX_INLINED]) {
    const char *unnamed = binary && binary->kind ? binary->kind->unnamed : NULL;
    size_t count = binary ? ask_helper(symbolizer, binary, address, frames) : 0;
    if (!count)
        frames[count++] = (struct source_frame){"", "", .entry = unnamed ? 0 : address};
    struct source_frame *outermost = &frames[count - 1];
    if (!outermost->named)
        outermost->function = unnamed ? unnamed : name_by_offset(symbolizer, binary, outermost->entry);
    return count;
}
