/* jit/memory.c: memory for machine code, which is never writable and executable at once.
 *
 * Code goes into the lowest hole that fits, so code that lives long pins no more than its own pages. Other threads
 * cannot be running any of it while it is written, since they do not hold the GIL.
 */
#include "jit/region.h"

#include <sys/mman.h>

enum { CHUNK_SIZE = 1 << 18, PAGE_SIZE = 4096, CODE_ALIGNMENT = 32, MOST_CHUNKS = 256 };

typedef struct {
    uintptr_t start, end;
} hole;

static VECTOR(hole) holes; /* in order of address, and none touches the next */

static void remove_hole(hole *gone) { memmove(gone, gone + 1, (holes.items + --holes.count - gone) * sizeof *gone); }

/* Returns the hole that the span is now part of. Without the memory to note it, the span is lost. */
static hole *add_hole(uintptr_t start, uintptr_t end)
{
    if (!vector_reserve(&holes, holes.count + 1))
        return NULL;
    hole *at = holes.items + holes.count;
    while (at > holes.items && at[-1].start > start)
        at--;
    memmove(at + 1, at, (holes.items + holes.count++ - at) * sizeof *at);
    *at = (hole){start, end};
    if (at < &vector_last(&holes) && at[1].start == end) {
        at->end = at[1].end;
        remove_hole(at + 1);
    }
    if (at > holes.items && at[-1].end == start) {
        at[-1].end = at->end;
        remove_hole(at--);
    }
    return at;
}

static hole *find_hole(size_t size)
{
    static int chunk_count;
    VECTOR_EACH(each, &holes) {
        if (each->end - each->start >= size)
            return each;
    }
    if (size > CHUNK_SIZE || chunk_count == MOST_CHUNKS)
        return NULL;
    void *chunk = mmap(NULL, CHUNK_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk == MAP_FAILED)
        return NULL;
    chunk_count++;
    return add_hole((uintptr_t)chunk, (uintptr_t)chunk + CHUNK_SIZE);
}

void *code_install(const void *code, size_t size)
{
    static bool any_installed;
    hole *room = find_hole(ROUND_UP(size, CODE_ALIGNMENT));
    if (!room)
        return NULL;
    char *place = (char *)room->start, *page = place - room->start % PAGE_SIZE;
    size_t span = place + size - page;
    if (mprotect(page, span, PROT_READ | PROT_WRITE) < 0)
        return NULL;
    memcpy(place, code, size);
    if (mprotect(page, span, PROT_READ | PROT_EXEC) < 0) {
        if (any_installed)
            Py_FatalError("compiled code can no longer be made executable");
        return NULL;
    }
    any_installed = true;
    if ((room->start += ROUND_UP(size, CODE_ALIGNMENT)) == room->end)
        remove_hole(room);
    return place;
}

void code_release(void *code, size_t size)
{
    hole *room = add_hole((uintptr_t)code, (uintptr_t)code + ROUND_UP(size, CODE_ALIGNMENT));
    if (room && room->end - room->start > CHUNK_SIZE) {
        uintptr_t first = ROUND_UP(room->start, PAGE_SIZE);
        madvise((void *)first, (room->end - first) / PAGE_SIZE * PAGE_SIZE, MADV_DONTNEED);
    }
}
