/* Everything that a report can name has a line of advice. */
#include "testing.h"

#include "model/machine.h"
#include "ui/text/findings.h"

static void assert_row(enum advice_topic topic, const char *topic_name, const char *key) {
    if (!find_advice(topic, key)->key)
        fail_msg("src/ui/text/advice_table.c needs the row ADVICE(%s, \"%s\", ...)", topic_name, key);
}

#define ASSERT_ROW(topic, key) assert_row(topic, #topic, key)

TEST(each_kind_of_cause_has_advice) {
    for (enum kind kind = 0; kind < KINDS; kind++)
        ASSERT_ROW(TOPIC_KIND, kind_name(kind));
    for (enum missing missing = MISSING_DETAIL; missing <= MISSING_DROP; missing++)
        ASSERT_ROW(TOPIC_MISSING, missing_key(missing));
    for (enum outsider_kind kind = OUTSIDER_NONE + 1; kind < OUTSIDER_KINDS; kind++)
        ASSERT_ROW(TOPIC_OUTSIDER, outsider_key(kind));
    for (enum handicap handicap = HANDICAP_NONE + 1; handicap < HANDICAPS; handicap++)
        ASSERT_ROW(TOPIC_HANDICAP, handicap_key(handicap));
}

TEST(each_activity_has_advice) {
    for (size_t index = 0; known_activity_at(index); index++)
        ASSERT_ROW(TOPIC_ACTIVITY, known_activity_at(index)->key);
}

TEST(each_finding_has_advice) {
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        if (kind != FINDING_MACHINE)
            ASSERT_ROW(TOPIC_FINDING, finding_key(kind));
    for (enum condition condition = 0; condition < CONDITIONS; condition++)
        ASSERT_ROW(TOPIC_CONDITION, condition_words(condition)->key);
}

TEST(a_slow_stream_is_told_to_do_less_work_only_if_work_was_found) {
    struct finding finding = {.kind = FINDING_SLOW};
    assert_string_equal(advice_for_finding(&finding)->key, "slow with no cost");
    finding.slow.cost = (struct frame_cost){.thread_group.name = "game", .activity = ACTIVITY_CPU};
    assert_string_equal(advice_for_finding(&finding)->key, "slow");
    finding.slow.cost.activity = ACTIVITY_BLOCKED;
    finding.slow.awaited = (struct frame_cost){.thread_group.name = "worker", .activity = ACTIVITY_RUNNABLE};
    assert_string_equal(advice_for_finding(&finding)->key, "preempted");
}

/* A program that waits for a stopped compositor has late frames too, so the line must hold either way. */
TEST(advice_on_the_screen_speaks_only_of_the_pictures_that_were_held_up) {
    const char *line = advice_for_finding(&(struct finding){.kind = FINDING_SCREEN})->line;
    assert_non_null(strstr(line, "after the program handed them over"));
    assert_null(strstr(line, "on time"));
}

#define ASSERT_CASE(key_wanted, ...) \
    assert_string_equal(advice_for_cause(&(struct cause){__VA_ARGS__})->key, key_wanted)

TEST(a_cause_gets_the_closest_line) {
    ASSERT_CASE("io", .kind = KIND_IO);
    ASSERT_CASE("file", .kind = KIND_IO, .text = "/saves/1.dat");
    ASSERT_CASE("io", .kind = KIND_IO, .wait = JD_WAIT_POLL, .text = "/run/user/1000/bus (dbus-daemon)");
    ASSERT_CASE("display server", .kind = KIND_IO, .wait = JD_WAIT_POLL, .text = "/run/user/1000/wayland-0 (weston)");
    ASSERT_CASE("device", .kind = KIND_IO, .text = "/sys/class/power_supply/BAT0/capacity");
    ASSERT_CASE("fsync", .kind = KIND_IO, .wait = JD_WAIT_SYNC, .text = "/saves/1.dat");
    ASSERT_CASE("round trips", .kind = KIND_IO, .round_trips = 40, .outsider.kind = OUTSIDER_BUSY_PEER);
    ASSERT_CASE("recorded peer", .kind = KIND_IO, .peer.kind = KIND_CPU, .outsider.kind = OUTSIDER_BUSY_PEER);
    ASSERT_CASE("busy peer", .kind = KIND_IO, .outsider.kind = OUTSIDER_BUSY_PEER);
    ASSERT_CASE("standard output", .kind = KIND_IO, .outsider.flags = OUTSIDER_READS_OUTPUT);
    ASSERT_CASE("file lock", .kind = KIND_IO, .outsider.flags = OUTSIDER_HOLDS_LOCK);
    ASSERT_CASE("wineserver", .kind = KIND_IO, .wait = JD_WAIT_WINESERVER);
    ASSERT_CASE("split lock", .kind = KIND_IO, .wait = JD_WAIT_SPLIT_LOCK);
    ASSERT_CASE("address space lock", .kind = KIND_IO, .wait = JD_WAIT_ADDRESS_SPACE);
    ASSERT_CASE("lock holder", .kind = KIND_SLEEP, .via_count = 1, .via[0].wait = JD_WAIT_MUTEX);
    ASSERT_CASE("interpreter lock", .kind = KIND_CPU, .via_count = 1, .via[0].wait = JD_WAIT_INTERPRETER);
    ASSERT_CASE("awaited timeout", .kind = KIND_TIMEOUT, .via_count = 1, .via[0].wait = JD_WAIT_CONDITION);
    ASSERT_CASE("frame cap", .kind = KIND_SLEEP, .frame_cap = true);
    ASSERT_CASE("slower CPU", .kind = KIND_CPU, .slowdown = 2);
    ASSERT_CASE("unplaced work", .kind = KIND_CPU, .vague = true);
    ASSERT_CASE("many small costs", .kind = KIND_CPU, .several_count = 1);
    ASSERT_CASE("declared state", .kind = KIND_CPU, .state = "host");
    ASSERT_CASE("faults on a file", .kind = KIND_FAULTS, .text = "/data/world.pak");
    ASSERT_CASE("faults after a fork", .kind = KIND_FAULTS, .after_fork = true);
    ASSERT_CASE("GPU", .kind = KIND_PRESENT, .on_gpu = true);
    ASSERT_CASE("display server", .kind = KIND_PRESENT, .outsider.flags = OUTSIDER_IS_DISPLAY);
    ASSERT_CASE("quota", .kind = KIND_PREEMPTED, .outsider.kind = OUTSIDER_QUOTA);
    ASSERT_CASE("nice", .kind = KIND_PREEMPTED, .outsider = {OUTSIDER_PROCESS, .handicap = HANDICAP_NICE});
    ASSERT_CASE("recorder", .kind = KIND_PREEMPTED,
                .outsider = {OUTSIDER_PROCESS, HANDICAP_NICE, .flags = OUTSIDER_IS_RECORDER});
    ASSERT_CASE("work with no CPU", .kind = KIND_PREEMPTED, .extra_work_ns = 1);
    ASSERT_CASE("waker", .kind = KIND_UNKNOWN, .missing = MISSING_WAKER);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_cause_has_advice),
        cmocka_unit_test(each_activity_has_advice),
        cmocka_unit_test(each_finding_has_advice),
        cmocka_unit_test(a_slow_stream_is_told_to_do_less_work_only_if_work_was_found),
        cmocka_unit_test(advice_on_the_screen_speaks_only_of_the_pictures_that_were_held_up),
        cmocka_unit_test(a_cause_gets_the_closest_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
