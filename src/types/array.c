/* types/array.c: the pointer through which lower layers recognise an array. The array module sets it. */
#include "types/array.h"

PyTypeObject *array_type;
