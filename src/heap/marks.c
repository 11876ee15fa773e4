/* heap/marks.c: finds the objects that carry a collector's mark, in the pages and outside them.
 *
 * An object outside the pages has its mark in a map. If that cannot grow, the object goes unmarked, which is safe:
 * the collector then takes it for a holder from outside.
 */
#include "heap/heap.h"

#include "base/lanes.h"
#include "base/word_map.h"

#include <string.h>

enum { MARKS_PER_PAGE = HEAP_PAGE_SIZE / HEAP_GRANULE };

static struct {
    word_map marks; /* from an object to its mark, in the first byte of `number` */
    bool may_have_young;
} foreign;

static uint8_t *mark_in(word_entry *entry) { return (uint8_t *)&entry->number; }

uint8_t heap_foreign_mark(const void *object)
{
    word_entry *entry = word_map_find(&foreign.marks, (uintptr_t)object, 0);
    return entry ? *mark_in(entry) : 0;
}

void heap_set_foreign_mark(const void *object, uint8_t mark)
{
    word_entry *entry = word_map_find(&foreign.marks, (uintptr_t)object, 0);
    foreign.may_have_young |= (mark & MARK_GENERATION) == MARK_YOUNG;
    if (entry && !mark)
        word_map_remove(&foreign.marks, entry);
    else if (mark && (entry || (entry = word_map_add(&foreign.marks, (uintptr_t)object, 0))))
        *mark_in(entry) = mark;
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
    WORD_MAP_EACH(entry, &foreign.marks) {
        uint8_t *mark = mark_in(entry);
        int generation = *mark & MARK_GENERATION;
        if (generation >= youngest && generation <= oldest)
            visit((void *)entry->key, mark, context);
        foreign.may_have_young |= (*mark & MARK_GENERATION) == MARK_YOUNG;
    }
}
