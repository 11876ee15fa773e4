/* types/array.h: the layout of array.array, which the VM indexes inline. The type itself is in modules/array. */
#pragma once

#include "model/object.h"

typedef struct {
    PyObject_VAR_HEAD /* ob_size counts items */
    char *items;
    char
        typecode; /* never changes: 'd' for double, 'f', 'b', 'B', 'h', 'H', 'i', 'I', 'l', 'L', 'q', 'Q', 'u' or 'w' */
    uint8_t item_class, item_size; /* as in scalar_type */
    Py_ssize_t allocated, exports;
    PyObject *weak_list;
} array_object;

/* NULL until the array module is imported. */
extern PyTypeObject *array_type;
