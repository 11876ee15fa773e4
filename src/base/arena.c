/* base/arena.c: the chunks under an arena. They double in size, so small jobs stay small and large ones make few calls.
 */
#include "base/arena.h"

#include <stdlib.h>

enum { FIRST_CHUNK_SIZE = 16 << 10, LARGEST_USUAL_CHUNK_SIZE = 64 << 10 };

struct arena_chunk {
    arena_chunk *older;
    size_t size;
    char data[];
};

void *arena_alloc_chunk(arena *self, size_t size)
{
    size_t usual = self->chunk ? 2 * self->chunk->size : FIRST_CHUNK_SIZE;
    if (usual > LARGEST_USUAL_CHUNK_SIZE)
        usual = LARGEST_USUAL_CHUNK_SIZE;
    size_t chunk_size = size > usual ? size : usual;
    arena_chunk *chunk = malloc(sizeof *chunk + chunk_size);
    if (!chunk)
        return NULL;
    chunk->older = self->chunk;
    chunk->size = chunk_size;
    self->chunk = chunk;
    if (chunk_size - size >= (size_t)(self->limit - self->next)) {
        self->next = chunk->data + size;
        self->limit = chunk->data + chunk_size;
    }
    return chunk->data;
}

void arena_rewind(arena *self, arena earlier)
{
    while (self->chunk != earlier.chunk) {
        arena_chunk *chunk = self->chunk;
        self->chunk = chunk->older;
        free(chunk);
    }
    *self = earlier;
}
