/* Adds up made-up slices. */
#include "testing.h"

#include "analysis/profile/profile_functions.h"
#include "analysis/profile/profile_tree.h"
#include "base/units.h"

struct bench {
    struct catalog catalog;
    struct profile profile;
    int64_t from_ns, to_ns;
    struct entry slice;
};

/* Outermost first, a letter a function: lower case if it is inlined, and '?' first if the root is missing. */
static const struct stack *stack_of(struct bench *bench, const char *letters) {
    const char *none = catalog_string(&bench->catalog, "");
    const struct stack *stack = NULL;
    for (const char *at = letters + (*letters == '?'); *at; at++) {
        struct location location = {catalog_name(&bench->catalog, at, 1), none, none, none,
                                    .flags = *at >= 'a' ? LOCATION_INLINED : 0};
        stack = catalog_stack(&bench->catalog, stack, catalog_location(&bench->catalog, &location), *letters == '?');
    }
    return stack;
}

static void add(struct bench *bench, const struct entry *entry) {
    profile_add(&bench->profile, entry, bench->from_ns, bench->to_ns ? bench->to_ns : TIME_MAX);
}

static void slice(struct bench *bench, int64_t end_ns, struct slice_entry head) {
    bench->slice = (struct entry){ENTRY_SLICE, end_ns, .slice = head};
    add(bench, &bench->slice);
}

static void spend(struct bench *bench, const char *letters, struct spent_entry spent) {
    spent.stack = stack_of(bench, letters);
    spent.process = spent.thread = catalog_string(&bench->catalog, "game");
    spent.repeated = bench->slice.slice.repeated;
    add(bench, &(struct entry){ENTRY_SPENT, bench->slice.time_ns, .spent = spent});
}

static struct profile_function row(struct bench *bench, const char *name) {
    profile_function_array rows = profile_functions(&bench->profile, &(struct profile_filter){0});
    struct profile_function found = {0};
    ARRAY_EACH (each, rows)
        found = strcmp(each->name, name) ? found : *each;
    ARRAY_FREE(rows);
    return found;
}

static void clear(struct bench *bench) {
    profile_free(&bench->profile);
    catalog_free(&bench->catalog);
}

TEST(recursion_counts_once_and_inlined_code_is_its_hosts) {
    struct bench bench = {0};
    slice(&bench, SECOND, (struct slice_entry){0});
    spend(&bench, "MABABBij", (struct spent_entry){.ns = 5});
    spend(&bench, "MA", (struct spent_entry){.ns = 2});
    spend(&bench, "?B", (struct spent_entry){.ns = 1});
    spend(&bench, "MA", (struct spent_entry){.ns = 100, .activity = ACTIVITY_BLOCKED});
    profile_finish(&bench.profile);
    assert_true(row(&bench, "A").total.ns == 7 && row(&bench, "A").self.ns == 2);
    assert_true(row(&bench, "B").total.ns == 6 && row(&bench, "B").self.ns == 6 && row(&bench, "B").incomplete_ns == 1);
    assert_true(row(&bench, "j").inlined_self.ns == 5 && !row(&bench, "j").self.ns && row(&bench, "j").only_inlined);
    assert_true(row(&bench, "i").total.ns == 5 && !row(&bench, "i").inlined_self.ns);

    struct profile_node *root = profile_tree(&bench.profile, &(struct profile_filter){0});
    assert_true(root->total.ns == 8 && root->children.count == 2);
    assert_string_equal(root->children.items[1]->name, PROFILE_INCOMPLETE);
    profile_tree_free(root);
    clear(&bench);
}

TEST(the_excess_is_of_a_mean_hitch_over_a_mean_frame) {
    struct bench bench = {0};
    slice(&bench, SECOND, (struct slice_entry){.frames = {.on_time = 50, .hitches = 2}});
    spend(&bench, "A", (struct spent_entry){.ns = 500, .during = DURING_ON_TIME});
    spend(&bench, "A", (struct spent_entry){.ns = 80, .during = DURING_HITCH});
    spend(&bench, "A", (struct spent_entry){.ns = 9000});
    profile_finish(&bench.profile);
    struct profile_amount total = row(&bench, "A").total;
    assert_int_equal(profile_excess_ns(&bench.profile, &total), 40 - 10);
    clear(&bench);
}

/* The file begins with a sum of the first two seconds, and has another after the third. */
static int64_t total_between(int64_t from_ns, int64_t to_ns, bool loses_second_head) {
    struct bench bench = {.from_ns = from_ns, .to_ns = to_ns};
    slice(&bench, 2 * SECOND, (struct slice_entry){.repeated = true});
    spend(&bench, "A", (struct spent_entry){.ns = 1});
    slice(&bench, 3 * SECOND, (struct slice_entry){.start_ns = 2 * SECOND});
    spend(&bench, "A", (struct spent_entry){.ns = 10});
    bench.slice.slice = (struct slice_entry){.repeated = true};
    if (!loses_second_head)
        add(&bench, &bench.slice);
    spend(&bench, "A", (struct spent_entry){.ns = 11});
    slice(&bench, 4 * SECOND, (struct slice_entry){.start_ns = 3 * SECOND});
    spend(&bench, "A", (struct spent_entry){.ns = 100});
    profile_finish(&bench.profile);
    int64_t ns = row(&bench, "A").total.ns;
    clear(&bench);
    return ns;
}

TEST(a_repeated_slice_counts_only_first_and_only_whole) {
    assert_int_equal(total_between(0, 0, false), 111);
    assert_int_equal(total_between(0, 0, true), 111);
    assert_int_equal(total_between(SECOND, 0, false), 110);
    assert_int_equal(total_between(0, 3400 * MILLISECOND, false), 11);
    assert_int_equal(total_between(3100 * MILLISECOND, 3200 * MILLISECOND, false), 100);
}

TEST(each_kind_of_wait_has_a_label_of_its_own) {
    for (int wait = 0; wait < JD_WAITS; wait++)
        for (int other = 0; other < wait; other++)
            assert_string_not_equal(
                profile_stack_label(&(struct profile_stack){.activity = ACTIVITY_BLOCKED, .wait = (uint8_t)wait}),
                profile_stack_label(&(struct profile_stack){.activity = ACTIVITY_BLOCKED, .wait = (uint8_t)other}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_counts_once_and_inlined_code_is_its_hosts),
        cmocka_unit_test(the_excess_is_of_a_mean_hitch_over_a_mean_frame),
        cmocka_unit_test(a_repeated_slice_counts_only_first_and_only_whole),
        cmocka_unit_test(each_kind_of_wait_has_a_label_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
