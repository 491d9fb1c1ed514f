/* Hands traces to GLib's log, with a domain for each trace, so that a GLib program keeps one log.
 *
 *     JUDDER_TRACES=all G_MESSAGES_DEBUG=timer glib_log
 */
#include <glib.h>
#include <judder.h>

JD_TRACE(loop, "The main loop's start and end");
JD_TRACE(timer, "Each tick of the timer");

static void hand_to_glib(const struct jd_trace_line *line) {
    char number[16];
    g_snprintf(number, sizeof number, "%u", line->line);
    g_log_structured(line->name, G_LOG_LEVEL_DEBUG, "CODE_FILE", line->file, "CODE_LINE", number, "CODE_FUNC",
                     line->function, "MESSAGE", "%s", line->message);
}

static gboolean tick(gpointer main_loop) {
    static int ticks;
    ticks++;
    jd_trace(timer, "tick %d", ticks);
    if (ticks < 3)
        return G_SOURCE_CONTINUE;
    g_main_loop_quit(main_loop);
    return G_SOURCE_REMOVE;
}

int main(void) {
    jd_traces_set_handler(hand_to_glib);
    jd_traces_set("trace_stdlog");
    GMainLoop *main_loop = g_main_loop_new(NULL, FALSE);
    g_timeout_add(10, tick, main_loop);
    jd_trace(loop, "starting");
    g_main_loop_run(main_loop);
    jd_trace(loop, "ended");
    g_main_loop_unref(main_loop);
    return 0;
}
