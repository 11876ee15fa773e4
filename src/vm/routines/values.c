/* vm/routines/values.c: building strings, containers and functions, and taking containers apart. */
#include "state/upcalls.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/format/spec.h"
#include "types/int/int.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"
#include "types/set/set.h"
#include "types/str/str.h"
#include "types/template.h"
#include "types/tuple.h"
#include "types/typing/typing.h"
#include "vm/routines/routines.h"

/* Slices. */

/* False unless the bound is None, which leaves *index as it is, or a small int. */
ALWAYS_INLINE bool plain_bound(PyObject *bound, Py_ssize_t *index)
{
    if (int_is_exact_compact(bound))
        *index = int_compact_value(bound);
    return bound == Py_None || int_is_exact_compact(bound);
}

ROUTINE(BINARY_SLICE)
{
    PyObject *container = operands[0];
    Py_ssize_t start = 0, stop = PY_SSIZE_T_MAX;
    if (plain_bound(operands[1], &start) && plain_bound(operands[2], &stop)) {
        if (PyList_CheckExact(container))
            return list_get_slice(container, start, stop);
        if (PyUnicode_CheckExact(container))
            return PySlice_AdjustIndices(PyUnicode_GET_LENGTH(container), &start, &stop, 1)
                       ? str_slice(container, start, stop)
                       : str_empty();
    }
    OWNED PyObject *slice = PySlice_New(operands[1], operands[2], NULL);
    return slice ? PyObject_GetItem(container, slice) : NULL;
}

ROUTINE(STORE_SLICE)
{
    Py_ssize_t start = 0, stop = PY_SSIZE_T_MAX;
    if (PyList_CheckExact(operands[1]) && plain_bound(operands[2], &start) && plain_bound(operands[3], &stop))
        return routine_status(list_set_slice(operands[1], start, stop, operands[0]));
    OWNED PyObject *slice = PySlice_New(operands[2], operands[3], NULL);
    return slice ? routine_status(PyObject_SetItem(operands[1], slice, operands[0])) : NULL;
}

ROUTINE(BUILD_SLICE) { return PySlice_New(operands[0], operands[1], arg == 3 ? operands[2] : NULL); }

ROUTINE(DELETE_SUBSCR) { return routine_status(PyObject_DelItem(operands[0], operands[1])); }

ROUTINE(UNARY_INVERT) { return PyNumber_Invert(operands[0]); }

/* Strings. */

ROUTINE(FORMAT_SIMPLE)
{
    return PyUnicode_CheckExact(operands[0]) ? Py_NewRef(operands[0]) : format_value(operands[0], str_empty());
}

ROUTINE(FORMAT_WITH_SPEC)
{
    return (PyUnicode_Check(operands[1]) ? format_value : PyObject_Format)(operands[0], operands[1]);
}

ROUTINE(CONVERT_VALUE)
{
    return (arg == CONVERT_STR ? PyObject_Str : arg == CONVERT_REPR ? PyObject_Repr : PyObject_ASCII)(operands[0]);
}

ROUTINE(BUILD_STRING)
{
    for (uint32_t i = 0; i < arg; i++) {
        if (UNLIKELY(!PyUnicode_Check(operands[i])))
            return routine_bad_operand("a str");
    }
    return str_concat_all(operands, arg);
}

ROUTINE(BUILD_INTERPOLATION)
{
    return interpolation_new(operands[0], operands[1], (int)(arg >> 2), arg & 1 ? operands[2] : NULL);
}

ROUTINE(BUILD_TEMPLATE)
{
    bool fits =
        PyTuple_Check(operands[0]) && PyTuple_Check(operands[1]) && Py_SIZE(operands[0]) == Py_SIZE(operands[1]) + 1;
    return fits ? template_new(operands[0], operands[1]) : routine_bad_operand("part of a template");
}

/* Containers. The one being filled is `arg` places below the operands. */

static PyObject *container_of(PyObject **operands, uint32_t arg, PyTypeObject *type)
{
    PyObject *container = operands[-(Py_ssize_t)arg];
    return LIKELY(Py_IS_TYPE(container, type)) ? container : routine_bad_operand(type->tp_name);
}

static bool is_not_iterable(PyObject *object) { return !Py_TYPE(object)->tp_iter && !PySequence_Check(object); }

ROUTINE(BUILD_MAP) { return dict_from_pairs(operands, arg); }

ROUTINE(BUILD_SET)
{
    OWNED PyObject *set = PySet_New(NULL);
    for (uint32_t i = 0; set && i < arg; i++) {
        if (set_add(set, operands[i]) < 0)
            return NULL;
    }
    return ref_take(&set);
}

ROUTINE(SET_ADD)
{
    PyObject *set = container_of(operands, arg, &PySet_Type);
    return set ? routine_status(set_add(set, operands[0])) : NULL;
}

ROUTINE(SET_UPDATE)
{
    PyObject *set = container_of(operands, arg, &PySet_Type);
    return set ? routine_status(_PySet_Update(set, operands[0])) : NULL;
}

ROUTINE(MAP_ADD)
{
    PyObject *dict = container_of(operands, arg, &PyDict_Type);
    return dict ? routine_status(dict_set_steal((PyDictObject *)dict, operands[0], Py_NewRef(operands[1]))) : NULL;
}

PyObject *tuple_of_both(PyObject *list, PyObject *iterable)
{
    if (!PyTuple_CheckExact(iterable) && !PyList_CheckExact(iterable))
        return list_extend(list, iterable) < 0 ? NULL : PyList_AsTuple(list);
    PyObject *tuple = tuple_alloc(Py_SIZE(list) + Py_SIZE(iterable));
    if (tuple) {
        refs_copy(_PyTuple_ITEMS(tuple), PySequence_Fast_ITEMS(list), Py_SIZE(list));
        refs_copy(_PyTuple_ITEMS(tuple) + Py_SIZE(list), PySequence_Fast_ITEMS(iterable), Py_SIZE(iterable));
    }
    return tuple;
}

ROUTINE(LIST_EXTEND)
{
    if (is_not_iterable(operands[0]))
        return PyErr_Format(PyExc_TypeError, "Value after * must be an iterable, not %.200s",
                            Py_TYPE(operands[0])->tp_name);
    PyObject *list = container_of(operands, arg % EXTEND_TO_TUPLE, &PyList_Type);
    if (!list || arg < EXTEND_TO_TUPLE)
        return list ? routine_status(list_extend(list, operands[0])) : NULL;
    PyObject *tuple = tuple_of_both(list, operands[0]);
    if (tuple)
        Py_SETREF(operands[-1], tuple);
    return tuple ? Py_None : NULL;
}

ROUTINE(DICT_UPDATE)
{
    PyObject *dict = container_of(operands, arg, &PyDict_Type);
    if (dict && PyDict_Update(dict, operands[0]) == 0)
        return Py_None;
    return error_discard(PyExc_AttributeError)
               ? PyErr_Format(PyExc_TypeError, "'%.200s' object is not a mapping", Py_TYPE(operands[0])->tp_name)
               : NULL;
}

int merge_keywords(PyObject *dict, PyObject *mapping, PyObject *callable)
{
    if (dict_merge_unique((PyDictObject *)dict, mapping) == 0)
        return 0;
    OWNED PyObject *error = PyErr_GetRaisedException();
    PyObject *details = ((PyBaseExceptionObject *)error)->args;
    bool is_repeat = PyErr_GivenExceptionMatches(error, PyExc_KeyError) && details && PyTuple_GET_SIZE(details) == 1;
    if (!is_repeat && !PyErr_GivenExceptionMatches(error, PyExc_AttributeError)) {
        PyErr_SetRaisedException(ref_take(&error));
        return -1;
    }
    OWNED PyObject *key = is_repeat ? Py_NewRef(PyTuple_GET_ITEM(details, 0)) : NULL;
    OWNED PyObject *callee = _PyObject_FunctionStr(callable);
    if (callee && key)
        return error_format(PyExc_TypeError, "%U got multiple values for keyword argument '%S'", callee, key);
    return callee ? error_format(PyExc_TypeError, "%U argument after ** must be a mapping, not %.200s", callee,
                                 Py_TYPE(mapping)->tp_name)
                  : -1;
}

ROUTINE(DICT_MERGE)
{
    PyObject *dict = container_of(operands, arg, &PyDict_Type);
    return dict ? routine_status(merge_keywords(dict, operands[0], operands[-(Py_ssize_t)arg - 3])) : NULL;
}

/* Unpacking. */

static int refuse_too_few(int before, int after, Py_ssize_t got)
{
    return error_format(PyExc_ValueError, "not enough values to unpack (expected %s%d, got %zd)",
                        after < 0 ? "" : "at least ", before + Py_MAX(after, 0), got);
}

static int check_exhausted(PyObject *iterable, PyObject *iterator, int expected)
{
    OWNED PyObject *surplus = iterator_step(iterator);
    if (!surplus)
        return iterator_ended();
    if ((PyList_CheckExact(iterable) || PyTuple_CheckExact(iterable) || PyDict_CheckExact(iterable)) &&
        Py_SIZE(iterable) > expected)
        return error_format(PyExc_ValueError, "too many values to unpack (expected %d, got %zd)", expected,
                            Py_SIZE(iterable));
    return error_format(PyExc_ValueError, "too many values to unpack (expected %d)", expected);
}

static int unpack_starred(PyObject *iterator, int before, int after, PyObject **slots)
{
    OWNED PyObject *rest = list_from_iterable(iterator);
    if (!rest)
        return -1;
    Py_ssize_t size = PyList_GET_SIZE(rest);
    if (size < after)
        return refuse_too_few(before, after, before + size);
    for (int i = 0; i < after; i++)
        slots[i] = PyList_GET_ITEM(rest, size - 1 - i);
    Py_SET_SIZE(rest, size - after);
    slots[after] = ref_take(&rest);
    return 0;
}

int unpack_iterable(PyObject *iterable, int before, int after, PyObject **slots)
{
    if (is_not_iterable(iterable))
        return error_format(PyExc_TypeError, "cannot unpack non-iterable %.200s object", Py_TYPE(iterable)->tp_name);
    OWNED PyObject *iterator = PyObject_GetIter(iterable);
    if (!iterator)
        return -1;
    PyObject **end = slots + before + after + 1;
    int taken = 0;
    while (taken < before && (end[-taken - 1] = iterator_step(iterator)))
        taken++;
    int status = taken < before ? (iterator_ended() < 0 ? -1 : refuse_too_few(before, after, taken))
                 : after < 0    ? check_exhausted(iterable, iterator, before)
                                : unpack_starred(iterator, before, after, slots);
    while (status < 0 && taken > 0)
        Py_DECREF(end[-taken--]);
    return status;
}

ROUTINE(UNPACK_EX)
{
    OWNED PyObject *iterable = ref_take(&operands[-1]);
    if (unpack_iterable(iterable, (int)(arg & 255), (int)(arg >> 8), operands - 1) == 0)
        return Py_None;
    operands[-1] = NULL;
    return NULL;
}

/* Functions. */

ROUTINE(MAKE_FUNCTION)
{
    if (!PyCode_Check(operands[0]))
        return routine_bad_operand("code");
    return PyFunction_New(operands[0], frame->function->func_globals);
}

ROUTINE(SET_FUNCTION_ATTRIBUTE)
{
    PyFunctionObject *function = (PyFunctionObject *)operands[1];
    PyObject *value = operands[0];
    if (!PyFunction_Check(function))
        return routine_bad_operand("a function");
    PyObject **field = arg == FUNCTION_ANNOTATE                            ? &function->func_annotate
                       : arg == FUNCTION_CLOSURE && PyTuple_Check(value)   ? &function->func_closure
                       : arg == FUNCTION_DEFAULTS && PyTuple_Check(value)  ? &function->func_defaults
                       : arg == FUNCTION_KWDEFAULTS && PyDict_Check(value) ? &function->func_kwdefaults
                       : arg == FUNCTION_ANNOTATIONS && (PyTuple_Check(value) || PyDict_Check(value))
                           ? &function->func_annotations
                           : NULL;
    if (!field)
        return routine_bad_operand("part of a function");
    if (arg == FUNCTION_ANNOTATE && PyFunction_Check(value)) {
        PyObject *qualname = PyUnicode_Concat(function->func_qualname, STRING(".__annotate__"));
        if (!qualname)
            return NULL;
        Py_SETREF(((PyFunctionObject *)value)->func_qualname, qualname);
    }
    Py_XSETREF(*field, Py_NewRef(value));
    return Py_NewRef(function);
}

/* Intrinsics. */

ROUTINE(LOAD_COMMON_CONSTANT)
{
    switch (arg) {
    case CONSTANT_ASSERTION_ERROR: return PyExc_AssertionError;
    case CONSTANT_NOT_IMPLEMENTED_ERROR: return PyExc_NotImplementedError;
    case CONSTANT_BUILTIN_TUPLE: return (PyObject *)&PyTuple_Type;
    default: return runtime_original_builtin(arg == CONSTANT_BUILTIN_ALL ? NAME(all) : NAME(any));
    }
}

static PyObject *display(PyObject *value)
{
    OWNED PyObject *hook = Py_XNewRef(PySys_GetObject("displayhook"));
    return hook ? PyObject_CallOneArg(hook, value) : PyErr_Format(PyExc_RuntimeError, "lost sys.displayhook");
}

ROUTINE(CALL_INTRINSIC_1)
{
    PyObject *value = operands[0];
    switch (arg) {
    case INTRINSIC_PRINT: return display(value);
    case INTRINSIC_IMPORT_STAR: return import_all_from(frame, value);
    case INTRINSIC_STOPITERATION_ERROR: return exception_for_escaped_stop(frame, value);
    case INTRINSIC_UNARY_POSITIVE: return PyNumber_Positive(value);
    case INTRINSIC_LIST_TO_TUPLE: return PyList_AsTuple(value);
    case INTRINSIC_TYPEVAR: return typing_typevar(value);
    case INTRINSIC_PARAMSPEC: return typing_paramspec(value);
    case INTRINSIC_TYPEVARTUPLE: return typing_typevartuple(value);
    case INTRINSIC_SUBSCRIPT_GENERIC:
        return PyTuple_Check(value) ? typing_subscript_generic(value) : routine_bad_operand("a tuple");
    default:
        return PyTuple_Check(value) && Py_SIZE(value) == 3 ? typing_typealias(value) : routine_bad_operand("a tuple");
    }
}

ROUTINE(CALL_INTRINSIC_2)
{
    PyObject *first = operands[0], *second = operands[1];
    switch (arg) {
    case INTRINSIC_PREP_RERAISE_STAR: return PyUnstable_Exc_PrepReraiseStar(first, second);
    case INTRINSIC_TYPEVAR_WITH_BOUND: return typing_typevar_with_bound(first, second);
    case INTRINSIC_TYPEVAR_WITH_CONSTRAINTS: return typing_typevar_with_constraints(first, second);
    case INTRINSIC_SET_TYPEPARAM_DEFAULT: return typing_set_typeparam_default(first, second);
    default: return PyObject_SetAttr(first, NAME(__type_params__), second) < 0 ? NULL : Py_NewRef(first);
    }
}
