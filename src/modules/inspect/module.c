/* modules/inspect/module.c: the module _krait, and its ways of looking at an object without disturbing it. */
#include "modules/inspect/inspect.h"

#include <sys/uio.h>

bool inspect_peek(void *copy, const void *address, size_t size)
{
    struct iovec to = {copy, size}, from = {(void *)address, size};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

bool inspect_is_object(PyObject *object)
{
    PyObject head, type;
    PyTypeObject metatype;
    return inspect_peek(&head, object, sizeof head) && inspect_peek(&type, head.ob_type, sizeof type) &&
           inspect_peek(&metatype, type.ob_type, sizeof metatype) && metatype.tp_flags & Py_TPFLAGS_TYPE_SUBCLASS;
}

label inspect_label(PyObject *object)
{
    enum { MOST_CHARACTERS = 24 };
    label result;
#define SAY(...) (snprintf(result.text, sizeof result.text, __VA_ARGS__), result)
    if (!object)
        return SAY("NULL");
    if (!inspect_is_object(object))
        return SAY("%p", object);
    if (object == Py_None || object == Py_NotImplemented)
        return SAY("%s", object == Py_None ? "None" : "NotImplemented");
    if (PyBool_Check(object))
        return SAY("%s", object == Py_True ? "True" : "False");
    if (PyLong_CheckExact(object) && PyUnstable_Long_IsCompact((PyLongObject *)object))
        return SAY("%zd", PyUnstable_Long_CompactValue((PyLongObject *)object));
    if (PyFloat_CheckExact(object))
        return SAY("<float %g>", PyFloat_AS_DOUBLE(object));
    if (PyUnicode_CheckExact(object) && PyUnicode_IS_COMPACT_ASCII(object))
        return SAY("'%.*s'%s", MOST_CHARACTERS, (char *)PyUnicode_DATA(object),
                   PyUnicode_GET_LENGTH(object) > MOST_CHARACTERS ? "..." : "");
    if (PyType_Check(object) && ((PyTypeObject *)object)->tp_name)
        return SAY("%.60s", ((PyTypeObject *)object)->tp_name);
    return SAY("<%.60s>", Py_TYPE(object)->tp_name);
#undef SAY
}

/* A label may have been cut inside a character. */
PyObject *inspect_text(const char *text) { return PyUnicode_DecodeUTF8(text, strlen(text), "ignore"); }

static int add_functions(PyObject *module)
{
    return PyModule_AddFunctions(module, inspect_tracer_functions) < 0
               ? -1
               : PyModule_AddFunctions(module, inspect_sampler_functions);
}

DEFINE_MODULE(_krait, "The native half of the krait package.", inspect_layout_functions, add_functions);
