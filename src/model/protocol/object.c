/* model/protocol/object.c: what can be asked of any object: its text, hash, truth and order. */
#include "model/call.h"
#include "model/protocol/endings.h"
#include "model/quiet.h"
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/list/list.h"
#include "types/str/str.h"

PyObject *PyObject_Type(PyObject *self) { return self ? Py_NewRef(Py_TYPE(self)) : error_null_argument(); }

/* Text. */

static PyObject *text_from_slot(PyObject *self, reprfunc slot, const char *method, const char *where)
{
    if (poll_signals() < 0 || stack_check(where) < 0)
        return NULL;
    OWNED PyObject *text = (slot ? slot : PyBaseObject_Type.tp_repr)(self);
    if (text && UNLIKELY(!PyUnicode_Check(text)))
        return PyErr_Format(PyExc_TypeError, "%s returned non-string (type %.200s)", method, Py_TYPE(text)->tp_name);
    return ref_take(&text);
}

PyObject *PyObject_Repr(PyObject *self)
{
    return self ? text_from_slot(self, Py_TYPE(self)->tp_repr, "__repr__", " while getting the repr of an object")
                : STRING("<NULL>");
}

PyObject *PyObject_Str(PyObject *self)
{
    if (!self || PyUnicode_CheckExact(self))
        return self ? Py_NewRef(self) : STRING("<NULL>");
    return text_from_slot(self, Py_TYPE(self)->tp_str, "__str__", " while getting the str of an object");
}

PyObject *PyObject_ASCII(PyObject *self)
{
    OWNED PyObject *text = PyObject_Repr(self);
    return !text || PyUnicode_IS_ASCII(text) ? ref_take(&text) : str_escape_non_ascii(text);
}

PyObject *PyObject_Bytes(PyObject *self)
{
    if (!self || PyBytes_CheckExact(self))
        return self ? Py_NewRef(self) : PyBytes_FromString("<NULL>");
    PyObject *method = type_lookup(Py_TYPE(self), NAME(__bytes__));
    OWNED PyObject *bytes = method ? special_call(method, &self, 1) : PyBytes_FromObject(self);
    if (bytes && !PyBytes_Check(bytes))
        return PyErr_Format(PyExc_TypeError, "__bytes__ returned non-bytes (type %.200s)", Py_TYPE(bytes)->tp_name);
    return ref_take(&bytes);
}

PyObject *PyObject_Format(PyObject *self, PyObject *spec)
{
    spec = spec ? spec : str_empty();
    if (!PyUnicode_Check(spec))
        return PyErr_Format(PyExc_SystemError, "Format specifier must be a string, not %.200s", Py_TYPE(spec)->tp_name);
    if (!PyUnicode_GET_LENGTH(spec) &&
        (PyUnicode_CheckExact(self) || PyLong_CheckExact(self) || PyFloat_CheckExact(self)))
        return PyObject_Str(self);
    PyObject *method = type_lookup(Py_TYPE(self), NAME(__format__));
    if (!method)
        return PyErr_Format(PyExc_TypeError, "Type %.100s doesn't define __format__", Py_TYPE(self)->tp_name);
    OWNED PyObject *text = special_call(method, (PyObject *[]){self, spec}, 2);
    if (text && !PyUnicode_Check(text))
        return PyErr_Format(PyExc_TypeError, "__format__ must return a str, not %.200s", Py_TYPE(text)->tp_name);
    return ref_take(&text);
}

int PyObject_Print(PyObject *self, FILE *file, int flags)
{
    OWNED PyObject *text = !self ? STRING("<nil>") : flags & Py_PRINT_RAW ? PyObject_Str(self) : PyObject_Repr(self);
    OWNED PyObject *bytes = text ? PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace") : NULL;
    if (!bytes)
        return -1;
    size_t size = PyBytes_GET_SIZE(bytes);
    if (fwrite(PyBytes_AS_STRING(bytes), 1, size, file) == size)
        return 0;
    PyErr_SetFromErrno(PyExc_OSError);
    clearerr(file);
    return -1;
}

/* Each thread keeps the containers whose repr it is in the middle of. */

int Py_ReprEnter(PyObject *self)
{
    PyObject **stack = &thread_current->repr_stack;
    if (!*stack && !(*stack = PyList_New(0)))
        return -1;
    for (Py_ssize_t i = PyList_GET_SIZE(*stack); --i >= 0;) {
        if (PyList_GET_ITEM(*stack, i) == self)
            return 1;
    }
    return list_append_steal(*stack, Py_NewRef(self));
}

void Py_ReprLeave(PyObject *self)
{
    PyListObject *stack = (PyListObject *)thread_current->repr_stack;
    for (Py_ssize_t i = stack ? Py_SIZE(stack) : 0; --i >= 0;) {
        if (stack->ob_item[i] == self) {
            stack->ob_item[i] = stack->ob_item[--stack->ob_base.ob_size];
            Py_DECREF(self);
            return;
        }
    }
}

PyObject *PyObject_Dir(PyObject *self)
{
    OWNED PyObject *names = NULL;
    if (self) {
        PyObject *method = type_lookup(Py_TYPE(self), NAME(__dir__));
        OWNED PyObject *given =
            method ? special_call(method, &self, 1) : PyErr_Format(PyExc_TypeError, "object does not provide __dir__");
        names = given ? list_from_iterable(given) : NULL;
    } else {
        OWNED PyObject *locals = PyEval_GetFrameLocals();
        names = locals ? PyMapping_Keys(locals) : NULL;
    }
    return !names || PyList_Sort(names) < 0 ? NULL : ref_take(&names);
}

/* Hash and truth. */

Py_hash_t PyObject_HashNotImplemented(PyObject *self)
{
    return error_format(PyExc_TypeError, "unhashable type: '%.200s'", Py_TYPE(self)->tp_name);
}

Py_hash_t PyObject_Hash(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    if (UNLIKELY(!type->tp_hash) && PyType_Ready(type) < 0)
        return -1;
    return type->tp_hash(self);
}

int PyObject_IsTrue(PyObject *self)
{
    if (self == Py_True || self == Py_False || self == Py_None)
        return self == Py_True;
    PyTypeObject *type = Py_TYPE(self);
    Py_ssize_t size = type->tp_as_number && type->tp_as_number->nb_bool         ? type->tp_as_number->nb_bool(self)
                      : type->tp_as_mapping && type->tp_as_mapping->mp_length   ? type->tp_as_mapping->mp_length(self)
                      : type->tp_as_sequence && type->tp_as_sequence->sq_length ? type->tp_as_sequence->sq_length(self)
                                                                                : 1;
    return size < 0 ? -1 : size > 0;
}

int PyObject_Not(PyObject *self)
{
    int truth = PyObject_IsTrue(self);
    return truth < 0 ? truth : !truth;
}

/* Comparison. */

ALWAYS_INLINE PyObject *ask(PyObject *self, PyObject *other, int op)
{
    richcmpfunc compare = Py_TYPE(self)->tp_richcompare;
    return compare ? compare(self, other, op) : Py_NotImplemented;
}

bool compares_quietly;

static bool is_plain_value(PyObject *value)
{
    const PyTypeObject *type = Py_TYPE(value);
    return type == &PyTuple_Type || type == &PyLong_Type || type == &PyFloat_Type || type == &PyUnicode_Type ||
           type == &PyBool_Type || type == &PyComplex_Type || value == Py_None ||
           type->tp_richcompare == PyBaseObject_Type.tp_richcompare;
}

PyObject *PyObject_RichCompare(PyObject *left, PyObject *right, int op)
{
    if (UNLIKELY(!left || !right))
        return error_null_argument();
    if (stack_check(" in comparison") < 0)
        return NULL;
    if (UNLIKELY(compares_quietly) && !(is_plain_value(left) && is_plain_value(right)) &&
        !(PyBytes_CheckExact(left) && PyBytes_CheckExact(right)))
        return NULL;
    bool right_first = Py_TYPE(left) != Py_TYPE(right) && type_is_subtype(Py_TYPE(right), Py_TYPE(left));
    PyObject *result;
    if ((right_first && (result = ask(right, left, comparison_mirrored(op))) != Py_NotImplemented) ||
        (result = ask(left, right, op)) != Py_NotImplemented)
        return result;
    return ending_of_comparison(left, right, op, !right_first);
}

PyObject *ending_of_comparison(PyObject *left, PyObject *right, int op, bool asks_right)
{
    static const char symbols[][3] = {"<", "<=", "==", "!=", ">", ">="};
    PyObject *result = asks_right ? ask(right, left, comparison_mirrored(op)) : Py_NotImplemented;
    if (result != Py_NotImplemented)
        return result;
    if (op == Py_EQ || op == Py_NE)
        return bool_from((left == right) == (op == Py_EQ));
    return PyErr_Format(PyExc_TypeError, "'%s' not supported between instances of '%.100s' and '%.100s'", symbols[op],
                        Py_TYPE(left)->tp_name, Py_TYPE(right)->tp_name);
}

static NOINLINE int compare_for_truth(PyObject *left, PyObject *right, int op)
{
    OWNED PyObject *result = PyObject_RichCompare(left, right, op);
    return result ? PyObject_IsTrue(result) : -1;
}

/* Whether `op` holds for two values whose order is -1, 0 or 1. */
ALWAYS_INLINE int order_satisfies(int order, int op)
{
    enum { BELOW = 1, SAME = 2, ABOVE = 4 };
    static const char accepted[] = {BELOW, BELOW | SAME, SAME, BELOW | ABOVE, ABOVE, SAME | ABOVE};
    return accepted[op] >> (order + 1) & 1;
}

int PyObject_RichCompareBool(PyObject *left, PyObject *right, int op)
{
    if (left == right && (op == Py_EQ || op == Py_NE))
        return op == Py_EQ;
    if (left && right && Py_TYPE(left) == Py_TYPE(right)) {
        if (PyLong_CheckExact(left) && int_both_compact(left, right)) {
            int64_t difference = int_compact_value(left) - int_compact_value(right);
            return order_satisfies((difference > 0) - (difference < 0), op);
        }
        if (PyUnicode_CheckExact(left) && op == Py_EQ)
            return str_equal(left, right);
    }
    return compare_for_truth(left, right, op);
}

/* Buffers. */

int PyObject_CheckBuffer(PyObject *self)
{
    return Py_TYPE(self)->tp_as_buffer && Py_TYPE(self)->tp_as_buffer->bf_getbuffer;
}

ALWAYS_INLINE int check_buffer_flags(int flags)
{
    return flags == PyBUF_READ || flags == PyBUF_WRITE
               ? error_format(PyExc_SystemError, "bad argument to internal function")
               : 0;
}

int PyObject_GetBuffer(PyObject *self, Py_buffer *view, int flags)
{
    if (!PyObject_CheckBuffer(self))
        return error_format(PyExc_TypeError, "a bytes-like object is required, not '%.100s'", Py_TYPE(self)->tp_name);
    return check_buffer_flags(flags) < 0 ? -1 : Py_TYPE(self)->tp_as_buffer->bf_getbuffer(self, view, flags);
}

void PyBuffer_Release(Py_buffer *view)
{
    PyBufferProcs *slots = view->obj ? Py_TYPE(view->obj)->tp_as_buffer : NULL;
    if (slots && slots->bf_releasebuffer)
        slots->bf_releasebuffer(view->obj, view);
    Py_CLEAR(view->obj);
}

int PyBuffer_FillInfo(Py_buffer *view, PyObject *owner, void *data, Py_ssize_t size, int readonly, int flags)
{
    if (!view)
        return error_format(PyExc_BufferError, "PyBuffer_FillInfo: view==NULL argument is obsolete");
    if (check_buffer_flags(flags) < 0)
        return -1;
    if (flags & PyBUF_WRITABLE && readonly == 1)
        return error_format(PyExc_BufferError, "Object is not writable.");
    *view = (Py_buffer){
        .buf = data,
        .obj = Py_XNewRef(owner),
        .len = size,
        .itemsize = 1,
        .readonly = readonly,
        .ndim = 1,
        .format = flags & PyBUF_FORMAT ? "B" : NULL,
        .shape = flags & PyBUF_ND ? &view->len : NULL,
        .strides = (flags & PyBUF_STRIDES) == PyBUF_STRIDES ? &view->itemsize : NULL,
    };
    return 0;
}
