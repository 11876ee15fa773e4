/* types/capsule.c: capsules, in which extensions hand each other C pointers. */
#include "types/exception/exception.h"

typedef struct {
    PyObject_HEAD
    void *pointer, *context;
    const char *name;
    PyCapsule_Destructor destructor;
} capsule;

static capsule *require_capsule(PyObject *object, const char *caller)
{
    if (object && PyCapsule_CheckExact(object))
        return (capsule *)object;
    return (capsule *)PyErr_Format(PyExc_ValueError, "%s called with invalid PyCapsule object", caller);
}

PyObject *PyCapsule_New(void *pointer, const char *name, PyCapsule_Destructor destructor)
{
    if (!pointer)
        return PyErr_Format(PyExc_ValueError, "PyCapsule_New called with null pointer");
    capsule *self = object_alloc(&PyCapsule_Type, sizeof *self);
    if (self)
        *self = (capsule){self->ob_base, pointer, NULL, name, destructor};
    return (PyObject *)self;
}

int PyCapsule_IsValid(PyObject *object, const char *name)
{
    if (!object || !PyCapsule_CheckExact(object))
        return false;
    const char *own = ((capsule *)object)->name;
    return own == name || (own && name && strcmp(own, name) == 0);
}

void *PyCapsule_GetPointer(PyObject *object, const char *name)
{
    capsule *self = require_capsule(object, __func__);
    if (self && !PyCapsule_IsValid(object, name))
        return PyErr_Format(PyExc_ValueError, "PyCapsule_GetPointer called with incorrect name");
    return self ? self->pointer : NULL;
}

int PyCapsule_SetPointer(PyObject *object, void *pointer)
{
    capsule *self = require_capsule(object, __func__);
    if (!self || !pointer)
        return self ? error_format(PyExc_ValueError, "PyCapsule_SetPointer called with null pointer") : -1;
    self->pointer = pointer;
    return 0;
}

#define ACCESSORS(Name, type, field)                       \
    type PyCapsule_Get##Name(PyObject *object)             \
    {                                                      \
        capsule *self = require_capsule(object, __func__); \
        return self ? self->field : NULL;                  \
    }                                                      \
    int PyCapsule_Set##Name(PyObject *object, type value)  \
    {                                                      \
        capsule *self = require_capsule(object, __func__); \
        if (self)                                          \
            self->field = value;                           \
        return self ? 0 : -1;                              \
    }
ACCESSORS(Name, const char *, name)
ACCESSORS(Context, void *, context)
ACCESSORS(Destructor, PyCapsule_Destructor, destructor)

void *PyCapsule_Import(const char *name, int unused)
{
    OWNED PyObject *object = NULL;
    for (const char *part = name, *end = ""; !object || *end; part = end + 1) {
        end = strchrnul(part, '.');
        OWNED PyObject *step = PyUnicode_FromStringAndSize(part, end - part);
        if (step && !object && !(object = PyImport_Import(step)))
            return PyErr_Format(PyExc_ImportError, "PyCapsule_Import could not import module \"%U\"", step);
        if (step && part != name)
            Py_SETREF(object, PyObject_GetAttr(object, step));
        if (!step || !object)
            return NULL;
    }
    if (!PyCapsule_IsValid(object, name))
        return PyErr_Format(PyExc_AttributeError, "PyCapsule_Import \"%s\" is not valid", name);
    return ((capsule *)object)->pointer;
}

static void capsule_dealloc(PyObject *self)
{
    if (((capsule *)self)->destructor)
        ((capsule *)self)->destructor(self);
    heap_free(self);
}

static PyObject *capsule_repr(PyObject *self)
{
    const char *name = ((capsule *)self)->name, *quote = name ? "\"" : "";
    return PyUnicode_FromFormat("<capsule object %s%s%s at %p>", quote, name ? name : "NULL", quote, self);
}

PyTypeObject PyCapsule_Type = {
    TYPE_HEAD("PyCapsule", capsule),
    .tp_doc = "An opaque C pointer that one extension module offers to others.",
    .tp_dealloc = capsule_dealloc,
    .tp_repr = capsule_repr,
};
CORE_TYPE(PyCapsule_Type);
