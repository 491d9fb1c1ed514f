#include "self.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/array.h"
#include "recorder/symbols/code/machine.h"
#include "testing.h"

struct loaded {
    uint64_t start, end, bias;
    struct binary *binary;
};

struct stack_copy copied;
struct unwinder *unwinder;
struct symbolizer *symbolizer;

static ARRAY(struct loaded) loaded;

static int add_loaded(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct loaded found = {.start = UINT64_MAX, .bias = info->dlpi_addr};
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (found.start == UINT64_MAX)
            found.start = found.bias + segment->p_vaddr;
        found.end = found.bias + segment->p_vaddr + segment->p_memsz;
    }
    uint64_t bias = 0;
    if (self_find(context, found.start, &bias))
        return 0;
    const char *path = info->dlpi_name[0] ? info->dlpi_name : (const char *)getauxval(AT_EXECFN);
    if (found.start == getauxval(AT_SYSINFO_EHDR))
        path = "[vdso]";
    found.binary = binary_open(path, path, NULL, 0);
    ARRAY_PUSH(loaded, found);
    return 0;
}

int self_set_up(void **state) {
    (void)state;
    unwinder = unwinder_new();
    symbolizer = symbolizer_new();
    return dl_iterate_phdr(add_loaded, NULL);
}

int self_tear_down(void **state) {
    (void)state;
    unwinder_free(unwinder);
    symbolizer_free(symbolizer);
    ARRAY_EACH (each, loaded)
        binary_close(each->binary);
    ARRAY_FREE(loaded);
    return 0;
}

const struct binary *self_find(void *context, uint64_t pc, uint64_t *bias) {
    (void)context;
    ARRAY_EACH (each, loaded) {
        if (pc >= each->start && pc < each->end) {
            *bias = each->bias;
            return each->binary;
        }
    }
    return NULL;
}

struct code_address self_place(uint64_t address) {
    uint64_t bias = 0;
    const struct binary *binary = self_find(NULL, address, &bias);
    assert_non_null(binary);
    return (struct code_address){binary, address - bias};
}

const char *fixture_path(const char *file) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, FIXTURE_FOLDER "/%s", file);
    return path;
}

bool fixture_exists(const char *library) {
    return access(fixture_path(library), R_OK) == 0;
}

void *fixture_symbol(const char *library, const char *name) {
    void *handle = dlopen(fixture_path(library), RTLD_LAZY);
    if (!handle)
        fail_msg("%s", dlerror());
    dl_iterate_phdr(add_loaded, NULL);
    void *symbol = dlsym(handle, name);
    assert_non_null(symbol);
    return symbol;
}

void fixture_run(const char *library, const char *function) {
    ((chain_function *)fixture_symbol(library, function))(copy_here);
}

/* It reads the gaps between other functions' variables, which the sanitizers guard. */
__attribute__((no_sanitize("address", "thread"))) void copy_stack(uint64_t pc, uint64_t sp, uint64_t end) {
    static uint8_t bytes[256 << 10];
    copied = (struct stack_copy){.pc = pc, .address = sp, .bytes = bytes};
    copied.size = end - sp < sizeof bytes ? (size_t)(end - sp) : sizeof bytes;
    for (size_t at = 0; at < copied.size; at++)
        bytes[at] = ((const volatile uint8_t *)(uintptr_t)sp)[at];
    copied.registers[REGISTER_SP] = sp;
    forget_all_but_sp();
}

void forget_all_but_sp(void) {
    copied.known = 1u << REGISTER_SP;
}

void copy_interrupted(const ucontext_t *context) {
    const mcontext_t *machine = &context->uc_mcontext;
    uint64_t end = getauxval(AT_RANDOM); /* which the kernel puts above the first frame */
#if MACHINE == EM_X86_64
    enum { RED_ZONE_BYTES = 128 };
    static const int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
                                REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    copy_stack((uint64_t)machine->gregs[REG_RIP], (uint64_t)machine->gregs[REG_RSP] - RED_ZONE_BYTES, end);
    for (size_t number = 0; number < COUNT_OF(order); number++)
        copied.registers[number] = (uint64_t)machine->gregs[order[number]];
    copied.known = 0xFFFF;
#elif MACHINE == EM_AARCH64
    copy_stack(machine->pc, machine->sp, end);
    memcpy(copied.registers, machine->regs, sizeof machine->regs);
    copied.known = UINT32_MAX;
#else
    (void)machine;
    (void)end;
    skip();
#endif
}

__attribute__((noinline)) void copy_here(void) {
    static const uint8_t saved[] = {SAVED_REGISTERS};
    static ucontext_t context;
    getcontext(&context);
#if MACHINE == EM_AARCH64
    context.uc_mcontext.pc = context.uc_mcontext.regs[REGISTER_RETURN];
#endif
    copy_interrupted(&context);
    copied.pc_is_return_address = true;
    forget_all_but_sp();
    for (size_t index = 0; index < SAVED_COUNT - 1; index++)
        copied.known |= 1u << saved[index];
}

struct trace unwind_copied(void) {
    struct trace trace;
    trace.count = unwind(unwinder, &copied, self_find, NULL, trace.frames, FRAMES_MAX, &trace.whole);
    return trace;
}

const char *trace_names(const struct trace *trace) {
    static char text[16384];
    size_t length = 0;
    for (const struct code_address *place = trace->frames; place < trace->frames + trace->count; place++) {
        struct source_frame frames[SYMBOLS_MAX_INLINED];
        size_t count = symbolize(symbolizer, place->binary, place->address, frames);
        for (size_t index = 0; index < count && length < sizeof text; index++)
            length += (size_t)snprintf(text + length, sizeof text - length, " %s ", frames[index].function) - 1;
    }
    return text;
}

void expect_whole_with(const char *label, const char *names) {
    struct trace trace = unwind_copied();
    const char *found = trace_names(&trace);
    if (!trace.whole || !strstr(found, names))
        fail_msg("%s: wanted a whole stack with '%s', got a %s one:%s", label, names, trace.whole ? "whole" : "cut",
                 found);
}
