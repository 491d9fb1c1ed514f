#include "recorder/launch/settings.h"

#include <fnmatch.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/array.h"
#include "base/memory.h"
#include "model/catalog.h"
#include "recorder/launch/proc.h"

#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define CPUFREQ "/sys/devices/system/cpu/cpu0/cpufreq/"

enum { MAX_GPUS = 4 };

static bool read_line(const char *root, const char *path, char line[SETTING_BYTES]) {
    proc_read(line, SETTING_BYTES, "%s%s", root, path);
    line[strcspn(line, "\n")] = '\0';
    return line[0];
}

bool read_clocksource(const char *root, char name[SETTING_BYTES]) {
    return read_line(root, CLOCKSOURCE, name);
}

bool clocksource_is_slow(const char *name) {
    return !strcmp(name, "hpet") || !strcmp(name, "acpi_pm") || !strcmp(name, "jiffies");
}

/* ---- The description ---- */

static void append(char list[SETTING_BYTES], const char *item) {
    size_t length = strlen(list);
    if (item[0] && !strstr(list, item))
        snprintf(list + length, SETTING_BYTES - length, "%s%s", length ? " " : "", item);
}

/* Only the first lines of cpuinfo are read, since the kernel does work for each CPU in it. */
static void name_cpu(const char *root, char text[SETTING_BYTES]) {
    char info[512], model[SETTING_BYTES];
    const char *line = proc_read(info, sizeof info, "%s/proc/cpuinfo", root) ? strstr(info, "model name") : NULL;
    if ((!line || sscanf(line, "model name : %100[^\n]", model) != 1) &&
        !read_line(root, "/sys/firmware/devicetree/base/model", model))
        strcpy(model, "unknown");
    snprintf(text, SETTING_BYTES, "%.100s (%ld CPUs)", model, sysconf(_SC_NPROCESSORS_ONLN));
}

static void list_gpu_drivers(const char *root, char list[SETTING_BYTES]) {
    for (int card = 0; card < MAX_GPUS; card++) {
        char *path = format_string("%s/sys/class/drm/card%d/device/driver", root, card);
        char target[256] = "";
        if (readlink(path, target, sizeof target - 1) > 0)
            append(list, base_name(target));
        free(path);
    }
}

/* The entries of a variable, without their folders and without judder's own. */
static void list_additions(const char *variable, char list[SETTING_BYTES]) {
    const char *value = getenv(variable);
    char *copy = copy_string(value ? value : "");
    for (char *rest = copy, *entry; (entry = strsep(&rest, ": ,"));)
        if (!strcasestr(base_name(entry), "judder"))
            append(list, base_name(entry));
    free(copy);
}

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && value[0] && strcmp(value, "0") != 0;
}

/* Overlays that switch themselves on by a variable of their own. */
static void list_implicit_layers(char list[SETTING_BYTES]) {
    static const char *const SWITCHES[][2] = {{"MANGOHUD", "MangoHud"},
                                              {"ENABLE_VKBASALT", "vkBasalt"},
                                              {"OBS_VKCAPTURE", "obs-vkcapture"},
                                              {"ENABLE_GAMESCOPE_WSI", "gamescope"},
                                              {"ENABLE_VK_LAYER_VALVE_steam_overlay_1", "steam-overlay"}};
    for (size_t index = 0; index < COUNT_OF(SWITCHES); index++)
        if (is_set(SWITCHES[index][0]))
            append(list, SWITCHES[index][1]);
}

void describe_machine(const char *root, fact_callback *on_fact, void *context) {
    enum { KERNEL, CPU, GOVERNOR, SCHEDULER, CLOCK, GPU, DISPLAY, PRELOADS, LAYERS, FACTS };
    static const char *const KEYS[FACTS] = {"kernel",     "CPU",     "governor", "scheduler", "clocksource",
                                            "GPU driver", "display", "preloads", "layers"};
    char values[FACTS][SETTING_BYTES] = {""};
    struct utsname system;
    if (!uname(&system))
        snprintf(values[KERNEL], SETTING_BYTES, "%s %s", system.release, system.machine);
    name_cpu(root, values[CPU]);
    read_line(root, CPUFREQ "scaling_governor", values[GOVERNOR]);
    if (!read_line(root, "/sys/kernel/sched_ext/root/ops", values[SCHEDULER]))
        append(values[SCHEDULER], "default");
    read_clocksource(root, values[CLOCK]);
    list_gpu_drivers(root, values[GPU]);
    append(values[DISPLAY], is_set("WAYLAND_DISPLAY") ? "Wayland" : is_set("DISPLAY") ? "X11" : "");
    list_additions("LD_PRELOAD", values[PRELOADS]);
    list_additions("VK_INSTANCE_LAYERS", values[LAYERS]);
    list_additions("VK_LOADER_LAYERS_ENABLE", values[LAYERS]);
    list_implicit_layers(values[LAYERS]);
    for (size_t index = 0; index < FACTS; index++)
        if (values[index][0])
            on_fact(context, KEYS[index], values[index]);
}

/* ---- Warnings ---- */

/* A row applies if its file matches the pattern, and its second file, if it has one, matches that one's. */
static const struct risky_setting {
    const char *path, *pattern, *second_path, *second_pattern;
    struct setting_warning warning;
} RISKY[] = {
    /* With a driver that manages the frequency itself, "powersave" is the ordinary governor. */
    {CPUFREQ "scaling_governor",
     "powersave",
     CPUFREQ "scaling_driver",
     "!(intel_pstate|amd-pstate-epp)",
     {"CPU governor", "powersave holds the CPU at its lowest frequency", "sudo cpupower frequency-set -g schedutil"}},
    {CPUFREQ "energy_performance_preference", "power",
     .warning = {"power profile", "saving power makes the CPU slow to speed up", "powerprofilesctl set balanced"}},
    {"/sys/kernel/mm/transparent_hugepage/defrag",
     "\\[always\\]*",
     "/sys/kernel/mm/transparent_hugepage/enabled",
     "!(*\\[never\\]*)",
     {"huge pages", "a page fault may wait while the kernel compacts memory",
      "echo defer | sudo tee /sys/kernel/mm/transparent_hugepage/defrag"}},
    {"/proc/sys/kernel/split_lock_mitigate",
     "1",
     "/proc/cpuinfo",
     "*split_lock_detect*",
     {"split locks", "a thread that makes one is put to sleep for 10 ms", "sudo sysctl kernel.split_lock_mitigate=0"}},
    {"/sys/devices/platform/soc/soc:firmware/get_throttled", "[13579bdf]????",
     .warning = {"power supply", "the voltage has been too low since boot, which slows the CPU", NULL}},
};

static bool file_matches(const char *root, const char *path, const char *pattern) {
    char text[4096];
    size_t length = proc_read(text, sizeof text, "%s%s", root, path) ? strlen(text) : 0;
    if (length && text[length - 1] == '\n')
        text[length - 1] = '\0';
    return length && !fnmatch(pattern, text, FNM_EXTMATCH);
}

void check_settings(const char *root, warning_callback *on_warning, void *context) {
    static const struct setting_warning SLOW_CLOCK = {"clocksource",
                                                      "each reading of the clock takes a microsecond or more",
                                                      "sudo dmesg | grep -i -e tsc -e clocksource"};
    char clocksource[SETTING_BYTES];
    if (read_clocksource(root, clocksource) && clocksource_is_slow(clocksource))
        on_warning(context, &SLOW_CLOCK);
    for (const struct risky_setting *row = RISKY; row < RISKY + COUNT_OF(RISKY); row++)
        if (file_matches(root, row->path, row->pattern) &&
            (!row->second_path || file_matches(root, row->second_path, row->second_pattern)))
            on_warning(context, &row->warning);
}
