/* Reads a thread's registers, on each kind of processor. They go by their DWARF numbers, except that those of 32-bit
 * x86 go by the numbers of their 64-bit forms, as perf gives them to a 64-bit recorder. */
#pragma once

#include <stdint.h>
#include <ucontext.h>

/* OWN_NUMBERS are the registers that a call preserves, and any that holds its return address. READ_OWN_REGISTERS gives
 * those, and then a pc at which they had these values. INTERRUPTED gives the first INTERRUPTED_COUNT registers. */
#if defined(__x86_64__)

enum { STACK_POINTER = 7, RED_ZONE = 128, INTERRUPTED_COUNT = 16, OWN_STACK_POINTER = 2 };
static const uint8_t OWN_NUMBERS[] = {3, 6, STACK_POINTER, 12, 13, 14, 15};
static const uint8_t BY_NUMBER[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
                                    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
#define INTERRUPTED(context, number) ((uintptr_t)(context)->uc_mcontext.gregs[BY_NUMBER[number]])
#define INTERRUPTED_PC(context) ((uintptr_t)(context)->uc_mcontext.gregs[REG_RIP])
#define READ_OWN_REGISTERS(values)                                                                     \
    __asm__ volatile("mov %%rbx, 0(%1)\n mov %%rbp, 8(%1)\n mov %%rsp, 16(%1)\n"                       \
                     "mov %%r12, 24(%1)\n mov %%r13, 32(%1)\n mov %%r14, 40(%1)\n mov %%r15, 48(%1)\n" \
                     "lea 0(%%rip), %%rax\n mov %%rax, 56(%1)"                                         \
                     : "=m"(values)                                                                    \
                     : "D"(values)                                                                     \
                     : "rax")

#elif defined(__i386__)

enum { STACK_POINTER = 7, RED_ZONE = 0, INTERRUPTED_COUNT = 8, OWN_STACK_POINTER = 4 };
static const uint8_t OWN_NUMBERS[] = {3, 4, 5, 6, STACK_POINTER};
static const uint8_t BY_NUMBER[] = {REG_EAX, REG_EDX, REG_ECX, REG_EBX, REG_ESI, REG_EDI, REG_EBP, REG_ESP};
#define INTERRUPTED(context, number) ((uintptr_t)(context)->uc_mcontext.gregs[BY_NUMBER[number]])
#define INTERRUPTED_PC(context) ((uintptr_t)(context)->uc_mcontext.gregs[REG_EIP])
#define READ_OWN_REGISTERS(values)                                                                  \
    __asm__ volatile("mov %%ebx, 0(%1)\n mov %%esi, 4(%1)\n mov %%edi, 8(%1)\n mov %%ebp, 12(%1)\n" \
                     "mov %%esp, 16(%1)\n call 1f\n 1: pop %%eax\n inc %%eax\n mov %%eax, 20(%1)"   \
                     : "=m"(values)                                                                 \
                     : "c"(values)                                                                  \
                     : "eax")

#elif defined(__aarch64__)

enum { STACK_POINTER = 31, RED_ZONE = 0, INTERRUPTED_COUNT = 32, OWN_STACK_POINTER = 12 };
static const uint8_t OWN_NUMBERS[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, STACK_POINTER};
#define INTERRUPTED(context, number) \
    ((uintptr_t)((number) == STACK_POINTER ? (context)->uc_mcontext.sp : (context)->uc_mcontext.regs[number]))
#define INTERRUPTED_PC(context) ((uintptr_t)(context)->uc_mcontext.pc)
#define READ_OWN_REGISTERS(values)                                                                   \
    __asm__ volatile("stp x19, x20, [%1]\n stp x21, x22, [%1, #16]\n stp x23, x24, [%1, #32]\n"      \
                     "stp x25, x26, [%1, #48]\n stp x27, x28, [%1, #64]\n stp x29, x30, [%1, #80]\n" \
                     "mov x16, sp\n adr x17, .\n stp x16, x17, [%1, #96]"                            \
                     : "=m"(values)                                                                  \
                     : "r"(values)                                                                   \
                     : "x16", "x17")

#elif defined(__arm__)

enum { STACK_POINTER = 13, RED_ZONE = 0, INTERRUPTED_COUNT = 15, OWN_STACK_POINTER = 9 };
static const uint8_t OWN_NUMBERS[] = {4, 5, 6, 7, 8, 9, 10, 11, 14, STACK_POINTER};
/* The context's fields for r0 to r15 follow three others. */
#define INTERRUPTED(context, number) ((uintptr_t)((const unsigned long *)&(context)->uc_mcontext)[3 + (number)])
#define INTERRUPTED_PC(context) ((uintptr_t)(context)->uc_mcontext.arm_pc)
#define READ_OWN_REGISTERS(values)                                                                               \
    __asm__ volatile("stm %1, {r4-r11, lr}\n mov ip, sp\n str ip, [%1, #36]\n 1: adr ip, 1b\n str ip, [%1, #40]" \
                     : "=m"(values)                                                                              \
                     : "r"(values)                                                                               \
                     : "ip")

#else

/* The library builds anywhere, but takes no samples there. */
enum { STACK_POINTER = 0, RED_ZONE = 0, INTERRUPTED_COUNT = 1, OWN_STACK_POINTER = 0 };
static const uint8_t OWN_NUMBERS[] = {STACK_POINTER};
#define INTERRUPTED(context, number) ((void)(context), (uintptr_t)0)
#define INTERRUPTED_PC(context) INTERRUPTED(context, 0)
#define READ_OWN_REGISTERS(values) ((values)[0] = (values)[1] = 0)

#endif
