#include "recorder/retain/call_log.h"

#include "base/units.h"

static const int64_t WRITE_EVERY_NS = SECOND;
static const int64_t PAUSE_PER_BYTE_NS = SECOND / 200; /* before packing */

enum { MAX_ROWS = 1 << 16 };

struct logged_calls {
    struct code_address function;
    const struct profiled_thread *profiled_thread; /* null if it is not known */
    uint64_t outside, inside;
    int64_t since_ns, until_ns; /* when the calls that are not yet written came; both 0 if there are none */
    uint32_t described_in;      /* 1 + a segment */
};

void call_log_add(struct call_log *log, struct time_accounting *accounting, const call_count_array *counts) {
    ARRAY_EACH (count, *counts) {
        const struct profiled_thread *profiled_thread =
            time_accounting_thread(accounting, count->process, count->thread);
        uint64_t key =
            hash_mix(hash_mix((uintptr_t)count->function.binary, count->function.address), (uintptr_t)profiled_thread);
        if (!map_get(&log->places, key) && log->rows.count < MAX_ROWS) {
            ARRAY_PUSH(log->rows, (struct logged_calls){count->function, .profiled_thread = profiled_thread});
            map_put(&log->places, key, log->rows.count);
        }
        uint64_t place = map_get(&log->places, key);
        log->has_left_out |= !place;
        if (!place)
            continue;
        struct logged_calls *row = &log->rows.items[place - 1];
        row->outside += count->outside;
        row->inside += count->inside;
        row->since_ns = row->until_ns ? min_ns(row->since_ns, count->since_ns) : count->since_ns;
        row->until_ns = max_ns(row->until_ns, count->until_ns);
    }
}

static void write_row(struct call_log *log, struct chunk_writer *writer, struct logged_calls *row, int64_t since_ns,
                      int64_t until_ns) {
    struct calls_entry calls = {(uint32_t)(row - log->rows.items), row->outside, row->inside, .since_ns = since_ns};
    struct catalog *catalog = &writer->encoder.catalog;
    if (row->described_in != writer->segment + 1) {
        const struct profiled_thread *profiled_thread =
            row->profiled_thread ? row->profiled_thread : &(struct profiled_thread){0};
        calls.function = stack_symbolizer_name_function(&writer->stack_symbolizer, catalog, &row->function);
        if (!calls.function)
            return;
        calls.process = profiled_thread->process;
        calls.thread = profiled_thread->thread;
        calls.routine = stack_symbolizer_name(&writer->stack_symbolizer, catalog, profiled_thread->routine);
        calls.is_main = profiled_thread->is_main;
        calls.pid = profiled_thread->pid;
        calls.any_thread = !row->profiled_thread;
        row->described_in = writer->segment + 1;
    }
    chunk_writer_write(writer, &(struct entry){ENTRY_CALLS, until_ns, .calls = calls}, NULL);
}

void call_log_write(struct call_log *log, struct chunk_writer *writer, int64_t now_ns, bool last) {
    if (!last && now_ns < log->due_ns)
        return;
    uint64_t bytes = 0;
    ARRAY_EACH (row, log->rows) {
        if (!row->until_ns)
            continue;
        uint64_t chunks = writer->chunks;
        uint64_t before = chunk_writer_bytes(writer);
        bool is_new = !row->described_in;
        write_row(log, writer, row, row->since_ns, row->until_ns);
        row->since_ns = row->until_ns = 0;
        bytes += is_new || writer->chunks != chunks ? 0 : chunk_writer_bytes(writer) - before;
        if (writer->chunks != chunks)
            chunk_writer_rotate_segment(writer);
    }
    log->due_ns = now_ns + max_ns(WRITE_EVERY_NS, (int64_t)bytes * PAUSE_PER_BYTE_NS);
}

void call_log_repeat(struct call_log *log, struct chunk_writer *writer, int64_t start_ns, int64_t now_ns) {
    if (!file_writer_drops_segments(writer->file))
        return;
    uint64_t end = chunk_writer_bytes(writer) + file_writer_chunk_size(writer->file) / 2;
    ARRAY_EACH (row, log->rows) {
        if (chunk_writer_bytes(writer) > end) {
            log->has_left_out = true;
            return;
        }
        write_row(log, writer, row, start_ns, now_ns);
    }
}

void call_log_free(struct call_log *log) {
    ARRAY_FREE(log->rows);
    map_free(&log->places);
}
