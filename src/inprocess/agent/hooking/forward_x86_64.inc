    .text
    .balign JD_FORWARDER_BYTES
    .globl FORWARDER_NAME
    .type FORWARDER_NAME, @function
FORWARDER_NAME:
    .cfi_startproc
    .set number, 0
    .rept FORWARDER_COUNT
    endbr64
    mov $number, %r11d
    jmp forward
    .balign JD_FORWARDER_BYTES
    .set number, number + 1
    .endr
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
    call FORWARDER_HANDLER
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
    .size FORWARDER_NAME, . - FORWARDER_NAME
