/* heap/pages.c: hands out size-class pages, and takes them back as they empty.
 *
 * A page is current (allocated from), full, partial (waiting to be current again) or empty. Its countdown
 * reaches zero when a full page has a quarter of its blocks free, or a partial page has all; the countdown
 * of a current page is one too high, so it never does.
 *
 * The range is not reserved, which would count against RLIMIT_AS: it is mapped piece by piece, far from the
 * addresses that the kernel is giving out.
 */
#include "heap/supplier.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE_EMPTY, PAGE_CURRENT, PAGE_FULL, PAGE_PARTIAL };

enum {
    GROWTH_STEP = 2 << 20,
    SYSTEM_PAGE_SIZE = 4096,
    HUGE_BLOCKS_FROM = 8 << 20,
    HUGE_PAGES_FROM = 12 << 20, /* a smaller heap would pay too much for a half-used one; start-up fills one */
    CARVE_STEP = 4096,
    /* Blocks too large for the inline path have a class for each number of them that fits a page. */
    MEDIUM_MAX = HEAP_PAGE_SIZE / 3 / HEAP_ALIGN * HEAP_ALIGN,
    MEDIUM_CLASS_COUNT = HEAP_PAGE_SIZE / HEAP_SMALL_MAX,
    CLASS_COUNT = HEAP_CLASS_COUNT + MEDIUM_CLASS_COUNT,
    MOST_IDLE_PAGES = (48 << 20) / HEAP_PAGE_SIZE,
};
#define HEAP_SPAN ((size_t)1 << 39)
#define NO_PAGE UINT32_MAX

heap_state heap;

static heap_page exhausted_page; /* current for a class that has no page yet */
static heap_page *current_medium[MEDIUM_CLASS_COUNT];
/* Current pages that are hidden, so that the next allocation of their class takes the slow path. */
static heap_page *set_aside[CLASS_COUNT];
static uint8_t classes_in_view[CLASS_COUNT]; /* those whose page is not */
static size_t in_view_count;
static uint32_t partial_pages[CLASS_COUNT];
static uint32_t idle_pages = NO_PAGE, returned_pages = NO_PAGE; /* empty: still resident, or given back */
static size_t idle_count, touched_count, large_count;

static void ignore_growth(void) {}

static size_t class_of(size_t block_size)
{
    return block_size <= HEAP_SMALL_MAX ? block_size / HEAP_ALIGN : HEAP_CLASS_COUNT + HEAP_PAGE_SIZE / block_size;
}

static heap_page **current_page(size_t size_class)
{
    return size_class < HEAP_CLASS_COUNT ? &heap.current[size_class] : &current_medium[size_class - HEAP_CLASS_COUNT];
}

/* glibc gives freed memory back to the system, and faults it in again, unless it has once freed a block of that order.
 * So the more a program allocates, the larger a block it is shown; mallopt() would stop it from adapting by itself. */
static void count_turnover(size_t bytes)
{
    enum { FIRST_SHOWN = 1 << 20, LAST_SHOWN = 16 << 20, TURNOVER_PER_BYTE = 16 };
    static size_t turnover, shown;
    if (LIKELY((turnover += bytes) < shown * TURNOVER_PER_BYTE) || shown == LAST_SHOWN)
        return;
    shown = shown ? 2 * shown : FIRST_SHOWN;
    void *volatile block = malloc(shown);
    free(block);
}

void heap_init(void)
{
    void *probe = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(probe, 1);
    uintptr_t near = (uintptr_t)probe;
    uintptr_t start = ROUND_UP(near > 8 * HEAP_SPAN ? near - 4 * HEAP_SPAN : near + HEAP_SPAN, GROWTH_STEP);
    heap.young_pages = (uint8_t *)start;
    heap.pages = (heap_page *)(heap.young_pages + HEAP_SPAN / HEAP_PAGE_SIZE);
    heap.marks = (uint8_t *)(heap.pages + HEAP_SPAN / HEAP_PAGE_SIZE);
    heap.base = (uintptr_t)(heap.marks + HEAP_SPAN / HEAP_GRANULE);
    heap.allowance = PTRDIFF_MAX;
    heap.on_growth = ignore_growth;
    for (int i = 0; i < CLASS_COUNT; i++) {
        *current_page(i) = &exhausted_page;
        partial_pages[i] = NO_PAGE;
    }
}

/* Extends the mapping at `start` from *mapped bytes to at least `needed`. */
static bool extend(void *start, size_t *mapped, size_t needed, int flags)
{
    if (needed <= *mapped)
        return true;
    size_t size = ROUND_UP(needed, 1 << 16) - *mapped;
    void *at = (char *)start + *mapped;
    if (mmap(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | flags, -1, 0) != at)
        return false;
    *mapped += size;
    return true;
}

static bool grow(void)
{
    static size_t young_mapped, pages_mapped, marks_mapped;
    size_t old_size = heap.size, size = old_size + GROWTH_STEP, pages = size / HEAP_PAGE_SIZE;
    /* A mark is read before it is written, which would fault twice. */
    if (size > HEAP_SPAN || !extend(heap.young_pages, &young_mapped, pages, 0) ||
        !extend(heap.pages, &pages_mapped, pages * sizeof(heap_page), 0) ||
        !extend(heap.marks, &marks_mapped, size / HEAP_GRANULE, MAP_POPULATE) ||
        !extend((void *)heap.base, &heap.size, size, 0))
        return false;
    if (!old_size || old_size >= HUGE_PAGES_FROM)
        madvise((void *)(heap.base + old_size), GROWTH_STEP, MADV_HUGEPAGE);
    HEAP_POISON((void *)(heap.base + old_size), GROWTH_STEP);
    return true;
}

static uint32_t index_of(const heap_page *page) { return (uint32_t)(page - heap.pages); }
static char *memory_of(const heap_page *page) { return (char *)heap.base + (size_t)index_of(page) * HEAP_PAGE_SIZE; }
static int capacity_of(const heap_page *page) { return HEAP_PAGE_SIZE / page->block_size; }

static int quarter_of(const heap_page *page) { return (capacity_of(page) + 3) / 4; }

static void list_push(uint32_t *head, heap_page *page)
{
    page->previous = NO_PAGE;
    page->next = *head;
    if (*head != NO_PAGE)
        heap.pages[*head].previous = index_of(page);
    *head = index_of(page);
}

static heap_page *list_remove(uint32_t *head, heap_page *page)
{
    *(page->previous == NO_PAGE ? head : &heap.pages[page->previous].next) = page->next;
    if (page->next != NO_PAGE)
        heap.pages[page->next].previous = page->previous;
    return page;
}

static void count_growth(ptrdiff_t bytes)
{
    heap.in_use += bytes;
    if (heap.in_use - heap.low_water > heap.allowance)
        heap.on_growth();
}

static void count_shrinkage(ptrdiff_t bytes)
{
    heap.in_use -= bytes;
    if (heap.in_use < heap.low_water)
        heap.low_water = heap.in_use;
}

/* Gives the idle pages back to the system, a run of neighbours at a time. */
static void return_idle_pages(void)
{
    idle_pages = returned_pages = NO_PAGE;
    idle_count = 0;
    for (size_t end = touched_count; end > 0;) {
        size_t start = end;
        while (start > 0 && heap.pages[start - 1].state == PAGE_EMPTY)
            list_push(&returned_pages, &heap.pages[--start]);
        if (start < end)
            madvise(memory_of(&heap.pages[start]), (end - start) * HEAP_PAGE_SIZE, MADV_DONTNEED);
        end = start < end ? start : end - 1;
    }
}

static heap_page *take_empty_page(void)
{
    if (idle_pages != NO_PAGE) {
        idle_count--;
        return list_remove(&idle_pages, &heap.pages[idle_pages]);
    }
    if (returned_pages != NO_PAGE)
        return list_remove(&returned_pages, &heap.pages[returned_pages]);
    if (touched_count * HEAP_PAGE_SIZE == heap.size && !grow())
        return NULL;
    return &heap.pages[touched_count++];
}

void heap_page_attend(heap_page *page)
{
    uint32_t *partial = &partial_pages[class_of(page->block_size)];
    if (page->state == PAGE_FULL) {
        count_shrinkage((ptrdiff_t)(capacity_of(page) - page->held_back) * page->block_size);
        page->state = PAGE_PARTIAL;
        page->countdown = page->held_back;
        page->held_back = 0;
        list_push(partial, page);
        return;
    }
    count_shrinkage((ptrdiff_t)(capacity_of(page) - quarter_of(page)) * page->block_size);
    page->state = PAGE_EMPTY;
    list_push(&idle_pages, list_remove(partial, page));
    if (++idle_count > MOST_IDLE_PAGES + touched_count / 4)
        return_idle_pages();
}

/* Threads the next blocks of the page into its free list. Untouched memory costs nothing, so it goes in steps. */
static bool carve(heap_page *page)
{
    size_t size = page->block_size, end = page->carved + (size > CARVE_STEP ? size : CARVE_STEP);
    size_t count = ((end < HEAP_PAGE_SIZE ? end : HEAP_PAGE_SIZE) - page->carved) / size;
    if (!count)
        return false;
    char *first = memory_of(page) + page->carved, *last = first + (count - 1) * size;
    HEAP_UNPOISON(first, count * size);
    for (char *block = first; block < last; block += size)
        *(void **)block = block + size;
    *(void **)last = NULL;
    HEAP_POISON(first, count * size);
    page->free = first;
    page->carved += count * size;
    return true;
}

static void retire(heap_page *page)
{
    page->state = PAGE_FULL;
    page->countdown = quarter_of(page);
    page->held_back = capacity_of(page) - quarter_of(page);
}

static heap_page *next_page(size_t size_class, size_t block_size)
{
    heap_page *page;
    if (partial_pages[size_class] != NO_PAGE) {
        page = list_remove(&partial_pages[size_class], &heap.pages[partial_pages[size_class]]);
        count_growth((ptrdiff_t)(quarter_of(page)) * page->block_size);
    } else {
        page = take_empty_page();
        if (!page)
            return NULL;
        *page = (heap_page){.block_size = block_size};
        carve(page);
        count_growth((ptrdiff_t)capacity_of(page) * page->block_size);
    }
    page->state = PAGE_CURRENT;
    page->countdown++;
    return page;
}

static void set_current_pages_aside(void)
{
    while (in_view_count) {
        size_t size_class = classes_in_view[--in_view_count];
        set_aside[size_class] = *current_page(size_class);
        *current_page(size_class) = &exhausted_page;
    }
}

/* Makes the current page of a class one that has a free block. */
static heap_page *replenish(size_t size_class, size_t block_size)
{
    heap_page **current = current_page(size_class);
    heap_page *page = *current == &exhausted_page ? set_aside[size_class] : *current;
    if (!page || !(page->free || carve(page))) {
        heap_page *next = next_page(size_class, block_size);
        if (!next)
            return NULL;
        if (page)
            retire(page);
        page = next;
    }
    if (*current == &exhausted_page)
        classes_in_view[in_view_count++] = size_class;
    heap.young_pages[index_of(page)] = 1;
    return *current = page;
}

static void free_spare_blocks(void)
{
    while (heap.spare) {
        void *block = heap.spare;
        heap.spare = *(void **)block;
        heap_free(block);
    }
}

/* Blocks outside the pages. */

static void (*observer)(uintptr_t freed, void *allocated, size_t size);
static const heap_supplier *supplier;
static bool supplies_all, pages_are_closed;

/* With no current pages, every allocation takes the slow path. */
static void open_or_close_pages(void)
{
    pages_are_closed = observer || supplies_all;
    if (pages_are_closed)
        set_current_pages_aside();
}

void heap_observe(void (*new_observer)(uintptr_t freed, void *allocated, size_t size))
{
    free_spare_blocks();
    observer = new_observer;
    open_or_close_pages();
}

void heap_set_supplier(const heap_supplier *new_supplier, bool all)
{
    free_spare_blocks();
    supplier = new_supplier;
    supplies_all = all;
    open_or_close_pages();
}

static size_t large_size(void *block)
{
    return UNLIKELY(supplier) ? supplier->size_of(block) : malloc_usable_size(block);
}

/* Counts a block that is new or resized. Advice for only a part of its mapping would keep realloc from moving that. */
static void count_large(void *block)
{
    size_t size = large_size(block);
    if (UNLIKELY(size >= HUGE_BLOCKS_FROM) && !supplier) {
        uintptr_t start = (uintptr_t)block / SYSTEM_PAGE_SIZE * SYSTEM_PAGE_SIZE;
        madvise((void *)start, (uintptr_t)block + size - start, MADV_HUGEPAGE);
    }
    count_growth((ptrdiff_t)size);
}

static void *alloc_large(size_t size, bool zeroed)
{
    if (size > PTRDIFF_MAX)
        return NULL;
    size_t room = size > HEAP_SMALL_MAX ? size : ROUND_UP(size, HEAP_ALIGN);
    void *block = UNLIKELY(supplier) ? supplier->allocate(room, zeroed) : zeroed ? calloc(1, room) : malloc(room);
    if (block) {
        if (UNLIKELY(observer))
            observer(0, block, size);
        large_count++;
        count_turnover(size);
        count_large(block);
    }
    return block;
}

void *heap_alloc_slow(size_t size)
{
    if (size > MEDIUM_MAX)
        return alloc_large(size, false);
    if (size == 0)
        return heap_alloc(1);
    size_t block_size = ROUND_UP(size, HEAP_ALIGN), size_class = class_of(block_size);
    if (size > HEAP_SMALL_MAX)
        block_size = HEAP_PAGE_SIZE / (size_class - HEAP_CLASS_COUNT) / HEAP_ALIGN * HEAP_ALIGN;
    heap_page *page = *current_page(size_class);
    if (!page->free)
        page = UNLIKELY(pages_are_closed) ? NULL : replenish(size_class, block_size);
    /* Only now, or a page that is all but full would stay current, and its last blocks go to and fro. */
    bool frees_spares = size <= HEAP_SMALL_MAX && heap.spare;
    if (frees_spares)
        free_spare_blocks();
    if (UNLIKELY(!page))
        return pages_are_closed ? alloc_large(size, false) : frees_spares ? heap_alloc_slow(size) : NULL;
    void **block = page->free;
    HEAP_UNPOISON(block, block_size);
    page->free = *block;
    page->countdown++;
    return block;
}

void *heap_alloc_unobserved(size_t size)
{
    void *block = heap_alloc(size);
    if (UNLIKELY(observer) && block)
        observer((uintptr_t)block, NULL, 0);
    return block;
}

void heap_free_large(void *block)
{
    if (block) {
        if (UNLIKELY(observer))
            observer((uintptr_t)block, NULL, 0);
        large_count--;
        count_shrinkage((ptrdiff_t)large_size(block));
        (UNLIKELY(supplier) ? supplier->release : free)(block);
    }
}

void *heap_alloc_zeroed(size_t size)
{
    if (size > MEDIUM_MAX)
        return alloc_large(size, true);
    void *block = heap_alloc(size);
    return block ? memset(block, 0, size) : NULL;
}

size_t heap_block_size(void *block) { return heap_owns(block) ? heap_page_of(block)->block_size : large_size(block); }

void *heap_realloc(void *block, size_t size)
{
    if (!block)
        return heap_alloc(size);
    size_t old_size = heap_block_size(block);
    if (size <= old_size && size + HEAP_ALIGN > old_size - old_size / 4 && !observer)
        return block;
    if (!heap_owns(block) && size > HEAP_SMALL_MAX) {
        uintptr_t address = (uintptr_t)block;
        void *moved = size > PTRDIFF_MAX ? NULL : (UNLIKELY(supplier) ? supplier->resize : realloc)(block, size);
        if (moved) {
            if (UNLIKELY(observer))
                observer(address, moved, size);
            count_shrinkage((ptrdiff_t)old_size);
            count_large(moved);
        }
        return moved;
    }
    void *moved = heap_alloc(size);
    if (moved) {
        memcpy(moved, block, size < old_size ? size : old_size);
        heap_free(block);
    }
    return moved;
}

size_t heap_live_blocks(void)
{
    free_spare_blocks();
    size_t count = large_count;
    for (const heap_page *page = heap.pages; page < heap.pages + touched_count; page++) {
        if (page->state != PAGE_EMPTY)
            count += page->countdown + page->held_back - (page->state == PAGE_CURRENT);
    }
    return count;
}

/* A page counts as young again when it is next allocated from. */
void heap_forget_young(void)
{
    memset(heap.young_pages, 0, touched_count);
    set_current_pages_aside();
}
