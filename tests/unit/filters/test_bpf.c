/* The writer's reading of a seccomp filter is held to the kernel's, on random filters. */
#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "inprocess/writer/bpf.h"
#include "testing.h"

enum { PROLOGUE = 3 + 4, BODY = 24, EPILOGUE = 3, LENGTH = PROLOGUE + BODY + EPILOGUE, CALLS = 32 };
enum { AGREED, DISAGREED, NO_SECCOMP, EXIT_ALL_ALIKE = 4 };

static struct sock_filter random_step(uint64_t *seed, int steps_left) {
    static const uint16_t OPERATIONS[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_AND, BPF_OR, BPF_XOR};
    static const uint16_t TESTS[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    static const uint16_t MOVES[] = {BPF_LD | BPF_MEM,   BPF_LDX | BPF_MEM,  BPF_ST,           BPF_STX,
                                     BPF_MISC | BPF_TAX, BPF_MISC | BPF_TXA, BPF_LD | BPF_IMM, BPF_LDX | BPF_IMM,
                                     BPF_LD | BPF_LEN,   BPF_LDX | BPF_LEN,  BPF_ALU | BPF_NEG};
    static const uint16_t BY_CONSTANT[] = {BPF_DIV, BPF_LSH, BPF_RSH};
    uint16_t source = random_between(seed, 0, 1) ? BPF_X : BPF_K;
    uint32_t small = (uint32_t)random_between(seed, 0, 7);
    uint8_t near = (uint8_t)random_between(seed, 0, steps_left < 3 ? steps_left : 3);
    uint8_t other = (uint8_t)random_between(seed, 0, steps_left < 3 ? steps_left : 3);
    switch (random_between(seed, 0, 6)) {
    case 0:
    case 1:
        return (struct sock_filter){BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(struct seccomp_data, args) + 4 * small};
    case 2:
        return (struct sock_filter){BPF_ALU | OPERATIONS[random_next(seed) % COUNT_OF(OPERATIONS)] | source, 0, 0,
                                    small};
    case 3:
        return (struct sock_filter){BPF_ALU | BY_CONSTANT[random_next(seed) % COUNT_OF(BY_CONSTANT)], 0, 0,
                                    1 + small % 3};
    case 4:
        return (struct sock_filter){MOVES[random_next(seed) % COUNT_OF(MOVES)], 0, 0, small % 2};
    default:
        if (!small)
            return (struct sock_filter){BPF_JMP | BPF_JA, 0, 0, near};
        return (struct sock_filter){BPF_JMP | TESTS[random_next(seed) % COUNT_OF(TESTS)] | source, near, other, small};
    }
}

/* It bears on getppid alone. */
static void make_filter(uint64_t *seed, struct sock_filter code[LENGTH]) {
    const struct sock_filter prologue[PROLOGUE] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_STMT(BPF_ST, 0),
        BPF_STMT(BPF_ST, 1),
        BPF_STMT(BPF_MISC | BPF_TAX, 0)};
    memcpy(code, prologue, sizeof prologue);
    for (int step = 0; step < BODY; step++)
        code[PROLOGUE + step] = random_step(seed, BODY - 1 - step);
    code[LENGTH - 3] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, 1, 0, 1);
    code[LENGTH - 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    code[LENGTH - 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM);
}

static int compare_in_child(uint64_t seed) {
    struct sock_filter code[LENGTH];
    make_filter(&seed, code);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH, code}))
        return NO_SECCOMP;
    int allowed_count = 0;
    for (int made = 0; made < CALLS; made++) {
        struct seccomp_data call = {.nr = SYS_getppid};
        for (int index = 0; index < 4; index++)
            call.args[index] = (unsigned long)(random_next(&seed) & 0x700000007);
        bool allowed =
            syscall(SYS_getppid, (long)call.args[0], (long)call.args[1], (long)call.args[2], (long)call.args[3]) >= 0;
        if (allowed != jd_bpf_allows(code, LENGTH, &call, &(uint32_t){0}))
            return DISAGREED;
        allowed_count += allowed;
    }
    return allowed_count % CALLS ? AGREED : EXIT_ALL_ALIKE;
}

TEST(agrees_with_the_kernel) {
    int outcomes[EXIT_ALL_ALIKE + 1] = {0};
    for (uint64_t seed = 1; seed <= 150; seed++) {
        int status = -1;
        pid_t child = fork();
        if (!child)
            _exit(compare_in_child(seed));
        assert_true(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) <= EXIT_ALL_ALIKE);
        outcomes[WEXITSTATUS(status)]++;
    }
    if (outcomes[NO_SECCOMP] == 150)
        skip(); /* an emulator */
    assert_int_equal(outcomes[DISAGREED] + outcomes[NO_SECCOMP], 0);
    assert_true(outcomes[AGREED] > 30);
}

static bool allows(struct sock_filter first) {
    const struct sock_filter code[] = {first, BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    return jd_bpf_allows(code, COUNT_OF(code), &(struct seccomp_data){0}, &(uint32_t){0});
}

TEST(a_filter_that_makes_no_sense_allows_nothing) {
    assert_true(allows((struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 60)));
    assert_false(allows((struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 64)));
    assert_false(allows((struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 2)));
    assert_false(allows((struct sock_filter)BPF_STMT(BPF_ST, BPF_MEMWORDS)));
    assert_false(allows((struct sock_filter)BPF_STMT(BPF_ALU | BPF_DIV | BPF_X, 0)));
    assert_false(allows((struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, UINT32_MAX)));
    assert_false(allows((struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, 1)));
}

TEST(only_a_call_that_goes_through_is_allowed) {
    static const uint32_t STOPS[] = {SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_KILL_THREAD, SECCOMP_RET_TRAP,
                                     SECCOMP_RET_ERRNO,        SECCOMP_RET_USER_NOTIF,  SECCOMP_RET_TRACE};
    for (size_t index = 0; index < COUNT_OF(STOPS); index++)
        assert_false(allows((struct sock_filter)BPF_STMT(BPF_RET | BPF_K, STOPS[index])));
    assert_true(allows((struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_LOG)));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_kernel),
                                       cmocka_unit_test(a_filter_that_makes_no_sense_allows_nothing),
                                       cmocka_unit_test(only_a_call_that_goes_through_is_allowed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
