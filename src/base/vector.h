/* base/vector.h: a growable array of any type, on malloc. A zeroed vector is empty. Sets no exception. */
#pragma once

#include "base/compiler.h"

#include <stdlib.h>

#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Makes room for `needed` items in the array at *items. Returns false when memory runs out. */
bool vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#define vector_reserve(vector, needed)         \
    (LIKELY((needed) <= (vector)->capacity) || \
     vector_grow(&(vector)->items, &(vector)->capacity, (needed), sizeof(__typeof__(*(vector)->items))))
#define vector_push(vector, ...) \
    (vector_reserve(vector, (vector)->count + 1) && ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))
#define vector_pop(vector) ((vector)->items[--(vector)->count])
#define vector_last(vector) ((vector)->items[(vector)->count - 1])
#define vector_free(vector) (free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

/* Loops over pointers to the items. The body must not grow the vector. */
#define VECTOR_EACH(item, vector)                                                                                   \
    for (__typeof__((vector)->items + 0) item = (vector)->items, item##_end = item ? item + (vector)->count : NULL; \
         item != item##_end; item++)
