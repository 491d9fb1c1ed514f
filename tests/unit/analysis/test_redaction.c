/* Home folders and user names in text that is to be published. */
#include "testing.h"

#include "ui/text/redaction.h"

static void assert_redacted(const char *home, const char *name, const char *text, const char *expected) {
    struct redaction redaction = {.home = home};
    redaction_add_name(&redaction, name);
    redaction_learn(&redaction, text);
    char *redacted = redact(&redaction, text);
    assert_string_equal(redacted, expected);
    free(redacted);
    redaction_free(&redaction);
}

static void home_folders_go_wherever_they_lie(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"/home/player1/.cache/a.bin", "~/.cache/a.bin"},
        {"in /var/home/p.one, and /home/x", "in ~, and ~"},
        {"/run/host/home/player1/a", "/run/host/home/USER/a"},
        {"/run/media/player1/card/a", "/run/media/USER/card/a"},
        {"Z:\\home\\player1\\a.dll", "Z:\\home\\USER\\a.dll"},
        {"C:\\Users\\Player One\\a.exe", "C:\\Users\\USER\\a.exe"},
        {"/srv/p/drive_c/users/player1/a", "~/drive_c/users/USER/a"},
        {"/mnt/c/Users/Player One/a.exe", "/mnt/c/Users/USER/a.exe"},
        {"/Users/player1 and /tmp", "~ and /tmp"},
        {"in '/srv/p'", "in '~'"},
        {"/srv/public/a", "/srv/public/a"},
        {"/opt/game/media/intro.ogg", "/opt/game/media/intro.ogg"},
        {"/home/", "/home/"},
    };
    for (size_t index = 0; index < COUNT_OF(CASES); index++)
        assert_redacted("/srv/p/", NULL, CASES[index][0], CASES[index][1]);
    assert_redacted("/", NULL, "/usr/lib", "/usr/lib");
}

static void a_name_goes_where_it_is_a_word(void **state) {
    (void)state;
    assert_redacted(NULL, "pi", "/tmp/save_Pi.dat pipe api", "/tmp/save_USER.dat pipe api");
    assert_redacted(NULL, NULL, "/tmp/player1-saves and /home/player1", "/tmp/USER-saves and ~");
    assert_redacted(NULL, NULL, "player1 saved to /home/player1.", "USER saved to ~.");
    assert_redacted("/root", "root", "/root/a, find_root", "~/a, find_root");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(home_folders_go_wherever_they_lie),
        cmocka_unit_test(a_name_goes_where_it_is_a_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
