#include "recorder/jit/jitdump.h"

#include "base/units.h"

enum { MAGIC = 0x4A695444, ARCHITECTURES_CLOCK = 1 };
enum { CODE_LOAD, CODE_MOVE, DEBUG_INFO };

/* The file has the byte order of the machine that wrote it. */
struct file_header {
    uint32_t magic, version, size, machine, unused, pid;
    uint64_t time, flags;
};

struct record_header {
    uint32_t type, size;
    uint64_t time;
};

/* Followed by the name, with a NUL, and the code. */
struct code_load {
    uint32_t pid, tid;
    uint64_t virtual_address, start, size, index;
};

struct code_move {
    uint32_t pid, tid;
    uint64_t virtual_address, old_start, start, size, index;
};

struct debug_info {
    uint64_t start, entry_count;
};

/* Followed by the file's name, with a NUL. The name "\xFF" stands for the previous entry's. */
struct debug_entry {
    uint64_t address;
    uint32_t line, column;
};

/* The unread part of a record. */
struct input {
    const uint8_t *bytes;
    size_t size;
};

static bool take(struct input *input, void *to, size_t size) {
    if (input->size < size)
        return false;
    memcpy(to, input->bytes, size);
    *input = (struct input){input->bytes + size, input->size - size};
    return true;
}

/* Null if the text does not end within the record. */
static const char *take_text(struct input *input) {
    const uint8_t *text = input->bytes;
    const uint8_t *end = memchr(text, '\0', input->size);
    if (end)
        *input = (struct input){end + 1, input->size - (size_t)(end + 1 - text)};
    return end ? (const char *)text : NULL;
}

/* A function has one file here, so code that was inlined from another has the line before it. */
static void read_debug_info(struct jitdump *dump, struct input input) {
    struct debug_info info = {0};
    take(&input, &info, sizeof info);
    dump->lines_address = info.start;
    dump->lines.count = 0;
    const char *first_file = NULL;
    const char *file = "";
    struct debug_entry entry;
    for (const char *name; info.entry_count-- && take(&input, &entry, sizeof entry) && (name = take_text(&input));) {
        file = strcmp(name, "\xFF") != 0 ? name : file;
        first_file = first_file ? first_file : file;
        uint64_t offset = entry.address - info.start;
        bool is_in_order = !dump->lines.count || offset >= ARRAY_LAST(dump->lines).offset;
        if (offset <= UINT32_MAX && is_in_order && !strncmp(file, first_file, JD_JIT_TEXT_MAX))
            ARRAY_PUSH(dump->lines, (struct jit_line){(uint32_t)offset, entry.line});
    }
    first_file = first_file ? first_file : "";
    *(char *)mempcpy(dump->file, first_file, strnlen(first_file, JD_JIT_TEXT_MAX)) = '\0';
}

static bool read_code_load(struct jitdump *dump, struct input input, struct jit_change *change) {
    struct code_load load;
    if (!take(&input, &load, sizeof load) || !(change->name = take_text(&input)) || !change->name[0])
        return false;
    change->kind = JD_JIT_ADDED;
    change->start = load.start;
    change->size = load.size;
    size_t prologue_bytes = load.size < JD_JIT_PROLOGUE_BYTES ? (size_t)load.size : JD_JIT_PROLOGUE_BYTES;
    change->frame = input.size >= prologue_bytes ? jd_jit_frame_of(input.bytes, prologue_bytes) : JD_FRAME_RECORD;
    if (dump->lines.count && dump->lines_address == load.start) {
        change->file = dump->file;
        change->lines = dump->lines.items;
        change->line_count = dump->lines.count;
        dump->lines.count = 0;
    }
    return true;
}

static void read_record(struct jitdump *dump, const struct record_header *header, struct input input,
                        jit_change_handler *handle, void *context) {
    int64_t time_ns = dump->has_own_clock || header->time > TIME_MAX ? 0 : (int64_t)header->time;
    struct jit_change change = {.time_ns = time_ns};
    struct code_move move;
    if (header->type == DEBUG_INFO)
        read_debug_info(dump, input);
    else if (header->type == CODE_LOAD && read_code_load(dump, input, &change))
        handle(context, &change);
    else if (header->type == CODE_MOVE && take(&input, &move, sizeof move))
        handle(context, &(struct jit_change){JD_JIT_MOVED, time_ns, move.start, .old_start = move.old_start});
}

static uint64_t read_file_header(struct jitdump *dump, struct input input) {
    struct file_header header;
    if (!take(&input, &header, sizeof header))
        return 0;
    dump->has_header = true;
    dump->is_damaged = header.magic != MAGIC || header.size < sizeof header;
    dump->has_own_clock = header.flags & ARCHITECTURES_CLOCK;
    return header.size;
}

uint64_t jitdump_read(struct jitdump *dump, const uint8_t *bytes, size_t size, jit_change_handler *handle,
                      void *context) {
    uint64_t offset = dump->has_header ? 0 : read_file_header(dump, (struct input){bytes, size});
    while (dump->has_header && !dump->is_damaged && offset < size) {
        struct input input = {bytes + offset, size - (size_t)offset};
        struct record_header header;
        if (!take(&input, &header, sizeof header))
            break;
        dump->is_damaged = header.size < sizeof header;
        size_t wanted = (header.size < JITDUMP_WINDOW_BYTES ? header.size : JITDUMP_WINDOW_BYTES) - sizeof header;
        if (dump->is_damaged || input.size < wanted)
            break;
        read_record(dump, &header, (struct input){input.bytes, wanted}, handle, context);
        offset += header.size;
    }
    return offset;
}

void jitdump_free(struct jitdump *dump) {
    ARRAY_FREE(dump->lines);
    *dump = (struct jitdump){0};
}
