/* modules/functools/partial.c: partial, a function with some arguments filled in, and its Placeholder. */
#include "modules/functools/functools.h"
#include "types/dict/dict.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"
#include "types/text/builder.h"

PyObject partial_placeholder = {{_Py_STATIC_IMMORTAL_INITIAL_REFCNT}, &placeholder_type};

static PyObject *placeholder_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    if (PyTuple_GET_SIZE(args) || (kwargs && PyDict_GET_SIZE(kwargs)))
        return PyErr_Format(PyExc_TypeError, "PlaceholderType takes no arguments");
    return &partial_placeholder;
}

static PyObject *placeholder_repr(PyObject *self) { return NAME(Placeholder); }
BUILTIN_METHOD_NOARGS(placeholder, __reduce__, "Name the object for pickle.") { return NAME(Placeholder); }

PyTypeObject placeholder_type = {
    TYPE_HEAD("functools._PlaceholderType", PyObject),
    .tp_doc = "The type of Placeholder, which holds a position open in a partial.",
    .tp_new = placeholder_new,
    .tp_repr = placeholder_repr,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(placeholder, __reduce__), {0}},
};

typedef struct {
    PyObject_HEAD
    vectorcallfunc call;
    PyObject *function, *args, *keywords; /* a tuple, and a dict that Python code may change */
    PyObject *dict, *weak_list;
    Py_ssize_t holes; /* placeholders in `args` */
} partial;

/* __setstate__ can make a cycle through any of these. */
#define partial_references(X) X(function) X(args) X(keywords) X(dict)
DEFINE_REFERENCE_SLOTS(partial, partial)

static Py_ssize_t count_holes(PyObject *args)
{
    Py_ssize_t holes = 0;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(args); i++)
        holes += PyTuple_GET_ITEM(args, i) == &partial_placeholder;
    return holes;
}

static int check_last(PyObject *const *args, Py_ssize_t count)
{
    return count && args[count - 1] == &partial_placeholder
               ? error_format(PyExc_TypeError, "trailing Placeholders are not allowed")
               : 0;
}

/* The partial's arguments, with its holes filled from `args` and the rest of those at the end. */
static PyObject *combine(const partial *self, PyObject *const *args, Py_ssize_t count)
{
    Py_ssize_t own = PyTuple_GET_SIZE(self->args), used = 0;
    PyObject *all = tuple_alloc(own + count - Py_MIN(count, self->holes));
    for (Py_ssize_t i = 0; all && i < PyTuple_GET_SIZE(all); i++) {
        bool is_open = i >= own || (PyTuple_GET_ITEM(self->args, i) == &partial_placeholder && used < count);
        PyTuple_SET_ITEM(all, i, Py_NewRef(is_open ? args[used++] : PyTuple_GET_ITEM(self->args, i)));
    }
    return all;
}

/* For a partial with neither holes nor keywords of its own. */
static PyObject *call_after(PyObject *function, PyObject *own, PyObject *const *args, Py_ssize_t count,
                            PyObject *kwnames)
{
    Py_ssize_t leading = PyTuple_GET_SIZE(own), given = count + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0);
    SCRATCH_REFS(all, 1 + leading + given);
    if (!all.items)
        return NULL;
    for (Py_ssize_t i = 0; i < leading + given; i++)
        all.items[1 + i] = i < leading ? PyTuple_GET_ITEM(own, i) : args[i - leading];
    return call_vector(function, all.items + 1, (leading + count) | PY_VECTORCALL_ARGUMENTS_OFFSET, kwnames);
}

static PyObject *partial_call(PyObject *object, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    partial *self = (partial *)object;
    Py_ssize_t count = PyVectorcall_NARGS(nargsf);
    if (UNLIKELY(count < self->holes || !self->function))
        return PyErr_Format(PyExc_TypeError,
                            "missing positional arguments in 'partial' call; expected at least %zd, got %zd",
                            self->holes, count);
    if (stack_check(" while calling a Python object") < 0)
        return NULL;
    OWNED PyObject *function = Py_NewRef(self->function), *own = Py_NewRef(self->args),
                   *keywords = Py_NewRef(self->keywords);
    if (!PyDict_GET_SIZE(keywords) && PyTuple_GET_SIZE(own) <= 1)
        return PyTuple_GET_SIZE(own) ? call_prepending(function, PyTuple_GET_ITEM(own, 0), args, nargsf, kwnames)
                                     : call_vector(function, args, nargsf, kwnames);
    if (!PyDict_GET_SIZE(keywords) && !self->holes)
        return call_after(function, own, args, count, kwnames);
    OWNED PyObject *all = combine(self, args, count);
    if (all && kwnames)
        Py_SETREF(keywords, PyDict_Copy(keywords));
    for (Py_ssize_t i = 0; all && keywords && kwnames && i < PyTuple_GET_SIZE(kwnames); i++) {
        if (PyDict_SetItem(keywords, PyTuple_GET_ITEM(kwnames, i), args[count + i]) < 0)
            return NULL;
    }
    return all && keywords
               ? call_unpacking(PyObject_Vectorcall, function, _PyTuple_ITEMS(all), PyTuple_GET_SIZE(all), keywords)
               : NULL;
}

static PyObject *make_partial(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    if (!argc || !PyCallable_Check(argv[0]))
        return PyErr_Format(PyExc_TypeError, argc ? "the first argument must be callable"
                                                  : "type 'partial' takes at least one argument");
    if (check_last(argv + 1, argc - 1) < 0)
        return NULL;
    /* A partial of a plain partial takes over its parts. */
    partial *inner = (partial *)argv[0];
    if (!PyObject_TypeCheck(inner, &partial_type) || Py_TYPE(inner)->tp_call != PyVectorcall_Call || inner->dict ||
        !inner->function)
        inner = NULL;
    OWNED partial *self = (partial *)((PyTypeObject *)type)->tp_alloc((PyTypeObject *)type, 0);
    if (!self || !(self->args = inner ? combine(inner, argv + 1, argc - 1) : tuple_from_array(argv + 1, argc - 1)))
        return NULL;
    self->function = Py_NewRef(inner ? inner->function : argv[0]);
    self->holes = count_holes(self->args);
    self->call = partial_call;
    if (!(self->keywords = inner ? PyDict_Copy(inner->keywords) : PyDict_New()))
        return NULL;
    for (Py_ssize_t i = 0; kwnames && i < PyTuple_GET_SIZE(kwnames); i++) {
        if (argv[argc + i] == &partial_placeholder)
            return PyErr_Format(PyExc_TypeError, "Placeholder cannot be passed as a keyword argument");
        if (PyDict_SetItem(self->keywords, PyTuple_GET_ITEM(kwnames, i), argv[argc + i]) < 0)
            return NULL;
    }
    return ref_take(&self);
}
BUILTIN_NEW_RAW(partial, make_partial)

static int write_parts(text_builder *out, partial *self)
{
    OWNED PyObject *function = Py_NewRef(self->function), *args = Py_NewRef(self->args),
                   *keywords = Py_NewRef(self->keywords);
    OWNED PyObject *module = PyType_GetModuleName(Py_TYPE(self)),
                   *name = module ? PyType_GetQualName(Py_TYPE(self)) : NULL;
    int status = name ? builder_add_format(out, "%S.%S(%R", module, name, function) : -1;
    for (Py_ssize_t i = 0; status == 0 && i < PyTuple_GET_SIZE(args); i++)
        status = builder_add_format(out, ", %R", PyTuple_GET_ITEM(args, i));
    Py_ssize_t position = 0;
    for (dict_entry *entry; status == 0 && (entry = dict_next(keywords, &position));) {
        OWNED PyObject *key = Py_NewRef(entry->key), *value = Py_NewRef(entry->value);
        status = builder_add_format(out, ", %S=%R", key, value);
    }
    builder_add_character(out, ')');
    return status;
}

static PyObject *partial_repr(PyObject *self)
{
    int seen = ((partial *)self)->function ? Py_ReprEnter(self) : 1;
    if (seen)
        return seen < 0 ? NULL : STRING("...");
    STR_BUILDER(out);
    int status = write_parts(&out, (partial *)self);
    Py_ReprLeave(self);
    return status < 0 ? NULL : builder_finish(&out);
}

BUILTIN_METHOD_NOARGS(partial, __reduce__, "Describe the object for pickle.")
{
    partial *parts = (partial *)self;
    return Py_BuildValue("O(O)(OOOO)", Py_TYPE(self), parts->function, parts->function, parts->args, parts->keywords,
                         parts->dict ? parts->dict : Py_None);
}

BUILTIN_METHOD_O(partial, __setstate__, state, "Restore the state that pickle saved.")
{
    PyObject **parts = PyTuple_Check(state) && PyTuple_GET_SIZE(state) == 4 ? _PyTuple_ITEMS(state) : NULL;
    if (!parts || !PyCallable_Check(parts[0]) || !PyTuple_Check(parts[1]) ||
        (parts[2] != Py_None && !PyDict_Check(parts[2])) || (parts[3] != Py_None && !PyDict_Check(parts[3])))
        return PyErr_Format(PyExc_TypeError, "invalid partial state");
    OWNED PyObject *args = PySequence_Tuple(parts[1]);
    if (!args || check_last(_PyTuple_ITEMS(args), PyTuple_GET_SIZE(args)) < 0)
        return NULL;
    PyObject *keywords = parts[2] == Py_None           ? PyDict_New()
                         : PyDict_CheckExact(parts[2]) ? Py_NewRef(parts[2])
                                                       : PyDict_Copy(parts[2]);
    if (!keywords)
        return NULL;
    partial *target = (partial *)self, old = *target;
    target->function = Py_NewRef(parts[0]);
    target->holes = count_holes(args);
    target->args = ref_take(&args);
    target->keywords = keywords;
    target->dict = parts[3] == Py_None ? NULL : Py_NewRef(parts[3]);
    partial_clear((PyObject *)&old);
    return Py_None;
}

PyTypeObject partial_type = {
    TYPE_HEAD("functools.partial", partial),
    REFERENCE_SLOTS(partial),
    .tp_doc = "partial(func, /, *args, **keywords)\n--\n\nA function with some of its arguments given in advance.",
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(partial, call),
    .tp_dictoffset = offsetof(partial, dict),
    .tp_weaklistoffset = offsetof(partial, weak_list),
    .tp_new = partial_new,
    .tp_vectorcall = partial_vectorcall,
    .tp_repr = partial_repr,
    .tp_call = PyVectorcall_Call,
    .tp_descr_get = bind_like_function,
    .tp_methods =
        (PyMethodDef[]){BUILTIN_ROW(partial, __reduce__), BUILTIN_ROW(partial, __setstate__), CLASS_GETITEM_ROW, {0}},
    .tp_members =
        (PyMemberDef[]){
            {"func", _Py_T_OBJECT, offsetof(partial, function), Py_READONLY, "The function that is called."},
            {"args", _Py_T_OBJECT, offsetof(partial, args), Py_READONLY, "The positional arguments given in advance."},
            {"keywords", _Py_T_OBJECT, offsetof(partial, keywords), Py_READONLY,
             "The keyword arguments given in advance."},
            {0},
        },
    .tp_getset = (PyGetSetDef[]){{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict}, {0}},
};
