/* model/call.h: calling objects and special methods without making tuples or bound methods. */
#pragma once

#include "model/type.h"
#include "state/settle.h"

/* Every call of an object from C starts here. */
ALWAYS_INLINE vectorcallfunc call_vector_function(PyObject *callable)
{
    frames_allow_changes();
    PyTypeObject *type = Py_TYPE(callable);
    if (UNLIKELY(!(type->tp_flags & Py_TPFLAGS_HAVE_VECTORCALL)))
        return NULL;
    return *(vectorcallfunc *)((char *)callable + type->tp_vectorcall_offset);
}

/* Packs the arguments into a tuple and a dict for `function`, which has the signature of tp_call. */
PyObject *call_packed(ternaryfunc function, PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *kwnames);

/* Calls an object that has no vectorcall. */
PyObject *call_through_slot(PyObject *callable, PyObject *const *args, size_t nargsf, PyObject *kwnames);

/* PyObject_Vectorcall, inline, and without the check that the result agrees with the error indicator. */
ALWAYS_INLINE PyObject *call_vector(PyObject *callable, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    vectorcallfunc function = call_vector_function(callable);
    return (LIKELY(function) ? function : call_through_slot)(callable, args, nargsf, kwnames);
}

/* Calls with `first` before the arguments. */
PyObject *call_prepending(PyObject *callable, PyObject *first, PyObject *const *args, size_t nargsf, PyObject *kwnames);

/* Unpacks a dict of keywords, which may be NULL, for a function with the signature of a vectorcall. */
PyObject *call_unpacking(vectorcallfunc function, PyObject *callable, PyObject *const *args, size_t nargsf,
                         PyObject *kwargs);

/* Applies the descriptor protocol to a value found in `owner`. `instance` may be NULL. */
ALWAYS_INLINE PyObject *descriptor_bind(PyObject *found, PyObject *instance, PyTypeObject *owner)
{
    descrgetfunc get = Py_TYPE(found)->tp_descr_get;
    if (!get)
        return Py_NewRef(found);
    OWNED PyObject *held = Py_NewRef(found);
    return get(held, instance, (PyObject *)owner);
}

PyObject *special_call_binding(PyObject *found, PyObject *const *args, Py_ssize_t count, PyObject *kwnames);

/* Calls what type_lookup() found in the type of args[0] as a method of args[0]. */
ALWAYS_INLINE PyObject *special_call(PyObject *found, PyObject *const *args, Py_ssize_t count)
{
    if (UNLIKELY(!(Py_TYPE(found)->tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR)))
        return special_call_binding(found, args, count, NULL);
    OWNED PyObject *held = Py_NewRef(found);
    return call_vector(held, args, count, NULL);
}

/* The same with the instance apart from the other arguments. */
PyObject *special_call_on(PyObject *found, PyObject *self, PyObject *const *args, size_t nargsf, PyObject *kwnames);

/* The special method `name`, bound to `self`. NULL with no exception if the type has none. */
PyObject *special_lookup(PyObject *self, PyObject *name);

/* Looks `name` up in order to call it. Returns 1 if *method still needs `self` as its first argument, 0 if it does
 * not, or -1. */
int attribute_get_method(PyObject *self, PyObject *name, PyObject **method);
