/* capi/private.c: calls that are private in CPython, but that its public headers declare and so extensions make. */
#include "types/exception/exception.h"
#include "types/int/digits.h"
#include "types/set/set.h"
#include "types/str/str.h"
#include "types/template.h"
#include "types/weakref.h"

#include "krait/uncommon.h"

#include <fcntl.h>

/* The interned string is immortal, so its address can stand in the place of an index. */
PyObject *_PyUnicode_FromId(_Py_Identifier *identifier)
{
    if (identifier->index == -1) {
        PyObject *name = PyUnicode_FromString(identifier->string);
        if (!name)
            return NULL;
        str_intern_immortal(&name);
        identifier->index = (Py_ssize_t)name;
    }
    return (PyObject *)identifier->index;
}

PyObject *_PyObject_GetAttrId(PyObject *self, _Py_Identifier *identifier)
{
    PyObject *name = _PyUnicode_FromId(identifier);
    return name ? PyObject_GetAttr(self, name) : NULL;
}

static Py_ssize_t shifted(Py_ssize_t found, Py_ssize_t offset) { return found < 0 ? -1 : found + offset; }

Py_ssize_t _PyBytes_Find(const char *text, Py_ssize_t size, const char *part, Py_ssize_t part_size, Py_ssize_t offset)
{
    return shifted(text_find((text_view){text, size, TEXT_BYTES}, (text_view){part, part_size, TEXT_BYTES}), offset);
}

Py_ssize_t _PyBytes_ReverseFind(const char *text, Py_ssize_t size, const char *part, Py_ssize_t part_size,
                                Py_ssize_t offset)
{
    return shifted(text_rfind((text_view){text, size, TEXT_BYTES}, (text_view){part, part_size, TEXT_BYTES}), offset);
}

PyObject *_PyDict_GetItemStringWithError(PyObject *self, const char *text)
{
    OWNED PyObject *key = PyUnicode_FromString(text);
    return key ? PyDict_GetItemWithError(self, key) : NULL;
}

PyObject *_PyDict_Pop(PyObject *self, PyObject *key, PyObject *fallback)
{
    PyObject *value;
    if (PyDict_Pop(self, key, &value))
        return value;
    if (!fallback)
        _PyErr_SetKeyError(key);
    return Py_XNewRef(fallback);
}

PyObject *_PyList_Extend(PyListObject *self, PyObject *items)
{
    return PyList_Extend((PyObject *)self, items) < 0 ? NULL : Py_None;
}

/* These two are in CPython's internal headers, which numba and PyTorch use. */
Py_EXPORTED_SYMBOL PyThreadState *_PyThreadState_GetCurrent(void) { return PyThreadState_GetUnchecked(); }

Py_EXPORTED_SYMBOL int _PySet_NextEntry(PyObject *self, Py_ssize_t *position, PyObject **key, Py_hash_t *hash)
{
    return PyAnySet_Check(self) ? set_next(self, position, key, hash) : (PyErr_BadInternalCall(), -1);
}

/* The caller fills in the digits and the sign. */
PyLongObject *_PyLong_New(Py_ssize_t count)
{
    PyLongObject *self = (PyLongObject *)int_alloc(Py_MAX(count, 1));
    if (self) {
        self->long_value.lv_tag = count ? count * INT_TAG_DIGIT : INT_TAG_ZERO;
        int_digits(self)[0] = 0;
    }
    return self;
}

PyLongObject *_PyLong_FromDigits(int negative, Py_ssize_t count, digit *digits)
{
    PyObject *self = (PyObject *)_PyLong_New(count);
    if (self && count)
        memcpy(int_digits(self), digits, count * sizeof *digits);
    return (PyLongObject *)(self ? int_finish(self, count, negative) : NULL);
}

int _PyArg_ParseTupleAndKeywordsFast(PyObject *args, PyObject *kwargs, _PyArg_Parser *parser, ...)
{
    va_list targets;
    va_start(targets, parser);
    int parsed = PyArg_VaParseTupleAndKeywords(args, kwargs, parser->format, (char *const *)parser->keywords, targets);
    va_end(targets);
    return parsed;
}

PyObject *_PyThread_CurrentFrames(void)
{
    OWNED PyObject *function = PyImport_ImportModuleAttrString("sys", "_current_frames");
    return function ? PyObject_CallNoArgs(function) : NULL;
}

PyObject *_PyTemplate_Build(PyObject *strings, PyObject *interpolations)
{
    return template_new(strings, interpolations);
}
void _PyWeakref_ClearRef(PyWeakReference *reference) { weakref_detach(reference); }
int _Py_IsValidFD(int fd) { return fcntl(fd, F_GETFD) >= 0; }

/* Runs `function` until it has succeeded once. The caller's inline code looks for DONE, and calls this otherwise. */
int _PyOnceFlag_CallOnceSlow(_PyOnceFlag *flag, int (*function)(void *), void *argument)
{
    enum { NEW = 0, RUNNING = 1, DONE = 4 };
    for (uint8_t state = NEW;
         !__atomic_compare_exchange_n(&flag->v, &state, RUNNING, false, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE);
         state = NEW) {
        if (state == DONE)
            return 0;
        PyThreadState *attached = PyThreadState_GetUnchecked() ? PyEval_SaveThread() : NULL;
        usleep(100);
        if (attached)
            PyEval_RestoreThread(attached);
    }
    int status = function(argument);
    __atomic_store_n(&flag->v, status < 0 ? NEW : DONE, __ATOMIC_RELEASE);
    return status;
}
