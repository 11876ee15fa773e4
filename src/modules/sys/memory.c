/* modules/sys/memory.c: the functions of sys that look at objects and the heap. */
#include "model/call.h"
#include "modules/sys/sys.h"
#include "types/exception/exception.h"
#include "types/str/str.h"

BUILTIN_FUNCTION_O(sys, getrefcount, object, "Return the number of references to the object.")
{
    return PyLong_FromSsize_t(Py_REFCNT(object));
}
BUILTIN_FUNCTION_O(sys, _is_immortal, op, "Tell whether the object is never freed.")
{
    return bool_from(_Py_IsImmortal(op));
}
BUILTIN_FUNCTION_NOARGS(sys, getallocatedblocks, "Return the number of blocks in use on the heap.")
{
    return PyLong_FromSize_t(heap_live_blocks());
}

static PyObject *size_of(PyObject *object)
{
    OWNED PyObject *method = special_lookup(object, NAME(__sizeof__));
    if (!method)
        return error_occurred() ? NULL : PyErr_Format(PyExc_TypeError, "Type %T doesn't define __sizeof__", object);
    OWNED PyObject *result = PyObject_CallNoArgs(method);
    Py_ssize_t size = result ? PyLong_AsSsize_t(result) : -1;
    if (size < 0)
        return error_occurred() ? NULL : PyErr_Format(PyExc_ValueError, "__sizeof__() should return >= 0");
    return PyLong_FromSize_t((size_t)size + type_preheader_size(Py_TYPE(object)));
}

#define sys_getsizeof_signature(PARAM, MARK) MARK(/) PARAM(object, object) PARAM(object, (fallback, default), ABSENT)
BUILTIN_FUNCTION(sys, getsizeof, "Return the size of the object itself in bytes.")
{
    PyObject *size = size_of(args.object);
    return !size && args.fallback && error_discard(PyExc_TypeError) ? Py_NewRef(args.fallback) : size;
}

#define sys_intern_signature(PARAM, MARK) PARAM(str, string) MARK(/)
BUILTIN_FUNCTION(sys, intern, "Return the one shared string that equals this one.")
{
    if (!PyUnicode_CheckExact(args.string))
        return PyErr_Format(PyExc_TypeError, "can't intern subclass of string");
    Py_INCREF(args.string);
    PyUnicode_InternInPlace(&args.string);
    return args.string;
}

#define sys__is_interned_signature(PARAM, MARK) PARAM(str, string) MARK(/)
BUILTIN_FUNCTION(sys, _is_interned, "Tell whether the string is interned.")
{
    return bool_from(str_is_interned(args.string));
}

#define sys_getunicodeinternedsize_signature(PARAM, MARK) MARK(/) MARK(*) PARAM(truth, _only_immortal, False)
BUILTIN_FUNCTION(sys, getunicodeinternedsize, "Return the number of interned strings.")
{
    if (args._only_immortal)
        return PyErr_Format(PyExc_NotImplementedError, "Krait does not count immortal strings separately");
    return PyLong_FromSsize_t(str_interned_count());
}

BUILTIN_FUNCTION_NOARGS(sys, _clear_internal_caches, "Empty the caches that only make things faster.")
{
    PyType_ClearCache();
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(sys, _clear_type_cache, "Empty the cache of attribute lookups on types.")
{
    if (PyErr_WarnEx(PyExc_DeprecationWarning,
                     "sys._clear_type_cache() is deprecated and scheduled for removal in a future version. Use "
                     "sys._clear_internal_caches() instead.",
                     1) < 0)
        return NULL;
    PyType_ClearCache();
    return Py_None;
}

#define sys__clear_type_descriptors_signature(PARAM, MARK) PARAM(type, type) MARK(/)
BUILTIN_FUNCTION(sys, _clear_type_descriptors,
                 "Remove a class's __dict__ and __weakref__ descriptors, so that it can be freed.")
{
    PyTypeObject *type = (PyTypeObject *)args.type;
    if (PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE))
        return PyErr_Format(PyExc_TypeError, "argument is immutable");
    if (PyDict_Pop(type->tp_dict, NAME(__dict__), NULL) < 0 || PyDict_Pop(type->tp_dict, NAME(__weakref__), NULL) < 0)
        return NULL;
    PyType_Modified(type);
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(sys, _debugmallocstats, "Describe the heap on standard error.")
{
    fprintf(stderr, "Small block threshold = %d, in %d size classes.\n%zu blocks in use; %zu bytes of pages mapped.\n",
            HEAP_SMALL_MAX, HEAP_CLASS_COUNT - 1, heap_live_blocks(), heap.size);
    return Py_None;
}

PyMethodDef sys_memory_functions[] = {
    BUILTIN_ROW(sys, getrefcount),
    BUILTIN_ROW(sys, _is_immortal),
    BUILTIN_ROW(sys, getallocatedblocks),
    BUILTIN_ROW(sys, getsizeof),
    BUILTIN_ROW(sys, intern),
    BUILTIN_ROW(sys, _is_interned),
    BUILTIN_ROW(sys, getunicodeinternedsize),
    BUILTIN_ROW(sys, _clear_internal_caches),
    BUILTIN_ROW(sys, _clear_type_cache),
    BUILTIN_ROW(sys, _clear_type_descriptors),
    BUILTIN_ROW(sys, _debugmallocstats),
    {0},
};
