/* model/object.h: what every file that defines or handles objects needs: ownership, allocation, registration. */
#pragma once

#include "Python.h"
#include "base/compiler.h"
#include "heap/heap.h"
#include "model/names.h"
#include "state/thread.h"

/* Ownership. A plain pointer is borrowed; an OWNED one is released when it goes out of scope. */

#define OWNED __attribute__((cleanup(ref_release)))

ALWAYS_INLINE void ref_release(void *slot) { Py_XDECREF(*(PyObject **)slot); }

/* Moves the reference out of a variable of any object pointer type. */
ALWAYS_INLINE PyObject *ref_take(void *slot)
{
    PyObject *ref = *(PyObject **)slot;
    *(PyObject **)slot = NULL;
    return ref;
}

ALWAYS_INLINE PyObject *bool_from(bool truth) { return truth ? Py_True : Py_False; }

/* Registration. */

/* Opens the initialiser of a static type whose instances are a `layout`. */
#define TYPE_HEAD(name, layout) PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = (name), .tp_basicsize = sizeof(layout)

/* The row of tp_methods that lets a type be subscripted. */
#define CLASS_GETITEM_ROW                                                                               \
    {                                                                                                   \
        "__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, "Make a generic alias of the class." \
    }

/* Has a static type readied at start-up. A module's own types are readied when it is imported instead. */
#define CORE_TYPE(type) LINKER_LIST_ADD(krait_core_types, type, &type)

typedef struct {
    const char *name;
    PyObject *(*init)(void); /* returns a module or a PyModuleDef, like an extension's PyInit_ function */
} native_module;

/* Makes `import name` call `init`. */
#define NATIVE_MODULE(name, init) LINKER_LIST_ADD(krait_native_modules, init, (&(const native_module){#name, init}))

/* Tracking by the cycle collector. Collections start only between instructions, never inside an allocation. */

ALWAYS_INLINE bool gc_is_tracked(const void *object) { return heap_mark(object) & MARK_GENERATION; }

/* Tracks an object that was just allocated. Any other goes through PyObject_GC_Track. */
ALWAYS_INLINE void gc_track_new(const void *object)
{
    heap_set_mark(object, MARK_YOUNG | ((uintptr_t)object & MARK_UPPER_HALF));
}

/* Harmless on an untracked object. A tp_dealloc calls it before releasing anything. */
ALWAYS_INLINE void gc_untrack(const void *object) { heap_set_mark(object, heap_mark(object) & MARK_FINALIZED); }

/* Allocation, for exact static types with no managed dict or weak list. Subclasses go through tp_alloc. */

/* Returns `size` bytes with only the header filled in, or NULL with MemoryError set. */
ALWAYS_INLINE void *object_alloc(PyTypeObject *type, size_t size)
{
    PyObject *object = heap_alloc(size);
    if (UNLIKELY(!object))
        return PyErr_NoMemory();
    *(uint64_t *)object = 1;
    object->ob_type = type;
    return object;
}

/* The same for a type with Py_TPFLAGS_HAVE_GC. The object is tracked already: fill in whatever tp_traverse reads
 * before any Python code can run. */
ALWAYS_INLINE void *object_alloc_gc(PyTypeObject *type, size_t size)
{
    PyObject *object = object_alloc(type, size < HEAP_GRANULE ? HEAP_GRANULE : size);
    if (LIKELY(object))
        gc_track_new(object);
    return object;
}

/* Frees an object from object_alloc_gc. For one from object_alloc, use heap_free. */
ALWAYS_INLINE void object_free_gc(void *object)
{
    heap_set_mark(object, MARK_UNTRACKED);
    heap_free(object);
}

/* Instances of types with a managed dict or weak list start this far into their block. */
typedef struct {
    PyObject *weak_list;
    uintptr_t attributes; /* see model/shape.h */
} object_preheader;

ALWAYS_INLINE size_t type_preheader_size(const PyTypeObject *type)
{
    return type->tp_flags & (Py_TPFLAGS_MANAGED_DICT | Py_TPFLAGS_MANAGED_WEAKREF) ? sizeof(object_preheader) : 0;
}

ALWAYS_INLINE object_preheader *object_preheader_of(const PyObject *object) { return (object_preheader *)object - 1; }
