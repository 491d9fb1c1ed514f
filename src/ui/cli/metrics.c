#include "ui/cli/metrics.h"

#include "base/memory.h"
#include "recorder/launch/clock.h"
#include "ui/cli/replace_file.h"
#include "ui/cli/unix_time.h"

static const char FILE_ROLE[] = "the metrics file";
/* The analysis gets news no more often. */
static const int64_t SERVED_EVERY_NS = 500 * MILLISECOND;
static const int64_t USUAL_FILE_EVERY_NS = 10 * SECOND;

static char *render(struct metrics *metrics, const struct report *report) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        out_of_memory();
    metrics->heading.updated = unix_seconds();
    print_metrics(out, report, &metrics->meter, &metrics->heading);
    if (fclose(out))
        out_of_memory();
    return text;
}

bool metrics_start(struct metrics *metrics, const char *command, bool quiet, struct error *error) {
    if (!metrics_are_wanted(metrics))
        return (!metrics->name && !metrics->every_ns) ||
               fail(error, "--metrics-name and --metrics-every do nothing without --metrics or --metrics-file");
    snprintf(metrics->program, sizeof metrics->program, "%s", metrics->name ? metrics->name : base_name(command));
    metrics->heading = (struct metrics_heading){metrics->program, .started = unix_seconds()};
    metrics->every_ns = metrics->every_ns ? metrics->every_ns : USUAL_FILE_EVERY_NS;
    if (metrics->address && !(metrics->server = metrics_server_open(metrics->address, error)))
        return false;
    if (metrics->path) {
        char *text = render(metrics, &(struct report){0});
        bool written =
            can_replace_file(metrics->path, FILE_ROLE, error) && replace_file(metrics->path, FILE_ROLE, text, error);
        free(text);
        metrics->written_ns = monotonic_ns();
        if (!written)
            return false;
    }
    if (metrics->server && !quiet)
        say("serving metrics at http://%s/metrics", metrics_server_address(metrics->server));
    return true;
}

void metrics_update(struct metrics *metrics, struct analysis *analysis, bool last) {
    int64_t now_ns = metrics_are_wanted(metrics) ? monotonic_ns() : 0;
    bool is_file_due = metrics->path && (last || now_ns - metrics->written_ns >= metrics->every_ns);
    if (!now_ns || (!last && !is_file_due && now_ns - metrics->taken_ns < SERVED_EVERY_NS))
        return;
    const struct report *report = analysis_so_far(analysis);
    metrics->taken_ns = now_ns;
    metrics->heading.ended = last;
    meter_read_statistics(&metrics->meter, &report->statistics);
    if (!is_file_due && !metrics->server)
        return;
    char *text = render(metrics, report);
    if (metrics->server)
        metrics_server_publish(metrics->server, text, strlen(text));
    if (is_file_due) {
        struct error error;
        bool written = replace_file(metrics->path, FILE_ROLE, text, &error);
        if (!written && !metrics->failing)
            say("%s", error.text);
        metrics->failing = !written;
        metrics->written_ns = now_ns;
    }
    free(text);
}

void metrics_stop(struct metrics *metrics) {
    if (metrics->heading.ended) /* else the retention stage may have failed in the middle of it */
        meter_free(&metrics->meter);
    if (metrics->server)
        metrics_server_close(metrics->server);
    metrics->server = NULL;
}
