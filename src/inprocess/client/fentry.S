/* The hook of -pg -mfentry. It is a function's first instruction, so every register but r11 and the flags may hold an
 * argument. This is jd_count_call of inprocess/client/calls.h, with the return address as the key. */
#include "wire/calls.h"

#if defined(__x86_64__)
#define VECTOR_STATE 0x46 /* for xsave: the registers that carry arguments, as xmm, ymm and zmm */
#define VECTOR_BYTES 2048
#define XSAVE_HEADER 512

    .text
    .balign 64
    .globl __fentry__
    .type __fentry__, @function
__fentry__:
    .cfi_startproc
    endbr64
    mov jd_call_link(%rip), %r11
    mov (%r11), %r11d
    cmp $JD_GATE_CLOSED, %r11d
    jbe .Lnot_open
    mov %rax, -8(%rsp)
    mov %rcx, -16(%rsp)
    mov jd_thread_cursor_@gottpoff(%rip), %rcx
    add jd_call_link + 8(%rip), %rcx
    imul $JD_CALL_HASH, (%rsp), %rax
    shr $JD_CALL_HASH_SHIFT, %rax
    and %fs:8(%rcx), %rax
    mov %fs:(%rcx), %rcx
    test %rcx, %rcx
    jz .Lunknown
    add %rcx, %rax
    mov (%rsp), %rcx
    cmp %rcx, (%rax)
    jne .Lprobe
.Lfound:
    addq $1, (%rax, %r11)
    mov -8(%rsp), %rax
    mov -16(%rsp), %rcx
    ret

.Lprobe:
    .rept JD_CALL_PROBES - 1
    add $JD_CALL_ENTRY_BYTES, %rax
    cmp %rcx, (%rax)
    je .Lfound
    .endr
.Lunknown:
    mov -8(%rsp), %rax
    mov -16(%rsp), %rcx
    jmp .Lslowly
.Lnot_open:
    jb .Lslowly
    ret

.Lslowly:
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    push %rbx
    .cfi_offset %rbx, -24
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10
    push %\register
    .endr
    sub $VECTOR_BYTES, %rsp
    and $-64, %rsp

    /* cpuid is slow in a virtual machine, so its answer is kept. */
    mov features(%rip), %ebx
    test %ebx, %ebx
    jnz 1f
    mov $1, %eax
    cpuid
    mov %ecx, %ebx
    or $1, %ebx
    mov %ebx, features(%rip)
1:  and $1 << 27, %ebx /* OSXSAVE */
    jz .Lwithout_xsave

    xor %edx, %edx
    .irp offset, 0, 8, 16, 24, 32, 40, 48, 56
    mov %rdx, XSAVE_HEADER + \offset(%rsp)
    .endr
    mov $VECTOR_STATE, %eax
    xsave (%rsp)
    mov 8(%rbp), %rdi
    call jd_count_call_slowly
    xor %edx, %edx
    mov $VECTOR_STATE, %eax
    xrstor (%rsp)
    jmp .Lrestore
.Lwithout_xsave:
    fxsave (%rsp)
    mov 8(%rbp), %rdi
    call jd_count_call_slowly
    fxrstor (%rsp)

.Lrestore:
    lea -72(%rbp), %rsp
    .irp register, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbx, rbp
    pop %\register
    .endr
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    .cfi_restore %rbx
    ret
    .cfi_endproc
    .size __fentry__, . - __fentry__

    .hidden jd_call_link, jd_count_call_slowly
    .lcomm features, 4
#endif

#include "inprocess/writer/notes.inc"
