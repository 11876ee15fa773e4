/* model/slots/dispatch.c: the slots of classes, each of which calls the special method that stands behind it. */
#include "model/call.h"
#include "model/protocol/endings.h"
#include "model/slots/table.h"
#include "model/type/internal.h"
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/tuple.h"

#define ARGUMENTS(...) (PyObject *[]){__VA_ARGS__}, sizeof((PyObject *[]){__VA_ARGS__}) / sizeof(PyObject *)

static PyObject *refuse_missing(PyObject *name)
{
    PyErr_SetObject(PyExc_AttributeError, name);
    return NULL;
}

ALWAYS_INLINE PyObject *call_required(PyObject *name, PyObject *const *args, Py_ssize_t count)
{
    PyObject *method = type_lookup(Py_TYPE(args[0]), name);
    return LIKELY(method) ? special_call(method, args, count) : refuse_missing(name);
}

static PyObject *call_if_present(PyObject *name, PyObject *const *args, Py_ssize_t count)
{
    PyObject *method = type_lookup(Py_TYPE(args[0]), name);
    return method ? special_call(method, args, count) : Py_NotImplemented;
}

/* Calls `set_name` with the value, or `delete_name` if there is none. */
static int call_assignment(PyObject *set_name, PyObject *delete_name, PyObject *self, PyObject *key, PyObject *value)
{
    OWNED PyObject *result =
        call_required(value ? set_name : delete_name, (PyObject *[]){self, key, value}, value ? 3 : 2);
    return result ? 0 : -1;
}

/* Operators. */

ALWAYS_INLINE bool uses_dispatcher(PyTypeObject *type, size_t offset, void *dispatcher)
{
    return type->tp_as_number && *(void **)((char *)type->tp_as_number + offset) == dispatcher;
}

/* One dispatcher serves both operands, so it must ask each in turn. `modulus` is for pow(), and otherwise NULL. */
static PyObject *call_operator(PyObject *left, PyObject *right, PyObject *modulus, size_t offset, void *dispatcher,
                               PyObject *name, PyObject *reflected_name)
{
    PyTypeObject *left_type = Py_TYPE(left), *right_type = Py_TYPE(right);
    PyObject *forward[] = {left, right, modulus}, *backward[] = {right, left, modulus}, *result;
    Py_ssize_t count = modulus ? 3 : 2;
    bool ask_right = left_type != right_type && uses_dispatcher(right_type, offset, dispatcher);
    if (uses_dispatcher(left_type, offset, dispatcher)) {
        if (ask_right && type_is_subtype(right_type, left_type) &&
            type_lookup(right_type, reflected_name) != type_lookup(left_type, reflected_name)) {
            if ((result = call_if_present(reflected_name, backward, count)) != Py_NotImplemented)
                return result;
            ask_right = false;
        }
        if ((result = call_if_present(name, forward, count)) != Py_NotImplemented)
            return result;
    }
    return ask_right ? call_if_present(reflected_name, backward, count) : Py_NotImplemented;
}

#define CALL_OPERATOR(slot, stem, modulus)                                                     \
    call_operator(left, right, modulus, offsetof(PyNumberMethods, nb_##slot), dispatch_##stem, \
                  STRING("__" #stem "__"), STRING("__r" #stem "__"))
#define DEFINE_BINARY(slot, stem, operator)                                                                \
    PyObject *dispatch_##stem(PyObject *left, PyObject *right) { return CALL_OPERATOR(slot, stem, NULL); } \
    PyObject *dispatch_i##stem(PyObject *self, PyObject *other)                                            \
    {                                                                                                      \
        return call_required(STRING("__i" #stem "__"), ARGUMENTS(self, other));                            \
    }
#define DEFINE_UNARY(place, stem, meaning) \
    PyObject *dispatch_##stem(PyObject *self) { return call_required(STRING("__" #stem "__"), &self, 1); }

EACH_BINARY_OPERATOR(DEFINE_BINARY)
EACH_UNARY_SLOT(DEFINE_UNARY)

PyObject *dispatch_divmod(PyObject *left, PyObject *right) { return CALL_OPERATOR(divmod, divmod, NULL); }

PyObject *dispatch_pow(PyObject *left, PyObject *right, PyObject *modulus)
{
    return CALL_OPERATOR(power, pow, modulus == Py_None ? NULL : modulus);
}

PyObject *dispatch_ipow(PyObject *self, PyObject *other, PyObject *unused)
{
    return call_required(NAME(__ipow__), ARGUMENTS(self, other));
}

PyObject *comparison_method_name(int op)
{
    return op == Py_EQ   ? NAME(__eq__)
           : op == Py_LT ? NAME(__lt__)
           : op == Py_NE ? NAME(__ne__)
           : op == Py_GT ? NAME(__gt__)
           : op == Py_LE ? NAME(__le__)
                         : NAME(__ge__);
}

PyObject *dispatch_compare(PyObject *self, PyObject *other, int op)
{
    PyObject *name = comparison_method_name(op);
    PyObject *method = type_lookup(Py_TYPE(self), name);
    if (LIKELY(method && PyFunction_Check(method)))
        return special_call(method, ARGUMENTS(self, other));
    /* A descriptor that raises AttributeError makes the method count as missing. */
    OWNED PyObject *bound = special_lookup(self, name);
    if (!bound)
        return !error_occurred() || error_discard(PyExc_AttributeError) ? Py_NotImplemented : NULL;
    return PyObject_CallOneArg(bound, other);
}

/* Basics. */

PyObject *dispatch_repr(PyObject *self)
{
    PyObject *method = type_lookup(Py_TYPE(self), NAME(__repr__));
    return method ? special_call(method, &self, 1) : PyBaseObject_Type.tp_repr(self);
}

Py_hash_t dispatch_hash(PyObject *self)
{
    PyObject *method = type_lookup(Py_TYPE(self), NAME(__hash__));
    if (!method || method == Py_None)
        return PyObject_HashNotImplemented(self);
    OWNED PyObject *result = special_call(method, &self, 1);
    if (!result)
        return -1;
    if (!PyLong_Check(result))
        return error_format(PyExc_TypeError, "__hash__ method should return an integer");
    int64_t hash;
    return !int_to_int64(result, &hash) ? int_hash(result) : hash == -1 ? -2 : hash;
}

int dispatch_bool(PyObject *self)
{
    PyObject *method = type_lookup(Py_TYPE(self), NAME(__bool__));
    if (method == Py_None)
        return error_format(PyExc_TypeError, "'%.200s' cannot be interpreted as a boolean", Py_TYPE(self)->tp_name);
    return method ? ending_of_bool(special_call(method, &self, 1)) : 1;
}

int ending_of_bool(PyObject *answer)
{
    OWNED PyObject *result = answer;
    if (result && !PyBool_Check(result))
        return error_format(PyExc_TypeError, "__bool__ should return bool, returned %s", Py_TYPE(result)->tp_name);
    return result ? result == Py_True : -1;
}

static PyObject *call_method_vector(PyObject *self, PyObject *name, PyObject *const *args, size_t nargsf,
                                    PyObject *kwnames)
{
    PyObject *method = type_lookup(Py_TYPE(self), name);
    return method ? special_call_on(method, self, args, nargsf, kwnames) : refuse_missing(name);
}

static PyObject *call_vectored(PyObject *self, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    return call_method_vector(self, NAME(__call__), args, nargsf, kwnames);
}

static PyObject *init_vectored(PyObject *self, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    return call_method_vector(self, NAME(__init__), args, nargsf, kwnames);
}

PyObject *dispatch_call(PyObject *self, PyObject *args, PyObject *kwargs)
{
    return call_unpacking(call_vectored, self, _PyTuple_ITEMS(args), PyTuple_GET_SIZE(args), kwargs);
}

int dispatch_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    return instance_check_init_result(
        call_unpacking(init_vectored, self, _PyTuple_ITEMS(args), PyTuple_GET_SIZE(args), kwargs));
}

PyObject *dispatch_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    return call_unpacking(instance_call_new, (PyObject *)type, _PyTuple_ITEMS(args), PyTuple_GET_SIZE(args), kwargs);
}

void dispatch_del(PyObject *self)
{
    PyObject *pending = PyErr_GetRaisedException();
    OWNED PyObject *method = Py_XNewRef(type_lookup(Py_TYPE(self), NAME(__del__)));
    PyObject *result = method ? special_call(method, &self, 1) : Py_None;
    if (!result)
        PyErr_FormatUnraisable("Exception ignored while calling deallocator %R", method);
    Py_XDECREF(result);
    PyErr_SetRaisedException(pending);
}

/* Attributes and descriptors. */

PyObject *dispatch_getattr_hook(PyObject *self, PyObject *name)
{
    OWNED PyObject *hook = Py_XNewRef(type_lookup(Py_TYPE(self), NAME(__getattr__)));
    PyObject *value = _PyObject_GenericGetAttrWithDict(self, name, NULL, hook != NULL);
    return value || error_occurred() ? value : special_call(hook, ARGUMENTS(self, name));
}

PyObject *dispatch_getattribute(PyObject *self, PyObject *name)
{
    OWNED PyObject *hook = Py_XNewRef(type_lookup(Py_TYPE(self), NAME(__getattr__)));
    PyObject *method = type_lookup(Py_TYPE(self), NAME(__getattribute__));
    PyObject *value = method ? special_call(method, ARGUMENTS(self, name)) : PyObject_GenericGetAttr(self, name);
    return value || !hook || !error_discard(PyExc_AttributeError) ? value : special_call(hook, ARGUMENTS(self, name));
}

int dispatch_setattr(PyObject *self, PyObject *name, PyObject *value)
{
    return call_assignment(NAME(__setattr__), NAME(__delattr__), self, name, value);
}

PyObject *dispatch_get(PyObject *self, PyObject *instance, PyObject *owner)
{
    OWNED PyObject *method = Py_XNewRef(type_lookup(Py_TYPE(self), NAME(__get__)));
    if (!method || stack_check(" while calling a Python object") < 0)
        return method ? NULL : Py_NewRef(self);
    return call_vector(method, ARGUMENTS(self, instance ? instance : Py_None, owner ? owner : Py_None), NULL);
}

int dispatch_set(PyObject *self, PyObject *instance, PyObject *value)
{
    return call_assignment(NAME(__set__), NAME(__delete__), self, instance, value);
}

/* Containers and iterators. */

Py_ssize_t dispatch_len(PyObject *self) { return ending_of_len(call_required(NAME(__len__), &self, 1)); }

Py_ssize_t ending_of_len(PyObject *answer)
{
    OWNED PyObject *result = answer;
    if (result && !PyLong_Check(result))
        Py_SETREF(result, _PyNumber_Index(result));
    if (!result)
        return -1;
    if (int_is_negative(result))
        return error_format(PyExc_ValueError, "__len__() should return >= 0");
    return int_is_compact(result) ? int_compact_value(result) : PyNumber_AsSsize_t(result, PyExc_OverflowError);
}

PyObject *dispatch_getitem(PyObject *self, PyObject *key)
{
    return call_required(NAME(__getitem__), ARGUMENTS(self, key));
}

int dispatch_setitem(PyObject *self, PyObject *key, PyObject *value)
{
    return call_assignment(NAME(__setitem__), NAME(__delitem__), self, key, value);
}

PyObject *dispatch_item(PyObject *self, Py_ssize_t index)
{
    OWNED PyObject *key = int_from_int64(index);
    return key ? dispatch_getitem(self, key) : NULL;
}

int dispatch_assign_item(PyObject *self, Py_ssize_t index, PyObject *value)
{
    OWNED PyObject *key = int_from_int64(index);
    return key ? dispatch_setitem(self, key, value) : -1;
}

int dispatch_contains(PyObject *self, PyObject *value)
{
    if (type_lookup(Py_TYPE(self), NAME(__contains__)) == Py_None)
        return error_format(PyExc_TypeError, "'%.200s' object is not a container", Py_TYPE(self)->tp_name);
    OWNED PyObject *result = call_required(NAME(__contains__), ARGUMENTS(self, value));
    return result ? PyObject_IsTrue(result) : -1;
}

PyObject *dispatch_iter(PyObject *self)
{
    PyObject *method = type_lookup(Py_TYPE(self), NAME(__iter__));
    return method && method != Py_None ? special_call(method, &self, 1) : iterator_next_missing(self);
}

PyObject *dispatch_next(PyObject *self) { return call_required(NAME(__next__), &self, 1); }

PyObject *iterator_next_missing(PyObject *self)
{
    return PyErr_Format(PyExc_TypeError, "'%.200s' object is not iterable", Py_TYPE(self)->tp_name);
}
