/* Ends every assembly file, even one that is empty on this processor.
 *
 * The linker keeps a mark of control-flow protection only if every object has the mark. The assembly is always fit for
 * the protection, so it is always marked, whether or not the assembler was given the compiler's flags. */
#if defined(__x86_64__)
#define FEATURE_PROPERTY 0xC0000002 /* GNU_PROPERTY_X86_FEATURE_1_AND */
#define FEATURES 3                  /* IBT and SHSTK */
#elif defined(__aarch64__)
#define FEATURE_PROPERTY 0xC0000000 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND */
#define FEATURES 7                  /* BTI, PAC and GCS */
#endif

#ifdef FEATURES
    .section .note.gnu.property, "a", %note
    .balign 8
    .long 4, 16, 5 /* the sizes of the name and of the property, and NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .long FEATURE_PROPERTY, 4, FEATURES, 0
#endif

    .section .note.GNU-stack, "", %progbits
