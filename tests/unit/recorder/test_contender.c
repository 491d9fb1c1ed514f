/* Who is blamed for a thread's lack of CPU, on simulated readings. */
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "testing.h"

#include "recorder/sources/cpu/contender.h"

static const int64_t NOW_NS = 10 * SECOND;
static const struct victim GAME = {100, 100, .stat.cpu = 1, .earlier_cpu = 1,
                                   .rise_since_ns = NOW_NS - 8 * MILLISECOND};

static struct runner runner(uint32_t pid, const char *name, uint32_t cpu, int64_t used_ms) {
    struct runner made = {pid, pid + 1, .stat.cpu = cpu, .used_ns = used_ms * MILLISECOND};
    snprintf(made.process, sizeof made.process, "%s", name);
    snprintf(made.stat.name, sizeof made.stat.name, "%s-thread", name);
    return made;
}

static struct outsider choose(struct victim victim, struct runner *runners, size_t count) {
    return choose_contender(&victim, &(runner_array){runners, count, 0}, NOW_NS).outsider;
}

TEST(a_process_on_another_cpu_is_not_blamed) {
    struct runner runners[] = {runner(200, "encoder", 0, 8), runner(300, "indexer", 1, 5)};
    assert_int_equal(choose(GAME, runners, 1).kind, OUTSIDER_NONE);
    assert_string_equal(choose(GAME, runners, 2).name, "indexer");
    assert_int_equal(choose(GAME, runners, 2).id, 300);
}

TEST(namesakes_count_together_and_lose_their_id) {
    struct runner runners[] = {runner(200, "cc1", 1, 3), runner(300, "cc1", 1, 3), runner(400, "make", 1, 4)};
    struct outsider found = choose(GAME, runners, 3);
    assert_string_equal(found.name, "cc1");
    assert_int_equal(found.id, 0);
    assert_int_equal(found.flags, OUTSIDER_AMONG_OTHERS);
}

TEST(one_that_was_seen_comes_before_one_that_is_inferred) {
    struct runner runners[] = {runner(200, "cron", 1, 90), runner(300, "kswapd0", 1, 6)};
    runners[0].is_inferred = runners[1].stat.is_kernel_thread = true;
    assert_int_equal(choose(GAME, runners, 1).flags, OUTSIDER_INFERRED);
    assert_int_equal(choose(GAME, runners, 2).kind, OUTSIDER_KERNEL_THREAD);
    assert_int_equal(choose(GAME, runners, 2).flags, 0);
}

TEST(the_recorder_knows_itself_and_is_no_suspect_for_running_as_it_looks) {
    uint32_t pid = (uint32_t)getpid();
    struct runner own = runner(pid, "judder", 1, 8);
    assert_int_equal(choose((struct victim){pid + 2, pid + 2, .stat.cpu = 1}, &own, 1).flags, OUTSIDER_IS_RECORDER);

    usleep(1000); /* the kernel books a thread's time when it leaves the CPU */
    struct process_time time = {pid, .since_ns = NOW_NS - SECOND, NOW_NS, 10 * MILLISECOND, .usual_share = 0.01};
    struct runners runners = {0};
    runners_find(&runners, &(struct process_times){.all = {&time, 1, 1}}, NOW_NS);
    assert_int_equal(runners.found.count, read_task_cpu_ns(pid, pid) > 0);
    ARRAY_EACH (found, runners.found)
        assert_true(found->is_inferred && !found->used_ns);
    runners_free(&runners);
}

TEST(the_victims_own_settings_are_told) {
    struct runner own = runner(GAME.pid, "game", 1, 8);
    struct victim victim = GAME;
    assert_string_equal(choose(victim, &own, 1).name, "game-thread");
    assert_int_equal(choose(victim, &own, 1).handicap, HANDICAP_NONE);
    victim.misses_idle_cpu = true;
    assert_int_equal(choose(victim, &own, 1).handicap, HANDICAP_AFFINITY);
    own.stat.nice = -5;
    assert_int_equal(choose(victim, &own, 1).handicap, HANDICAP_NICE);
    own.stat.policy = SCHED_FIFO;
    assert_int_equal(choose(victim, &own, 1).handicap, HANDICAP_REAL_TIME);
    victim.stat.policy = SCHED_IDLE;
    assert_int_equal(choose(victim, &own, 1).handicap, HANDICAP_IDLE_POLICY);
}

TEST(stolen_time_and_interrupts_come_from_the_cpus_own_line) {
    struct cpu_counters before = {0}, after = {0};
    parse_cpu_counters(&before, "cpu  9 9 9 9 9 9 9 9\ncpu0 1 0 1 50 0 1 1 1 0 0\ncpu1 1 0 1 50 0 1 1 1 0 0\nintr 5\n");
    parse_cpu_counters(&after, "cpu  9 9 9 9 9 9 9 9\ncpu0 1 0 1 50 0 2 4 1 0 0\ncpu1 1 0 1 50 0 1 1 6 0 0\nintr 5\n");
    struct runner trifle = runner(200, "shell", 1, 2);
    struct victim victim = GAME;
    victim.rise = cpu_counter_rise(&before, &after, 1);
    assert_int_equal(choose(victim, &trifle, 1).kind, OUTSIDER_HYPERVISOR);
    victim.rise = cpu_counter_rise(&before, &after, 0);
    assert_int_equal(choose(victim, &trifle, 1).kind, OUTSIDER_INTERRUPTS);
    victim.rise = cpu_counter_rise(&before, &after, 2);
    assert_int_equal(choose(victim, &trifle, 1).kind, OUTSIDER_PROCESS);
    ARRAY_FREE(before.cpus);
    ARRAY_FREE(after.cpus);
}

TEST(a_name_may_hold_brackets_and_a_short_file_is_refused) {
    struct task_stat stat;
    assert_true(
        parse_task_stat("7 (a) R (b) S 3 7 7 0 -1 2097216 0 0 0 0 1 2 0 0 20 -5 1 0 9 0 0 18446744073709551615 0 0 0 0 "
                        "0 0 0 0 0 0 0 0 17 6 0 5 0 0\n",
                        &stat));
    assert_string_equal(stat.name, "a) R (b");
    assert_true(stat.state == 'S' && stat.parent == 3 && stat.is_kernel_thread && stat.nice == -5);
    assert_true(stat.cpu == 6 && stat.policy == SCHED_IDLE);
    assert_false(parse_task_stat("7 (a) S 3 7", &stat));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_on_another_cpu_is_not_blamed),
        cmocka_unit_test(namesakes_count_together_and_lose_their_id),
        cmocka_unit_test(one_that_was_seen_comes_before_one_that_is_inferred),
        cmocka_unit_test(the_recorder_knows_itself_and_is_no_suspect_for_running_as_it_looks),
        cmocka_unit_test(the_victims_own_settings_are_told),
        cmocka_unit_test(stolen_time_and_interrupts_come_from_the_cpus_own_line),
        cmocka_unit_test(a_name_may_hold_brackets_and_a_short_file_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
