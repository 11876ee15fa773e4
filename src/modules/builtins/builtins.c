/* modules/builtins/builtins.c: the builtins module, with the functions that only front a protocol. */
#include "modules/builtins/builtins.h"

#include "model/result.h"
#include "state/config.h"
#include "state/upcalls.h"
#include "types/exception/exception.h"
#include "types/float/float.h"
#include "types/format/spec.h"
#include "types/int/int.h"
#include "types/iterator/iterator.h"
#include "vm/vm.h"

PyObject *builtins_lookup(PyObject *name)
{
    PyObject *value;
    if (PyMapping_GetOptionalItem(PyEval_GetBuiltins(), name, &value) == 0)
        PyErr_SetObject(PyExc_AttributeError, name);
    return value;
}

ALWAYS_INLINE PyObject *size_result(Py_ssize_t size) { return size == -1 ? NULL : int_from_int64(size); }

BUILTIN_FUNCTION_O(builtins, abs, x, "Return the size of a number.")
{
    return PyLong_CheckExact(x) && !int_is_negative(x) ? Py_NewRef(x) : PyNumber_Absolute(x);
}
BUILTIN_FUNCTION_O(builtins, ascii, obj, "Return the repr with every character beyond ASCII escaped.")
{
    return PyObject_ASCII(obj);
}
BUILTIN_FUNCTION_O(builtins, bin, number, "Write an integer in binary, after '0b'.\n\n>>> bin(-6)\n'-0b110'")
{
    return PyNumber_ToBase(number, 2);
}
BUILTIN_FUNCTION_O(builtins, oct, number, "Write an integer in octal, after '0o'.\n\n>>> oct(493)\n'0o755'")
{
    return PyNumber_ToBase(number, 8);
}
BUILTIN_FUNCTION_O(builtins, hex, number, "Write an integer in hexadecimal, after '0x'.\n\n>>> hex(-255)\n'-0xff'")
{
    return PyNumber_ToBase(number, 16);
}
BUILTIN_FUNCTION_O(builtins, callable, obj, "Say whether the object can be called.")
{
    return bool_from(PyCallable_Check(obj));
}
BUILTIN_FUNCTION_O(builtins, hash, obj, "Return an int that is the same for equal objects.")
{
    return size_result(PyObject_Hash(obj));
}
BUILTIN_FUNCTION_O(builtins, len, obj, "Count the items of a container.") { return size_result(PyObject_Size(obj)); }
BUILTIN_FUNCTION_O(builtins, repr, obj, "Return the text that stands for the object.") { return PyObject_Repr(obj); }
BUILTIN_FUNCTION_O(builtins, aiter, async_iterable, "Return an asynchronous iterator over the object.")
{
    return PyObject_GetAIter(async_iterable);
}
BUILTIN_FUNCTION_NOARGS(builtins, globals, "Return the dict of the caller's global variables.")
{
    return PyEval_GetFrameGlobals() ?: error_occurred() ? NULL : PyErr_Format(PyExc_SystemError, "no frame");
}
BUILTIN_FUNCTION_NOARGS(builtins, locals, "Return a mapping of the caller's local variables.")
{
    return PyEval_GetFrameLocals();
}

BUILTIN_FUNCTION_O(builtins, id, obj, "Return an int that no other living object has.")
{
    OWNED PyObject *address = PyLong_FromVoidPtr(obj);
    return address && PySys_Audit("builtins.id", "O", address) == 0 ? ref_take(&address) : NULL;
}

BUILTIN_FUNCTION_O(builtins, chr, i, "Return the character with this code point.")
{
    int overflow;
    long code = int_is_exact_compact(i) ? int_compact_value(i) : PyLong_AsLongAndOverflow(i, &overflow);
    if (LIKELY((unsigned long)code <= 0x10ffff))
        return str_from_character((Py_UCS4)code);
    return error_occurred() ? NULL : PyErr_Format(PyExc_ValueError, "chr() arg not in range(0x110000)");
}

BUILTIN_FUNCTION_O(builtins, ord, character, "Return the code point of a character, or the value of a byte.")
{
    bool is_str = PyUnicode_Check(character), is_bytes = PyBytes_Check(character);
    if (!is_str && !is_bytes && !PyByteArray_Check(character))
        return PyErr_Format(PyExc_TypeError, "ord() expected string of length 1, but %.200s found",
                            Py_TYPE(character)->tp_name);
    Py_ssize_t length = is_str ? PyUnicode_GET_LENGTH(character) : Py_SIZE(character);
    if (length != 1)
        return PyErr_Format(PyExc_TypeError, "ord() expected a character, but string of length %zd found", length);
    return int_from_int64(is_str ? PyUnicode_READ_CHAR(character, 0)
                                 : (uint8_t) *
                                       (is_bytes ? PyBytes_AS_STRING(character) : PyByteArray_AS_STRING(character)));
}

#define builtins_divmod_signature(PARAM, MARK) PARAM(object, x) PARAM(object, y) MARK(/)
BUILTIN_FUNCTION(builtins, divmod, "Return x // y and x % y.") { return PyNumber_Divmod(args.x, args.y); }

#define builtins_pow_signature(PARAM, MARK) MARK(/) PARAM(object, base) PARAM(object, exp) PARAM(object, mod, None)
BUILTIN_FUNCTION(builtins, pow, "Return base ** exp, reduced modulo mod if that is given.")
{
    return PyNumber_Power(args.base, args.exp, args.mod);
}

#define builtins_round_signature(PARAM, MARK) MARK(/) PARAM(object, number) PARAM(object, ndigits, None)
BUILTIN_FUNCTION(builtins, round, "Round a number to ndigits decimal places, or to an int.")
{
    if (PyFloat_CheckExact(args.number))
        return double_round(PyFloat_AS_DOUBLE(args.number), args.ndigits);
    PyObject *method = type_lookup(Py_TYPE(args.number), NAME(__round__));
    if (!method)
        return PyErr_Format(PyExc_TypeError, "type %.100s doesn't define __round__ method",
                            Py_TYPE(args.number)->tp_name);
    return special_call(method, (PyObject *[]){args.number, args.ndigits}, args.ndigits == Py_None ? 1 : 2);
}

#define builtins_format_signature(PARAM, MARK) PARAM(object, value) PARAM(str, format_spec, "", str_empty()) MARK(/)
BUILTIN_FUNCTION(builtins, format, "Write the value as the specification says.")
{
    return format_value(args.value, args.format_spec);
}

#define builtins_isinstance_signature(PARAM, MARK) PARAM(object, obj) PARAM(object, class_or_tuple) MARK(/)
BUILTIN_FUNCTION(builtins, isinstance, "Say whether the object is an instance of the class, or of one of them.")
{
    return bool_unless_failed(PyObject_IsInstance(args.obj, args.class_or_tuple));
}

#define builtins_issubclass_signature(PARAM, MARK) PARAM(object, cls) PARAM(object, class_or_tuple) MARK(/)
BUILTIN_FUNCTION(builtins, issubclass, "Say whether cls derives from the class, or from one of them.")
{
    return bool_unless_failed(PyObject_IsSubclass(args.cls, args.class_or_tuple));
}

/* Attributes. */

#define builtins_getattr_signature(PARAM, MARK) \
    PARAM(object, object) PARAM(object, name) PARAM(object, (fallback, default), ABSENT) MARK(/)
BUILTIN_FUNCTION(builtins, getattr, "Return the attribute, or the default if one is given and it is missing.")
{
    PyObject *value;
    if (!args.fallback)
        return PyObject_GetAttr(args.object, args.name);
    return PyObject_GetOptionalAttr(args.object, args.name, &value) == 0 ? Py_NewRef(args.fallback) : value;
}

#define builtins_hasattr_signature(PARAM, MARK) PARAM(object, obj) PARAM(object, name) MARK(/)
BUILTIN_FUNCTION(builtins, hasattr, "Say whether the object has the attribute.")
{
    return bool_unless_failed(PyObject_HasAttrWithError(args.obj, args.name));
}

#define builtins_setattr_signature(PARAM, MARK) PARAM(object, obj) PARAM(object, name) PARAM(object, value) MARK(/)
BUILTIN_FUNCTION(builtins, setattr, "Set the attribute.")
{
    return PyObject_SetAttr(args.obj, args.name, args.value) < 0 ? NULL : Py_None;
}

#define builtins_delattr_signature builtins_hasattr_signature
BUILTIN_FUNCTION(builtins, delattr, "Delete the attribute.")
{
    return PyObject_DelAttr(args.obj, args.name) < 0 ? NULL : Py_None;
}

#define builtins_dir_signature(PARAM, MARK) PARAM(object, object, ABSENT) MARK(/)
BUILTIN_FUNCTION(builtins, dir, "List the object's attributes, or the caller's local variables.")
{
    return PyObject_Dir(args.object);
}

#define builtins_vars_signature builtins_dir_signature
BUILTIN_FUNCTION(builtins, vars, "Return the object's __dict__, or the caller's local variables.")
{
    PyObject *dict;
    if (!args.object)
        return PyEval_GetFrameLocals();
    return PyObject_GetOptionalAttr(args.object, NAME(__dict__), &dict) == 0
               ? PyErr_Format(PyExc_TypeError, "vars() argument must have __dict__ attribute")
               : dict;
}

/* Iterators. */

#define builtins_iter_signature(PARAM, MARK) PARAM(object, object) PARAM(object, sentinel, ABSENT) MARK(/)
BUILTIN_FUNCTION(builtins, iter,
                 "Return an iterator over the object, or one that calls it until it gives the sentinel.")
{
    if (!args.sentinel)
        return PyObject_GetIter(args.object);
    return PyCallable_Check(args.object) ? PyCallIter_New(args.object, args.sentinel)
                                         : PyErr_Format(PyExc_TypeError, "iter(v, w): v must be callable");
}

#define builtins_next_signature(PARAM, MARK) PARAM(object, iterator) PARAM(object, (fallback, default), ABSENT) MARK(/)
BUILTIN_FUNCTION(builtins, next, "Return the next item, or the default if one is given and there is none.")
{
    iternextfunc step = Py_TYPE(args.iterator)->tp_iternext;
    if (UNLIKELY(!step || step == iterator_next_missing))
        return PyErr_Format(PyExc_TypeError, "'%.200s' object is not an iterator", Py_TYPE(args.iterator)->tp_name);
    PyObject *item = iterator_step(args.iterator);
    if (!item && args.fallback)
        return iterator_ended() < 0 ? NULL : Py_NewRef(args.fallback);
    if (!item && !error_occurred())
        PyErr_SetNone(PyExc_StopIteration);
    return item;
}

#define builtins_anext_signature(PARAM, MARK) \
    PARAM(object, aiterator) PARAM(object, (fallback, default), ABSENT) MARK(/)
BUILTIN_FUNCTION(builtins, anext, "Return an awaitable for the next item, or for the default if there is none.")
{
    return vm_anext(args.aiterator, args.fallback);
}

/* The module. */

static PyMethodDef functions[] = {
    BUILTIN_ROW(builtins, abs),
    BUILTIN_ROW(builtins, aiter),
    BUILTIN_ROW(builtins, anext),
    BUILTIN_ROW(builtins, ascii),
    BUILTIN_ROW(builtins, bin),
    BUILTIN_ROW(builtins, callable),
    BUILTIN_ROW(builtins, chr),
    BUILTIN_ROW(builtins, delattr),
    BUILTIN_ROW(builtins, dir),
    BUILTIN_ROW(builtins, divmod),
    BUILTIN_ROW(builtins, format),
    BUILTIN_ROW(builtins, getattr),
    BUILTIN_ROW(builtins, globals),
    BUILTIN_ROW(builtins, hasattr),
    BUILTIN_ROW(builtins, hash),
    BUILTIN_ROW(builtins, hex),
    BUILTIN_ROW(builtins, id),
    BUILTIN_ROW(builtins, isinstance),
    BUILTIN_ROW(builtins, issubclass),
    BUILTIN_ROW(builtins, iter),
    BUILTIN_ROW(builtins, len),
    BUILTIN_ROW(builtins, locals),
    BUILTIN_ROW(builtins, next),
    BUILTIN_ROW(builtins, oct),
    BUILTIN_ROW(builtins, ord),
    BUILTIN_ROW(builtins, pow),
    BUILTIN_ROW(builtins, repr),
    BUILTIN_ROW(builtins, round),
    BUILTIN_ROW(builtins, setattr),
    BUILTIN_ROW(builtins, vars),
    {0},
};

static PyTypeObject *const types[] = {
    &PyBool_Type, &PyMemoryView_Type, &PyByteArray_Type,    &PyBytes_Type,      &PyClassMethod_Type, &PyComplex_Type,
    &PyDict_Type, &PyEnum_Type,       &PyFilter_Type,       &PyFloat_Type,      &PyFrozenSet_Type,   &PyProperty_Type,
    &PyLong_Type, &PyList_Type,       &PyMap_Type,          &PyBaseObject_Type, &PyRange_Type,       &PyReversed_Type,
    &PySet_Type,  &PySlice_Type,      &PyStaticMethod_Type, &PyUnicode_Type,    &PySuper_Type,       &PyTuple_Type,
    &PyType_Type, &PyZip_Type,
};

static PyObject *builtins_init(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "builtins",
                                     "The names that every module can use without importing them.", -1, functions};
    OWNED PyObject *module = PyModule_Create(&definition);
    if (!module || PyModule_AddFunctions(module, builtins_code_functions) < 0 ||
        PyModule_AddFunctions(module, builtins_console_functions) < 0 ||
        PyModule_AddFunctions(module, builtins_loop_functions) < 0)
        return NULL;
    const struct {
        const char *name;
        PyObject *value;
    } constants[] = {
        {"None", Py_None},   {"Ellipsis", Py_Ellipsis}, {"NotImplemented", Py_NotImplemented},
        {"False", Py_False}, {"True", Py_True},         {"__debug__", bool_from(!config.optimize)},
    };
    for (size_t at = 0; at < COUNT_OF(constants); at++) {
        if (PyModule_AddObjectRef(module, constants[at].name, constants[at].value) < 0)
            return NULL;
    }
    for (size_t at = 0; at < COUNT_OF(types); at++) {
        if (PyModule_AddType(module, types[at]) < 0)
            return NULL;
    }
    return exceptions_publish(PyModule_GetDict(module)) < 0 ? NULL : ref_take(&module);
}
NATIVE_MODULE(builtins, builtins_init);
