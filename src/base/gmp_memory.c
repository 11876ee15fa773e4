/* base/gmp_memory.c: GMP's allocator, which may not fail.
 *
 * Work on large numbers first checks that there is room for it (bignum_reserve). For the rest, a static reserve stands
 * in when malloc refuses. GMP keeps no block between calls of Krait's functions, so the reserve is soon empty again.
 */
#include "base/compiler.h"

#include <gmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Alignas(max_align_t) char reserve[1 << 20];
static size_t used, live_blocks;

static bool in_reserve(void *block) { return (uintptr_t)block - (uintptr_t)reserve < sizeof reserve; }

static void *allocate(size_t size)
{
    void *block = malloc(size);
    if (LIKELY(block))
        return block;
    if (size >= sizeof reserve - used) {
        fputs("Fatal Python error: out of memory in the middle of arithmetic\n", stderr);
        abort();
    }
    block = reserve + used;
    used += ROUND_UP(size, _Alignof(max_align_t));
    live_blocks++;
    return block;
}

static void release(void *block, size_t size)
{
    if (!in_reserve(block))
        free(block);
    else if (--live_blocks == 0)
        used = 0;
}

static void *resize(void *block, size_t old_size, size_t size)
{
    void *moved = in_reserve(block) ? NULL : realloc(block, size);
    if (UNLIKELY(!moved)) {
        moved = memcpy(allocate(size), block, size < old_size ? size : old_size);
        release(block, old_size);
    }
    return moved;
}

__attribute__((constructor)) static void install(void) { mp_set_memory_functions(allocate, resize, release); }
