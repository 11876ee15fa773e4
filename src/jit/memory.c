/* jit/memory.c: memory for machine code, which is never writable and executable at once.
 *
 * Code is packed into chunks, and a chunk is unmapped when all its code is dead. Other
 * threads cannot be running any of it, since they do not hold the GIL.
 */
#include "jit/region.h"

#include <sys/mman.h>

enum { CHUNK_SIZE = 1 << 18, PAGE_SIZE = 4096, CODE_ALIGNMENT = 32, MOST_CHUNKS = 256 };

static struct chunk {
    char *start;
    size_t used, live;
} chunks[MOST_CHUNKS], *filling = chunks;

static void unmap_if_dead(struct chunk *chunk)
{
    if (chunk->start && !chunk->live) {
        munmap(chunk->start, CHUNK_SIZE);
        *chunk = (struct chunk){0};
    }
}

static bool open_chunk(void)
{
    unmap_if_dead(filling);
    struct chunk *chunk = chunks;
    while (chunk < chunks + MOST_CHUNKS && chunk->start)
        chunk++;
    void *start = chunk < chunks + MOST_CHUNKS ? mmap(NULL, CHUNK_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                               : MAP_FAILED;
    if (start == MAP_FAILED)
        return false;
    chunk->start = start;
    filling = chunk;
    return true;
}

void *code_install(const void *code, size_t size)
{
    if (size > CHUNK_SIZE || ((!filling->start || filling->used + size > CHUNK_SIZE) && !open_chunk()))
        return NULL;
    char *place = filling->start + filling->used, *page = place - filling->used % PAGE_SIZE;
    size_t span = place + size - page;
    if (mprotect(page, span, PROT_READ | PROT_WRITE) < 0)
        return NULL;
    memcpy(place, code, size);
    if (mprotect(page, span, PROT_READ | PROT_EXEC) < 0) {
        if (filling->live)
            Py_FatalError("compiled code can no longer be made executable");
        return NULL;
    }
    filling->used = ROUND_UP(filling->used + size, CODE_ALIGNMENT);
    filling->live += size;
    return place;
}

void code_release(void *code, size_t size)
{
    struct chunk *chunk = chunks;
    while ((uintptr_t)code - (uintptr_t)chunk->start >= chunk->used)
        chunk++;
    chunk->live -= size;
    if (chunk != filling)
        unmap_if_dead(chunk);
}
