/* types/structseq.c: struct sequences, the tuples with named fields that C code makes.
 *
 * Fields past the tuple's length are reachable only by name. Their room is counted in tp_basicsize, which is how the
 * number of them is found again; the type's members name the fields in order, leaving out the unnamed ones.
 */
#include "model/signature.h"
#include "model/type.h"
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/list/list.h"
#include "types/str/str.h"

const char *const PyStructSequence_UnnamedField = "unnamed field";

enum { ITEMS_OFFSET = offsetof(PyTupleObject, ob_item) };

static Py_ssize_t hidden_count(PyTypeObject *type) { return (type->tp_basicsize - ITEMS_OFFSET) / sizeof(PyObject *); }
static Py_ssize_t field_count(PyObject *self) { return Py_SIZE(self) + hidden_count(Py_TYPE(self)); }
static Py_ssize_t member_index(const PyMemberDef *member)
{
    return (member->offset - ITEMS_OFFSET) / sizeof(PyObject *);
}

static Py_ssize_t type_setting(PyTypeObject *type, PyObject *name)
{
    PyObject *value = type_lookup(type, name);
    return value ? PyLong_AsSsize_t(value)
                 : error_format(PyExc_TypeError, "Missed attribute '%U' of type %s", name, type->tp_name);
}

/* The members of the hidden fields come last. A program can rebind n_sequence_fields, so they are asked first. */
static Py_ssize_t visible_count(PyTypeObject *type)
{
    const PyMemberDef *member = type->tp_members;
    Py_ssize_t named = 0;
    for (; member->name; member++)
        named = member_index(member) + 1;
    Py_ssize_t declared = type_setting(type, NAME(n_sequence_fields));
    return declared < 0 ? (error_occurred() ? -1 : 0) : Py_MAX(declared, named - hidden_count(type));
}

PyObject *PyStructSequence_New(PyTypeObject *type)
{
    Py_ssize_t visible = visible_count(type);
    PyTupleObject *self = visible < 0 ? NULL : (PyTupleObject *)PyType_GenericAlloc(type, visible);
    if (!self)
        return NULL;
    self->ob_hash = -1;
    /* If n_sequence_fields has been raised, there are items that the caller does not know to fill. */
    for (Py_ssize_t at = 0, count = field_count((PyObject *)self); at < count; at++)
        PyTuple_SET_ITEM(self, at, Py_None);
    return (PyObject *)self;
}

PyObject *PyStructSequence_GetItem(PyObject *self, Py_ssize_t index) { return PyTuple_GET_ITEM(self, index); }
void PyStructSequence_SetItem(PyObject *self, Py_ssize_t index, PyObject *value)
{
    PyTuple_SET_ITEM(self, index, value);
}

static int structseq_traverse(PyObject *self, visitproc visit, void *arg)
{
    if (PyType_HasFeature(Py_TYPE(self), Py_TPFLAGS_HEAPTYPE))
        Py_VISIT(Py_TYPE(self));
    for (Py_ssize_t at = 0; at < field_count(self); at++)
        Py_VISIT(PyTuple_GET_ITEM(self, at));
    return 0;
}

static void structseq_dealloc(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    gc_untrack(self);
    refs_release(_PyTuple_ITEMS(self), field_count(self));
    type->tp_free(self);
    if (PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE))
        Py_DECREF(type);
}

static PyObject *refuse_length(PyObject *self, Py_ssize_t given)
{
    Py_ssize_t least = Py_SIZE(self), most = field_count(self);
    const char *bound = least == most ? "a" : given < least ? "an at least" : "an at most";
    return PyErr_Format(PyExc_TypeError, "%.500s() takes %s %zd-sequence (%zd-sequence given)", Py_TYPE(self)->tp_name,
                        bound, given < least ? least : most, given);
}

#define structseq_new_signature(PARAM, MARK) PARAM(object, sequence) PARAM(object, dict, ABSENT)
BUILTIN_NEW(structseq, "")
{
    OWNED PyObject *values = PySequence_Fast(args.sequence, "constructor requires a sequence");
    if (values && args.dict && !PyDict_Check(args.dict))
        return PyErr_Format(PyExc_TypeError, "%.500s() takes a dict as second arg, if any", type->tp_name);
    OWNED PyObject *self = values ? PyStructSequence_New(type) : NULL;
    if (!self)
        return NULL;
    Py_ssize_t given = Py_SIZE(values), found = 0;
    if (given < Py_SIZE(self) || given > field_count(self))
        return refuse_length(self, given);
    for (Py_ssize_t at = 0; at < given; at++)
        PyTuple_SET_ITEM(self, at, Py_NewRef(PySequence_Fast_GET_ITEM(values, at)));
    for (const PyMemberDef *member = type->tp_members; args.dict && member->name; member++) {
        PyObject *value = NULL;
        if (member_index(member) >= given && PyDict_GetItemStringRef(args.dict, member->name, &value) < 0)
            return NULL;
        if (value)
            PyTuple_SET_ITEM(self, member_index(member), value);
        found += value != NULL;
    }
    if (args.dict && found < PyDict_GET_SIZE(args.dict))
        return PyErr_Format(PyExc_TypeError, "%.500s() got duplicate or unexpected field name(s)", type->tp_name);
    return ref_take(&self);
}

/* An unnamed field is shown under the next name along, as os.stat_result's whole-second times are. */
static PyObject *structseq_repr(PyObject *self)
{
    STR_BUILDER(out);
    if (builder_add_format(&out, "%s(", Py_TYPE(self)->tp_name) < 0)
        return NULL;
    const PyMemberDef *member = Py_TYPE(self)->tp_members;
    for (Py_ssize_t at = 0; at < Py_SIZE(self) && member[at].name; at++) {
        if (builder_add_format(&out, "%s%s=%R", at ? ", " : "", member[at].name, PyTuple_GET_ITEM(self, at)) < 0)
            return NULL;
    }
    builder_add_character(&out, ')');
    return builder_finish(&out);
}

BUILTIN_METHOD_NOARGS(structseq, __reduce__, "Return what pickle needs to rebuild the structure.")
{
    OWNED PyObject *hidden = PyDict_New();
    for (const PyMemberDef *member = Py_TYPE(self)->tp_members; hidden && member->name; member++) {
        Py_ssize_t at = member_index(member);
        if (at >= Py_SIZE(self) &&
            PyDict_SetItemString(hidden, member->name, PyTuple_GET_ITEM(self, at) ?: Py_None) < 0)
            return NULL;
    }
    return hidden ? Py_BuildValue("O(NO)", Py_TYPE(self), tuple_from_array(_PyTuple_ITEMS(self), Py_SIZE(self)), hidden)
                  : NULL;
}

BUILTIN_METHOD_RAW(structseq, __replace__, "/, **changes", "Return a copy with these fields changed.")
{
    PyTypeObject *type = Py_TYPE(self);
    if (argc)
        return PyErr_Format(PyExc_TypeError, "__replace__() takes no positional arguments");
    Py_ssize_t unnamed = type_setting(type, NAME(n_unnamed_fields));
    if (unnamed)
        return error_occurred()
                   ? NULL
                   : PyErr_Format(PyExc_TypeError,
                                  "__replace__() is not supported for %.500s because it has unnamed field(s)",
                                  type->tp_name);
    OWNED PyObject *copy = PyType_GenericAlloc(type, Py_SIZE(self));
    OWNED PyObject *unknown = PyList_New(0);
    if (!copy || !unknown)
        return NULL;
    for (Py_ssize_t at = 0; at < field_count(self); at++)
        PyTuple_SET_ITEM(copy, at, Py_XNewRef(PyTuple_GET_ITEM(self, at)));
    for (Py_ssize_t at = 0; kwnames && at < Py_SIZE(kwnames); at++) {
        const PyMemberDef *member = type->tp_members;
        while (member->name && !str_equals_ascii(PyTuple_GET_ITEM(kwnames, at), member->name))
            member++;
        if (member->name)
            Py_XSETREF(PyTuple_GET_ITEM(copy, member_index(member)), Py_NewRef(argv[at]));
        else if (PyList_Append(unknown, PyTuple_GET_ITEM(kwnames, at)) < 0)
            return NULL;
    }
    return Py_SIZE(unknown) ? PyErr_Format(PyExc_TypeError, "Got unexpected field name(s): %R", unknown)
                            : ref_take(&copy);
}

static PyMethodDef structseq_methods[] = {BUILTIN_ROW(structseq, __reduce__), BUILTIN_ROW(structseq, __replace__), {0}};

/* Making the types. */

typedef struct {
    PyMemberDef *members;
    Py_ssize_t fields, named;
    int basicsize;
} structseq_layout;

static int lay_out(const PyStructSequence_Desc *description, structseq_layout *layout)
{
    *layout = (structseq_layout){0};
    while (description->fields[layout->fields].name)
        layout->fields++;
    if (!(layout->members = PyMem_Calloc(layout->fields + 1, sizeof(PyMemberDef))))
        return PyErr_NoMemory(), -1;
    for (Py_ssize_t at = 0; at < layout->fields; at++) {
        const PyStructSequence_Field *field = &description->fields[at];
        if (field->name != PyStructSequence_UnnamedField)
            layout->members[layout->named++] = (PyMemberDef){
                field->name, _Py_T_OBJECT, ITEMS_OFFSET + at * sizeof(PyObject *), Py_READONLY, field->doc};
    }
    layout->basicsize = (int)(ITEMS_OFFSET + (layout->fields - description->n_in_sequence) * sizeof(PyObject *));
    return 0;
}

static int describe_fields(PyTypeObject *type, Py_ssize_t visible, const structseq_layout *layout)
{
    OWNED PyObject *names = PyList_New(0);
    for (const PyMemberDef *member = layout->members; names && member->name && member_index(member) < visible;
         member++) {
        PyObject *name = PyUnicode_InternFromString(member->name);
        if (!name || list_append_steal(names, name) < 0)
            return -1;
    }
    OWNED PyObject *settings =
        !names
            ? NULL
            : Py_BuildValue("{snsnsnsN}", "n_sequence_fields", visible, "n_fields", layout->fields, "n_unnamed_fields",
                            layout->fields - layout->named, "__match_args__", list_move_to_tuple(names));
    return settings ? PyDict_Update(type->tp_dict, settings) : -1;
}

static int init_static_type(PyTypeObject *type, PyStructSequence_Desc *description, unsigned long flags)
{
    structseq_layout layout;
    if (Py_REFCNT(type) != 0)
        return PyErr_BadInternalCall(), -1;
    if (lay_out(description, &layout) < 0)
        return -1;
    *type = (PyTypeObject){
        PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = description->name,
        .tp_basicsize = layout.basicsize,
        .tp_itemsize = sizeof(PyObject *),
        .tp_flags = Py_TPFLAGS_HAVE_GC | flags,
        .tp_doc = description->doc,
        .tp_base = &PyTuple_Type,
        .tp_dealloc = structseq_dealloc,
        .tp_traverse = structseq_traverse,
        .tp_repr = structseq_repr,
        .tp_methods = structseq_methods,
        .tp_members = layout.members,
        .tp_new = structseq_new,
        .tp_free = PyObject_GC_Del,
    };
    return PyType_Ready(type) < 0 ? -1 : describe_fields(type, description->n_in_sequence, &layout);
}

int PyStructSequence_InitType2(PyTypeObject *type, PyStructSequence_Desc *description)
{
    return init_static_type(type, description, 0);
}
void PyStructSequence_InitType(PyTypeObject *type, PyStructSequence_Desc *description)
{
    init_static_type(type, description, 0);
}

PyTypeObject *PyStructSequence_NewType(PyStructSequence_Desc *description)
{
    structseq_layout layout;
    if (lay_out(description, &layout) < 0)
        return NULL;
    PyType_Slot slots[] = {
        {Py_tp_dealloc, structseq_dealloc},    {Py_tp_traverse, structseq_traverse},
        {Py_tp_repr, structseq_repr},          {Py_tp_new, structseq_new},
        {Py_tp_methods, structseq_methods},    {Py_tp_members, layout.members},
        {Py_tp_doc, (void *)description->doc}, {0},
    };
    PyType_Spec spec = {description->name, layout.basicsize, sizeof(PyObject *), Py_TPFLAGS_HAVE_GC, slots};
    OWNED PyTypeObject *type = (PyTypeObject *)PyType_FromSpecWithBases(&spec, (PyObject *)&PyTuple_Type);
    int status = type ? describe_fields(type, description->n_in_sequence, &layout) : -1;
    PyMem_Free(layout.members);
    return status < 0 ? NULL : (PyTypeObject *)ref_take(&type);
}

PyObject *structseq_of_settings(PyTypeObject *type, PyStructSequence_Desc *description, const char *format, ...)
{
    if (!type->tp_name && init_static_type(type, description, Py_TPFLAGS_DISALLOW_INSTANTIATION) < 0)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    OWNED PyObject *values = Py_VaBuildValue(format, arguments);
    va_end(arguments);
    return values ? structseq_new_body(type, (structseq_new_args){values}) : NULL;
}
