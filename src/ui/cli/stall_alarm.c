#include "ui/cli/stall_alarm.h"

#include <syslog.h>

#include "base/memory.h"
#include "base/units.h"
#include "ui/text/text.h"

static const int64_t QUIET_NS = 30 * SECOND;

static void deliver(const struct stall_alarm *alarm, char *text) {
    if (!alarm->to_syslog) {
        fputs(text, stderr);
        return;
    }
    openlog("judder", LOG_PID, LOG_DAEMON);
    for (char *line; (line = strsep(&text, "\n")) && *line;)
        syslog(LOG_WARNING, "%s", line);
}

void sound_stall_alarm(void *context, const struct stream_report *stream, const struct stall *stall) {
    struct stall_alarm *alarm = context;
    if (stall->ended ? alarm->announced_stream != stall->stream
                     : alarm->last_dump_ns && stall->dump_ns - alarm->last_dump_ns < QUIET_NS)
        return;
    char *text = NULL;
    size_t size = 0;
    struct printer printer = {open_memstream(&text, &size), alarm->to_syslog ? NULL : printer_for(stderr).sink};
    if (!printer.out)
        out_of_memory();
    print(&printer, PLAIN, "%s", alarm->to_syslog ? "" : "judder: ");
    if (stall->withdrawn) {
        print(&printer, PLAIN, "%s had only stopped moving, so that was no stall. jd_set_moving can say so in time.",
              stream->name);
        end_line(&printer);
        alarm->last_dump_ns = 0;
    } else if (stall->ended) {
        print(&printer, PLAIN, "%s %s again, after %s.", stream->name, stream_has_cycles(stream) ? "runs" : "presents",
              duration_words(stall->end_ns - stall->start_ns).text);
        end_line(&printer);
    } else {
        print_stall_alarm(&printer, stream, stall);
        alarm->last_dump_ns = stall->dump_ns;
    }
    alarm->announced_stream = stall->ended ? 0 : stall->stream;
    if (!fclose(printer.out) && text)
        deliver(alarm, text);
    free(text);
}
