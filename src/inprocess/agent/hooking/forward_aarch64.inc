/* "bti c", in a spelling that every assembler knows. A jump through x16 may land on one. */
#define LANDING_PAD hint #34

    .text
    .balign JD_FORWARDER_BYTES
    .globl FORWARDER_NAME
    .type FORWARDER_NAME, %function
FORWARDER_NAME:
    .cfi_startproc
    .set number, 0
    .rept FORWARDER_COUNT
    LANDING_PAD
    mov x16, #number
    b forward
    .balign JD_FORWARDER_BYTES
    .set number, number + 1
    .endr
forward:
    stp x29, x30, [sp, #-224]!
    .cfi_def_cfa_offset 224
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    mov x29, sp
    str x8, [sp, #16] /* where a large result goes */
    stp q0, q1, [sp, #32]
    stp q2, q3, [sp, #64]
    stp q4, q5, [sp, #96]
    stp q6, q7, [sp, #128]
    stp x0, x1, [sp, #160] /* right below the stack's arguments, so that all are in one row */
    stp x2, x3, [sp, #176]
    stp x4, x5, [sp, #192]
    stp x6, x7, [sp, #208]

    mov x0, x16
    add x1, sp, #160
    bl FORWARDER_HANDLER
    mov x16, x0

    ldr x8, [sp, #16]
    ldp q0, q1, [sp, #32]
    ldp q2, q3, [sp, #64]
    ldp q4, q5, [sp, #96]
    ldp q6, q7, [sp, #128]
    ldp x0, x1, [sp, #160]
    ldp x2, x3, [sp, #176]
    ldp x4, x5, [sp, #192]
    ldp x6, x7, [sp, #208]
    ldp x29, x30, [sp], #224
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    br x16
    .cfi_endproc
    .size FORWARDER_NAME, . - FORWARDER_NAME
