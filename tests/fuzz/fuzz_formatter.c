/* Any bytes as a recorded trace: a format up to the first NUL, and then its words. */
#include <stdlib.h>
#include <string.h>

#include "wire/trace/pack.h"
#include "wire/trace/render.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    /* Each has a block of its exact size, so that the sanitizer sees any step past its end. */
    char *format = strndup((const char *)bytes, size);
    size_t start = format && strlen(format) < size ? strlen(format) + 1 : size;
    size_t count = (size - start) / sizeof(uint64_t);
    uint64_t *words = malloc(count * sizeof *words + 1);
    char *text = malloc(JD_MESSAGE_BYTES);
    if (!format || !words || !text)
        abort();
    memcpy(words, bytes + start, count * sizeof *words);
    size_t length = jd_render(text, format, words, count);
    if (length >= JD_MESSAGE_BYTES || text[length])
        abort();
    bool is_plain = !strchr(format, '%') && strlen(format) < JD_MESSAGE_BYTES;
    if (is_plain && (strcmp(text, format) != 0 || jd_format_kind(format) != JD_FORMAT_INTEGERS))
        abort();
    if (jd_format_kind(format) == JD_FORMAT_REFUSED && (!length || !strchr(").", text[length - 1])))
        abort();
    free(format);
    free(words);
    free(text);
    return 0;
}
