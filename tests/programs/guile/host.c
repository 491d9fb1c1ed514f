/* Embeds Guile: C calls Scheme, which calls C, twice over. The innermost C function works for 0.1 s, and then for
 * 0.4 s more while it keeps filling the VM's registers and stack with nonsense. */
#include <libguile.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { DAMAGED_SLOTS = 64 };

static __attribute__((noinline)) void work_for(double seconds) {
    for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
        continue;
}

/* Noise, an address near a real one, or a small number. */
static uintptr_t nonsense(uintptr_t real) {
    uintptr_t choices[] = {(uintptr_t)random() << 17, real + (uintptr_t)(random() % 4096) * 4 - 8192, real,
                           (uintptr_t)random() % 16, real};
    return choices[random() % 5];
}

static void damage(void *start, size_t size) {
    for (volatile uintptr_t *word = start; (char *)word < (char *)start + size; word++)
        *word = random() % 4 ? *word : nonsense(*word);
}

static __attribute__((noinline)) void work_among_nonsense(struct scm_vm *vm) {
    struct scm_vm saved = *vm;
    union scm_vm_stack_element slots[DAMAGED_SLOTS];
    size_t size =
        sizeof *slots * (size_t)(vm->stack_top - vm->fp < DAMAGED_SLOTS ? vm->stack_top - vm->fp : DAMAGED_SLOTS);
    memcpy(slots, saved.fp, size);
    for (int round = 0; round < 400; round++) {
        damage(saved.fp, size);
        damage(vm, sizeof *vm);
        work_for(0.001);
        memcpy(saved.fp, slots, size);
        *vm = saved;
    }
}

static SCM host_work(void) {
    work_for(0.1);
    work_among_nonsense(&SCM_I_THREAD_DATA(scm_current_thread())->vm);
    return scm_from_int(1);
}

static SCM host_call(SCM thunk) {
    return scm_from_int(scm_to_int(scm_call_0(thunk)) + 1);
}

int main(int count, char **words) {
    (void)count;
    scm_init_guile();
    scm_c_define_gsubr("host-work", 0, 0, 0, host_work);
    scm_c_define_gsubr("host-call", 1, 0, 0, host_call);
    scm_call_2(scm_c_public_ref("guile", "load-in-vicinity"), scm_from_utf8_string("/"),
               scm_from_utf8_string(words[1]));
    printf("%d\n", scm_to_int(scm_call_0(scm_c_private_ref("guile-user", "outer"))));
    return 0;
}
