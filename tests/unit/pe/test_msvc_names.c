#include "base/array.h"
#include "recorder/symbols/code/function_name.h"
#include "recorder/symbols/code/msvc_name.h"
#include "testing.h"

static const char *const NAMES[][2] = {
    {"?think@@YAXXZ", "think"},
    {"?update@?$Pool@H@game@@QEAAXM@Z", "game::Pool<int>::update"},
    {"??0World@game@@QEAA@XZ", "game::World::World"},
    {"??1?$Pool@_N@@UEAA@XZ", "Pool<bool>::~Pool"},
    {"??$?0H@Box@@QEAA@H@Z", "Box::Box<int>"},
    {"??HVector@@QEBA?AU0@AEBU0@@Z", "Vector::operator+"},
    {"??_U@YAPEAX_K@Z", "operator new[]"},
    {"??_GActor@@UEAAPEAXI@Z", "Actor::{scalar deleting destructor}"},
    {"?load@?A0x8F2C11D0@@YAXXZ", "(anonymous namespace)::load"},
    {"?push_back@?$vector@PEBDV?$allocator@PEBD@std@@@std@@QEAAXAEBQEBD@Z",
     "std::vector<char const*, std::allocator<char const*> >::push_back"},
    {"??$fill@$0BA@$0?0$04@@YAXXZ", "fill<16, -1, 5>"},
    {"??$call@P6AHMPEAUItem@@0@Z@@YAXXZ", "call<int (*)(float, Item*, Item*)>"},
    {"??$swap@UItem@@U1@@@YAXXZ", "swap<Item, Item>"},
    {"??R<lambda_1>@?0??run@World@@QEAAXH@Z@QEBA?A?<auto>@@XZ", "World::run::<lambda_1>::operator()"},
};

TEST(names_are_spelt_as_for_other_compilers) {
    struct name_text name;
    for (size_t index = 0; index < COUNT_OF(NAMES); index++) {
        demangle(NAMES[index][0], &name);
        assert_string_equal(name.text, NAMES[index][1]);
    }
}

TEST(a_symbol_that_is_not_understood_keeps_its_start) {
    struct name_text name;
    demangle("?think@?$Pool@!@@", &name);
    assert_string_equal(name.text, "?think");
}

TEST(endless_nesting_is_refused) {
    char symbol[SYMBOL_MAX_BYTES] = "??$f@";
    for (size_t length = strlen(symbol); length + 5 < sizeof symbol; length += 3)
        memcpy(symbol + length, "PEA", 4);
    assert_false(demangle_msvc(symbol, &(struct name_text){0}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_spelt_as_for_other_compilers),
        cmocka_unit_test(a_symbol_that_is_not_understood_keeps_its_start),
        cmocka_unit_test(endless_nesting_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
