#include "runtimes/hotspot/methods.h"

#include <string.h>

enum { HAS_LINES = 1, LONG_PAIR = 0xFF, MOST_PAIRS = 1 << 14 };

/* Appends as much as fits. */
static void append_symbol(struct jd_hotspot *vm, uint64_t symbol, char text[JD_HOTSPOT_TEXT_BYTES]) {
    size_t used = strlen(text);
    size_t length = (size_t)jd_hotspot_get(vm, symbol, SYMBOL_LENGTH);
    length = length < JD_HOTSPOT_TEXT_BYTES - 1 - used ? length : JD_HOTSPOT_TEXT_BYTES - 1 - used;
    bool was_read = jd_memory_copy(&vm->memory, jd_hotspot_address(vm, symbol, SYMBOL_TEXT), text + used, length);
    text[used + (was_read ? length : 0)] = '\0';
}

static void append_constant(struct jd_hotspot *vm, uint64_t pool, uint64_t index, char text[JD_HOTSPOT_TEXT_BYTES]) {
    append_symbol(vm, jd_memory_u64(&vm->memory, pool + vm->layout->pool_bytes + index * sizeof(uint64_t)), text);
}

static bool starts_with(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

static bool is_glue(const char *class) {
    return strstr(class, "$$Lambda") || starts_with(class, "java/lang/invoke/LambdaForm$") ||
           (starts_with(class, "java/lang/invoke/") && strstr(class, "$Holder"));
}

static bool is_jdks(const char *class) {
    static const char *const PACKAGES[] = {"java/", "javax/", "jdk/", "sun/", "com/sun/"};
    for (size_t index = 0; index < sizeof PACKAGES / sizeof *PACKAGES; index++)
        if (starts_with(class, PACKAGES[index]))
            return true;
    return false;
}

static uint32_t unpack_signed(struct jd_hotspot *vm, uint64_t *address) {
    uint32_t number = jd_hotspot_unpack(vm, address);
    return (number >> 1) ^ -(number & 1);
}

/* After the bytecodes comes a list of steps in bytecode and line, in no order. Small steps share one byte. */
static void find_lines(struct jd_hotspot *vm, uint64_t body, uint64_t position, struct jd_hotspot_method *result) {
    uint64_t code = body + vm->layout->body_bytes;
    uint64_t size = jd_hotspot_get(vm, body, BODY_CODE_SIZE);
    uint64_t wanted = position > JD_HOTSPOT_NO_POSITION ? position - code : position;
    uint64_t at = code + size;
    uint32_t index = 0;
    uint32_t line = 0;
    uint32_t best = 0;
    uint8_t steps;
    for (int count = 0; count < MOST_PAIRS && (steps = jd_memory_u8(&vm->memory, at++)); count++) {
        index += steps == LONG_PAIR ? unpack_signed(vm, &at) : steps >> 3u;
        line += steps == LONG_PAIR ? unpack_signed(vm, &at) : steps & 7u;
        result->first_line = count ? result->first_line : line;
        if (wanted < size && index <= wanted && index >= best) {
            best = index;
            result->line = line;
        }
    }
}

bool jd_hotspot_describe(struct jd_hotspot *vm, uint64_t method, uint64_t position, struct jd_hotspot_method *result) {
    uint64_t body = jd_hotspot_get(vm, method, METHOD_BODY);
    uint64_t pool = jd_hotspot_get(vm, body, BODY_POOL);
    uint64_t class = jd_hotspot_get(vm, pool, POOL_CLASS);
    /* A method of a class that was redefined has an older pool than its class, but both lead back to the class. */
    if (jd_hotspot_get(vm, jd_hotspot_get(vm, class, CLASS_POOL), POOL_CLASS) != class || vm->memory.failed)
        return false;
    result->name[0] = result->file[0] = '\0';
    result->first_line = result->line = 0;
    append_symbol(vm, jd_hotspot_get(vm, class, CLASS_NAME), result->file);
    if (is_glue(result->file))
        return true;
    if (!is_jdks(result->file) && jd_hotspot_get(vm, body, BODY_FLAGS) & HAS_LINES)
        find_lines(vm, body, position, result);

    /* The package goes to the file's path, and the rest of the class's name to the method's. */
    char *simple = strrchr(result->file, '/');
    simple = simple ? simple + 1 : result->file;
    char *end = mempcpy(result->name, simple, strnlen(simple, JD_HOTSPOT_TEXT_BYTES / 2));
    end[0] = '.';
    end[1] = '\0';
    append_constant(vm, pool, jd_hotspot_get(vm, body, BODY_NAME), result->name);
    uint64_t file =
        jd_hotspot_has(vm, POOL_FILE) ? jd_hotspot_get(vm, pool, POOL_FILE) : jd_hotspot_get(vm, class, CLASS_FILE);
    if (file) {
        *simple = '\0';
        append_constant(vm, pool, file, result->file);
    }
    return !vm->memory.failed;
}
