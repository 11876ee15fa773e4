/* model/slots/slots.h: keeps the slots of a type and its special methods in step, in both directions.
 *
 * A slot is named by its offset in a PyHeapTypeObject, even for a static type, whose tables lie elsewhere.
 */
#pragma once

#include "model/type.h"

/* NULL if the type has no table for the slot. */
void **slot_address(PyTypeObject *type, int offset);

ALWAYS_INLINE void *slot_value(PyTypeObject *type, int offset)
{
    void **address = slot_address(type, offset);
    return address ? *address : NULL;
}

/* Call it before an instance of `type` gets `get` and `set` for its tp_descr_get and tp_descr_set. */
void slots_prepare_kind(PyTypeObject *type, const void *get, const void *set);

void slots_init(void);

/* Puts a wrapper into the dict of a native type for each slot that it defines. */
int slots_add_wrappers(PyTypeObject *type);

/* Points the slots of a new class at its special methods. */
void slots_fill_class(PyTypeObject *type);

/* Does so again in a type and its subclasses after the interned `name` has changed, or anything has if it is NULL. */
int slots_refresh_below(PyTypeObject *type, PyObject *name);
