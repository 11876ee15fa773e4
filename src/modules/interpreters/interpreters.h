/* modules/interpreters/interpreters.h: the parts of _interpreters and _interpqueues, under concurrent.interpreters.
 *
 * Interpreters share the heap, so an immutable value of a built-in type passes between them as it is. Anything else
 * travels as a parcel: an object that refers to no module of the sender, from which the receiver makes its own value.
 */
#pragma once

#include "modules/define.h"
#include "runtime/interpreters.h"
#include "types/exception/exception.h"

/* module.c */

extern PyObject *not_shareable_error;
/* Makes an exception class of concurrent.interpreters, once for all interpreters, and adds it to the module. */
int interpreters_add_error(PyObject *module, PyObject **error, const char *name, PyObject *base);
/* `sort` is "interpreter" or "queue". */
int interpreters_read_id(PyObject *value, int64_t *id, const char *sort);
/* Calls a function of lib/_interpreters_support.py. Consumes the tuple, which may be NULL after a failure. */
PyObject *interpreters_call_support(const char *name, PyObject *arguments);
/* The globals of __main__. */
PyObject *interpreters_main_globals(void);

/* parcels.c */

/* Whether the type of a value lets it pass without being copied. */
bool parcel_needs_no_copy(PyObject *value);
/* Both raise NotShareableError, with the reason as its cause. */
PyObject *parcel_pack(PyObject *value, bool may_copy);
PyObject *parcel_unpack(PyObject *parcel);

/* queues.c */

bool queue_check(PyObject *value);
/* The parcel of a Queue is a capsule, which keeps the queue in being. */
PyObject *queue_pack(PyObject *value);
PyObject *queue_unpack(PyObject *capsule);
