#ifdef __i386__
    .text
    .globl jd_enter_kernel
    .hidden jd_enter_kernel
    .type jd_enter_kernel, @function
jd_enter_kernel:
    .cfi_startproc
    .irp register, ebx, esi, edi, ebp
    push %\register
    .cfi_adjust_cfa_offset 4
    .cfi_rel_offset %\register, 0
    .endr
    .set offset, 20
    .irp register, eax, ebx, ecx, edx, esi, edi, ebp
    mov offset(%esp), %\register
    .set offset, offset + 4
    .endr
    call *%gs:0x10 /* where the C library keeps the fastest way in */
    .irp register, ebp, edi, esi, ebx
    pop %\register
    .cfi_adjust_cfa_offset -4
    .cfi_restore %\register
    .endr
    ret
    .cfi_endproc
    .size jd_enter_kernel, . - jd_enter_kernel
#endif

#include "inprocess/writer/notes.inc"
