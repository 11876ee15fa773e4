/* heap/api.c: the public allocation functions, and the hooks that a program may put behind them.
 *
 * PyMem_ and PyObject_ share the heap; the raw ones are malloc. While either of the two is hooked, the pages give out
 * nothing, so the inline paths need no check. What the core allocates counts as the object domain's.
 *
 * Invariant: a hook is asked to resize or free only what the hook of that domain gave out. A table records those
 * blocks, since the core frees without saying from which domain a block came.
 */
#include "Python.h"
#include "base/word_map.h"
#include "heap/supplier.h"

#include <malloc.h>

static void *raw_malloc(void *unused, size_t size) { return malloc(size ? size : 1); }
static void *raw_calloc(void *unused, size_t count, size_t size)
{
    return count && size ? calloc(count, size) : calloc(1, 1);
}
static void *raw_realloc(void *unused, void *block, size_t size) { return realloc(block, size ? size : 1); }
static void raw_free(void *unused, void *block) { free(block); }

static void *own_malloc(void *unused, size_t size) { return PyObject_Malloc(size); }
static void *own_calloc(void *unused, size_t count, size_t size) { return PyObject_Calloc(count, size); }
static void *own_realloc(void *unused, void *block, size_t size) { return PyObject_Realloc(block, size); }
static void own_free(void *unused, void *block) { PyObject_Free(block); }

static PyMemAllocatorEx allocators[] = {
    [PYMEM_DOMAIN_RAW] = {NULL, raw_malloc, raw_calloc, raw_realloc, raw_free},
    [PYMEM_DOMAIN_MEM] = {NULL, own_malloc, own_calloc, own_realloc, own_free},
    [PYMEM_DOMAIN_OBJ] = {NULL, own_malloc, own_calloc, own_realloc, own_free},
};

static bool is_hooked;
static bool in_hook;                                         /* what a hook itself asks for comes from malloc */
static PyMemAllocatorDomain asked_domain = PYMEM_DOMAIN_OBJ; /* of the allocation under way */
static word_map hooked_blocks;                               /* `pointer` is the allocator, `number` the size */

#define CALL_HOOK(allocator, function, ...)                                  \
    ({                                                                       \
        in_hook = true;                                                      \
        void *result = (allocator)->function((allocator)->ctx, __VA_ARGS__); \
        in_hook = false;                                                     \
        result;                                                              \
    })

static void free_by_hook(const PyMemAllocatorEx *allocator, void *block)
{
    in_hook = true;
    allocator->free(allocator->ctx, block);
    in_hook = false;
}

static word_entry *record_of(void *block)
{
    return in_hook ? NULL : word_map_find(&hooked_blocks, (uintptr_t)block, 0);
}

static void *record(PyMemAllocatorEx *allocator, void *block, size_t size)
{
    word_entry *entry = block ? word_map_add(&hooked_blocks, (uintptr_t)block, 0) : NULL;
    if (entry) {
        entry->pointer = allocator;
        entry->number = size;
    } else if (block) {
        free_by_hook(allocator, block);
    }
    return entry ? block : NULL;
}

static void *supply(size_t size, bool zeroed)
{
    if (in_hook || !is_hooked)
        return zeroed ? calloc(1, size) : malloc(size);
    PyMemAllocatorEx *allocator = &allocators[asked_domain];
    return record(allocator, zeroed ? CALL_HOOK(allocator, calloc, 1, size) : CALL_HOOK(allocator, malloc, size), size);
}

static size_t size_of(void *block)
{
    const word_entry *entry = record_of(block);
    return entry ? entry->number : malloc_usable_size(block);
}

static void release(void *block)
{
    word_entry *entry = record_of(block);
    if (!entry) {
        free(block);
        return;
    }
    const PyMemAllocatorEx *allocator = entry->pointer;
    word_map_remove(&hooked_blocks, entry);
    free_by_hook(allocator, block);
}

static void *resize(void *block, size_t size)
{
    const word_entry *entry = record_of(block);
    if (!entry && (in_hook || !is_hooked))
        return realloc(block, size);
    if (entry && is_hooked) {
        PyMemAllocatorEx *allocator = entry->pointer;
        void *moved = CALL_HOOK(allocator, realloc, block, size);
        if (moved)
            word_map_remove(&hooked_blocks, record_of(block)); /* which makes room for the new record */
        return record(allocator, moved, size);
    }
    void *moved = supply(size, false);
    if (moved) {
        memcpy(moved, block, Py_MIN(size, size_of(block)));
        release(block);
    }
    return moved;
}

void PyMem_GetAllocator(PyMemAllocatorDomain domain, PyMemAllocatorEx *allocator)
{
    *allocator = (size_t)domain < COUNT_OF(allocators) ? allocators[domain] : (PyMemAllocatorEx){0};
}

void PyMem_SetAllocator(PyMemAllocatorDomain domain, PyMemAllocatorEx *allocator)
{
    static const heap_supplier supplier = {supply, resize, release, size_of};
    if ((size_t)domain < COUNT_OF(allocators))
        allocators[domain] = *allocator;
    if (domain == PYMEM_DOMAIN_RAW)
        return;
    is_hooked = allocators[PYMEM_DOMAIN_MEM].malloc != own_malloc || allocators[PYMEM_DOMAIN_OBJ].malloc != own_malloc;
    heap_set_supplier(&supplier, is_hooked);
}

#define RAW(function, ...) allocators[PYMEM_DOMAIN_RAW].function(allocators[PYMEM_DOMAIN_RAW].ctx, __VA_ARGS__)

void *PyMem_RawMalloc(size_t size) { return size > PY_SSIZE_T_MAX ? NULL : RAW(malloc, size); }
void *PyMem_RawRealloc(void *block, size_t size) { return size > PY_SSIZE_T_MAX ? NULL : RAW(realloc, block, size); }
void PyMem_RawFree(void *block) { RAW(free, block); }

void *PyMem_RawCalloc(size_t count, size_t size)
{
    Py_ssize_t total;
    return __builtin_mul_overflow(count, size, &total) ? NULL : RAW(calloc, count, size);
}

void *PyObject_Malloc(size_t size) { return heap_alloc(size); }
void *PyObject_Realloc(void *block, size_t size) { return heap_realloc(block, size); }
void PyObject_Free(void *block) { heap_free(block); }

void *PyObject_Calloc(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? NULL : heap_alloc_zeroed(total);
}

static void *end_request(void *block)
{
    asked_domain = PYMEM_DOMAIN_OBJ;
    return block;
}

#define IN_MEM_DOMAIN(request) \
    (LIKELY(!is_hooked) ? (request) : (asked_domain = PYMEM_DOMAIN_MEM, end_request(request)))

void *PyMem_Malloc(size_t size) { return IN_MEM_DOMAIN(heap_alloc(size)); }
void *PyMem_Calloc(size_t count, size_t size) { return IN_MEM_DOMAIN(PyObject_Calloc(count, size)); }
void *PyMem_Realloc(void *block, size_t size) { return IN_MEM_DOMAIN(heap_realloc(block, size)); }
void PyMem_Free(void *block) { heap_free(block); }

static void *arena_alloc(void *context, size_t size) { return malloc(size); }
static void arena_free(void *context, void *block, size_t size) { free(block); }

/* The chunks of the frame stack come from malloc, and greenlet frees them through this. */
void PyObject_GetArenaAllocator(PyObjectArenaAllocator *allocator)
{
    *allocator = (PyObjectArenaAllocator){NULL, arena_alloc, arena_free};
}
