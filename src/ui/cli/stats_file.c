#include "ui/cli/stats_file.h"

#include <unistd.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "recorder/launch/clock.h"
#include "ui/cli/replace_file.h"
#include "ui/cli/unix_time.h"

static const char ROLE[] = "the stats file";

static bool read_pi_model(char *model, size_t size) {
    FILE *file = fopen("/proc/device-tree/model", "re");
    if (!file)
        return false;
    model[fread(model, 1, size - 1, file)] = '\0';
    fclose(file);
    model[strcspn(model, "\n")] = '\0';
    utf8_repair(model);
    return model[0];
}

static bool write_stats(struct stats_file *stats, const struct report *report, struct error *error) {
    stats->written_ns = monotonic_ns();
    stats->heading.updated = unix_seconds();
    json_t *value = stats_json(report, &stats->heading);
    char *text = json_dumps(value, JSON_REAL_PRECISION(15));
    char *line = format_string("%s\n", text);
    bool written = replace_file(stats->path, ROLE, line, error);
    free(line);
    free(text);
    json_decref(value);
    return written;
}

bool stats_file_start(struct stats_file *stats, int64_t long_pause_ns, struct error *error) {
    if (!stats->path && (stats->wanted || stats->every_ns))
        stats->path = USUAL_STATS_PATH;
    if (!stats->path)
        return true;
    if (!can_replace_file(stats->path, ROLE, error))
        return false;
    stats->heading = (struct stats_heading){
        (uint32_t)getpid(), unix_seconds(), .every_ns = stats->every_ns ? stats->every_ns : USUAL_STATS_EVERY_NS,
        .pi_model = read_pi_model(stats->pi_model, sizeof stats->pi_model) ? stats->pi_model : NULL};
    return write_stats(stats, &(struct report){.run.long_pause_ns = long_pause_ns}, error);
}

void stats_file_update(struct stats_file *stats, struct analysis *analysis, bool last) {
    if (!stats->path || (!last && monotonic_ns() - stats->written_ns < stats->heading.every_ns))
        return;
    struct error error;
    stats->heading.ended = last;
    bool written = write_stats(stats, analysis_so_far(analysis), &error);
    if (!written && !stats->failing)
        say("%s", error.text);
    stats->failing = !written;
}
