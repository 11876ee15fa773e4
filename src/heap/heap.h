/* heap/heap.h: the allocator behind PyMem_* and PyObject_*, with inline fast paths.
 *
 * Small blocks come from size-class pages in one contiguous address range; large ones come from malloc.
 * Page descriptors and the collector's marks live in side tables indexed by address, so a page holds only
 * blocks, and the descriptors of the pages in use do not compete for one cache set.
 *
 * Invariants:
 *  - Blocks are 16-byte aligned. Nothing here sets an exception or runs Python code. The GIL is held.
 *  - An object that the collector may track takes at least HEAP_GRANULE bytes, so it has a mark of its own.
 *  - The mark of a free block is zero.
 */
#pragma once

#include "base/compiler.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define HEAP_POISON(block, size) ASAN_POISON_MEMORY_REGION(block, size)
#define HEAP_UNPOISON(block, size) ASAN_UNPOISON_MEMORY_REGION(block, size)
#else
#define HEAP_POISON(block, size) ((void)0)
#define HEAP_UNPOISON(block, size) ((void)0)
#endif

enum {
    HEAP_ALIGN = 16,
    HEAP_SMALL_MAX = 1024,
    HEAP_CLASS_COUNT = HEAP_SMALL_MAX / HEAP_ALIGN + 1,
    HEAP_PAGE_BITS = 14,
    HEAP_PAGE_SIZE = 1 << HEAP_PAGE_BITS,
    HEAP_GRANULE = 32,
};

/* The collector's byte for one object. */
enum {
    MARK_UNTRACKED = 0,
    MARK_YOUNG = 1,
    MARK_MIDDLE = 2,
    MARK_OLD = 3,
    MARK_FROZEN = 4,
    MARK_CANDIDATE = 5, /* in the running collection, not yet known to be reachable */
    MARK_GENERATION = 7,
    MARK_FINALIZED = 8,
    MARK_UPPER_HALF = 16, /* the object starts in the middle of its granule: bit 4 of its address */
};

typedef struct heap_page {
    void *free;
    int32_t countdown;  /* frees left until the page needs attention */
    uint16_t held_back; /* live blocks that countdown leaves out */
    uint16_t block_size;
    uint32_t previous, next; /* neighbours in the page's list, by index */
    uint16_t carved;         /* bytes handed to the free list so far */
    uint8_t state;
    uint8_t unused[5];
} heap_page;

typedef struct {
    uintptr_t base;
    size_t size; /* of the mapped part */
    heap_page *pages;
    uint8_t *marks;
    uint8_t *young_pages; /* a byte per page: may hold young objects */
    heap_page *current[HEAP_CLASS_COUNT];
    void *spare;      /* dead blocks of at least HEAP_GRANULE bytes, chained, that the interpreter reuses for numbers */
    ptrdiff_t in_use; /* bytes, counting a page that is being allocated from as full */
    ptrdiff_t low_water;     /* the least that in_use has been since the collector last reset this */
    ptrdiff_t allowance;     /* of growth above low_water */
    void (*on_growth)(void); /* called while the allowance is exceeded; must not allocate */
} heap_state;
extern heap_state heap;

void heap_init(void);
void *heap_alloc_slow(size_t size);
void heap_free_large(void *block);
void heap_page_attend(heap_page *page);
void *heap_realloc(void *block, size_t size);
void *heap_alloc_zeroed(size_t size);
/* Has `observer` told of every block allocated from now on, and of its being moved or freed; NULL ends that. Meanwhile
 * all blocks come from malloc, so the inline paths need no check. */
void heap_observe(void (*observer)(uintptr_t freed, void *allocated, size_t size));
/* For the interpreter's own caches, which are no part of what a program allocates. */
void *heap_alloc_unobserved(size_t size);
/* How many bytes of the block may be used. */
size_t heap_block_size(void *block);
/* How many blocks are allocated, large ones included. */
size_t heap_live_blocks(void);

ALWAYS_INLINE bool heap_owns(const void *address) { return (uintptr_t)address - heap.base < heap.size; }

ALWAYS_INLINE heap_page *heap_page_of(const void *address)
{
    return &heap.pages[((uintptr_t)address - heap.base) >> HEAP_PAGE_BITS];
}

/* A small block if one is at hand, or NULL. Makes no call. */
ALWAYS_INLINE void *heap_try_alloc(size_t size)
{
    heap_page *page = heap.current[(size + HEAP_ALIGN - 1) / HEAP_ALIGN];
    void **block = page->free;
    if (LIKELY(block)) {
        HEAP_UNPOISON(block, page->block_size);
        page->free = *block;
        page->countdown++;
    }
    return block;
}

/* Returns NULL when memory runs out. Size 0 succeeds. */
ALWAYS_INLINE void *heap_alloc(size_t size)
{
    void *block = LIKELY(size <= HEAP_SMALL_MAX) ? heap_try_alloc(size) : NULL;
    return LIKELY(block) ? block : heap_alloc_slow(size);
}

/* Frees a block from heap_alloc, or NULL. */
ALWAYS_INLINE void heap_free(void *block)
{
    if (UNLIKELY(!heap_owns(block))) {
        heap_free_large(block);
        return;
    }
    heap_page *page = heap_page_of(block);
    *(void **)block = page->free;
    page->free = block;
    HEAP_POISON(block, page->block_size);
    if (UNLIKELY(--page->countdown == 0))
        heap_page_attend(page);
}

/* The mark of an object for which heap_owns() is true. */
ALWAYS_INLINE uint8_t *heap_mark_of(const void *object)
{
    return &heap.marks[((uintptr_t)object - heap.base) / HEAP_GRANULE];
}

/* Objects outside the pages keep their marks in a hash table. */
uint8_t heap_foreign_mark(const void *object);
void heap_set_foreign_mark(const void *object, uint8_t mark);

/* Calls `visit` for each object whose generation is from `youngest` to `oldest`. It may change that object's mark, but
 * not to zero, and must not allocate. A search for MARK_YOUNG alone passes over pages that have not been in use. */
void heap_each_marked(int youngest, int oldest, void (*visit)(void *object, uint8_t *mark, void *context),
                      void *context);
/* Notes that a page has a young object, although nothing was allocated from it. */
void heap_note_young(const void *object);
/* Notes that no object is young any more. */
void heap_forget_young(void);

ALWAYS_INLINE uint8_t heap_mark(const void *object)
{
    return LIKELY(heap_owns(object)) ? *heap_mark_of(object) : heap_foreign_mark(object);
}

ALWAYS_INLINE void heap_set_mark(const void *object, uint8_t mark)
{
    if (LIKELY(heap_owns(object)))
        *heap_mark_of(object) = mark;
    else
        heap_set_foreign_mark(object, mark);
}
