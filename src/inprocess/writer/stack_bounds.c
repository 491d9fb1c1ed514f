#include "inprocess/writer/stack_bounds.h"

#include "inprocess/writer/memory.h"
#include "inprocess/writer/thread.h"

/* No machine has smaller pages. */
enum { PAGE_BYTES = 4096, TABLE_BITS = 12, SEARCHED_PAGES = 64, LARGEST_STEP_BYTES = 1 << 20 };

static THREAD_LOCAL uintptr_t own_bottom; /* the lowest address that is known to be in the thread's own stack */
static THREAD_LOCAL bool own_bottom_is_final;

/* Direct-mapped tables of pages. An entry is one word, so no reader sees half a change. A fiber's entry is the address
 * of its top page, plus the number of pages in its stack. */
static uintptr_t fiber_tops[1 << TABLE_BITS], observed_pages[1 << TABLE_BITS];

static uintptr_t page_of(uintptr_t address) {
    return address & ~(uintptr_t)(PAGE_BYTES - 1);
}

/* Fibonacci hashing, which spreads stacks that are evenly spaced. */
static uint32_t index_of(uintptr_t page) {
    return (uint32_t)(page / PAGE_BYTES) * 2654435769u >> (32 - TABLE_BITS);
}

void jd_note_own_stack(uintptr_t bottom, uintptr_t top) {
    own_bottom = bottom;
    own_bottom_is_final = true;
    SIGNAL_FENCE();
    jd_thread.stack_top = top;
}

/* Follows a stack of unknown size down to `pointer`, or to its guard page. Each page is tested once. */
static void extend_own_stack(uintptr_t pointer) {
    if (!own_bottom)
        own_bottom = page_of(jd_thread.stack_top);
    while (!own_bottom_is_final && pointer < own_bottom && own_bottom - pointer < LARGEST_STEP_BYTES) {
        uintptr_t below = own_bottom - PAGE_BYTES;
        if (jd_is_readable(below))
            own_bottom = below;
        else
            own_bottom_is_final = true;
    }
}

size_t jd_own_stack_depth(uintptr_t pointer) {
    if (pointer >= jd_thread.stack_top)
        return 0;
    extend_own_stack(pointer);
    return pointer >= own_bottom ? jd_thread.stack_top - pointer : 0;
}

void jd_note_fiber_stack(uintptr_t bottom, size_t size) {
    uintptr_t top_page = page_of(bottom + size - 1);
    uintptr_t pages = (top_page - page_of(bottom)) / PAGE_BYTES + 1;
    pages = pages < SEARCHED_PAGES ? pages : SEARCHED_PAGES;
    /* Forgets earlier stacks that ended inside this stack. The bottom page may be the top of a neighbour. */
    for (uintptr_t below = 1; below + 1 < pages; below++) {
        uintptr_t page = top_page - below * PAGE_BYTES;
        if (page_of(LOAD(fiber_tops[index_of(page)])) == page)
            STORE(fiber_tops[index_of(page)], 0);
    }
    STORE(fiber_tops[index_of(top_page)], top_page + pages);
}

size_t jd_fiber_stack_depth(uintptr_t pointer) {
    for (uintptr_t above = 0; above < SEARCHED_PAGES; above++) {
        uintptr_t page = page_of(pointer) + above * PAGE_BYTES;
        uintptr_t entry = LOAD(fiber_tops[index_of(page)]);
        if (page_of(entry) == page && above < entry % PAGE_BYTES)
            return page + PAGE_BYTES - pointer;
    }
    return 0;
}

size_t jd_observed_stack_depth(uintptr_t pointer, size_t most) {
    STORE(observed_pages[index_of(page_of(pointer))], page_of(pointer));
    uintptr_t page = page_of(pointer + most - 1);
    while (page > pointer && LOAD(observed_pages[index_of(page)]) != page)
        page -= PAGE_BYTES;
    size_t depth = page + PAGE_BYTES - pointer;
    return depth < most ? depth : most;
}
