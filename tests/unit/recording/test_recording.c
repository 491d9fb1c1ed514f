#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "testing.h"

#include "base/units.h"
#include "base/varint.h"
#include "formats/recording/decoder.h"
#include "formats/recording/encoder.h"
#include "formats/recording/file_reader.h"
#include "formats/recording/file_writer.h"
#include "formats/recording/format.h"
#include "model/losses.h"

enum { CHUNKS = 5, PRESENTS_IN_CHUNK = 20, LIST_LENGTH = 3 };

static const char *const TEXTS[] = {"a", "main", "/usr/lib/libc.so.6", "größe"};

struct round_trip {
    struct encoder encoder;
    struct entry sent;
    struct op ops[LIST_LENGTH];
    uint64_t numbers[LIST_LENGTH];
    size_t received;
};

/* Of every length, and often 0, which is what gets left off the end of an entry. */
static uint64_t any_number(uint64_t *seed) {
    return random_next(seed) % 3 ? random_next(seed) >> random_between(seed, 0, 63) : 0;
}

static const char *any_name(struct catalog *catalog, uint64_t *seed) {
    return catalog_string(catalog, TEXTS[random_next(seed) % COUNT_OF(TEXTS)]);
}

static const struct stack *any_stack(struct catalog *catalog, uint64_t *seed) {
    const struct stack *stack = NULL;
    for (int64_t depth = random_between(seed, 0, 4); depth--;) {
        struct location location = {any_name(catalog, seed),    any_name(catalog, seed),
                                    any_name(catalog, seed),    any_name(catalog, seed),
                                    any_number(seed),           any_number(seed),
                                    (uint32_t)any_number(seed), LOCATION_INLINED,
                                    (uint32_t)any_number(seed), catalog_string(catalog, "main.c")};
        stack = catalog_stack(catalog, stack, catalog_location(catalog, &location), random_next(seed) % 2);
    }
    return stack;
}

static void fill_field(struct round_trip *trip, const struct field *field, uint64_t *seed) {
    struct catalog *catalog = &trip->encoder.catalog;
    void *member = (char *)&trip->sent + field->offset;
    if (field->kind == FIELD_BOOLEAN) {
        *(bool *)member = random_next(seed) % 2;
    } else if (field->kind == FIELD_DURATION || field->kind == FIELD_EARLIER) {
        *(int64_t *)member = random_between(seed, 0, trip->sent.time_ns);
    } else if (field->kind == FIELD_NAME || field->kind == FIELD_OPTIONAL_NAME) {
        *(const char **)member = field->kind == FIELD_NAME || any_number(seed) ? any_name(catalog, seed) : NULL;
    } else if (field->kind == FIELD_STACK) {
        *(const struct stack **)member = any_stack(catalog, seed);
    } else if (field->kind == FIELD_OPS) {
        for (size_t index = 0; index < LIST_LENGTH; index++)
            trip->ops[index] = (struct op){any_name(catalog, seed), any_number(seed)};
        ((struct present *)member)->ops = trip->ops;
        ((struct present *)member)->op_count = (uint8_t)random_between(seed, 0, LIST_LENGTH);
    } else if (field->kind == FIELD_NUMBERS) {
        for (size_t index = 0; index < LIST_LENGTH; index++)
            trip->numbers[index] = any_number(seed);
        *(struct numbers *)member = (struct numbers){trip->numbers, (size_t)random_between(seed, 0, LIST_LENGTH)};
    } else {
        memcpy(member, &(uint64_t){any_number(seed)}, field->size);
    }
}

/* Both sides use one catalog, so equal names and stacks are equal pointers. */
static void compare_entry(void *context, const struct entry *entry) {
    struct round_trip *trip = context;
    trip->received++;
    assert_int_equal(entry->type, trip->sent.type);
    assert_int_equal(entry->time_ns, trip->sent.time_ns);
    for (const struct field *field = ENTRY_FIELDS[entry->type]; field->kind != FIELD_END; field++) {
        const void *sent = (const char *)&trip->sent + field->offset;
        const void *got = (const char *)entry + field->offset;
        if (field->kind == FIELD_OPS) {
            const struct present *present = got;
            assert_int_equal(present->op_count, ((const struct present *)sent)->op_count);
            for (size_t index = 0; index < present->op_count; index++) {
                assert_ptr_equal(present->ops[index].name, trip->ops[index].name);
                assert_int_equal(present->ops[index].bytes, trip->ops[index].bytes);
            }
        } else if (field->kind == FIELD_NUMBERS) {
            const struct numbers *numbers = got;
            assert_int_equal(numbers->count, ((const struct numbers *)sent)->count);
            assert_memory_equal(numbers->values, trip->numbers, numbers->count * sizeof *trip->numbers);
        } else {
            assert_memory_equal(got, sent, field->size);
        }
    }
}

TEST(every_field_of_every_entry_survives_a_round_trip) {
    struct round_trip trip = {0};
    struct decoder decoder = {&trip.encoder.catalog, compare_entry, &trip, .segment = 0};
    uint64_t seed = 1;
    size_t sent = 0;
    for (unsigned turn = 0; turn < 200 * ENTRY_TYPES; turn++) {
        enum entry_type type = turn % ENTRY_TYPES;
        if (!ENTRY_FIELDS[type])
            continue;
        trip.sent = (struct entry){.type = type, .time_ns = (int64_t)(any_number(&seed) % (uint64_t)(TIME_MAX + 1))};
        for (const struct field *field = ENTRY_FIELDS[type]; field->kind != FIELD_END; field++)
            fill_field(&trip, field, &seed);
        encoder_add(&trip.encoder, &trip.sent);
        assert_true(decoder_add_chunk(&decoder, 0, trip.encoder.chunk.items, trip.encoder.chunk.count));
        assert_int_equal(trip.received, ++sent);
        encoder_next_chunk(&trip.encoder);
    }
    decoder_free(&decoder);
    encoder_free(&trip.encoder);
}

struct lines_trip {
    struct catalog *catalog;
    uint64_t seed;
    int64_t time_ns;
    size_t count;
    uint64_t words[LIST_LENGTH];
};

/* Mostly from one thread and in order, so that they share entries. */
static struct entry next_line(struct lines_trip *trip) {
    uint64_t *seed = &trip->seed;
    trip->count++;
    trip->time_ns += random_between(seed, -10, 1000);
    for (size_t index = 0; index < LIST_LENGTH; index++)
        trip->words[index] = any_number(seed);
    return (struct entry){ENTRY_TRACE, trip->time_ns,
                          .trace = {random_next(seed) % 500 ? 1 : 2,
                                    random_next(seed) % 500 ? 3 : 4,
                                    catalog_string(trip->catalog, random_next(seed) % 500 ? "game" : "loader"),
                                    any_name(trip->catalog, seed),
                                    {trip->words, (size_t)random_between(seed, 0, LIST_LENGTH)}}};
}

static void compare_line(void *trip, const struct entry *entry) {
    struct entry sent = next_line(trip);
    assert_int_equal(entry->time_ns, sent.time_ns);
    assert_true(entry->trace.pid == sent.trace.pid && entry->trace.tid == sent.trace.tid);
    assert_true(entry->trace.thread == sent.trace.thread && entry->trace.site == sent.trace.site);
    assert_int_equal(entry->trace.words.count, sent.trace.words.count);
    assert_memory_equal(entry->trace.words.values, sent.trace.words.values, sent.trace.words.count * sizeof(uint64_t));
}

TEST(trace_lines_that_share_an_entry_come_back_one_by_one) {
    struct encoder encoder = {0};
    struct lines_trip sending = {&encoder.catalog, 1, .time_ns = 1000000};
    struct lines_trip receiving = sending;
    while (sending.count < 20000) {
        struct entry line = next_line(&sending);
        encoder_add(&encoder, &line);
    }
    struct decoder decoder = {&encoder.catalog, compare_line, &receiving, .segment = 0};
    assert_true(decoder_add_chunk(&decoder, 0, encoder.chunk.items, encoder.chunk.count));
    assert_int_equal(receiving.count, sending.count);
    decoder_free(&decoder);
    encoder_free(&encoder);
}

struct reading {
    struct catalog catalog;
    ARRAY(struct entry) entries;
    uint64_t damaged, unknown;
    struct error error;
    bool opened;
};

static void collect(void *context, const struct entry *entry) {
    struct reading *reading = context;
    if (entry->type == ENTRY_LOSS && entry->loss.kind == LOSS_DAMAGED_CHUNKS)
        reading->damaged = entry->loss.count;
    else if (entry->type == ENTRY_LOSS && entry->loss.kind == LOSS_UNKNOWN)
        reading->unknown = entry->loss.count;
    else
        ARRAY_PUSH(reading->entries, *entry);
}

static void reading_free(struct reading *reading) {
    catalog_free(&reading->catalog);
    ARRAY_FREE(reading->entries);
}

static bool decode(struct reading *reading, const char *bytes, size_t size) {
    struct decoder decoder = {&reading->catalog, collect, reading, .segment = 0};
    bool sound = decoder_add_chunk(&decoder, 0, (const uint8_t *)bytes, size);
    decoder_free(&decoder);
    return sound;
}

/* These are the bytes of the example in docs/format.md. */
TEST(the_documented_example_reads_as_described) {
    static const char BYTES[] = "\x01\x00\x05\x01game"
                                "\x08\xD0\x0F\x03\x01\x2A\x01"
                                "\x09\x01\x01\x01";
    struct reading reading = {0};
    assert_true(decode(&reading, BYTES, sizeof BYTES - 1));
    assert_int_equal(reading.entries.count, 2);
    const struct entry *entries = reading.entries.items;
    assert_true(entries[0].type == ENTRY_PROCESS && entries[0].time_ns == 1000 && entries[0].process.pid == 42);
    assert_string_equal(entries[0].process.name, "game");
    assert_true(entries[1].type == ENTRY_PROCESS_END && entries[1].time_ns == 999 && entries[1].process.id == 1);
    reading_free(&reading);
}

TEST(unknown_entries_and_trailing_fields_are_skipped) {
    static const char BYTES[] = "\xE8\x07\x14\x03\xFF\xFF\xFF"     /* type 1000, 10 ns on */
                                "\x07\x02\x05\x01\x09\xFF\xFF\xFF" /* a loss, and more */
                                "\x07\x02\x01\x02";                /* one with its count left off */
    struct reading reading = {0};
    assert_true(decode(&reading, BYTES, sizeof BYTES - 1));
    assert_int_equal(reading.entries.count, 2);
    const struct entry *entries = reading.entries.items;
    assert_true(entries[0].time_ns == 11 && entries[0].loss.kind == 1 && entries[0].loss.count == 9);
    assert_true(entries[1].time_ns == 12 && entries[1].loss.kind == 2 && entries[1].loss.count == 0);
    reading_free(&reading);
}

TEST(nonsense_ends_a_chunk_after_what_came_before) {
    static const char *const CHUNK_TEXTS[] = {
        "\x09\x02\x01\x01\x09\x02\x7F",                     /* longer than the chunk */
        "\x09\x02\x01\x01\x09\x05\x01\x01",                 /* before time 0 */
        "\x09\x02\x01\x01\x09\x02\x01\x80",                 /* a number that does not end */
        "\x09\x02\x01\x01\x09\x02\x05\xFF\xFF\xFF\xFF\x7F", /* too large for its field */
    };
    for (size_t index = 0; index < COUNT_OF(CHUNK_TEXTS); index++) {
        struct reading reading = {0};
        assert_false(decode(&reading, CHUNK_TEXTS[index], strlen(CHUNK_TEXTS[index])));
        assert_int_equal(reading.entries.count, 1);
        reading_free(&reading);
    }
}

struct file {
    uint8_t bytes[4096];
    size_t size;
    size_t chunk_ends[CHUNKS];
};

static void write_file(struct file *file) {
    struct error error;
    struct encoder encoder = {0};
    int fd = memfd_create("recording", MFD_CLOEXEC);
    struct file_writer *writer = file_writer_new(fd, "recording", 0, &error);
    assert_non_null(writer);
    for (uint64_t number = 1; number <= CHUNKS * PRESENTS_IN_CHUNK; number++) {
        encoder_add(&encoder, &(struct entry){ENTRY_PRESENT, (int64_t)(number * number), .present = {1, number, {0}}});
        if (number % PRESENTS_IN_CHUNK)
            continue;
        assert_true(file_writer_add_chunk(writer, 0, encoder.chunk.items, encoder.chunk.count, &error));
        encoder_next_chunk(&encoder);
        file->chunk_ends[number / PRESENTS_IN_CHUNK - 1] = (size_t)lseek(fd, 0, SEEK_CUR);
    }
    file->size = (size_t)pread(fd, file->bytes, sizeof file->bytes, 0);
    assert_int_equal(file->size, file->chunk_ends[CHUNKS - 1]);
    assert_true(file_writer_close(writer, &error));
    encoder_free(&encoder);
}

static struct reading read_file(const struct file *file, size_t size) {
    struct reading reading = {0};
    struct source source;
    source_from_bytes(&source, "game.judder", file->bytes, size);
    reading.opened = read_recording(&source, &reading.catalog, collect, &reading, &reading.error);
    source_close(&source);
    return reading;
}

static size_t chunks_within(const struct file *file, size_t size) {
    size_t count = 0;
    while (count < CHUNKS && file->chunk_ends[count] <= size)
        count++;
    return count;
}

TEST(a_file_cut_off_anywhere_gives_its_whole_chunks_or_says_why_not) {
    struct file file;
    write_file(&file);
    for (size_t size = 1; size <= file.size; size++) {
        struct reading reading = read_file(&file, size);
        assert_int_equal(reading.opened, size >= FILE_HEADER_BYTES);
        if (!reading.opened)
            assert_string_equal(reading.error.text, "game.judder is cut off inside its header, and holds nothing");
        assert_int_equal(reading.entries.count, chunks_within(&file, size) * PRESENTS_IN_CHUNK);
        assert_int_equal(reading.damaged, 0);
        reading_free(&reading);
    }
}

TEST(a_wrong_byte_anywhere_costs_its_own_chunk_and_is_counted) {
    struct file file;
    write_file(&file);
    for (size_t at = FILE_HEADER_BYTES; at < file.size; at++) {
        file.bytes[at] ^= 0xFF;
        struct reading reading = read_file(&file, file.size);
        file.bytes[at] ^= 0xFF;
        /* zstd ignores a few of its own bits. */
        assert_in_range(reading.damaged, 0, 1);
        assert_int_equal(reading.entries.count, (CHUNKS - reading.damaged) * PRESENTS_IN_CHUNK);
        ARRAY_EACH (entry, reading.entries) {
            uint64_t number = entry->present.number;
            assert_int_equal(entry->time_ns, number * number);
            assert_true(!reading.damaged || (number - 1) / PRESENTS_IN_CHUNK != chunks_within(&file, at));
        }
        reading_free(&reading);
    }
}

TEST(a_newer_version_or_an_unknown_feature_is_refused) {
    for (size_t at = MAGIC_BYTES; at < FILE_HEADER_BYTES; at += 4) {
        struct file file;
        write_file(&file);
        file.bytes[at + 3] = 1;
        struct reading reading = read_file(&file, file.size);
        assert_false(reading.opened);
        assert_non_null(strstr(reading.error.text, "needs a newer judder"));
        reading_free(&reading);
    }
}

TEST(what_only_a_newer_judder_knows_is_skipped_and_counted) {
    // clang-format off
    static const uint8_t CHUNK[] = {
        100,         2, 2, 0xFF, 0xFF,                          /* an unknown type of entry */
        ENTRY_EVENT, 2, 3, EVENT_TYPES, 1, 1,                   /* of event */
        ENTRY_EVENT, 2, 5, EVENT_WAIT, 1, 1, 0, JD_WAITS,       /* of wait */
        ENTRY_NOTE,  2, 1, NOTE_KINDS,                          /* of note */
        ENTRY_LOSS,  2, 2, LOSSES, 5,                           /* of loss */
        ENTRY_LOSS,  2, 2, LOSSES, 10,                          /* whose count is replaced */
        ENTRY_LOSS,  2, 2, LOSS_UNKNOWN, 100,                   /* what the recorder itself did not know */
        ENTRY_LOSS,  2, 4, LOSS_STACKS, 7, 0xFF, 0xFF,          /* an unknown field at the end */
        ENTRY_EVENT, 2, 5, EVENT_WAIT, 1, 1, 0, JD_WAIT_MUTEX,
    };
    // clang-format on
    struct error error;
    struct file file;
    int fd = memfd_create("recording", MFD_CLOEXEC);
    struct file_writer *writer = file_writer_new(fd, "recording", 0, &error);
    assert_true(writer && file_writer_add_chunk(writer, 0, CHUNK, sizeof CHUNK, &error));
    file.size = (size_t)pread(fd, file.bytes, sizeof file.bytes, 0);
    assert_true(file_writer_close(writer, &error));

    struct reading reading = read_file(&file, file.size);
    assert_true(reading.opened && !reading.damaged);
    assert_int_equal(reading.unknown, 4 + 10 + 100);
    assert_int_equal(reading.entries.count, 2);
    const struct entry *entries = reading.entries.items;
    assert_true(entries[0].time_ns == 8 && entries[0].loss.kind == LOSS_STACKS && entries[0].loss.count == 7);
    assert_true(entries[1].time_ns == 9 && entries[1].event.wait == JD_WAIT_MUTEX);
    reading_free(&reading);
}

TEST(a_file_that_cannot_be_shortened_gives_the_cause) {
    enum { MAX_SIZE = 1000 };
    char path[] = "recording-XXXXXX";
    struct error error = {""};
    struct file_writer *writer = file_writer_new(mkstemp(path), path, MAX_SIZE, &error);
    assert_non_null(writer);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max});
    for (uint32_t segment = 0; segment < MAX_SIZE && !error.text[0]; segment++)
        file_writer_add_chunk(writer, segment, (const uint8_t[]){0}, 1, &error);
    setrlimit(RLIMIT_NOFILE, &files);
    unlink(path);
    assert_true(file_writer_close(writer, &error));
    assert_non_null(strstr(error.text, strerror(EMFILE)));
}

TEST(varints_have_the_bytes_that_protocol_buffers_give_them) {
    uint8_t bytes[VARINT_MAX_BYTES + 1];
    assert_int_equal(put_varint(bytes, 150) - bytes, 2);
    assert_memory_equal(bytes, "\x96\x01", 2);
    put_padded_varint(bytes, 150, 3);
    assert_memory_equal(bytes, "\x96\x81\x00", 3);
    assert_true(zigzag_encode(-2) == 3 && zigzag_encode(INT64_MIN) == UINT64_MAX);
    assert_true(zigzag_decode(3) == -2 && zigzag_decode(UINT64_MAX) == INT64_MIN);

    uint64_t value;
    const uint8_t *end = put_varint(bytes, UINT64_MAX);
    assert_true(get_varint(&(const uint8_t *){bytes}, end, &value) && value == UINT64_MAX);
    assert_false(get_varint(&(const uint8_t *){bytes}, end - 1, &value));
    bytes[VARINT_MAX_BYTES - 1] |= 0x80;
    bytes[VARINT_MAX_BYTES] = 0;
    assert_false(get_varint(&(const uint8_t *){bytes}, bytes + sizeof bytes, &value));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_of_every_entry_survives_a_round_trip),
        cmocka_unit_test(trace_lines_that_share_an_entry_come_back_one_by_one),
        cmocka_unit_test(the_documented_example_reads_as_described),
        cmocka_unit_test(unknown_entries_and_trailing_fields_are_skipped),
        cmocka_unit_test(nonsense_ends_a_chunk_after_what_came_before),
        cmocka_unit_test(a_file_cut_off_anywhere_gives_its_whole_chunks_or_says_why_not),
        cmocka_unit_test(a_wrong_byte_anywhere_costs_its_own_chunk_and_is_counted),
        cmocka_unit_test(a_newer_version_or_an_unknown_feature_is_refused),
        cmocka_unit_test(what_only_a_newer_judder_knows_is_skipped_and_counted),
        cmocka_unit_test(a_file_that_cannot_be_shortened_gives_the_cause),
        cmocka_unit_test(varints_have_the_bytes_that_protocol_buffers_give_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
