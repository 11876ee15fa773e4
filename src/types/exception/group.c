/* types/exception/group.c: exception groups, and the splitting and merging behind `except*`. */
#include "model/signature.h"
#include "types/exception/internal.h"
#include "types/list/list.h"

typedef PyBaseExceptionGroupObject group_object;

#define group_references(X) exception_references(X) X(msg) X(excs) X(excs_str)
DEFINE_REFERENCE_SLOTS(group, group_object)

PyObject *exception_group_class(void)
{
    static PyObject *class;
    OWNED PyObject *bases = class ? NULL : PyTuple_Pack(2, PyExc_BaseExceptionGroup, PyExc_Exception);
    return bases ? (class = PyErr_NewException("builtins.ExceptionGroup", bases, NULL)) : class;
}

/* The class that a group of `members` should have when `type` is asked for. */
static PyTypeObject *choose_class(PyTypeObject *type, PyObject *members)
{
    bool all_are_errors = true;
    if (!PyTuple_GET_SIZE(members))
        return (PyTypeObject *)PyErr_Format(PyExc_ValueError,
                                            "second argument (exceptions) must be a non-empty sequence");
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(members); i++) {
        if (!PyExceptionInstance_Check(PyTuple_GET_ITEM(members, i)))
            return (PyTypeObject *)PyErr_Format(PyExc_ValueError,
                                                "Item %zd of second argument (exceptions) is not an exception", i);
        all_are_errors &= PyObject_TypeCheck(PyTuple_GET_ITEM(members, i), &exception_type_Exception);
    }
    if (all_are_errors || !PyType_IsSubtype(type, &exception_type_Exception))
        return all_are_errors && (PyObject *)type == PyExc_BaseExceptionGroup ? (PyTypeObject *)exception_group_class()
                                                                              : type;
    return (PyTypeObject *)PyErr_Format(PyExc_TypeError,
                                        (PyObject *)type == exception_group_class()
                                            ? "Cannot nest BaseExceptions in an %s"
                                            : "Cannot nest BaseExceptions in '%.200s'",
                                        type->tp_name);
}

static PyObject *group_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    PyObject *message, *given;
    if (!PyArg_ParseTuple(args, "UO:BaseExceptionGroup.__new__", &message, &given))
        return NULL;
    if (!PySequence_Check(given))
        return PyErr_Format(PyExc_TypeError, "second argument (exceptions) must be a sequence");
    /* The repr shows the sequence as it was, and only lists and tuples can be made again. */
    bool is_ordinary = PyList_Check(given) || PyTuple_Check(given);
    OWNED PyObject *shown = is_ordinary ? NULL : PyObject_Repr(given);
    OWNED PyObject *members = is_ordinary || shown ? PySequence_Tuple(given) : NULL;
    group_object *self =
        members && (type = choose_class(type, members)) ? (group_object *)exception_new(type, args, NULL) : NULL;
    if (self) {
        self->msg = Py_NewRef(message);
        self->excs = ref_take(&members);
        self->excs_str = ref_take(&shown);
    }
    return (PyObject *)self;
}

/* A function apart gives the class an __init__ of its own, which comes before that of a later base. */
static int group_init(PyObject *self, PyObject *args, PyObject *kwargs) { return exception_init(self, args, kwargs); }

static PyObject *group_of(PyObject *message, PyObject *members)
{
    return PyObject_CallFunctionObjArgs(PyExc_BaseExceptionGroup, message, members, NULL);
}

/* Borrowed. Empty only if a subclass has got round __new__. */
static PyObject *members_of(PyObject *group)
{
    return ((group_object *)group)->excs ? ((group_object *)group)->excs : tuple_empty();
}

static PyObject *group_str(PyObject *self)
{
    Py_ssize_t count = PyTuple_GET_SIZE(members_of(self));
    return PyUnicode_FromFormat("%S (%zd sub-exception%s)", ((group_object *)self)->msg, count, count > 1 ? "s" : "");
}

static PyObject *group_repr(PyObject *object)
{
    group_object *self = (group_object *)object;
    bool was_list = self->args && PyTuple_GET_SIZE(self->args) == 2 && PyList_Check(PyTuple_GET_ITEM(self->args, 1));
    OWNED PyObject *members = was_list ? PySequence_List(members_of(object)) : Py_NewRef(members_of(object));
    OWNED PyObject *shown = self->excs_str ? Py_NewRef(self->excs_str) : members ? PyObject_Repr(members) : NULL;
    return shown ? PyUnicode_FromFormat("%s(%R, %U)", _PyType_Name(Py_TYPE(self)), self->msg, shown) : NULL;
}

/* Splitting. A test says whether an exception meets a condition: 1, 0 or -1. */

static int test_by_class(PyObject *exception, PyObject *classes)
{
    return PyErr_GivenExceptionMatches(exception, classes);
}

static int test_by_call(PyObject *exception, PyObject *predicate)
{
    OWNED PyObject *verdict = PyObject_CallOneArg(predicate, exception);
    return verdict ? PyObject_IsTrue(verdict) : -1;
}

static int test_by_identity(PyObject *exception, PyObject *addresses)
{
    OWNED PyObject *address = PyLong_FromVoidPtr(exception);
    return address ? PySet_Contains(addresses, address) : -1;
}

/* A group like `original` that holds only `members`; None if there are none. */
static PyObject *subset(PyObject *original, PyObject *members)
{
    if (!PyList_GET_SIZE(members))
        return Py_None;
    OWNED PyObject *group = PyObject_CallMethodOneArg(original, NAME(derive), members), *notes = NULL;
    if (group && !_PyBaseExceptionGroup_Check(group))
        return PyErr_Format(PyExc_TypeError, "derive must return an instance of BaseExceptionGroup");
    OWNED PyObject *traceback = PyException_GetTraceback(original);
    if (!group || (traceback && PyException_SetTraceback(group, traceback) < 0))
        return NULL;
    PyException_SetContext(group, PyException_GetContext(original));
    PyException_SetCause(group, PyException_GetCause(original));
    if (PyObject_GetOptionalAttr(original, NAME(__notes__), &notes) < 0)
        return NULL;
    if (notes && PySequence_Check(notes)) {
        OWNED PyObject *copy = PySequence_List(notes);
        if (!copy || PyObject_SetAttr(group, NAME(__notes__), copy) < 0)
            return NULL;
    }
    return ref_take(&group);
}

/* Fills parts[0] with what passes the test and, if `wanted` is 2, parts[1] with the rest; None where that is nothing.
 */
static int split(PyObject *exception, objobjproc test, PyObject *condition, int wanted, PyObject **parts)
{
    if (stack_check(" in exceptiongroup_split_recursive") < 0 || poll_signals() < 0)
        return -1;
    int passes = test(exception, condition);
    if (passes < 0)
        return -1;
    if (passes || !_PyBaseExceptionGroup_Check(exception)) {
        for (int side = 0; side < wanted; side++)
            parts[side] = side == !passes ? Py_NewRef(exception) : Py_None;
        return 0;
    }
    OWNED PyObject *members = Py_NewRef(members_of(exception)), *matched = PyList_New(0), *rest = PyList_New(0);
    if (!matched || !rest)
        return -1;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(members); i++) {
        PyObject *inner[2] = {Py_None, Py_None};
        if (split(PyTuple_GET_ITEM(members, i), test, condition, wanted, inner) < 0)
            return -1;
        OWNED PyObject *first = inner[0], *second = inner[1];
        if ((first != Py_None && PyList_Append(matched, first) < 0) ||
            (second != Py_None && PyList_Append(rest, second) < 0))
            return -1;
    }
    OWNED PyObject *first = subset(exception, matched);
    if (!first || (wanted == 2 && !(parts[1] = subset(exception, rest))))
        return -1;
    parts[0] = ref_take(&first);
    return 0;
}

static int split_by_condition(PyObject *group, PyObject *condition, int wanted, PyObject **parts)
{
    if (PyCallable_Check(condition) && !PyType_Check(condition))
        return split(group, test_by_call, condition, wanted, parts);
    bool is_valid = PyExceptionClass_Check(condition) || PyTuple_CheckExact(condition);
    for (Py_ssize_t i = 0; is_valid && PyTuple_CheckExact(condition) && i < PyTuple_GET_SIZE(condition); i++)
        is_valid = PyExceptionClass_Check(PyTuple_GET_ITEM(condition, i));
    if (!is_valid)
        return error_format(
            PyExc_TypeError,
            "expected an exception type, a tuple of exception types, or a callable (other than a class)");
    return split(group, test_by_class, condition, wanted, parts);
}

BUILTIN_METHOD_O(BaseExceptionGroup, split, matcher_value, "Divide the group into what matches and the rest.")
{
    PyObject *parts[2];
    return split_by_condition(self, matcher_value, 2, parts) < 0 ? NULL : tuple_from_array_steal(parts, 2);
}

BUILTIN_METHOD_O(BaseExceptionGroup, subgroup, matcher_value, "Give the part of the group that matches, or None.")
{
    PyObject *parts[2];
    return split_by_condition(self, matcher_value, 1, parts) < 0 ? NULL : parts[0];
}

BUILTIN_METHOD_O(BaseExceptionGroup, derive, excs, "Make a group with the same message and other exceptions.")
{
    return group_of(((group_object *)self)->msg, excs);
}

static PyMethodDef group_methods[] = {
    CLASS_GETITEM_ROW,
    BUILTIN_ROW(BaseExceptionGroup, derive),
    BUILTIN_ROW(BaseExceptionGroup, split),
    BUILTIN_ROW(BaseExceptionGroup, subgroup),
    {0},
};

static PyMemberDef group_members[] = {
    {"message", _Py_T_OBJECT, offsetof(group_object, msg), Py_READONLY, "The message."},
    {"exceptions", _Py_T_OBJECT, offsetof(group_object, excs), Py_READONLY, "The exceptions in the group."},
    {0},
};

EXCEPTION_WITH(BaseExceptionGroup, &exception_type_BaseException, group_object,
               "Several exceptions that are raised together.", REFERENCE_SLOTS(group), .tp_new = group_new,
               .tp_init = group_init, .tp_str = group_str, .tp_repr = group_repr, .tp_methods = group_methods,
               .tp_members = group_members);

/* `except*`. */

int exception_group_match(PyObject *exception, PyObject *pattern, PyObject **match, PyObject **rest)
{
    bool is_group = _PyBaseExceptionGroup_Check(exception);
    *match = *rest = Py_None;
    if (exception != Py_None && PyErr_GivenExceptionMatches(exception, pattern)) {
        OWNED PyObject *alone = is_group ? NULL : PyTuple_Pack(1, exception);
        *match = is_group ? Py_NewRef(exception) : alone ? group_of(STRING(""), alone) : NULL;
        return *match ? 0 : -1;
    }
    if (!is_group) {
        *rest = Py_NewRef(exception);
        return 0;
    }
    OWNED PyObject *pair = PyObject_CallMethodOneArg(exception, NAME(split), pattern);
    if (!pair)
        return -1;
    if (!PyTuple_CheckExact(pair))
        return error_format(PyExc_TypeError, "%.200s.split must return a tuple, not %.200s",
                            Py_TYPE(exception)->tp_name, Py_TYPE(pair)->tp_name);
    if (PyTuple_GET_SIZE(pair) < 2)
        return error_format(PyExc_TypeError, "%.200s.split must return a 2-tuple, got tuple of size %zd",
                            Py_TYPE(exception)->tp_name, PyTuple_GET_SIZE(pair));
    for (int side = 0; side < 2; side++) {
        PyObject *part = PyTuple_GET_ITEM(pair, side);
        if (part != Py_None && !PyExceptionInstance_Check(part))
            return error_format(PyExc_TypeError, "%.200s.split must return exceptions or None, not %T",
                                Py_TYPE(exception)->tp_name, part);
    }
    *match = Py_NewRef(PyTuple_GET_ITEM(pair, 0));
    *rest = Py_NewRef(PyTuple_GET_ITEM(pair, 1));
    return 0;
}

static int note_leaves(PyObject *exception, PyObject *addresses)
{
    if (!_PyBaseExceptionGroup_Check(exception)) {
        OWNED PyObject *address = PyLong_FromVoidPtr(exception);
        return address ? PySet_Add(addresses, address) : -1;
    }
    int status = stack_check(" while merging exception groups") ?: poll_signals();
    for (Py_ssize_t i = 0; status == 0 && i < PyTuple_GET_SIZE(members_of(exception)); i++)
        status = note_leaves(PyTuple_GET_ITEM(members_of(exception), i), addresses);
    return status;
}

/* A part of the original that a bare `raise` sent on still has the original's traceback and links. */
static bool is_reraised(const exception_object *part, const exception_object *original)
{
    return part->traceback == original->traceback && part->cause == original->cause &&
           part->context == original->context;
}

PyObject *PyUnstable_Exc_PrepReraiseStar(PyObject *original, PyObject *outcomes)
{
    if (!original || !PyExceptionInstance_Check(original))
        return PyErr_Format(PyExc_TypeError, "orig must be an exception instance");
    if (!outcomes || !PyList_Check(outcomes))
        return PyErr_Format(PyExc_TypeError, "excs must be a list of exception instances");
    OWNED PyObject *raised = PyList_New(0), *addresses = PySet_New(NULL);
    if (!raised || !addresses)
        return NULL;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(outcomes); i++) {
        PyObject *outcome = PyList_GET_ITEM(outcomes, i);
        if (outcome != Py_None && !PyExceptionInstance_Check(outcome))
            return PyErr_Format(PyExc_TypeError, "item %zd of excs is not an exception", i);
        if (!_PyBaseExceptionGroup_Check(original))
            return Py_NewRef(outcome); /* only one clause can have run */
        if (outcome != Py_None &&
            (is_reraised(as_exception(outcome), as_exception(original)) ? note_leaves(outcome, addresses)
                                                                        : PyList_Append(raised, outcome)) < 0)
            return NULL;
    }
    PyObject *kept[2];
    if (split(original, test_by_identity, addresses, 1, kept) < 0 ||
        (kept[0] != Py_None && list_append_steal(raised, kept[0]) < 0))
        return NULL;
    return PyList_GET_SIZE(raised) > 1 ? group_of(STRING(""), raised)
           : PyList_GET_SIZE(raised)   ? Py_NewRef(PyList_GET_ITEM(raised, 0))
                                       : Py_None;
}
