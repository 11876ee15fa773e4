/* types/text/iterator.c: the iterators over str, bytes and bytearray, which are laid out as sequence_iterator. */
#include "types/iterator/iterator.h"
#include "types/int/int.h"
#include "types/str/str.h"
#include "types/text/methods.h"

/* Returns the text and steps past the next index, or returns NULL at the end. */
ALWAYS_INLINE PyObject *advance(PyObject *iterator, Py_ssize_t *index)
{
    sequence_iterator *self = (sequence_iterator *)iterator;
    if (UNLIKELY(!self->sequence || (size_t)self->index >= (size_t)((PyVarObject *)self->sequence)->ob_size)) {
        Py_CLEAR(self->sequence);
        return NULL;
    }
    *index = self->index++;
    return self->sequence;
}

#define TEXT_ITERATOR(type, name, item)                                                          \
    static PyObject *name##_next(PyObject *self)                                                 \
    {                                                                                            \
        Py_ssize_t index;                                                                        \
        PyObject *text = advance(self, &index);                                                  \
        return LIKELY(text) ? item : NULL;                                                       \
    }                                                                                            \
    PyTypeObject type = {                                                                        \
        TYPE_HEAD(#name, sequence_iterator),                                                     \
        .tp_dealloc = sequence_iterator_dealloc,                                                 \
        .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION, \
        .tp_traverse = sequence_iterator_traverse,                                               \
        .tp_iter = PyObject_SelfIter,                                                            \
        .tp_iternext = name##_next,                                                              \
        .tp_methods = sequence_iterator_methods,                                                 \
    };                                                                                           \
    CORE_TYPE(type)

TEXT_ITERATOR(str_ascii_iterator_type, str_ascii_iterator, str_latin1(str_ascii_data(text)[index]));
TEXT_ITERATOR(PyUnicodeIter_Type, str_iterator, str_item(text, index));
TEXT_ITERATOR(PyBytesIter_Type, bytes_iterator, int_small((uint8_t)PyBytes_AS_STRING(text)[index]));
TEXT_ITERATOR(PyByteArrayIter_Type, bytearray_iterator, int_small((uint8_t)PyByteArray_AS_STRING(text)[index]));
