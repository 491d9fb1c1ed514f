/* Not Thumb, so that an entry's address needs no mark. Calls and returns switch between the two by themselves. */
    .syntax unified
    .arm
    .cfi_sections .debug_frame

    .text
    .balign JD_FORWARDER_BYTES
    .globl FORWARDER_NAME
    .type FORWARDER_NAME, %function
FORWARDER_NAME:
    .fnstart
    .cfi_startproc
    .set number, 0
    .rept FORWARDER_COUNT
    mov ip, #number
    b .Lforward
    .balign JD_FORWARDER_BYTES
    .set number, number + 1
    .endr
.Lforward:
    push {r0-r3} /* right below the stack's arguments, so that all are in one row */
    .pad #16
    .cfi_adjust_cfa_offset 16
    mov r1, sp
    push {r4, lr}
    .save {r4, lr}
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset lr, 4
#ifdef __ARM_PCS_VFP
    vpush {d0-d7}
    .pad #64
    .cfi_adjust_cfa_offset 64
#endif

    mov r0, ip
    bl FORWARDER_HANDLER
    mov ip, r0

#ifdef __ARM_PCS_VFP
    vpop {d0-d7}
    .cfi_adjust_cfa_offset -64
#endif
    pop {r4, lr}
    .cfi_adjust_cfa_offset -8
    .cfi_restore lr
    pop {r0-r3}
    .cfi_adjust_cfa_offset -16
    bx ip
    .cfi_endproc
    .fnend
    .size FORWARDER_NAME, . - FORWARDER_NAME
