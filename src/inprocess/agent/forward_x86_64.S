#include "inprocess/agent/forward.h"

#ifdef __x86_64__
#include <cet.h>

    .text
    .balign JD_FORWARDER_BYTES
    .globl jd_forwarders
    .hidden jd_forwarders
    .type jd_forwarders, @function
jd_forwarders:
    .cfi_startproc
    .set number, 0
    .rept JD_FORWARDERS
    _CET_ENDBR
    mov $number, %r11d
    jmp forward
    .balign JD_FORWARDER_BYTES
    .set number, number + 1
    .endr
    .cfi_endproc
    .size jd_forwarders, . - jd_forwarders

    .globl dlsym
    .type dlsym, @function
dlsym:
    .cfi_startproc
    _CET_ENDBR
    mov $JD_FORWARD_DLSYM, %r11d
forward:
    sub $JD_FORWARD_SAVED_BYTES, %rsp
    .cfi_adjust_cfa_offset JD_FORWARD_SAVED_BYTES
    .set offset, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10
    mov %\register, offset(%rsp)
    .set offset, offset + 8
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 64 + 16 * \n(%rsp)
    .endr

    mov %r11, %rdi
    mov %rsp, %rsi
    call jd_forward
    mov %rax, %r11

    .set offset, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10
    mov offset(%rsp), %\register
    .set offset, offset + 8
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 64 + 16 * \n(%rsp), %xmm\n
    .endr
    add $JD_FORWARD_SAVED_BYTES, %rsp
    .cfi_adjust_cfa_offset -JD_FORWARD_SAVED_BYTES
    jmp *%r11
    .cfi_endproc
    .size dlsym, . - dlsym
#endif

    .section .note.GNU-stack, "", %progbits
