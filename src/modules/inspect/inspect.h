/* modules/inspect/inspect.h: what the parts of _krait, the native half of the `krait` package, share. */
#pragma once

#include "modules/define.h"
#include "types/list/list.h"

/* Copies memory that may not be mapped. Safe in a signal handler. */
bool inspect_peek(void *copy, const void *address, size_t size);
bool inspect_is_object(PyObject *address);

typedef struct {
    char text[64];
} label;

/* A few words for an object, or for what is said to be one. Runs no Python code and makes no object. */
label inspect_label(PyObject *object);
PyObject *inspect_text(const char *text);

/* A function to show in a trace. `signature` has a letter for the result and then for each argument to show:
 * o is an object, i an int, n a Py_ssize_t and v nothing. */
typedef struct {
    const char *name, *signature;
    int offset; /* of a slot, as for slot_value() */
} slot_description;

/* It ends with a NULL name. Those with no signature are never traced. */
extern const slot_description inspect_slots[];

extern PyMethodDef inspect_layout_functions[], inspect_tracer_functions[], inspect_sampler_functions[];

/* Appends a new reference, which may be NULL after a failure. */
static inline int inspect_append(PyObject *list, PyObject *item) { return item ? list_append_steal(list, item) : -1; }
