/* jit/allocate.c: the rare paths of compiled code's allocating and freeing. */
#include "jit/region.h"
#include "model/quiet.h"
#include "vm/ops/handler.h"

enum { SPARE_BATCH = 32 };

void *region_allocate(size_t size)
{
    void *block = heap_alloc_slow(size);
    if (heap_owns(block))
        return block;
    heap_free(block); /* compiled code knows only the marks of the pages */
    return NULL;
}

PyObject *region_box_int(int64_t value)
{
    if (!int_value_fits_box(value))
        return int_from_int64(value) ?: (PyErr_Clear(), NULL);
    PyObject *box = heap.spare || region_spare_box() ? number_try_alloc(&PyLong_Type) : NULL;
    if (box)
        int_store_in_box(box, value);
    return box;
}

void *region_spare_box(void)
{
    void *chain = NULL, **link = &chain;
    for (int i = 0;
         i < SPARE_BATCH && (*link = i ? heap_try_alloc(sizeof(PyLongObject)) : heap_alloc(sizeof(PyLongObject))); i++)
        link = *link;
    *link = NULL;
    return heap.spare = chain;
}
