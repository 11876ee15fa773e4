/* jit/consumer.h: a builtin such as sum() that is part of the way through a generator.
 *
 * Compiled code runs such a generator inline, with a virtual consumer in the place of the builtin. After an exit the
 * interpreter calls the consumer with the generator, as it would have called the builtin, and that does the rest.
 */
#pragma once

#include "model/object.h"

typedef enum {
    CONSUMES_NOT,
    CONSUMES_FOR_CALL, /* `total` is a list of the items, with which the builtin is called in the end */
    CONSUMES_TO_LIST,
    CONSUMES_TO_SET,
    CONSUMES_TO_SUM,   /* `total` is an int or a float; `lost` is what rounding has taken from the latter */
    CONSUMES_TO_LEAST, /* `total` is NULL at first */
    CONSUMES_TO_MOST,
} consumption;

typedef struct {
    PyObject_HEAD
    uintptr_t kind;
    PyObject *builtin; /* immortal */
    PyObject *total, *lost;
} consumer;

extern PyTypeObject consumer_type;
