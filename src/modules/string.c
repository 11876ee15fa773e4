/* modules/string.c: the _string module, which lends the parser of str.format to string.Formatter. */
#include "modules/define.h"
#include "types/format/template.h"
#include "types/int/int.h"
#include "types/iterator/iterator.h"
#include "types/str/str.h"
#include "types/tuple.h"

/* Both iterators are laid out as a sequence_iterator over the str, with the index of what is not parsed yet. */

static text_view unparsed(PyObject *iterator)
{
    sequence_iterator *self = (sequence_iterator *)iterator;
    return text_slice(str_view(self->sequence), self->index, PyUnicode_GET_LENGTH(self->sequence));
}

static void keep_rest(PyObject *iterator, text_view rest)
{
    sequence_iterator *self = (sequence_iterator *)iterator;
    self->index = PyUnicode_GET_LENGTH(self->sequence) - rest.length;
}

static PyObject *next_piece(PyObject *self)
{
    text_view rest = unparsed(self);
    template_piece piece;
    if (template_next_piece(&rest, &piece) <= 0)
        return NULL;
    keep_rest(self, rest);
    return Py_BuildValue("NNNN", str_from_view(piece.literal), piece.has_field ? str_from_view(piece.name) : Py_None,
                         piece.has_field ? str_from_view(piece.spec) : Py_None,
                         piece.conversion ? str_from_character(piece.conversion) : Py_None);
}

static PyObject *key_of(const template_step *step)
{
    return step->number >= 0 ? int_from_int64(step->number) : str_from_view(step->text);
}

static PyObject *next_step(PyObject *self)
{
    text_view rest = unparsed(self);
    template_step step;
    if (template_next_step(&rest, &step) <= 0)
        return NULL;
    keep_rest(self, rest);
    return tuple_pair_steal(bool_from(step.is_attribute), key_of(&step));
}

#define PARSER_TYPE(name, next)                                                                      \
    {                                                                                                \
        TYPE_HEAD(name, sequence_iterator),                                                          \
            .tp_dealloc = sequence_iterator_dealloc, .tp_traverse = sequence_iterator_traverse,      \
            .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION, \
            .tp_iter = PyObject_SelfIter, .tp_iternext = next,                                       \
    }
static PyTypeObject piece_iterator_type = PARSER_TYPE("formatteriterator", next_piece);
static PyTypeObject step_iterator_type = PARSER_TYPE("fieldnameiterator", next_step);

static PyObject *parser_new(PyTypeObject *type, PyObject *text)
{
    if (!PyUnicode_Check(text))
        return PyErr_Format(PyExc_TypeError, "expected str, got %s", Py_TYPE(text)->tp_name);
    return PyType_Ready(type) < 0 ? NULL : sequence_iterator_new(type, text, 0);
}

BUILTIN_FUNCTION_O(_string, formatter_parser, text, "Iterate over (literal, field name, specification, conversion).")
{
    return parser_new(&piece_iterator_type, text);
}

BUILTIN_FUNCTION_O(_string, formatter_field_name_split, name,
                   "Give the start of a field's name, and an iterator over the rest.")
{
    OWNED PyObject *iterator = parser_new(&step_iterator_type, name);
    if (!iterator)
        return NULL;
    text_view rest = unparsed(iterator);
    template_step step;
    if (template_first_step(&rest, &step) < 0)
        return NULL;
    keep_rest(iterator, rest);
    return tuple_pair_steal(key_of(&step), ref_take(&iterator));
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(_string, formatter_parser), BUILTIN_ROW(_string, formatter_field_name_split), {0}};

DEFINE_MODULE(_string, "The parser of format strings.", functions, NULL);
