/* heap/marks.c: finds the objects that carry a collector's mark, in the pages and outside them.
 *
 * An object outside the pages has its mark in a linear-probing table. If the table cannot grow, the object goes
 * unmarked, which is safe: the collector then takes it for a holder from outside.
 */
#include "heap/heap.h"

#include "base/lanes.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const void *object;
    uint8_t mark;
} foreign_entry;

enum { FIRST_SIZE = 64, MARKS_PER_PAGE = HEAP_PAGE_SIZE / HEAP_GRANULE };

static foreign_entry first_entries[FIRST_SIZE];
static struct {
    foreign_entry *entries;
    size_t mask, count;
    bool may_have_young;
} foreign = {first_entries, FIRST_SIZE - 1, 0};

static size_t home_of(const void *object) { return ((uintptr_t)object * 0x9E3779B97F4A7C15u >> 32) & foreign.mask; }

static foreign_entry *find(const void *object)
{
    size_t at = home_of(object);
    while (foreign.entries[at].object && foreign.entries[at].object != object)
        at = (at + 1) & foreign.mask;
    return &foreign.entries[at];
}

static bool resize(size_t size)
{
    foreign_entry *old = foreign.entries, *entries = calloc(size, sizeof *entries);
    if (!entries)
        return false;
    size_t old_size = foreign.mask + 1;
    foreign.entries = entries;
    foreign.mask = size - 1;
    for (size_t i = 0; i < old_size; i++) {
        if (old[i].object)
            *find(old[i].object) = old[i];
    }
    if (old != first_entries)
        free(old);
    return true;
}

/* Closes the gap by moving later entries back, so that lookups need no tombstones. */
static void remove_entry(foreign_entry *entry)
{
    size_t gap = entry - foreign.entries;
    for (size_t at = (gap + 1) & foreign.mask; foreign.entries[at].object; at = (at + 1) & foreign.mask) {
        if (((at - home_of(foreign.entries[at].object)) & foreign.mask) >= ((at - gap) & foreign.mask)) {
            foreign.entries[gap] = foreign.entries[at];
            gap = at;
        }
    }
    foreign.entries[gap] = (foreign_entry){0};
    if (--foreign.count < foreign.mask / 16 && foreign.mask > 1024)
        resize((foreign.mask + 1) / 2);
}

uint8_t heap_foreign_mark(const void *object) { return find(object)->mark; }

void heap_set_foreign_mark(const void *object, uint8_t mark)
{
    foreign_entry *entry = find(object);
    foreign.may_have_young |= (mark & MARK_GENERATION) == MARK_YOUNG;
    if (entry->object) {
        if (mark)
            entry->mark = mark;
        else
            remove_entry(entry);
    } else if (mark && (foreign.count < foreign.mask / 2 || resize((foreign.mask + 1) * 2))) {
        *find(object) = (foreign_entry){object, mark};
        foreign.count++;
    }
}

void heap_note_young(const void *object)
{
    if (heap_owns(object))
        heap.young_pages[((uintptr_t)object - heap.base) >> HEAP_PAGE_BITS] = 1;
}

void heap_each_marked(int youngest, int oldest, void (*visit)(void *object, uint8_t *mark, void *context),
                      void *context)
{
    for (size_t page = 0, end = heap.size / HEAP_PAGE_SIZE; page < end; page++) {
        if (oldest == MARK_YOUNG && !heap.young_pages[page]) {
            const uint8_t *next = memchr(heap.young_pages + page, 1, end - page);
            if (!next)
                break;
            page = next - heap.young_pages;
        }
        for (size_t at = page * MARKS_PER_PAGE; at < (page + 1) * MARKS_PER_PAGE; at += 4 * LANES_SIZE) {
            uint64_t found = 0;
#pragma GCC unroll 4
            for (int i = 0; i < 4 * LANES_SIZE; i += LANES_SIZE) {
                lanes above = (lanes_load(&heap.marks[at + i]) & (uint8_t)MARK_GENERATION) - (uint8_t)youngest;
                found |= (uint64_t)lanes_mask((lanes)(above <= (uint8_t)(oldest - youngest))) << i;
            }
            for (; found; found &= found - 1) {
                size_t granule = at + __builtin_ctzll(found);
                uint8_t *mark = &heap.marks[granule];
                visit((void *)(heap.base + granule * HEAP_GRANULE + (*mark & MARK_UPPER_HALF)), mark, context);
            }
        }
    }
    if (oldest == MARK_YOUNG && !foreign.may_have_young)
        return;
    foreign.may_have_young = false;
    for (foreign_entry *entry = foreign.entries; entry <= foreign.entries + foreign.mask; entry++) {
        int generation = entry->mark & MARK_GENERATION;
        if (generation >= youngest && generation <= oldest)
            visit((void *)entry->object, &entry->mark, context);
        foreign.may_have_young |= (entry->mark & MARK_GENERATION) == MARK_YOUNG;
    }
}
