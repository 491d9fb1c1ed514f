/* A small search runtime that reports on itself. It counts the ways to place N queens, with tasks that fork at each
 * choice and share their boards in a heap with a mark-and-sweep collector.
 *
 *   ./search 10
 *   judder run --stats -- ./search 11 && judder stats --zones
 *
 * Build it with -DCOUNT_PROBES=1 for a counter in the innermost loop.
 */
#include <judder.h>
#include <stdbool.h>
#include <stdlib.h>

#ifndef COUNT_PROBES
#define COUNT_PROBES 0
#endif

/* Past FAIR_TASKS the search goes depth first, which adds under MOST_QUEENS tasks a row. Their boards fit the heap. */
enum { MOST_QUEENS = 13, FAIR_TASKS = 256, QUEUE_SIZE = 512, HEAP_CELLS = 8192 };

/* A queen, and the board of the rows above her. */
struct cell {
    struct cell *above; /* or the next free cell */
    int column;
    bool in_use, marked;
    unsigned collections_survived;
};

struct task {
    struct cell *board;
    int row;
};

static struct cell heap[HEAP_CELLS], *free_cells;
static int64_t used_cells;
static struct task queue[QUEUE_SIZE], running;
static size_t first_task, task_count;

static int64_t heap_bytes_now(void *unused) {
    (void)unused;
    return used_cells * (int64_t)sizeof(struct cell);
}

JD_COUNTER(solutions, "Boards completed");
JD_COUNTER(steps, "Squares tried");
JD_COUNTER(forks, "Tasks made at a choice");
JD_COUNTER_IF(COUNT_PROBES, probes, "Pairs of queens compared");
JD_COUNTER(collections, "Garbage collections");
JD_SECONDS(gc_mark, "Time spent marking");
JD_SECONDS(gc_sweep, "Time spent sweeping");
JD_GAUGE(queue_length, "Tasks waiting");
JD_MAXIMUM(queue_peak, "The most tasks that waited at once");
JD_HISTOGRAM(lifetime, "Collections that a cell survived before it was freed");
JD_STAT_CALLBACK(heap_bytes, heap_bytes_now, "Memory in cells that are not yet freed");

static struct task *task_at(size_t place) {
    return &queue[(first_task + place) % QUEUE_SIZE];
}

static void push(struct task task) {
    *task_at(task_count++) = task;
    jd_gauge_add(queue_length, 1);
    jd_observe(queue_peak, task_count);
}

static struct task pop(void) {
    jd_gauge_add(queue_length, -1);
    if (task_count-- > FAIR_TASKS)
        return *task_at(task_count);
    first_task++;
    return *task_at(QUEUE_SIZE - 1);
}

static void mark_board(struct cell *cell) {
    for (; cell && !cell->marked; cell = cell->above)
        cell->marked = true;
}

static void mark(void) {
    JD_TIMED(gc_mark);
    mark_board(running.board);
    for (size_t place = 0; place < task_count; place++)
        mark_board(task_at(place)->board);
}

static void sweep(void) {
    JD_TIMED(gc_sweep);
    for (struct cell *cell = heap; cell < heap + HEAP_CELLS; cell++) {
        if (cell->marked) {
            cell->marked = false;
            cell->collections_survived++;
            continue;
        }
        if (cell->in_use) {
            jd_observe(lifetime, cell->collections_survived);
            used_cells--;
        }
        *cell = (struct cell){.above = free_cells};
        free_cells = cell;
    }
}

static void collect(void) {
    JD_ZONE("collect");
    jd_count(collections, 1);
    mark();
    sweep();
}

static struct cell *new_cell(struct cell *above, int column) {
    if (!free_cells)
        collect();
    struct cell *cell = free_cells;
    if (!cell)
        abort();
    free_cells = cell->above;
    used_cells++;
    *cell = (struct cell){above, column, .in_use = true};
    return cell;
}

static bool is_safe(const struct cell *board, int column) {
    for (int distance = 1; board; board = board->above, distance++) {
        jd_count_if(COUNT_PROBES, probes, 1);
        if (board->column == column || abs(board->column - column) == distance)
            return false;
    }
    return true;
}

static void search(int queens) {
    JD_ZONE("search");
    push((struct task){NULL, 0});
    while (task_count) {
        running = pop();
        for (int column = 0; column < queens; column++) {
            jd_count(steps, 1);
            if (!is_safe(running.board, column))
                continue;
            if (running.row == queens - 1) {
                jd_count(solutions, 1);
                continue;
            }
            jd_count(forks, 1);
            push((struct task){new_cell(running.board, column), running.row + 1});
        }
    }
}

int main(int count, char **words) {
    long queens = count > 1 ? strtol(words[1], NULL, 10) : 10;
    if (queens < 1 || queens > MOST_QUEENS) {
        fprintf(stderr, "usage: search [QUEENS], from 1 to %d\n", MOST_QUEENS);
        return 2;
    }
    for (struct cell *cell = heap; cell < heap + HEAP_CELLS; cell++) {
        cell->above = free_cells;
        free_cells = cell;
    }
    search((int)queens);
    return jd_stats_print(stdout) ? 1 : 0;
}
