#include "inprocess/writer/footprint.h"

#include <sys/resource.h>
#include <time.h>

#include "inprocess/writer/system.h"
#include "wire/session.h"

static uint64_t known_start_ns;
static long known_pid;

/* The kernel's figure is coarse. A process that has been busy from its start can do better, by its CPU time. */
static uint64_t start_ns(uint64_t busy_since_ns) {
    long pid = SYSTEM_CALL(SYS_getpid);
    if (ACQUIRE(known_pid) != pid) {
        char stat[512];
        uint64_t coarse_ns = jd_parse_start_ns(jd_read_text("/proc/self/stat", stat, sizeof stat));
        STORE(known_start_ns, !coarse_ns || busy_since_ns - coarse_ns < JD_START_STEP_NS ? busy_since_ns : coarse_ns);
        RELEASE(known_pid, pid);
    }
    return LOAD(known_start_ns);
}

/* getrusage is the second choice, since its peak may be that of the program which started this one. */
static uint64_t peak_rss(void) {
    char status[JD_STATUS_BYTES];
    uint64_t bytes = jd_parse_peak_rss(jd_read_text("/proc/self/status", status, sizeof status));
    struct rusage usage = {0};
    if (!bytes)
        SYSTEM_CALL(SYS_getrusage, RUSAGE_SELF, &usage);
    return bytes ? bytes : (uint64_t)usage.ru_maxrss * 1024;
}

struct jd_footprint jd_own_footprint(void) {
    uint64_t cpu_ns = jd_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    uint64_t now_ns = jd_clock_ns(CLOCK_BOOTTIME);
    uint64_t began_ns = start_ns(now_ns - cpu_ns);
    return (struct jd_footprint){now_ns > began_ns ? now_ns - began_ns : 0, cpu_ns, peak_rss()};
}
