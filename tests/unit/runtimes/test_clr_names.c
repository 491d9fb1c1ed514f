#include "testing.h"

#include "runtimes/coreclr/method_name.h"

static void assert_named(const char *full_name, size_t capacity, enum jd_clr_code kind, const char *wanted) {
    char name[100];
    assert_int_equal(jd_clr_method_name(full_name, name, capacity), kind);
    assert_string_equal(name, wanted);
}

TEST(a_method_is_its_type_and_name) {
    assert_named("void [Game] Demo.Game::Main()[QuickJitted]", 100, JD_CLR_METHOD, "Demo.Game.Main");
    assert_named("instance int32[] [Game] Pool`2[System.__Canon,List`1[System.Int32]]::Take(!0[])[OptimizedTier1]", 100,
                 JD_CLR_METHOD, "Pool.Take");
    assert_named("instance void [Game] Game+<>c::.ctor()", 100, JD_CLR_METHOD, "Game+<>c.ctor");
    assert_named("void [Game] Demo.Game::Main()", 7, JD_CLR_METHOD, "Demo.G");
}

TEST(glue_has_no_name) {
    assert_named("stub GenerateResolveStub<GenerateResolveStub>", 100, JD_CLR_STUB, "");
    assert_named("void [Game] ILStubClass::IL_STUB_PInvoke()", 100, JD_CLR_METHOD, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_method_is_its_type_and_name),
        cmocka_unit_test(glue_has_no_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
