/* judder doctor */
#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "recorder/launch/environment.h"
#include "recorder/launch/proc.h"
#include "recorder/launch/settings.h"
#include "recorder/launch/tasks.h"
#include "recorder/perf/perf.h"
#include "recorder/recorder.h"
#include "ui/cli/command.h"
#include "ui/text/printer.h"

/* A kernel setting, or `otherwise` if the kernel lacks that setting. */
static long kernel_setting(const char *name, long otherwise) {
    char text[32];
    return proc_read(text, sizeof text, "/proc/sys/kernel/%s", name) ? strtol(text, NULL, 10) : otherwise;
}

static void finding(const struct printer *printer, bool good, const char *subject, const char *text) {
    print(printer, good ? GOOD : WARNING, "%-4s", good ? "yes" : "no");
    print(printer, STRONG, "%-18s", subject);
    print(printer, PLAIN, "%s", text);
    end_line(printer);
}

static void remedy(const struct printer *printer, const char *before, const char *command) {
    print(printer, PLAIN, "%22s%s", "", before);
    print(printer, CODE, "%s", command);
    end_line(printer);
}

static bool check_recording(const struct printer *printer) {
    struct session session;
    struct error error;
    bool opened = session_open(&session, &error);
    bool works = opened && environment_prepare(&session, &error) && session_publish(&session, &error);
    if (opened)
        session_close(&session);
    finding(printer, works, "recording", works ? "frames, waits and their causes, with no privilege" : error.text);
    struct statvfs room;
    if (works && !statvfs(JD_SHARED_MEMORY, &room) && room.f_bavail * room.f_frsize < JD_SEGMENT_BYTES) {
        finding(printer, false, "shared memory",
                JD_SHARED_MEMORY " has under 32 MiB free, so a busy program may lose records");
        remedy(printer, "For more: ", "sudo mount -o remount,size=512M " JD_SHARED_MEMORY);
    }
    return works;
}

static void check_watching(const struct printer *printer) {
    long scope = kernel_setting("yama/ptrace_scope", 0);
    bool allowed = scope <= 1 || (scope == 2 && !geteuid());
    finding(printer, allowed, "thread states", "stall dumps, and calls that the agent does not wrap");
    if (scope == 1 && geteuid())
        remedy(printer, "For judder attach too: ", "sudo judder attach PID");
    else if (!allowed)
        remedy(printer, scope == 2 ? "To allow them: " : "Only a reboot undoes ",
               scope == 2 ? "sudo sysctl kernel.yama.ptrace_scope=1" : "kernel.yama.ptrace_scope=3");
}

static void check_perf(const struct printer *printer) {
    struct perf perf = {0};
    perf_start(&perf, 1);
    bool by_perf = perf.capabilities & PERF_SAMPLES;
    finding(printer, by_perf || cpu_timers_are_harmless(), "CPU stacks",
            by_perf                     ? "from perf, with no signal"
            : cpu_timers_are_harmless() ? "from a timer signal that interrupts no system call"
                                        : "this kernel's timers could interrupt system calls, so these need perf");

    finding(printer, perf.capabilities & PERF_SWITCHES, "context switches",
            "exactly when each thread was blocked or preempted");
    if (!perf.capabilities && perf.refusal == ENOMEM)
        remedy(printer,
               "There is no locked memory left for perf. For more: ", "sudo sysctl kernel.perf_event_mlock_kb=2048");
    else if (!perf.capabilities &&
             (perf.refusal == ENOSYS || kernel_setting("perf_event_paranoid", LONG_MAX) == LONG_MAX))
        remedy(printer, "This kernel was built without ", "CONFIG_PERF_EVENTS");
    else if (!perf.capabilities && kernel_setting("perf_event_paranoid", 0) > 2)
        remedy(printer, "To allow them: ", "sudo sysctl kernel.perf_event_paranoid=2");
    else if (!perf.capabilities)
        remedy(printer, "A sandbox refuses perf_event_open. In Docker: ", "docker run --cap-add PERFMON ...");

    finding(printer, perf.capabilities & PERF_KERNEL, "kernel stacks",
            "where in the kernel a thread worked or blocked");
    finding(printer, perf.capabilities & PERF_WAKEUPS, "wakers", "who woke each thread, and exactly what held its CPU");
    if (!(perf.capabilities & PERF_WAKEUPS) && geteuid())
        remedy(printer, "For both, with the program still run as you: ",
               "sudo -E judder run -- setpriv --reuid=$(id -u) --regid=$(id -g) --init-groups PROGRAM");
    else if (!(perf.capabilities & PERF_WAKEUPS))
        remedy(printer, "These need tracefs and the machine's own process ids. In Docker: ",
               "docker run --privileged --pid=host ...");
    const char *wanted = getenv("JUDDER_PERF");
    if (perf.capabilities && wanted && !strcmp(wanted, "0"))
        remedy(printer, "JUDDER_PERF=0 keeps judder run from using perf. To use it: ", "unset JUDDER_PERF");
    perf_stop(&perf);
}

static void warn_of_setting(void *printer, const struct setting_warning *warning) {
    print(printer, WARNING, "%-4s", "!");
    print(printer, STRONG, "%-18s", warning->subject);
    print(printer, PLAIN, "%s, which can cause stutter", warning->text);
    end_line(printer);
    if (warning->remedy)
        remedy(printer, "Try: ", warning->remedy);
}

static int run(int count, char **words) {
    if (*read_flags(&DOCTOR_COMMAND, (const struct flag[]){{0}}, count, words, false))
        refuse_usage(&DOCTOR_COMMAND, "doctor takes no arguments");
    struct printer printer = printer_for(stdout);
    bool works = check_recording(&printer);
    finding(&printer, best_clock() == JD_CLOCK_CYCLES, "cycle counter",
            "the cheapest timestamps; without it, each costs a clock_gettime");
    check_watching(&printer);
    check_perf(&printer);
    bool sees_all = read_task_stat(1, 1, &(struct task_stat){0});
    finding(&printer, sees_all, "other processes",
            sees_all ? "the name of whoever took the CPU" : "/proc hides other users' processes (hidepid)");
    check_settings("", warn_of_setting, &printer);
    return finish_output(works ? EXIT_DONE : EXIT_GATE_FAILED);
}

const struct command DOCTOR_COMMAND = {"doctor", "Say what evidence this machine allows, and how to allow more", "",
                                       "judder doctor", run};
