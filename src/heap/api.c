/* heap/api.c: the public allocation functions. PyMem_ and PyObject_ share the heap; the raw ones are malloc. */
#include "Python.h"
#include "heap/heap.h"

#include <stdlib.h>

void *PyMem_RawMalloc(size_t size) { return size > PY_SSIZE_T_MAX ? NULL : malloc(size ? size : 1); }

void *PyMem_RawCalloc(size_t count, size_t size) { return count && size ? calloc(count, size) : calloc(1, 1); }

void *PyMem_RawRealloc(void *block, size_t size)
{
    return size > PY_SSIZE_T_MAX ? NULL : realloc(block, size ? size : 1);
}

void PyMem_RawFree(void *block) { free(block); }

void *PyMem_Malloc(size_t size) { return heap_alloc(size); }

void *PyMem_Calloc(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? NULL : heap_alloc_zeroed(total);
}

void *PyMem_Realloc(void *block, size_t size) { return heap_realloc(block, size); }
void PyMem_Free(void *block) { heap_free(block); }
void *PyObject_Malloc(size_t size) { return heap_alloc(size); }
void *PyObject_Calloc(size_t count, size_t size) { return PyMem_Calloc(count, size); }
void *PyObject_Realloc(void *block, size_t size) { return heap_realloc(block, size); }
void PyObject_Free(void *block) { heap_free(block); }

static void *arena_alloc(void *context, size_t size) { return malloc(size); }
static void arena_free(void *context, void *block, size_t size) { free(block); }

/* The chunks of the frame stack come from malloc, and greenlet frees them through this. */
void PyObject_GetArenaAllocator(PyObjectArenaAllocator *allocator)
{
    *allocator = (PyObjectArenaAllocator){NULL, arena_alloc, arena_free};
}
