/* The sentences are those of the text report, passed through a sink that makes each line an item of a list. Names go
 * into code spans, where nothing is markup, a link or a mention. The report is printed twice: first only to learn which
 * users it names. */
#include "ui/text/markdown.h"

#include "base/units.h"
#include "ui/text/cause_table.h"
#include "ui/text/cycles_text.h"
#include "ui/text/findings.h"
#include "ui/text/gate.h"
#include "ui/text/log_text.h"
#include "ui/text/marks_text.h"
#include "ui/text/screen_gate.h"
#include "ui/text/sentence.h"
#include "ui/text/text.h"

enum { MOST_STREAMS = 3, MOST_CAUSES = 5, MOST_LOADING_CAUSES = 2, MOST_MARKS = 3, MOST_FACTS = 12 };

struct writer {
    FILE *out; /* null while names are being learnt */
    struct redaction *redaction;
    const char *heading; /* waits for its first line, so that no section is empty */
    bool is_in_line;
    bool is_after_code;
};

/* The fence is longer than any run of backticks inside. */
static void write_code(FILE *out, const char *text) {
    size_t longest = 0;
    for (const char *at = text; *at; at++)
        longest = strspn(at, "`") > longest ? strspn(at, "`") : longest;
    for (size_t count = 0; count <= longest; count++)
        fputc('`', out);
    fprintf(out, longest ? " %s " : "%s", text);
    for (size_t count = 0; count <= longest; count++)
        fputc('`', out);
}

/* Whether a word could be read as markup, or become a link or a mention. */
static bool needs_code(const char *word, size_t length) {
    for (size_t at = 0; at < length; at++)
        if (strchr("\\`*_[]~&@#$|", word[at]) || (word[at] == '<' && length > 1) || !strncmp(word + at, "://", 3) ||
            !strncmp(word + at, "www.", 4))
            return true;
    return false;
}

static void write_piece(struct writer *writer, const char *text, bool is_code) {
    if (is_code && writer->is_after_code)
        fputc(' ', writer->out); /* or the two fences would join */
    if (is_code)
        write_code(writer->out, text);
    else
        fputs(text, writer->out);
    writer->is_after_code = is_code;
}

static void write_prose(struct writer *writer, char *text) {
    while (*text) {
        size_t length = *text == ' ' ? 1 : strcspn(text, " ");
        size_t opening = length > 1 && *text == '(';
        size_t end = length;
        while (end > opening + 1 && strchr(").,;:", text[end - 1]))
            end--;
        bool is_code = !opening && needs_code(text, end);
        end = opening ? 1 : is_code ? end : length;
        char next = text[end];
        text[end] = '\0';
        write_piece(writer, text, is_code);
        text += end;
        *text = next;
    }
}

/* An indented line is an item of the one before. */
static void begin_line(struct writer *writer, bool is_indented) {
    if (writer->heading)
        fprintf(writer->out, "\n**%s**\n\n", writer->heading);
    fputs(is_indented && !writer->heading ? "  - " : "- ", writer->out);
    writer->heading = NULL;
    writer->is_in_line = true;
    writer->is_after_code = false;
}

static void write_span(void *context, enum style style, const char *text) {
    struct writer *writer = context;
    if (!writer->out) {
        redaction_learn(writer->redaction, text);
    } else if (!strcmp(text, "\n")) {
        fputs(writer->is_in_line ? "\n" : "", writer->out);
        writer->is_in_line = false;
    } else if (*text) {
        size_t indent = writer->is_in_line ? 0 : strspn(text, " ");
        if (!writer->is_in_line)
            begin_line(writer, indent > 0);
        char *redacted = redact(writer->redaction, text + indent);
        if ((style == CODE || style == THREAD) && *redacted)
            write_piece(writer, redacted, true);
        else
            write_prose(writer, redacted);
        free(redacted);
    }
}

static int by_loading_loss(const void *a, const void *b) {
    const struct group *first = *(const struct group *const *)a, *second = *(const struct group *const *)b;
    int order = COMPARE(second->loading.lost_ns, first->loading.lost_ns);
    return order ? order : COMPARE(first->id, second->id);
}

/* Those of play, or those of loading. */
static void print_causes(const struct printer *printer, const struct report *report, const struct stream_report *stream,
                         bool of_loading) {
    size_t most = of_loading ? MOST_LOADING_CAUSES : MOST_CAUSES;
    size_t count = 0;
    ARRAY(const struct group *) groups = {0};
    ARRAY_EACH (group, stream->groups)
        ARRAY_PUSH(groups, group);
    if (of_loading)
        ARRAY_SORT(groups, by_loading_loss);
    ARRAY_EACH (each, groups) {
        const struct group *group = *each;
        const struct hitch_sum *hitches = of_loading ? &group->loading : &group->play;
        if (!hitches->frames || count++ >= most)
            continue;
        if (count == 1) {
            print(printer, PLAIN, of_loading ? "While loading:" : "Causes:");
            end_line(printer);
        }
        print(printer, PLAIN, "  %s lost in %s, at %s: ", duration_words(hitches->lost_ns).text,
              counted_words(hitches->frames, frame_noun(stream)).text, when_words(report, hitches).text);
        print_group(printer, group);
        end_line(printer);
    }
    ARRAY_FREE(groups);
    if (count > most) {
        print(printer, PLAIN, "  and %s", counted_words(count - most, "other cause").text);
        end_line(printer);
    }
}

static void print_frame_times(const struct printer *printer, const struct stream_report *stream) {
    const struct distribution *intervals = &stream->totals.distributions[MEASURE_INTERVAL];
    if (stream_has_cycles(stream) || !intervals->count || stream->rate.pacing == PACING_SAMPLED)
        return;
    print(printer, PLAIN, "Over %s, frames took %.1f ms at the median, %.1f ms at the 99th percentile and %s at worst.",
          duration_words(stream->totals.duration_ns).text, distribution_percentile_ns(intervals, 50) / 1e6,
          distribution_percentile_ns(intervals, 99) / 1e6, duration_words(intervals->max_ns).text);
    end_line(printer);
}

static void print_stream(const struct printer *printer, const struct report *report,
                         const struct stream_report *stream) {
    print_stream_verdict(printer, report, stream);
    print_frame_times(printer, stream);
    print_brief_findings(printer, report, stream, SIZE_MAX);
    if (report->is_log)
        print_gpu_share(printer, stream);
    print_causes(printer, report, stream, false);
    print_causes(printer, report, stream, true);
}

static void print_streams(const struct printer *printer, struct writer *writer, const struct report *report) {
    size_t count = 0;
    for (int compositors = 0; compositors <= 1; compositors++) {
        ARRAY_EACH (stream, report->streams) {
            if (!(*stream)->totals.frames || is_compositor(*stream) != compositors || count++ >= MOST_STREAMS)
                continue;
            writer->heading = count == 1 ? "Verdict" : "Another stream";
            print_stream(printer, report, *stream);
        }
    }
    if (!count) {
        writer->heading = "Verdict";
        print(printer, PLAIN, "No frames were presented.");
    }
    end_line(printer);
    writer->heading = "Notes";
    if (count > MOST_STREAMS)
        print(printer, PLAIN, "Not shown: %s.", counted_words(count - MOST_STREAMS, "more stream").text);
    end_line(printer);
}

static void print_facts(const struct printer *printer, const fact_array *facts) {
    for (size_t index = 0; index < facts->count && index < MOST_FACTS; index++) {
        print(printer, PLAIN, "%s: %s", facts->items[index].key, facts->items[index].value);
        end_line(printer);
    }
}

/* The words of a command are stored joined. In "/games/Big Game/run", the first space may be part of a folder's name.
 */
static bool may_cut_a_path(const char *command, const char *space) {
    const char *slash = strchr(space, '/');
    return slash && memchr(command, '/', (size_t)(space - command)) &&
           !strchr("-./", ((const char *)memrchr(space, ' ', (size_t)(slash - space)))[1]);
}

/* A command's arguments may hold a password or a token, so only its program is named. */
static void print_origin(const struct printer *printer, const struct report *report) {
    if (report->is_log) {
        print(printer, PLAIN, "Read by judder " JUDDER_VERSION " from a %s log, which holds no stacks.",
              report->log.format);
    } else {
        const char *command = report->run.command;
        const char *end = command + strcspn(command, " ");
        const char *slash = memrchr(command, '/', (size_t)(end - command));
        const char *program = slash ? slash + 1 : command;
        print(printer, PLAIN, "Recorded by judder %s", report->run.version);
        if (!may_cut_a_path(command, end)) {
            print(printer, PLAIN, ", running ");
            print(printer, CODE, "%.*s", (int)(end - program), program);
        }
        print(printer, PLAIN, ".");
    }
    end_line(printer);
    if (report->from_ns || report->to_ns) {
        print(printer, PLAIN, "Only the frames from %s to %s are counted.",
              report->from_ns ? duration_words(report->from_ns).text : "the start",
              report->to_ns ? duration_words(report->to_ns).text : "the end");
        end_line(printer);
    }
}

static void write_sections(struct writer *writer, const struct report *report, const struct gates *gates) {
    const struct printer *printer = &(struct printer){writer, write_span};
    writer->heading = "Marks";
    print_marks(printer, report, MOST_MARKS, false);
    print_streams(printer, writer, report);
    if (gates->limits)
        print_grade(printer, grade_trial(gates->trial, gates->limits), gates->trial, gates->limits);
    if (gates->screen_limits)
        print_screen_grade(printer, gates->screen_grade, gates->screen_limits);
    print_origin(printer, report);
    print_caveats(printer, report);
    writer->heading = "Machine";
    print_facts(printer, &report->machine.facts);
    print_facts(printer, &report->facts);
}

void print_report_markdown(FILE *out, const struct report *report, struct redaction *redaction,
                           const struct gates *gates) {
    redaction_learn(redaction, report->run.command);
    write_sections(&(struct writer){NULL, .redaction = redaction}, report, gates);
    fputs("### Stutter report from judder\n", out);
    write_sections(&(struct writer){out, .redaction = redaction}, report, gates);
}
