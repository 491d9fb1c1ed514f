/* Hardware and settings that the test machine may lack, on stand-in /proc and /sys trees. */
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "testing.h"

#include "base/memory.h"
#include "recorder/launch/proc.h"
#include "recorder/launch/settings.h"
#include "recorder/sources/cpu/quota.h"
#include "recorder/sources/machine/sensors.h"
#include "recorder/sources/proc/blocked_calls.h"

#define CPU0 "/sys/devices/system/cpu/cpu0/"
#define PI "/sys/devices/platform/soc/soc:firmware/get_throttled"
#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

static char root[32];
static struct sensors sensors;
static char *told;

static int begin(void **state) {
    (void)state;
    sensors = (struct sensors){.root = mkdtemp(strcpy(root, "/tmp/judder-machine-XXXXXX"))};
    told = copy_string("");
    return !sensors.root;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int end(void **state) {
    (void)state;
    sensors_free(&sensors);
    free(told);
    return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text) {
    char *path = format_string("%s%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0 && !fclose(file));
    free(path);
}

static struct machine_entry read_next(void) {
    return sensors_read(&sensors, 0, sensors.read_ns + 250 * MILLISECOND);
}

/* Some levels are read only once a second. */
static uint32_t active_within_a_second(void) {
    for (int reading = 0; reading < 3; reading++)
        read_next();
    return read_next().active;
}

TEST(missing_and_strange_files_leave_conditions_unwatched) {
    assert_int_equal(read_next().watched, 0);
    put("/proc/vmstat", "pswpin_new_style: 7\n");
    put("/proc/pressure/memory", "a new format\n");
    put("/proc/diskstats", "8 0 sda 1 2\n");
    put(CPU0 "cpufreq/scaling_cur_freq", "<unknown>\n");
    assert_int_equal(read_next().watched, 0);
}

TEST(a_counter_is_active_while_it_rises) {
    put("/proc/vmstat",
        "pswpin 9000\npswpout 9000\npgscan_direct_throttle 5\npgscan_direct 700\ncompact_migrate_scanned 1\n");
    put("/proc/pressure/memory", "some avg10=0.00 avg60=0.00 avg300=0.00 total=5000000\nfull total=1\n");
    assert_int_equal(read_next().active, 0);
    put("/proc/vmstat",
        "pswpin 9100\npswpout 9000\npgscan_direct_throttle 500\npgscan_direct 701\ncompact_migrate_scanned 900\n");
    put("/proc/pressure/memory", "some avg10=0.00 avg60=0.00 avg300=0.00 total=5040000\nfull total=1\n");
    assert_int_equal(read_next().active,
                     1 << CONDITION_SWAPPING | 1 << CONDITION_COMPACTION | 1 << CONDITION_MEMORY_PRESSURE);
    assert_int_equal(read_next().active, 0);
}

TEST(the_busiest_disk_is_named_and_not_its_partition) {
    put("/proc/diskstats", " 8 0 sda 1 0 0 0 0 0 0 0 0 100 0\n 259 0 nvme0n1 1 0 0 0 0 0 0 0 0 100 0\n"
                           " 259 1 nvme0n1p1 1 0 0 0 0 0 0 0 0 100 0\n");
    assert_null(read_next().disk);
    put("/proc/diskstats", " 8 0 sda 1 0 0 0 0 0 0 0 0 190 0\n 259 0 nvme0n1 1 0 0 0 0 0 0 0 0 340 0\n"
                           " 259 1 nvme0n1p1 1 0 0 0 0 0 0 0 0 340 0\n");
    assert_string_equal(read_next().disk, "nvme0n1");
}

TEST(a_pc_tells_its_frequency_and_its_throttling) {
    put(CPU0 "cpufreq/cpuinfo_max_freq", "4000000\n");
    put(CPU0 "cpufreq/scaling_cur_freq", "3600000\n");
    put(CPU0 "thermal_throttle/package_throttle_total_time_ms", "80\n");
    assert_int_equal(read_next().active, 0);
    put(CPU0 "cpufreq/scaling_cur_freq", "800000\n");
    put(CPU0 "thermal_throttle/package_throttle_total_time_ms", "120\n");
    assert_int_equal(read_next().active, 1 << CONDITION_LOW_FREQUENCY | 1 << CONDITION_THERMAL);
}

TEST(a_raspberry_pi_tells_low_voltage_from_heat_and_from_the_past) {
    put(PI, "50000\n");
    assert_int_equal(active_within_a_second(), 0);
    put(PI, "50005\n");
    assert_int_equal(active_within_a_second(), 1 << CONDITION_POWER);
    put(PI, "80008\n");
    assert_int_equal(active_within_a_second(), 1 << CONDITION_THERMAL);
}

TEST(a_clocksource_may_turn_slow) {
    put(CLOCKSOURCE, "tsc\n");
    assert_int_equal(active_within_a_second(), 0);
    put(CLOCKSOURCE, "hpet\n");
    assert_int_equal(active_within_a_second(), 1 << CONDITION_SLOW_CLOCK);
}

TEST(a_sleep_in_a_trap_is_the_split_lock_penalty) {
    assert_int_equal(wait_in_kernel("split_lock_warn", &(struct thread_state){.in_call = false}), JD_WAIT_SPLIT_LOCK);
    assert_int_equal(wait_in_kernel("msleep_interruptible", &(struct thread_state){.in_call = true, .call = -2}),
                     JD_WAIT_NONE);
}

static void assert_throttled(const char *stat_file, const char *before, const char *after, const char *name) {
    struct quotas quotas = {0};
    int64_t ns;
    put(stat_file, before);
    quotas_find(&quotas, root, 7);
    assert_null(quotas_read(&quotas, &ns));
    put(stat_file, after);
    assert_string_equal(quotas_read(&quotas, &ns), name);
    assert_int_equal(ns, 80 * MILLISECOND);
    quotas_free(&quotas);
}

TEST(a_quota_of_version_2_may_lie_higher_up) {
    put("/proc/7/cgroup", "0::/games.slice/quake.scope\n");
    put("/sys/fs/cgroup/games.slice/quake.scope/cpu.max", "max 100000\n");
    put("/sys/fs/cgroup/games.slice/cpu.max", "20000 100000\n");
    assert_throttled("/sys/fs/cgroup/games.slice/cpu.stat", "usage_usec 9\nthrottled_usec 1000\n",
                     "usage_usec 9\nthrottled_usec 81000\n", "/games.slice");
}

#define SCOPE "/machine.slice/libpod-0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef.scope/container"

TEST(a_quota_is_found_under_a_long_name) {
    put("/proc/7/cgroup", "0::" SCOPE "\n");
    put("/sys/fs/cgroup" SCOPE "/cpu.max", "20000 100000\n");
    assert_throttled("/sys/fs/cgroup" SCOPE "/cpu.stat", "throttled_usec 1000\n", "throttled_usec 81000\n", SCOPE);
}

/* The kernel gives out smaps as it does vmstat and diskstats, and smaps is long on every machine. */
TEST(a_kernel_file_is_read_past_its_first_page) {
    char text[8 << 10];
    assert_true(proc_read(text, sizeof text, "/proc/self/smaps"));
    assert_int_equal(strlen(text), sizeof text - 1);
}

TEST(a_container_of_version_1_sees_its_own_cgroup_at_the_top) {
    put("/proc/7/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f2e\n");
    put("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
    assert_throttled("/sys/fs/cgroup/cpu/cpu.stat", "throttled_time 0\n", "throttled_time 80000000\n", "/");
}

static void tell(void *context, const char *key, const char *value) {
    (void)context;
    char *longer = format_string("%s%s=%s;", told, key, value);
    free(told);
    told = longer;
}

static void tell_warning(void *context, const struct setting_warning *warning) {
    tell(context, "warning", warning->subject);
}

TEST(the_description_has_the_governor_the_scheduler_and_the_driver) {
    put("/proc/cpuinfo", "processor\t: 0\nmodel name\t: Example CPU 9000\n");
    put(CPU0 "cpufreq/scaling_governor", "schedutil\n");
    put("/sys/kernel/sched_ext/root/ops", "lavd\n");
    put("/sys/class/drm/card1/device/vendor", "");
    char *driver = format_string("%s/sys/class/drm/card1/device/driver", root);
    assert_int_equal(symlink("../../bus/pci/drivers/amdgpu", driver), 0);
    free(driver);
    describe_machine(root, tell, NULL);
    assert_non_null(strstr(told, "CPU=Example CPU 9000 ("));
    assert_non_null(strstr(told, "governor=schedutil;scheduler=lavd;GPU driver=amdgpu;"));
}

TEST(only_risky_settings_get_a_warning) {
    put(CLOCKSOURCE, "tsc\n");
    put(CPU0 "cpufreq/scaling_governor", "powersave\n");
    put(CPU0 "cpufreq/scaling_driver", "intel_pstate\n");
    put("/sys/kernel/mm/transparent_hugepage/defrag", "[always] defer madvise never\n");
    put("/sys/kernel/mm/transparent_hugepage/enabled", "always madvise [never]\n");
    put("/proc/sys/kernel/split_lock_mitigate", "1\n");
    put("/proc/cpuinfo", "flags\t: fpu sse\n");
    put(PI, "80000\n");
    check_settings(root, tell_warning, NULL);
    assert_string_equal(told, "");
    put(CLOCKSOURCE, "acpi_pm\n");
    put(CPU0 "cpufreq/scaling_driver", "acpi-cpufreq\n");
    put("/sys/kernel/mm/transparent_hugepage/enabled", "[always] madvise never\n");
    put("/proc/cpuinfo", "flags\t: fpu split_lock_detect sse\n");
    put(PI, "50000\n");
    check_settings(root, tell_warning, NULL);
    assert_string_equal(
        told, "warning=clocksource;warning=CPU governor;warning=huge pages;warning=split locks;warning=power supply;");
}

#define IN_TREE(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_TREE(missing_and_strange_files_leave_conditions_unwatched),
        IN_TREE(a_counter_is_active_while_it_rises),
        IN_TREE(the_busiest_disk_is_named_and_not_its_partition),
        IN_TREE(a_pc_tells_its_frequency_and_its_throttling),
        IN_TREE(a_raspberry_pi_tells_low_voltage_from_heat_and_from_the_past),
        IN_TREE(a_clocksource_may_turn_slow),
        IN_TREE(a_sleep_in_a_trap_is_the_split_lock_penalty),
        IN_TREE(a_quota_of_version_2_may_lie_higher_up),
        IN_TREE(a_quota_is_found_under_a_long_name),
        IN_TREE(a_kernel_file_is_read_past_its_first_page),
        IN_TREE(a_container_of_version_1_sees_its_own_cgroup_at_the_top),
        IN_TREE(the_description_has_the_governor_the_scheduler_and_the_driver),
        IN_TREE(only_risky_settings_get_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
