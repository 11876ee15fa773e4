/* model/protocol/container.c: lengths, subscripts and membership, through the sequence and mapping slots. */
#include "model/call.h"
#include "model/type.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"

#define SEQUENCE_SLOT(object, slot) \
    (Py_TYPE(object)->tp_as_sequence ? Py_TYPE(object)->tp_as_sequence->sq_##slot : NULL)
#define MAPPING_SLOT(object, slot) (Py_TYPE(object)->tp_as_mapping ? Py_TYPE(object)->tp_as_mapping->mp_##slot : NULL)

/* The message has one %s, for the name of the type. */
COLD static int refuse(const char *format, PyObject *object)
{
    return error_format(PyExc_TypeError, format, Py_TYPE(object)->tp_name);
}

COLD static int refuse_null(void) { return error_null_argument() ? 0 : -1; }

/* A class has one __getitem__ for both protocols, so one that derives from a mapping answers to positions too. */
static bool is_mapping_class(PyObject *self)
{
    return (Py_TYPE(self)->_tp_traits & TYPE_IS_CLASS) && MAPPING_SLOT(self, subscript);
}

int PySequence_Check(PyObject *self) { return !PyDict_Check(self) && SEQUENCE_SLOT(self, item); }
int PyMapping_Check(PyObject *self) { return self && MAPPING_SLOT(self, subscript); }

/* Lengths. */

Py_ssize_t PyObject_Size(PyObject *self)
{
    lenfunc slot = self ? SEQUENCE_SLOT(self, length) : NULL;
    return slot ? slot(self) : PyMapping_Size(self);
}

Py_ssize_t PyMapping_Size(PyObject *self)
{
    if (!self)
        return refuse_null();
    lenfunc slot = MAPPING_SLOT(self, length);
    return slot ? slot(self)
                : refuse(SEQUENCE_SLOT(self, length) ? "%.200s is not a mapping"
                                                     : "object of type '%.200s' has no len()",
                         self);
}

Py_ssize_t PySequence_Size(PyObject *self)
{
    if (self && !SEQUENCE_SLOT(self, length) && MAPPING_SLOT(self, length) && !is_mapping_class(self))
        return refuse("%.200s is not a sequence", self);
    return PyObject_Size(self);
}

Py_ssize_t PyObject_Length(PyObject *self) { return PyObject_Size(self); }
Py_ssize_t PyMapping_Length(PyObject *self) { return PyMapping_Size(self); }
Py_ssize_t PySequence_Length(PyObject *self) { return PySequence_Size(self); }

Py_ssize_t PyObject_LengthHint(PyObject *self, Py_ssize_t fallback)
{
    if (SEQUENCE_SLOT(self, length) || MAPPING_SLOT(self, length)) {
        Py_ssize_t length = PyObject_Size(self);
        if (length >= 0 || !error_discard(PyExc_TypeError))
            return length;
    }
    PyObject *method = type_lookup(Py_TYPE(self), NAME(__length_hint__));
    OWNED PyObject *bound = NULL; /* a TypeError from the call means no hint, but one from binding is an error */
    if (method && !(Py_TYPE(method)->tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR) &&
        !(bound = descriptor_bind(method, self, Py_TYPE(self))))
        return -1;
    OWNED PyObject *hint = bound    ? PyObject_CallNoArgs(bound)
                           : method ? special_call(method, &self, 1)
                                    : Py_NotImplemented;
    if (!hint || hint == Py_NotImplemented)
        return hint || error_discard(PyExc_TypeError) ? fallback : -1;
    if (!PyLong_Check(hint))
        return refuse("__length_hint__ must be an integer, not %.100s", hint);
    Py_ssize_t length = PyLong_AsSsize_t(hint);
    return length >= 0 || error_occurred() ? length
                                           : error_format(PyExc_ValueError, "__length_hint__() should return >= 0");
}

/* Items by position. */

static int count_from_end(PyObject *self, Py_ssize_t *index)
{
    lenfunc slot = *index < 0 ? SEQUENCE_SLOT(self, length) : NULL;
    Py_ssize_t length = slot ? slot(self) : 0;
    *index += length;
    return length < 0 ? -1 : 0;
}

PyObject *PySequence_GetItem(PyObject *self, Py_ssize_t index)
{
    if (!self)
        return error_null_argument();
    ssizeargfunc slot = SEQUENCE_SLOT(self, item);
    if (!slot && is_mapping_class(self)) {
        Py_ssize_t length = index < 0 ? PyObject_Size(self) : 0;
        OWNED PyObject *key = length < 0 ? NULL : PyLong_FromSsize_t(index + length);
        return key ? PyObject_GetItem(self, key) : NULL;
    }
    if (!slot)
        refuse(MAPPING_SLOT(self, subscript) ? "%.200s is not a sequence" : "'%.200s' object does not support indexing",
               self);
    return !slot || count_from_end(self, &index) < 0 ? NULL : slot(self, index);
}

int PySequence_SetItem(PyObject *self, Py_ssize_t index, PyObject *value)
{
    if (!self)
        return refuse_null();
    ssizeobjargproc slot = SEQUENCE_SLOT(self, ass_item);
    if (!slot)
        return refuse(MAPPING_SLOT(self, ass_subscript) ? "%.200s is not a sequence"
                      : value                           ? "'%.200s' object does not support item assignment"
                                                        : "'%.200s' object doesn't support item deletion",
                      self);
    return count_from_end(self, &index) < 0 ? -1 : slot(self, index, value);
}

int PySequence_DelItem(PyObject *self, Py_ssize_t index) { return PySequence_SetItem(self, index, NULL); }

static PyObject *slice_between(Py_ssize_t start, Py_ssize_t stop)
{
    OWNED PyObject *first = PyLong_FromSsize_t(start), *last = PyLong_FromSsize_t(stop);
    return first && last ? PySlice_New(first, last, NULL) : NULL;
}

PyObject *PySequence_GetSlice(PyObject *self, Py_ssize_t start, Py_ssize_t stop)
{
    if (!self)
        return error_null_argument();
    if (!MAPPING_SLOT(self, subscript))
        return PyErr_Format(PyExc_TypeError, "'%.200s' object is unsliceable", Py_TYPE(self)->tp_name);
    OWNED PyObject *slice = slice_between(start, stop);
    return slice ? PyObject_GetItem(self, slice) : NULL;
}

int PySequence_SetSlice(PyObject *self, Py_ssize_t start, Py_ssize_t stop, PyObject *value)
{
    if (!self)
        return refuse_null();
    objobjargproc slot = MAPPING_SLOT(self, ass_subscript);
    if (!slot)
        return refuse(value ? "'%.200s' object doesn't support slice assignment"
                            : "'%.200s' object doesn't support slice deletion",
                      self);
    OWNED PyObject *slice = slice_between(start, stop);
    return slice ? slot(self, slice, value) : -1;
}

int PySequence_DelSlice(PyObject *self, Py_ssize_t start, Py_ssize_t stop)
{
    return PySequence_SetSlice(self, start, stop, NULL);
}

/* Items by key. */

static bool read_index(PyObject *key, Py_ssize_t *index)
{
    *index = int_is_exact_compact(key) ? int_compact_value(key)
             : PyIndex_Check(key)      ? PyNumber_AsSsize_t(key, PyExc_IndexError)
                                       : refuse("sequence index must be integer, not '%.200s'", key);
    return *index != -1 || !error_occurred();
}

static NOINLINE PyObject *subscript_otherwise(PyObject *self, PyObject *key)
{
    Py_ssize_t index;
    if (SEQUENCE_SLOT(self, item))
        return read_index(key, &index) ? PySequence_GetItem(self, index) : NULL;
    if (!PyType_Check(self))
        return PyErr_Format(PyExc_TypeError, "'%.200s' object is not subscriptable", Py_TYPE(self)->tp_name);
    /* `type` itself is generic, but it must not lend a __class_getitem__ to every class. */
    if (self == (PyObject *)&PyType_Type)
        return Py_GenericAlias(self, key);
    OWNED PyObject *method = NULL;
    if (PyObject_GetOptionalAttr(self, NAME(__class_getitem__), &method) < 0)
        return NULL;
    if (!method || method == Py_None)
        return PyErr_Format(PyExc_TypeError, "type '%.200s' is not subscriptable", ((PyTypeObject *)self)->tp_name);
    return PyObject_CallOneArg(method, key);
}

PyObject *PyObject_GetItem(PyObject *self, PyObject *key)
{
    if (UNLIKELY(!self || !key))
        return error_null_argument();
    binaryfunc slot = MAPPING_SLOT(self, subscript);
    return (slot ? slot : subscript_otherwise)(self, key);
}

ALWAYS_INLINE int assign_item(PyObject *self, PyObject *key, PyObject *value)
{
    if (UNLIKELY(!self || !key))
        return refuse_null();
    objobjargproc slot = MAPPING_SLOT(self, ass_subscript);
    if (LIKELY(slot))
        return slot(self, key, value);
    Py_ssize_t index;
    if (Py_TYPE(self)->tp_as_sequence && (PyIndex_Check(key) || SEQUENCE_SLOT(self, ass_item)))
        return read_index(key, &index) ? PySequence_SetItem(self, index, value) : -1;
    return refuse(value ? "'%.200s' object does not support item assignment"
                        : "'%.200s' object does not support item deletion",
                  self);
}

int PyObject_SetItem(PyObject *self, PyObject *key, PyObject *value)
{
    return value ? assign_item(self, key, value) : refuse_null();
}
int PyObject_DelItem(PyObject *self, PyObject *key) { return assign_item(self, key, NULL); }

int PyMapping_GetOptionalItem(PyObject *self, PyObject *key, PyObject **value)
{
    if (self && key && PyDict_CheckExact(self))
        return PyDict_GetItemRef(self, key, value);
    *value = PyObject_GetItem(self, key);
    return *value ? 1 : error_discard(PyExc_KeyError) ? 0 : -1;
}

int PyMapping_HasKeyWithError(PyObject *self, PyObject *key)
{
    OWNED PyObject *value = NULL;
    return PyMapping_GetOptionalItem(self, key, &value);
}

/* A NULL key from this makes the call that gets it fail in turn. */
static PyObject *key_from(const char *text) { return text ? PyUnicode_FromString(text) : NULL; }

#define WITH_KEY(call)                    \
    OWNED PyObject *key = key_from(text); \
    return call

PyObject *PyMapping_GetItemString(PyObject *self, const char *text) { WITH_KEY(PyObject_GetItem(self, key)); }
int PyMapping_GetOptionalItemString(PyObject *self, const char *text, PyObject **value)
{
    WITH_KEY(PyMapping_GetOptionalItem(self, key, value));
}
int PyMapping_SetItemString(PyObject *self, const char *text, PyObject *value)
{
    WITH_KEY(PyObject_SetItem(self, key, value));
}
int PyObject_DelItemString(PyObject *self, const char *text) { WITH_KEY(PyObject_DelItem(self, key)); }
int PyMapping_HasKeyStringWithError(PyObject *self, const char *text)
{
    WITH_KEY(PyMapping_HasKeyWithError(self, key));
}

int PyMapping_HasKey(PyObject *self, PyObject *key)
{
    return error_ignore_in_test(PyMapping_HasKeyWithError(self, key), "PyMapping_HasKey");
}

int PyMapping_HasKeyString(PyObject *self, const char *text)
{
    return error_ignore_in_test(PyMapping_HasKeyStringWithError(self, text), "PyMapping_HasKeyString");
}

static PyObject *mapping_list(PyObject *self, unaryfunc for_dict, PyObject *method)
{
    if (!self || PyDict_CheckExact(self))
        return self ? for_dict(self) : error_null_argument();
    OWNED PyObject *items = PyObject_CallMethodNoArgs(self, method);
    if (!items || PyList_CheckExact(items))
        return ref_take(&items);
    OWNED PyObject *iterator = PyObject_GetIter(items);
    if (!iterator && error_discard(PyExc_TypeError))
        PyErr_Format(PyExc_TypeError, "%.200s.%U() returned a non-iterable (type %.200s)", Py_TYPE(self)->tp_name,
                     method, Py_TYPE(items)->tp_name);
    return iterator ? list_from_iterable(iterator) : NULL;
}

PyObject *PyMapping_Keys(PyObject *self) { return mapping_list(self, PyDict_Keys, NAME(keys)); }
PyObject *PyMapping_Values(PyObject *self) { return mapping_list(self, PyDict_Values, NAME(values)); }
PyObject *PyMapping_Items(PyObject *self) { return mapping_list(self, PyDict_Items, NAME(items)); }

/* Whole sequences. */

PyObject *PySequence_List(PyObject *self) { return self ? list_from_iterable(self) : error_null_argument(); }

PyObject *PySequence_Tuple(PyObject *self)
{
    return !self ? error_null_argument() : PyTuple_CheckExact(self) ? Py_NewRef(self) : tuple_from_iterable(self);
}

PyObject *PySequence_Fast(PyObject *self, const char *complaint)
{
    if (!self || PyList_CheckExact(self) || PyTuple_CheckExact(self))
        return self ? Py_NewRef(self) : error_null_argument();
    OWNED PyObject *iterator = PyObject_GetIter(self);
    if (!iterator && error_discard(PyExc_TypeError))
        PyErr_SetString(PyExc_TypeError, complaint);
    return iterator ? list_from_iterable(iterator) : NULL;
}

typedef enum { SEARCH_CONTAINS, SEARCH_COUNT, SEARCH_INDEX } search_goal;

static Py_ssize_t search(PyObject *self, PyObject *wanted, search_goal goal)
{
    if (!self || !wanted)
        return refuse_null();
    OWNED PyObject *iterator = PyObject_GetIter(self);
    if (!iterator && error_discard(PyExc_TypeError))
        refuse(goal == SEARCH_CONTAINS ? "argument of type '%.200s' is not a container or iterable"
                                       : "argument of type '%.200s' is not iterable",
               self);
    for (Py_ssize_t index = 0, count = 0; iterator; index++) {
        OWNED PyObject *item = NULL;
        int more = iterator_next(iterator, &item);
        if (more == 0)
            return goal == SEARCH_INDEX ? error_format(PyExc_ValueError, "sequence.index(x): x not in sequence")
                                        : count;
        int equal = more < 0 ? -1 : PyObject_RichCompareBool(item, wanted, Py_EQ);
        if (equal < 0)
            break;
        if (equal && goal != SEARCH_COUNT)
            return goal == SEARCH_INDEX ? index : 1;
        count += equal;
    }
    return -1;
}

int PySequence_Contains(PyObject *self, PyObject *wanted)
{
    objobjproc slot = SEQUENCE_SLOT(self, contains);
    return slot ? slot(self, wanted) : (int)search(self, wanted, SEARCH_CONTAINS);
}

int PySequence_In(PyObject *self, PyObject *wanted) { return PySequence_Contains(self, wanted); }
Py_ssize_t PySequence_Count(PyObject *self, PyObject *wanted) { return search(self, wanted, SEARCH_COUNT); }
Py_ssize_t PySequence_Index(PyObject *self, PyObject *wanted) { return search(self, wanted, SEARCH_INDEX); }
