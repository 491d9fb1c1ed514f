/* A 32-bit program that only exits with 7, and so needs no 32-bit C library to build. */
    .globl _start
_start:
    mov $1, %eax
    mov $7, %ebx
    int $0x80

    .section .note.GNU-stack, "", %progbits
