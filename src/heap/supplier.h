/* heap/supplier.h: lets something other than malloc supply the blocks that are not in pages. */
#pragma once

#include "heap/heap.h"

/* It is also given the blocks that malloc supplied before it came. */
typedef struct {
    void *(*allocate)(size_t size, bool zeroed);
    void *(*resize)(void *block, size_t size);
    void (*release)(void *block);
    size_t (*size_of)(void *block);
} heap_supplier;

/* With `supplies_all`, small blocks come from it too, and none from the pages. */
void heap_set_supplier(const heap_supplier *supplier, bool supplies_all);
