/* vm/generators/types.c: the generator and coroutine types as Python sees them. */
#include "model/signature.h"
#include "types/exception/exception.h"
#include "vm/generators/generator.h"

#define GENERATOR(object) ((generator *)(object))

PyObject *generator_repr(PyObject *self)
{
    return PyUnicode_FromFormat("<%s object %S at %p>", Py_TYPE(self)->tp_name, GENERATOR(self)->qualname, self);
}

static PyObject **text_field(PyObject *self, void *offset) { return (PyObject **)((char *)self + (size_t)offset); }

PyObject *generator_get_text(PyObject *self, void *offset) { return Py_NewRef(*text_field(self, offset)); }

int generator_set_text(PyObject *self, PyObject *value, void *offset)
{
    if (!value || !PyUnicode_Check(value))
        return error_format(PyExc_TypeError, "%s must be set to a string object",
                            (size_t)offset == offsetof(generator, name) ? "__name__" : "__qualname__");
    Py_SETREF(*text_field(self, offset), Py_NewRef(value));
    return 0;
}

PyObject *generator_get_frame(PyObject *self, void *attribute)
{
    if (PySys_Audit("object.__getattr__", "Os", self, attribute) < 0)
        return NULL;
    return GENERATOR(self)->state == GENERATOR_FINISHED ? Py_None
                                                        : Py_XNewRef(frame_object_of(&GENERATOR(self)->frame));
}

PyCodeObject *PyGen_GetCode(PyGenObject *self)
{
    return (PyCodeObject *)Py_NewRef(frame_code(&GENERATOR(self)->frame));
}

PyObject *generator_get_code(PyObject *self, void *attribute)
{
    return PySys_Audit("object.__getattr__", "Os", self, attribute) < 0
               ? NULL
               : (PyObject *)PyGen_GetCode((PyGenObject *)self);
}

PyObject *generator_get_delegate(PyObject *self, void *unused)
{
    PyObject *delegate = generator_delegate(GENERATOR(self));
    return delegate ? Py_NewRef(delegate) : Py_None;
}

PyObject *generator_get_running(PyObject *self, void *unused)
{
    return bool_from(generator_untangle(self)->state == GENERATOR_RUNNING);
}

PyObject *generator_get_suspended(PyObject *self, void *unused)
{
    return bool_from(generator_untangle(self)->state == GENERATOR_SUSPENDED ||
                     GENERATOR(self)->state == GENERATOR_DELEGATING);
}

/* What coroutine.__await__() returns. The methods below serve it too. */
typedef struct {
    PyObject_HEAD
    PyObject *coroutine;
} coroutine_wrapper;

static PyTypeObject wrapper_type;

static PyObject *unwrap(PyObject *self)
{
    return Py_IS_TYPE(self, &wrapper_type) ? ((coroutine_wrapper *)self)->coroutine : self;
}

static PyObject *next_item(PyObject *self)
{
    PyObject *result;
    if (UNLIKELY(GENERATOR(self)->extra) && PyGen_CheckExact(self))
        return ref_take(&GENERATOR(self)->extra);
    PySendResult outcome = generator_send(self, Py_None, &result);
    return outcome == PYGEN_RETURN && result == Py_None ? NULL : generator_result(self, outcome, result);
}

BUILTIN_METHOD_O(generator, send, value, "Resume with value as the result of the yield; return what is yielded next.")
{
    PyObject *result;
    PySendResult outcome = generator_send(unwrap(self), value, &result);
    return generator_result(self, outcome, result);
}

BUILTIN_METHOD_RAW(generator, throw, "value, /", "Raise an exception at the yield; return what is yielded next.")
{
    throw_arguments arguments = {argv, argc};
    if (generator_check_throw("throw", arguments, kwnames) < 0)
        return NULL;
    PyObject *result;
    PySendResult outcome = generator_throw(GENERATOR(unwrap(self)), arguments, true, &result);
    return generator_result(self, outcome, result);
}

BUILTIN_METHOD_NOARGS(generator, close, "Raise GeneratorExit at the yield; return what is then returned.")
{
    return generator_close(GENERATOR(unwrap(self)));
}

BUILTIN_METHOD_NOARGS(generator, __sizeof__, "The size of the object and its frame.")
{
    return PyLong_FromSize_t(offsetof(generator, frame) + GENERATOR(self)->frame.unit->frame_size);
}

static PyMethodDef methods[] = {
    BUILTIN_ROW(generator, __sizeof__),
    {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, "Make a generic alias of the type."},
    BUILTIN_ROW(generator, send),
    BUILTIN_ROW(generator, throw),
    BUILTIN_ROW(generator, close),
    {0},
};
enum { FIRST_WRAPPED_METHOD = 2 };

PyTypeObject PyGen_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "generator",
    GENERATOR_SLOTS,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = next_item,
    .tp_as_async = &(PyAsyncMethods){.am_send = generator_send},
    .tp_methods = methods,
    .tp_getset = (PyGetSetDef[]){GENERATOR_ATTRIBUTES("gi_", "yieldfrom", generator_get_running), {0}},
};
CORE_TYPE(PyGen_Type);

static PyObject *coroutine_await(PyObject *self)
{
    coroutine_wrapper *wrapper = object_alloc_gc(&wrapper_type, sizeof *wrapper);
    if (wrapper)
        wrapper->coroutine = Py_NewRef(self);
    return (PyObject *)wrapper;
}

PyTypeObject PyCoro_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "coroutine",
    GENERATOR_SLOTS,
    .tp_as_async = &(PyAsyncMethods){.am_await = coroutine_await, .am_send = generator_send},
    .tp_methods = methods,
    .tp_members = (PyMemberDef[]){{"cr_origin", _Py_T_OBJECT, offsetof(generator, extra), Py_READONLY}, {0}},
    .tp_getset = (PyGetSetDef[]){GENERATOR_ATTRIBUTES("cr_", "await", generator_get_running), {0}},
};
CORE_TYPE(PyCoro_Type);

static PyObject *wrapper_next(PyObject *self) { return builtin_generator_send_entry(self, Py_None); }

static void wrapper_dealloc(PyObject *self)
{
    PyObject *coroutine = unwrap(self);
    object_free_gc(self);
    Py_DECREF(coroutine);
}

static int wrapper_traverse(PyObject *self, visitproc visit, void *arg) { return visit(unwrap(self), arg); }

static PyTypeObject wrapper_type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "coroutine_wrapper",
    .tp_doc = "An iterator that drives a coroutine.",
    .tp_basicsize = sizeof(coroutine_wrapper),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = wrapper_dealloc,
    .tp_traverse = wrapper_traverse,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = wrapper_next,
    .tp_methods = methods + FIRST_WRAPPED_METHOD,
};
CORE_TYPE(wrapper_type);

static bool is_coroutine(PyObject *object)
{
    return PyCoro_CheckExact(object) ||
           (PyGen_CheckExact(object) && (frame_code(&GENERATOR(object)->frame)->co_flags & CO_ITERABLE_COROUTINE));
}

PyObject *awaitable_iterator(PyObject *object)
{
    if (is_coroutine(object))
        return Py_NewRef(object);
    const PyAsyncMethods *async = Py_TYPE(object)->tp_as_async;
    if (!async || !async->am_await)
        return PyErr_Format(PyExc_TypeError, "'%.100s' object can't be awaited", Py_TYPE(object)->tp_name);
    PyObject *iterator = async->am_await(object);
    if (!iterator || LIKELY(!is_coroutine(iterator) && PyIter_Check(iterator)))
        return iterator;
    if (is_coroutine(iterator))
        error_format(PyExc_TypeError, "__await__() returned a coroutine");
    else
        error_format(PyExc_TypeError, "__await__() returned non-iterator of type '%.100s'", Py_TYPE(iterator)->tp_name);
    Py_DECREF(iterator);
    return NULL;
}
