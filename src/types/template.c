/* types/template.c: Template and Interpolation, the values of t-strings. The types are readied on first use. */
#include "types/template.h"

#include "model/signature.h"
#include "types/holder.h"
#include "types/list/list.h"
#include "types/str/str.h"
#include "types/tuple.h"

/* Interpolation */

typedef struct {
    PyObject_HEAD
    PyObject *value, *expression, *conversion, *format_spec;
} interpolation;

HOLDER_SLOTS(interpolation, interpolation, value, format_spec)

static COLD int ready_types(void);

static inline void *allocate(PyTypeObject *type, size_t size)
{
    return LIKELY(type->tp_flags & Py_TPFLAGS_READY) || ready_types() == 0 ? object_alloc_gc(type, size) : NULL;
}

static PyObject *interpolation_make(PyObject *value, PyObject *expression, PyObject *conversion, PyObject *format_spec)
{
    interpolation *self = allocate(&interpolation_type, sizeof *self);
    if (self)
        *self = (interpolation){self->ob_base, Py_NewRef(value), Py_NewRef(expression), Py_NewRef(conversion),
                                Py_NewRef(format_spec)};
    return (PyObject *)self;
}

PyObject *interpolation_new(PyObject *value, PyObject *expression, int conversion, PyObject *format_spec)
{
    return interpolation_make(value, expression, conversion ? str_latin1(" sra"[conversion & 3]) : Py_None,
                              format_spec ? format_spec : str_empty());
}

#define Interpolation_new_signature(PARAM, MARK) \
    PARAM(object, value)                         \
    PARAM(str, expression, "", str_empty()) PARAM(object, conversion, None) PARAM(str, format_spec, "", str_empty())
BUILTIN_NEW(Interpolation, "A value in a t-string, with the text that says how it was written.")
{
    PyObject *conversion = args.conversion;
    if (conversion != Py_None && !PyUnicode_Check(conversion))
        return PyErr_Format(PyExc_TypeError, "Interpolation() argument 'conversion' must be str, not %T", conversion);
    if (conversion != Py_None && !str_equals_ascii(conversion, "s") && !str_equals_ascii(conversion, "r") &&
        !str_equals_ascii(conversion, "a"))
        return PyErr_Format(PyExc_ValueError, "Interpolation() argument 'conversion' must be one of 's', 'a' or 'r'");
    return interpolation_make(args.value, args.expression, conversion, args.format_spec);
}

static PyObject *interpolation_repr(interpolation *self)
{
    return PyUnicode_FromFormat("Interpolation(%R, %R, %R, %R)", self->value, self->expression, self->conversion,
                                self->format_spec);
}

BUILTIN_METHOD_NOARGS(Interpolation, __reduce__, "Return what pickle needs to rebuild the interpolation.")
{
    interpolation *parts = (interpolation *)self;
    return Py_BuildValue("O(OOOO)", Py_TYPE(self), parts->value, parts->expression, parts->conversion,
                         parts->format_spec);
}

#define MEMBER(layout, name)                                       \
    {                                                              \
#name, Py_T_OBJECT_EX, offsetof(layout, name), Py_READONLY \
    }

PyTypeObject interpolation_type = {
    TYPE_HEAD("string.templatelib.Interpolation", interpolation),
    .tp_dealloc = interpolation_dealloc,
    .tp_repr = (reprfunc)interpolation_repr,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_doc = Interpolation_doc,
    .tp_traverse = interpolation_traverse,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(Interpolation, __reduce__), CLASS_GETITEM_ROW, {0}},
    .tp_members = (PyMemberDef[]){MEMBER(interpolation, value),
                                  MEMBER(interpolation, expression),
                                  MEMBER(interpolation, conversion),
                                  MEMBER(interpolation, format_spec),
                                  {0}},
    .tp_new = Interpolation_new,
    .tp_free = PyObject_GC_Del,
    .tp_vectorcall = Interpolation_vectorcall,
};

/* Template */

typedef struct {
    PyObject_HEAD
    PyObject *strings, *interpolations;
} template;

HOLDER_SLOTS(template, template, strings, interpolations)

static bool holds_only(PyObject *tuple, PyTypeObject *type)
{
    for (Py_ssize_t i = 0; PyTuple_Check(tuple) && i < PyTuple_GET_SIZE(tuple); i++)
        if (!PyObject_TypeCheck(PyTuple_GET_ITEM(tuple, i), type))
            return false;
    return PyTuple_Check(tuple);
}

PyObject *template_new(PyObject *strings, PyObject *interpolations)
{
    if (!holds_only(strings, &PyUnicode_Type) || !holds_only(interpolations, &interpolation_type) ||
        Py_SIZE(strings) != Py_SIZE(interpolations) + 1)
        return PyErr_Format(PyExc_TypeError, "a Template needs strings and interpolations that alternate");
    template *self = allocate(&template_type, sizeof *self);
    if (self)
        *self = (template){self->ob_base, Py_NewRef(strings), Py_NewRef(interpolations)};
    return (PyObject *)self;
}

/* Neighbouring strings are joined, and an empty one goes between neighbouring interpolations. */
static PyObject *template_from_parts(PyObject *type, PyObject *const *parts, Py_ssize_t count, PyObject *kwnames)
{
    if (kwnames && PyTuple_GET_SIZE(kwnames))
        return PyErr_Format(PyExc_TypeError, "Template.__new__ only accepts *args arguments");
    OWNED PyObject *strings = PyList_New(0), *interpolations = PyList_New(0);
    if (!strings || !interpolations)
        return NULL;
    for (Py_ssize_t start = 0, end = 0; end <= count; end++) {
        if (end < count && PyUnicode_Check(parts[end]))
            continue;
        if (end < count && !Py_IS_TYPE(parts[end], &interpolation_type))
            return PyErr_Format(PyExc_TypeError,
                                "Template.__new__ *args need to be of type 'str' or 'Interpolation', got %T",
                                parts[end]);
        PyObject *text = end == start ? str_empty() : str_concat_all(parts + start, end - start);
        if (!text || list_append_steal(strings, text) < 0 ||
            (end < count && PyList_Append(interpolations, parts[end]) < 0))
            return NULL;
        start = end + 1;
    }
    Py_SETREF(strings, PyList_AsTuple(strings));
    Py_SETREF(interpolations, PyList_AsTuple(interpolations));
    return strings && interpolations ? template_new(strings, interpolations) : NULL;
}
BUILTIN_NEW_RAW(Template, template_from_parts)

static PyObject *template_repr(template *self)
{
    return PyUnicode_FromFormat("Template(strings=%R, interpolations=%R)", self->strings, self->interpolations);
}

static PyObject *template_concat(PyObject *self, PyObject *other)
{
    if (!Py_IS_TYPE(other, &template_type))
        return PyErr_Format(
            PyExc_TypeError,
            "can only concatenate string.templatelib.Template (not \"%T\") to string.templatelib.Template", other);
    OWNED PyObject *parts = PySequence_List(self);
    return parts && list_extend(parts, other) == 0
               ? template_from_parts(NULL, PySequence_Fast_ITEMS(parts), PyList_GET_SIZE(parts), NULL)
               : NULL;
}

static PyObject *template_get_values(template *self, void *unused)
{
    PyObject *values = tuple_alloc(PyTuple_GET_SIZE(self->interpolations));
    for (Py_ssize_t i = 0; values && i < PyTuple_GET_SIZE(values); i++)
        PyTuple_SET_ITEM(values, i, Py_NewRef(((interpolation *)PyTuple_GET_ITEM(self->interpolations, i))->value));
    return values;
}

BUILTIN_METHOD_NOARGS(Template, __reduce__, "Return what pickle needs to rebuild the template.")
{
    return Py_BuildValue("N(OO)", PyImport_ImportModuleAttrString("string.templatelib", "_template_unpickle"),
                         ((template *)self)->strings, ((template *)self)->interpolations);
}

/* Iterating gives the parts in order, without the empty strings. */

typedef struct {
    PyObject_HEAD
    template *template;
    Py_ssize_t index; /* even for a string */
} cursor;

HOLDER_SLOTS(cursor, cursor, template, template)

static PyObject *cursor_next(PyObject *object)
{
    cursor *self = (cursor *)object;
    while (self->index <= 2 * PyTuple_GET_SIZE(self->template->interpolations)) {
        Py_ssize_t index = self->index++;
        PyObject *part =
            PyTuple_GET_ITEM(index % 2 ? self->template->interpolations : self->template->strings, index / 2);
        if (index % 2 || PyUnicode_GET_LENGTH(part))
            return Py_NewRef(part);
    }
    return NULL;
}

static PyTypeObject cursor_type = {
    TYPE_HEAD("string.templatelib.TemplateIter", cursor),
    HOLDER_ITERATOR(cursor),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
};

static PyObject *template_iter(PyObject *source)
{
    cursor *self = allocate(&cursor_type, sizeof *self);
    if (self)
        *self = (cursor){self->ob_base, (template *)Py_NewRef(source), 0};
    return (PyObject *)self;
}

PyTypeObject template_type = {
    TYPE_HEAD("string.templatelib.Template", template),
    .tp_dealloc = template_dealloc,
    .tp_repr = (reprfunc)template_repr,
    .tp_as_sequence = &(PySequenceMethods){.sq_concat = template_concat},
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_doc = "The strings and interpolations of a t-string.",
    .tp_traverse = template_traverse,
    .tp_iter = template_iter,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(Template, __reduce__), CLASS_GETITEM_ROW, {0}},
    .tp_members = (PyMemberDef[]){MEMBER(template, strings), MEMBER(template, interpolations), {0}},
    .tp_getset = (PyGetSetDef[]){{"values", (getter)template_get_values}, {0}},
    .tp_new = Template_new,
    .tp_free = PyObject_GC_Del,
    .tp_vectorcall = Template_vectorcall,
};

static int ready_types(void)
{
    if (PyType_Ready(&template_type) < 0 || PyType_Ready(&cursor_type) < 0 || PyType_Ready(&interpolation_type) < 0)
        return -1;
    OWNED PyObject *names = PyTuple_Pack(4, NAME(value), NAME(expression), NAME(conversion), NAME(format_spec));
    return names ? PyDict_SetItem(interpolation_type.tp_dict, NAME(__match_args__), names) : -1;
}
