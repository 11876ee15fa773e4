/* compiler/ast/root.c: the class AST, whose methods serve every node class by reading its _fields. */
#include "compiler/ast/classes.h"

#include "model/signature.h"
#include "types/typing/typing.h"

/* Returns a tuple of the names that a class attribute lists; it is empty if the attribute is optional and missing. */
static PyObject *listed_names(PyObject *self, PyObject *attribute, bool optional)
{
    OWNED PyObject *names = NULL;
    if (!optional)
        names = PyObject_GetAttr((PyObject *)Py_TYPE(self), attribute);
    else if (!PyObject_GetOptionalAttr((PyObject *)Py_TYPE(self), attribute, &names))
        return PyTuple_New(0);
    return names ? PySequence_Tuple(names) : NULL;
}

static const char *short_name(PyObject *self)
{
    const char *name = Py_TYPE(self)->tp_name, *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* __init__ */

static int check_keyword(PyObject *self, PyObject *fields, Py_ssize_t positional, PyObject *name)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(fields); i++) {
        int same = PyObject_RichCompareBool(PyTuple_GET_ITEM(fields, i), name, Py_EQ);
        if (same > 0 && i < positional)
            return PyErr_Format(PyExc_TypeError, "%.400s got multiple values for argument %R", Py_TYPE(self)->tp_name,
                                name),
                   -1;
        if (same)
            return same;
    }
    OWNED PyObject *attributes = listed_names(self, NAME(_attributes), false);
    int known = attributes ? PySequence_Contains(attributes, name) : -1;
    return known ? known
                 : PyErr_WarnFormat(PyExc_DeprecationWarning, 1,
                                    "%.400s.__init__ got an unexpected keyword argument %R. Support for arbitrary "
                                    "keyword arguments is deprecated and will be removed in Python 3.15.",
                                    Py_TYPE(self)->tp_name, name);
}

/* An optional field needs nothing, since its class has None for it. */
static int fill_missing_field(PyObject *self, PyObject *field_types, PyObject *name)
{
    OWNED PyObject *type = NULL;
    int found = PyDict_GetItemRef(field_types, name, &type);
    if (found <= 0) {
        OWNED PyObject *shown = found ? NULL : PyObject_Repr(name); /* which may rename the class */
        return !shown ? -1
                      : PyErr_WarnFormat(
                            PyExc_DeprecationWarning, 1,
                            "Field %U is missing from %.400s._field_types. This will become an error in Python 3.15.",
                            shown, Py_TYPE(self)->tp_name);
    }
    if (typing_is_union(type))
        return 0;
    if (type == (PyObject *)ast_classes.of_type[AST_TYPE_expr_context])
        return PyObject_SetAttr(self, name, ast_classes.singletons[AST_Load]);
    if (!Py_IS_TYPE(type, &Py_GenericAliasType))
        return PyErr_WarnFormat(
            PyExc_DeprecationWarning, 1,
            "%.400s.__init__ missing 1 required positional argument: %R. This will become an error in Python 3.15.",
            Py_TYPE(self)->tp_name, name);
    OWNED PyObject *empty = PyList_New(0);
    return empty ? PyObject_SetAttr(self, name, empty) : -1;
}

static int root_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    OWNED PyObject *fields = listed_names(self, NAME(_fields), false), *field_types = NULL;
    if (!fields)
        return -1;
    Py_ssize_t count = PyTuple_GET_SIZE(fields), given = PyTuple_GET_SIZE(args);
    if (given > count)
        return PyErr_Format(PyExc_TypeError, "%.400s constructor takes %s%zd positional argument%s", short_name(self),
                            count ? "at most " : "", count, count == 1 ? "" : "s"),
               -1;
    for (Py_ssize_t i = 0; i < given; i++)
        if (PyObject_SetAttr(self, PyTuple_GET_ITEM(fields, i), PyTuple_GET_ITEM(args, i)) < 0)
            return -1;
    PyObject *name, *value;
    for (Py_ssize_t position = 0; kwargs && PyDict_Next(kwargs, &position, &name, &value);) {
        MAYBE_UNUSED OWNED PyObject *held_name = Py_NewRef(name), *held_value = Py_NewRef(value);
        if (check_keyword(self, fields, given, name) < 0 || PyObject_SetAttr(self, name, value) < 0)
            return -1;
    }
    for (Py_ssize_t i = given; i < count; i++) {
        int passed = kwargs ? PyDict_Contains(kwargs, PyTuple_GET_ITEM(fields, i)) : 0;
        if (!passed && !field_types) {
            int found = PyObject_GetOptionalAttr((PyObject *)Py_TYPE(self), NAME(_field_types), &field_types);
            if (found <= 0)
                return found;
        }
        if (passed < 0 || (!passed && fill_missing_field(self, field_types, PyTuple_GET_ITEM(fields, i)) < 0))
            return -1;
    }
    return 0;
}

/* Copying */

/* The fields come back through the state. The constructor gets None for each, so that it misses none. */
BUILTIN_METHOD_NOARGS(AST, __reduce__, "Return what pickle needs to rebuild the node.")
{
    OWNED PyObject *state = PyObject_GetAttr(self, NAME(__dict__)),
                   *fields = state ? listed_names(self, NAME(_fields), true) : NULL;
    OWNED PyObject *placeholders = fields ? PyList_New(0) : NULL;
    if (!placeholders)
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(fields); i++) {
        int present = PySequence_Contains(state, PyTuple_GET_ITEM(fields, i));
        if (!present)
            break;
        if (present < 0 || PyList_Append(placeholders, Py_None) < 0)
            return NULL;
    }
    return Py_BuildValue("ONO", Py_TYPE(self), PyList_AsTuple(placeholders), state);
}

/* Adds the node's own value for each name that has none yet; the required ones that it lacks go into `missing`. */
static int copy_values(PyObject *self, PyObject *names, PyObject *values, PyObject *missing)
{
    OWNED PyObject *state = PyObject_GetAttr(self, NAME(__dict__)), *field_types = NULL;
    if (!state || PyObject_GetOptionalAttr((PyObject *)Py_TYPE(self), NAME(_field_types), &field_types) < 0)
        return -1;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(names); i++) {
        PyObject *name = PyTuple_GET_ITEM(names, i);
        OWNED PyObject *value = NULL, *type = NULL;
        int found = PyDict_Contains(values, name);
        if (!found && (found = PyMapping_GetOptionalItem(state, name, &value)) > 0)
            found = PyDict_SetItem(values, name, value) < 0 ? -1 : 1;
        if (found < 0 || (!found && field_types && PyMapping_GetOptionalItem(field_types, name, &type) < 0))
            return -1;
        if (found || !missing || (type && typing_is_union(type)))
            continue;
        OWNED PyObject *shown = PyObject_Repr(name);
        if (!shown || PyList_Append(missing, shown) < 0)
            return -1;
    }
    return 0;
}

BUILTIN_METHOD_RAW(AST, __replace__, "/, **fields", "Return a copy of the node with some fields changed.")
{
    if (argc)
        return PyErr_Format(PyExc_TypeError, "__replace__() takes no positional arguments");
    OWNED PyObject *fields = listed_names(self, NAME(_fields), true),
                   *attributes = fields ? listed_names(self, NAME(_attributes), true) : NULL;
    OWNED PyObject *values = attributes ? PyDict_New() : NULL, *missing = values ? PyList_New(0) : NULL;
    if (!missing)
        return NULL;
    for (Py_ssize_t i = 0; kwnames && i < PyTuple_GET_SIZE(kwnames); i++) {
        PyObject *name = PyTuple_GET_ITEM(kwnames, i);
        int known = PySequence_Contains(fields, name);
        if (!known && !(known = PySequence_Contains(attributes, name)))
            return PyErr_Format(PyExc_TypeError, "%.400s.__replace__ got an unexpected keyword argument %R.",
                                Py_TYPE(self)->tp_name, name);
        if (known < 0 || PyDict_SetItem(values, name, argv[i]) < 0)
            return NULL;
    }
    if (copy_values(self, fields, values, missing) < 0 || copy_values(self, attributes, values, NULL) < 0 ||
        PyList_Sort(missing) < 0)
        return NULL;
    Py_ssize_t count = PyList_GET_SIZE(missing);
    if (!count)
        return PyObject_VectorcallDict((PyObject *)Py_TYPE(self), NULL, 0, values);
    OWNED PyObject *names = PyUnicode_Join(STRING(", "), missing);
    return names ? PyErr_Format(PyExc_TypeError, "%.400s.__replace__ missing %zd keyword argument%s: %U.",
                                Py_TYPE(self)->tp_name, count, count == 1 ? "" : "s", names)
                 : NULL;
}

/* repr shows a few levels, and only the ends of a list. */

enum { REPR_DEPTH = 3 };

static int add_node(text_builder *out, PyObject *self, int depth);

static int add_item(text_builder *out, PyObject *item, int depth)
{
    return ast_is_object(item) ? add_node(out, item, depth - 1) : builder_add_repr(out, item);
}

static int add_field_value(text_builder *out, PyObject *value, int depth)
{
    Py_ssize_t count = PyList_Check(value) || PyTuple_Check(value) ? Py_SIZE(value) : 0;
    if (!count)
        return add_item(out, value, depth);
    OWNED PyObject *first = Py_NewRef(PySequence_Fast_GET_ITEM(value, 0)),
                   *last = Py_NewRef(PySequence_Fast_GET_ITEM(value, count - 1));
    builder_add_ascii(out, PyList_Check(value) ? "[" : "(");
    if (add_item(out, first, depth) < 0)
        return -1;
    builder_add_ascii(out, count > 2 ? ", ..., " : count > 1 ? ", " : "");
    if (count > 1 && add_item(out, last, depth) < 0)
        return -1;
    builder_add_ascii(out, PyList_Check(value) ? "]" : ")");
    return 0;
}

static int add_fields(text_builder *out, PyObject *self, int depth)
{
    OWNED PyObject *fields = listed_names(self, NAME(_fields), true);
    for (Py_ssize_t i = 0; fields && i < PyTuple_GET_SIZE(fields); i++) {
        OWNED PyObject *value = PyObject_GetAttr(self, PyTuple_GET_ITEM(fields, i));
        if (!value || builder_add_format(out, "%s%S=", i ? ", " : "", PyTuple_GET_ITEM(fields, i)) < 0 ||
            add_field_value(out, value, depth) < 0)
            return -1;
    }
    return fields ? 0 : -1;
}

static int add_node(text_builder *out, PyObject *self, int depth)
{
    if (builder_add_format(out, "%s(", Py_TYPE(self)->tp_name) < 0)
        return -1;
    int status = depth ? Py_ReprEnter(self) : 1;
    if (!status) {
        status = add_fields(out, self, depth);
        Py_ReprLeave(self);
    }
    builder_add_ascii(out, status ? "...)" : ")");
    return status;
}

static PyObject *root_repr(PyObject *self)
{
    STR_BUILDER(out);
    return add_node(&out, self, REPR_DEPTH) < 0 ? NULL : builder_finish(&out);
}

/* Life cycle */

static int root_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    return PyObject_VisitManagedDict(self, visit, arg);
}

static int root_clear(PyObject *self)
{
    PyObject_ClearManagedDict(self);
    return 0;
}

static void root_dealloc(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    root_clear(self);
    type->tp_free(self);
    Py_DECREF(type);
}

PyType_Spec ast_root_spec = {
    .name = "ast.AST",
    .basicsize = sizeof(PyObject),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_MANAGED_DICT,
    .slots =
        (PyType_Slot[]){
            {Py_tp_new, PyType_GenericNew},
            {Py_tp_init, root_init},
            {Py_tp_repr, root_repr},
            {Py_tp_traverse, root_traverse},
            {Py_tp_clear, root_clear},
            {Py_tp_dealloc, root_dealloc},
            {Py_tp_methods, (PyMethodDef[]){BUILTIN_ROW(AST, __reduce__), BUILTIN_ROW(AST, __replace__), {0}}},
            {Py_tp_getset, (PyGetSetDef[]){{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict}, {0}}},
            {0},
        },
};
