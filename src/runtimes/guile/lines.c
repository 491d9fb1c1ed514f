#include "runtimes/guile/lines.h"

enum { EXTENDED, COPY, ADVANCE_PC, ADVANCE_LINE, SET_FILE, SET_COLUMN, CONST_ADD_PC = 8 };
enum { END_SEQUENCE = 1, SET_ADDRESS };

/* Guile writes every table with these parameters, and with no directories. */
enum { VERSION = 2, LINE_BASE = -4, LINE_RANGE = 15, OPCODE_BASE = 10 };
enum { VERSION_OFFSET = 4, HEADER_LENGTH_OFFSET = 6, PARAMETERS_OFFSET = 10, FILES_OFFSET = 25 };
static const uint64_t PARAMETERS =
    JD_GUILE_OPERATION | 1 << 8 | (uint8_t)LINE_BASE << 16 | LINE_RANGE << 24 | (uint64_t)OPCODE_BASE << 32;

struct byte_reader {
    struct jd_memory *memory;
    uint64_t next, end;
    bool is_over; /* it then gives zeros */
    uint32_t at, count;
    uint8_t buffer[128];
};

struct row {
    uint64_t address;
    uint32_t file, line;
};

static bool refill(struct byte_reader *reader) {
    uint64_t left = reader->next < reader->end ? reader->end - reader->next : 0;
    uint32_t count = left < sizeof reader->buffer ? (uint32_t)left : sizeof reader->buffer;
    reader->is_over = !count || !jd_memory_copy(reader->memory, reader->next, reader->buffer, count);
    reader->next += count;
    reader->at = 0;
    reader->count = reader->is_over ? 0 : count;
    return !reader->is_over;
}

static inline uint8_t read_byte(struct byte_reader *reader) {
    return reader->at < reader->count || refill(reader) ? reader->buffer[reader->at++] : 0;
}

static uint32_t read_leb128(struct byte_reader *reader, bool is_signed) {
    uint32_t value = 0;
    for (uint32_t shift = 0; shift < 32; shift += 7) {
        uint8_t byte = read_byte(reader);
        value |= (uint32_t)(byte & 0x7F) << shift;
        if (!(byte & 0x80))
            return is_signed && byte & 0x40 && shift + 7 < 32 ? value | UINT32_MAX << (shift + 7) : value;
    }
    return value;
}

/* Returns false at the end of the table, and at an operation that Guile does not write. */
static bool read_row(struct byte_reader *reader, const struct jd_guile_image *image, struct row *row) {
    while (!reader->is_over) {
        uint8_t opcode = read_byte(reader);
        if (opcode >= OPCODE_BASE) {
            row->address += (uint64_t)(opcode - OPCODE_BASE) / LINE_RANGE * JD_GUILE_OPERATION;
            row->line += (uint32_t)(LINE_BASE + (opcode - OPCODE_BASE) % LINE_RANGE);
            return true;
        }
        switch (opcode) {
        case EXTENDED:
            read_leb128(reader, false); /* its length */
            if (read_byte(reader) != SET_ADDRESS)
                return false;
            row->address = image->base;
            for (int shift = 0; shift < 64; shift += 8)
                row->address += (uint64_t)read_byte(reader) << shift;
            break;
        case COPY:
            return true;
        case ADVANCE_PC:
            row->address += (uint64_t)read_leb128(reader, false) * JD_GUILE_OPERATION;
            break;
        case ADVANCE_LINE:
            row->line += read_leb128(reader, true);
            break;
        case SET_FILE:
            row->file = read_leb128(reader, false);
            break;
        case SET_COLUMN:
            read_leb128(reader, false);
            break;
        case CONST_ADD_PC:
            row->address += (uint64_t)(UINT8_MAX - OPCODE_BASE) / LINE_RANGE * JD_GUILE_OPERATION;
            break;
        default:
            return false;
        }
    }
    return false;
}

/* Files are numbered from 1. Each is a string and three zeros. */
static void read_file_name(struct byte_reader *reader, uint32_t number, char *name) {
    enum { ZEROS = 3 };
    for (; number > 1 && !reader->is_over; number--) {
        while (read_byte(reader))
            continue;
        for (int zero = 0; zero < ZEROS; zero++)
            read_byte(reader);
    }
    size_t length = 0;
    while (number && length + 1 < JD_GUILE_FILE_BYTES && (name[length] = (char)read_byte(reader)))
        length++;
    name[length] = '\0';
}

void jd_guile_find_source(struct jd_memory *memory, const struct jd_guile_image *image, uint64_t start, uint64_t ip,
                          struct jd_guile_source *source) {
    source->file[0] = '\0';
    source->first_line = source->line = 0;
    if (image->lines + FILES_OFFSET > image->lines_end ||
        jd_memory_u16(memory, image->lines + VERSION_OFFSET) != VERSION ||
        jd_memory_number(memory, image->lines + PARAMETERS_OFFSET, 5) != PARAMETERS)
        return;
    uint64_t program = image->lines + PARAMETERS_OFFSET + jd_memory_u32(memory, image->lines + HEADER_LENGTH_OFFSET);
    struct byte_reader reader = {memory, program, image->lines_end, .is_over = false};
    struct row first = {0};
    for (struct row row = {0, 1, 1}; read_row(&reader, image, &row) && row.address <= ip;) {
        if (row.address <= start)
            first = row;
        if (row.file == first.file)
            source->line = row.line;
    }
    source->first_line = first.line;
    reader = (struct byte_reader){memory, image->lines + FILES_OFFSET, program, .is_over = false};
    read_file_name(&reader, first.file, source->file);
}
