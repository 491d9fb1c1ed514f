/* Any register may hold an argument, so the number goes on the stack, where the target then takes its place. */
    .text
    .balign JD_FORWARDER_BYTES
    .globl FORWARDER_NAME
    .type FORWARDER_NAME, @function
FORWARDER_NAME:
    .cfi_startproc
    .set number, 0
    .rept FORWARDER_COUNT
    push $number
    .cfi_adjust_cfa_offset 4
    jmp forward
    .cfi_adjust_cfa_offset -4
    .balign JD_FORWARDER_BYTES
    .set number, number + 1
    .endr
    .cfi_adjust_cfa_offset 4
forward:
    sub $72, %esp
    .cfi_adjust_cfa_offset 72
    mov %eax, 8(%esp)
    mov %ecx, 12(%esp)
    mov %edx, 16(%esp)
    .irp n, 0, 1, 2
    movups %xmm\n, 24 + 16 * \n(%esp)
    .endr

    mov 72(%esp), %eax
    mov %eax, (%esp)
    lea 80(%esp), %eax
    mov %eax, 4(%esp)
    call FORWARDER_HANDLER
    mov %eax, 72(%esp)

    mov 8(%esp), %eax
    mov 12(%esp), %ecx
    mov 16(%esp), %edx
    .irp n, 0, 1, 2
    movups 24 + 16 * \n(%esp), %xmm\n
    .endr
    add $72, %esp
    .cfi_adjust_cfa_offset -72
    ret
    .cfi_endproc
    .size FORWARDER_NAME, . - FORWARDER_NAME
