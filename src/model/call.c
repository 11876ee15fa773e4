/* model/call.c: the call protocol, which converts between vectors of arguments and the tuple and dict of tp_call. */
#include "model/call.h"

#include "types/dict/table.h"
#include "types/exception/exception.h"
#include "types/tuple.h"

enum { SHORT_VECTOR = 10 };

/* Room for the arguments of one call: on the C stack if they are few. */
typedef struct {
    PyObject **items;
    PyObject *short_items[SHORT_VECTOR];
} argument_buffer;

ALWAYS_INLINE bool buffer_reserve(argument_buffer *buffer, size_t count)
{
    buffer->items = LIKELY(count <= SHORT_VECTOR) ? buffer->short_items : heap_alloc(count * sizeof(PyObject *));
    return LIKELY(buffer->items) || PyErr_NoMemory();
}

ALWAYS_INLINE void buffer_release(argument_buffer *buffer)
{
    if (UNLIKELY(buffer->items != buffer->short_items))
        heap_free(buffer->items);
}

#define ARGUMENT_BUFFER(name) argument_buffer name __attribute__((cleanup(buffer_release)))

COLD static PyObject *blame_callee(PyObject *callable, PyObject *result, const char *where)
{
    OWNED PyObject *unwanted = result;
    const char *fault = result ? "a result with an exception set" : "NULL without setting an exception";
    if (callable)
        return _PyErr_FormatFromCause(PyExc_SystemError, "%R returned %s", callable, fault);
    return _PyErr_FormatFromCause(PyExc_SystemError, "%s returned %s", where, fault);
}

ALWAYS_INLINE PyObject *checked(PyObject *callable, PyObject *result)
{
    return LIKELY(!result == error_occurred()) ? result : blame_callee(callable, result, NULL);
}

PyObject *_Py_CheckFunctionResult(PyThreadState *thread, PyObject *callable, PyObject *result, const char *where)
{
    return !result == error_occurred() ? result : blame_callee(callable, result, where);
}

COLD static PyObject *refuse_uncallable(PyObject *object)
{
    /* Calling a module is usually a slip for calling the class of the same name in it. */
    OWNED PyObject *name = PyModule_CheckExact(object) ? PyModule_GetNameObject(object) : NULL;
    OWNED PyObject *namesake = name ? PyObject_GetAttr(object, name) : NULL;
    PyErr_Clear();
    if (namesake && PyCallable_Check(namesake))
        return PyErr_Format(PyExc_TypeError, "'module' object is not callable. Did you mean: '%U.%U(...)'?", name,
                            name);
    return PyErr_Format(PyExc_TypeError, "'%.200s' object is not callable", Py_TYPE(object)->tp_name);
}

static PyObject *call_slot(PyObject *callable, PyObject *args, PyObject *kwargs)
{
    ternaryfunc function = Py_TYPE(callable)->tp_call;
    if (UNLIKELY(!function))
        return refuse_uncallable(callable);
    if (stack_check(" while calling a Python object") < 0)
        return NULL;
    return checked(callable, function(callable, args, kwargs));
}

PyObject *_PyStack_AsDict(PyObject *const *values, PyObject *names)
{
    OWNED PyObject *dict = _PyDict_NewPresized(PyTuple_GET_SIZE(names));
    for (Py_ssize_t i = 0; dict && i < PyTuple_GET_SIZE(names); i++) {
        if (dict_set_steal((PyDictObject *)dict, PyTuple_GET_ITEM(names, i), Py_NewRef(values[i])) < 0)
            return NULL;
    }
    return ref_take(&dict);
}

PyObject *call_packed(ternaryfunc function, PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *kwnames)
{
    OWNED PyObject *kwargs = NULL;
    if (kwnames && PyTuple_GET_SIZE(kwnames) && !(kwargs = _PyStack_AsDict(args + count, kwnames)))
        return NULL;
    OWNED PyObject *tuple = tuple_from_array(args, count);
    return tuple ? function(self, tuple, kwargs) : NULL;
}

PyObject *call_through_slot(PyObject *callable, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    PyObject *function = type_special_function(Py_TYPE(callable), NAME(__call__));
    if (function)
        return special_call_on(function, callable, args, nargsf, kwnames);
    return call_packed(call_slot, callable, args, PyVectorcall_NARGS(nargsf), kwnames);
}

PyObject *_PyObject_MakeTpCall(PyThreadState *thread, PyObject *callable, PyObject *const *args, Py_ssize_t count,
                               PyObject *keywords)
{
    if (!keywords || !PyDict_Check(keywords))
        return call_packed(call_slot, callable, args, count, keywords);
    OWNED PyObject *tuple = tuple_from_array(args, count);
    return tuple ? call_slot(callable, tuple, keywords) : NULL;
}

PyObject *call_prepending(PyObject *callable, PyObject *first, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    Py_ssize_t count = PyVectorcall_NARGS(nargsf);
    if (nargsf & PY_VECTORCALL_ARGUMENTS_OFFSET) {
        PyObject **lent = (PyObject **)args - 1, *saved = *lent;
        *lent = first;
        PyObject *result = call_vector(callable, lent, count + 1, kwnames);
        *lent = saved;
        return result;
    }
    Py_ssize_t total = count + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0);
    ARGUMENT_BUFFER(buffer);
    if (!buffer_reserve(&buffer, total + 1))
        return NULL;
    buffer.items[0] = first;
    for (Py_ssize_t i = 0; i < total; i++)
        buffer.items[i + 1] = args[i];
    return call_vector(callable, buffer.items, count + 1, kwnames);
}

PyObject *call_unpacking(vectorcallfunc function, PyObject *callable, PyObject *const *args, size_t nargsf,
                         PyObject *kwargs)
{
    if (!kwargs || !PyDict_GET_SIZE(kwargs))
        return function(callable, args, nargsf, NULL);
    Py_ssize_t count = PyVectorcall_NARGS(nargsf), keywords = PyDict_GET_SIZE(kwargs), position = 0;
    if (!dict_has_only_str_keys((PyDictObject *)kwargs) && !PyArg_ValidateKeywordArguments(kwargs))
        return NULL;
    ARGUMENT_BUFFER(buffer);
    OWNED PyObject *names = buffer_reserve(&buffer, 1 + count + keywords) ? tuple_alloc(keywords) : NULL;
    if (!names)
        return NULL;
    PyObject **vector = buffer.items + 1;
    for (Py_ssize_t i = 0; i < count; i++)
        vector[i] = args[i];
    for (Py_ssize_t i = 0; i < keywords; i++) {
        dict_entry *entry = dict_next(kwargs, &position);
        PyTuple_SET_ITEM(names, i, Py_NewRef(entry->key));
        vector[count + i] = Py_NewRef(entry->value);
    }
    PyObject *result = function(callable, vector, count | PY_VECTORCALL_ARGUMENTS_OFFSET, names);
    refs_release(vector + count, keywords);
    return result;
}

/* Special methods. */

PyObject *special_call_on(PyObject *found, PyObject *self, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    if (Py_TYPE(found)->tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR) {
        OWNED PyObject *held = Py_NewRef(found);
        return call_prepending(held, self, args, nargsf, kwnames);
    }
    OWNED PyObject *bound = descriptor_bind(found, self, Py_TYPE(self));
    return !bound || stack_check(" while calling a Python object") < 0 ? NULL
                                                                       : call_vector(bound, args, nargsf, kwnames);
}

PyObject *special_call_binding(PyObject *found, PyObject *const *args, Py_ssize_t count, PyObject *kwnames)
{
    return special_call_on(found, args[0], args + 1, count - 1, kwnames);
}

PyObject *special_lookup(PyObject *self, PyObject *name)
{
    PyObject *found = type_lookup(Py_TYPE(self), name);
    return found ? descriptor_bind(found, self, Py_TYPE(self)) : NULL;
}

/* The public entry points. */

int PyCallable_Check(PyObject *object) { return object && Py_TYPE(object)->tp_call; }
vectorcallfunc PyVectorcall_Function(PyObject *callable) { return call_vector_function(callable); }
Py_ssize_t(PyVectorcall_NARGS)(size_t nargsf) { return PyVectorcall_NARGS(nargsf); }

PyObject *PyObject_Vectorcall(PyObject *callable, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    return checked(callable, call_vector(callable, args, nargsf, kwnames));
}

PyObject *PyObject_VectorcallDict(PyObject *callable, PyObject *const *args, size_t nargsf, PyObject *kwargs)
{
    vectorcallfunc function = call_vector_function(callable);
    if (!function)
        return _PyObject_MakeTpCall(NULL, callable, args, PyVectorcall_NARGS(nargsf), kwargs);
    return checked(callable, call_unpacking(function, callable, args, nargsf, kwargs));
}

PyObject *PyVectorcall_Call(PyObject *callable, PyObject *args, PyObject *kwargs)
{
    Py_ssize_t offset = Py_TYPE(callable)->tp_vectorcall_offset;
    vectorcallfunc function = offset > 0 ? *(vectorcallfunc *)((char *)callable + offset) : NULL;
    if (!function)
        return PyErr_Format(PyExc_TypeError, "'%.200s' object does not support vectorcall", Py_TYPE(callable)->tp_name);
    return checked(callable, call_unpacking(function, callable, _PyTuple_ITEMS(args), PyTuple_GET_SIZE(args), kwargs));
}

PyObject *PyObject_Call(PyObject *callable, PyObject *args, PyObject *kwargs)
{
    return (call_vector_function(callable) ? PyVectorcall_Call : call_slot)(callable, args, kwargs);
}

PyObject *PyObject_CallObject(PyObject *callable, PyObject *args)
{
    if (args && !PyTuple_Check(args))
        return PyErr_Format(PyExc_TypeError, "argument list must be a tuple");
    return PyObject_Call(callable, args ? args : tuple_empty(), NULL);
}

PyObject *PyObject_CallNoArgs(PyObject *callable) { return PyObject_Vectorcall(callable, NULL, 0, NULL); }

PyObject *PyObject_CallOneArg(PyObject *callable, PyObject *argument)
{
    PyObject *vector[] = {NULL, argument};
    return PyObject_Vectorcall(callable, vector + 1, 1 | PY_VECTORCALL_ARGUMENTS_OFFSET, NULL);
}

PyObject *PyObject_VectorcallMethod(PyObject *name, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    OWNED PyObject *method = NULL;
    int unbound = attribute_get_method(args[0], name, &method);
    if (unbound < 0)
        return NULL;
    /* Here the offset flag lends args[0], not args[-1]. */
    if (unbound)
        return PyObject_Vectorcall(method, args, PyVectorcall_NARGS(nargsf), kwnames);
    return PyObject_Vectorcall(method, args + 1, nargsf - 1, kwnames);
}

/* Calls `target`, or its method `name` if that is not NULL, with the arguments up to a NULL. */
static PyObject *call_with_list(PyObject *target, PyObject *name, va_list arguments)
{
    if (!target)
        return error_null_argument();
    size_t count = 0;
    va_list counting;
    va_copy(counting, arguments);
    while (va_arg(counting, PyObject *))
        count++;
    va_end(counting);
    ARGUMENT_BUFFER(buffer);
    if (!buffer_reserve(&buffer, count + 1))
        return NULL;
    buffer.items[0] = target;
    for (size_t i = 1; i <= count; i++)
        buffer.items[i] = va_arg(arguments, PyObject *);
    if (name)
        return PyObject_VectorcallMethod(name, buffer.items, (count + 1) | PY_VECTORCALL_ARGUMENTS_OFFSET, NULL);
    return PyObject_Vectorcall(target, buffer.items + 1, count | PY_VECTORCALL_ARGUMENTS_OFFSET, NULL);
}

PyObject *PyObject_CallFunctionObjArgs(PyObject *callable, ...)
{
    va_list arguments;
    va_start(arguments, callable);
    PyObject *result = call_with_list(callable, NULL, arguments);
    va_end(arguments);
    return result;
}

PyObject *PyObject_CallMethodObjArgs(PyObject *self, PyObject *name, ...)
{
    va_list arguments;
    va_start(arguments, name);
    PyObject *result = call_with_list(name ? self : NULL, name, arguments);
    va_end(arguments);
    return result;
}

PyObject *_PyObject_FunctionStr(PyObject *callable)
{
    OWNED PyObject *name = NULL, *module = NULL;
    int found = PyObject_GetOptionalAttr(callable, NAME(__qualname__), &name);
    if (found <= 0)
        return found < 0 ? NULL : PyObject_Str(callable);
    if (PyObject_GetOptionalAttr(callable, NAME(__module__), &module) < 0)
        return NULL;
    int qualified = module && module != Py_None ? PyObject_RichCompareBool(module, NAME(builtins), Py_NE) : 0;
    if (qualified < 0)
        return NULL;
    return qualified ? PyUnicode_FromFormat("%S.%S()", module, name) : PyUnicode_FromFormat("%S()", name);
}
