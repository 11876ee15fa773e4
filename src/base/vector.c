/* base/vector.c: growth of vectors. */
#include "base/vector.h"

bool vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t doubled = *capacity < 8 ? 16 : *capacity * 2;
    size_t wanted = doubled > needed ? doubled : needed;
    void *grown = reallocarray(*(void **)items, wanted, item_size);
    if (!grown)
        return false;
    *(void **)items = grown;
    *capacity = wanted;
    return true;
}
