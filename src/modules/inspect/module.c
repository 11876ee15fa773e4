/* modules/inspect/module.c: the module _krait, and its ways of looking at an object without disturbing it. */
#include "modules/inspect/inspect.h"
#include "types/codecs/codecs.h"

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

static label label_of_str(PyObject *text)
{
    enum { MOST_BYTES = 24 };
    label result = {"'"};
    uint8_t *start = (uint8_t *)result.text + 1, *end = start;
    Py_ssize_t at = 0;
    for (; at < PyUnicode_GET_LENGTH(text) && end - start < MOST_BYTES; at++) {
        Py_UCS4 character = PyUnicode_READ_CHAR(text, at);
        end = character && !Py_UNICODE_IS_SURROGATE(character)
                  ? utf8_put(end, character)
                  : end + sprintf((char *)end, character ? "\\u%04x" : "\\x%02x", character);
    }
    strcpy((char *)end, at < PyUnicode_GET_LENGTH(text) ? "'..." : "'");
    return result;
}

label inspect_label(PyObject *object)
{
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
    int overflow = 1;
    long number = PyLong_CheckExact(object) ? PyLong_AsLongAndOverflow(object, &overflow) : 0;
    if (!overflow)
        return SAY("%ld", number);
    if (PyFloat_CheckExact(object))
        return SAY("<float %g>", PyFloat_AS_DOUBLE(object));
    if (PyUnicode_CheckExact(object) && PyUnicode_IS_COMPACT(object))
        return label_of_str(object);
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
