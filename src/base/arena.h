/* base/arena.h: memory that is handed out by bumping a pointer and given back all at once.
 *
 * A zeroed arena is empty and ready for use. Blocks are aligned to 8 bytes and are not cleared.
 */
#pragma once

#include <stddef.h>

typedef struct arena_chunk arena_chunk;

typedef struct {
    char *next, *limit;
    arena_chunk *chunk; /* the newest, which links to the older ones */
} arena;

void *arena_alloc_chunk(arena *self, size_t size);

/* Returns NULL when memory runs out. size is not 0. */
static inline void *arena_alloc(arena *self, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > (size_t)(self->limit - self->next))
        return arena_alloc_chunk(self, size);
    void *block = self->next;
    self->next += size;
    return block;
}

/* Gives back everything allocated since `earlier` was copied from the arena. */
void arena_rewind(arena *self, arena earlier);

static inline void arena_free(arena *self) { arena_rewind(self, (arena){0}); }
