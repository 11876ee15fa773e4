/* modules/inspect/layout.c: the slots of a type and the fields of an object. */
#include "model/slots/table.h"
#include "modules/inspect/inspect.h"
#include "types/function/function.h"
#include "types/set/set.h"

#include <dlfcn.h>
#include <link.h>

// clang-format off
#define SLOT(table, name, signature) {#name, signature, offsetof(PyHeapTypeObject, table.name)}
#define TP(name, signature) SLOT(ht_type, tp_##name, signature)
#define NB(name, signature) SLOT(as_number, nb_##name, signature)
#define SQ(name, signature) SLOT(as_sequence, sq_##name, signature)
#define BINARY(name, stem, operator) NB(name, "ooo"), NB(inplace_##name, "ooo"),
const slot_description inspect_slots[] = {
    TP(new, "oo"), TP(alloc, "oo"), TP(init, "io"), TP(vectorcall, "oo"), TP(call, "oo"),
    TP(finalize, "vo"), TP(del, "vo"), TP(dealloc, "vo"), TP(free, NULL),
    TP(traverse, NULL), TP(clear, NULL), TP(is_gc, NULL),
    TP(repr, "oo"), TP(str, "oo"), TP(hash, "no"), TP(richcompare, "oooi"), TP(iter, "oo"), TP(iternext, "oo"),
    TP(getattr, "oo"), TP(setattr, "io"), TP(getattro, "ooo"), TP(setattro, "iooo"),
    TP(descr_get, "oooo"), TP(descr_set, "iooo"),
    EACH_BINARY_OPERATOR(BINARY)
    NB(divmod, "ooo"), NB(power, "oooo"), NB(inplace_power, "oooo"), NB(negative, "oo"), NB(positive, "oo"),
    NB(absolute, "oo"), NB(invert, "oo"), NB(bool, "io"), NB(int, "oo"), NB(float, "oo"), NB(index, "oo"),
    SLOT(as_mapping, mp_length, "no"), SLOT(as_mapping, mp_subscript, "ooo"), SLOT(as_mapping, mp_ass_subscript, "iooo"),
    SQ(length, "no"), SQ(concat, "ooo"), SQ(repeat, "oon"), SQ(item, "oon"), SQ(ass_item, "iono"), SQ(contains, "ioo"),
    SQ(inplace_concat, "ooo"), SQ(inplace_repeat, "oon"),
    SLOT(as_async, am_await, "oo"), SLOT(as_async, am_aiter, "oo"), SLOT(as_async, am_anext, "oo"),
    SLOT(as_async, am_send, "ioo"), SLOT(as_buffer, bf_getbuffer, "io"), SLOT(as_buffer, bf_releasebuffer, "vo"),
    {0},
};
// clang-format on

/* The special methods that `function` calls if it is the slot's dispatcher. */
static PyObject *methods_behind(const slot_description *slot, const void *function)
{
    OWNED PyObject *names = PyList_New(0);
    for (const slot_row *row = slot_rows(); names && row->name; row++) {
        bool dispatches = function == row->function || function == dispatch_getattr_hook;
        if (row->offset == slot->offset && dispatches && PyList_Append(names, row->name_strobj) < 0)
            return NULL;
    }
    return ref_take(&names);
}

#define layout_slots_signature(PARAM, MARK) PARAM(type, cls) MARK(/)
BUILTIN_FUNCTION(layout, slots, "List (name, address, special methods dispatched to) for each slot that is filled.")
{
    OWNED PyObject *list = PyList_New(0);
    for (const slot_description *slot = inspect_slots; list && slot->name; slot++) {
        void *function = slot_value((PyTypeObject *)args.cls, slot->offset);
        if (function &&
            inspect_append(list, Py_BuildValue("(snN)", slot->name, function, methods_behind(slot, function))) < 0)
            return NULL;
    }
    return ref_take(&list);
}

#define layout_home_signature(PARAM, MARK) PARAM(ssize, address) MARK(/)
BUILTIN_FUNCTION(layout, home,
                 "Give the file that holds an address, empty for the executable, and the address in that.")
{
    struct link_map *file;
    if (!dladdr1((void *)args.address, &(Dl_info){0}, (void **)&file, RTLD_DL_LINKMAP))
        return Py_None;
    return Py_BuildValue("(Nn)", PyUnicode_DecodeFSDefault(file->l_name), args.address - (Py_ssize_t)file->l_addr);
}

#define layout_facts_signature(PARAM, MARK) PARAM(type, cls) MARK(/)
BUILTIN_FUNCTION(layout, facts, "Give a type's version tag, preheader size, attribute slots and named flags.")
{
#define FLAG(name)               \
    {                            \
#name, Py_TPFLAGS_##name \
    }
    static const int_constant flags[] = {{"STATIC_BUILTIN", _Py_TPFLAGS_STATIC_BUILTIN},
                                         FLAG(INLINE_VALUES),
                                         FLAG(MANAGED_WEAKREF),
                                         FLAG(MANAGED_DICT),
                                         FLAG(SEQUENCE),
                                         FLAG(MAPPING),
                                         FLAG(DISALLOW_INSTANTIATION),
                                         FLAG(IMMUTABLETYPE),
                                         FLAG(HEAPTYPE),
                                         FLAG(BASETYPE),
                                         FLAG(HAVE_VECTORCALL),
                                         FLAG(READY),
                                         FLAG(READYING),
                                         FLAG(HAVE_GC),
                                         FLAG(METHOD_DESCRIPTOR),
                                         FLAG(IS_ABSTRACT),
                                         {"MATCH_SELF", _Py_TPFLAGS_MATCH_SELF},
                                         FLAG(ITEMS_AT_END),
                                         FLAG(LONG_SUBCLASS),
                                         FLAG(LIST_SUBCLASS),
                                         FLAG(TUPLE_SUBCLASS),
                                         FLAG(BYTES_SUBCLASS),
                                         FLAG(UNICODE_SUBCLASS),
                                         FLAG(DICT_SUBCLASS),
                                         FLAG(BASE_EXC_SUBCLASS),
                                         FLAG(TYPE_SUBCLASS)};
    PyTypeObject *type = (PyTypeObject *)args.cls;
    OWNED PyObject *names = PyDict_New();
    if (!names || dict_add_constants(names, flags, COUNT_OF(flags)) < 0)
        return NULL;
    return Py_BuildValue("(IniO)", type->tp_version_tag, type_preheader_size(type),
                         type_root_shape(type) ? type_root_shape(type)->capacity : 0, names);
}

/* Fields. A kind is o for an object, n for a signed number, d for a double, or x for bits. */

typedef struct {
    PyTypeObject *type;
    const char *name;
    int offset, size;
    char kind;
} field;

// clang-format off
#define FIELD(type, layout, name, kind) {&type, #name, offsetof(layout, name), sizeof(__typeof__(((layout *)0)->name)), #kind[0]}
#define STR(name, kind) FIELD(PyUnicode_Type, PyASCIIObject, name, kind)
#define DICT(name, kind) FIELD(PyDict_Type, PyDictObject, name, kind)
#define TYPE(name, kind) FIELD(PyType_Type, PyTypeObject, tp_##name, kind)
#define FUNCTION(name) FIELD(PyFunction_Type, PyFunctionObject, func_##name, o)
#define SET(name, kind) FIELD(PySet_Type, set_object, name, kind), FIELD(PyFrozenSet_Type, set_object, name, kind)
#define EXCEPTION(name, kind) FIELD(*(PyTypeObject *)PyExc_BaseException, PyBaseExceptionObject, name, kind)
// clang-format on

typedef struct {
    PyObject *object, *list; /* the list is NULL after a failure */
} listing;

static void add_text(listing *self, Py_ssize_t offset, Py_ssize_t size, const char *name, const char *text)
{
    if (self->list &&
        inspect_append(self->list, Py_BuildValue("(nnNN)", offset, size, inspect_text(name), inspect_text(text))) < 0)
        Py_CLEAR(self->list);
}

static void add(listing *self, Py_ssize_t offset, int size, const char *name, char kind)
{
    union {
        uint64_t bits;
        double real;
        PyObject *object;
    } value = {0};
    label shown = {"?"};
    if (!inspect_peek(&value, (char *)self->object + offset, size))
        return;
    if (kind == 'o')
        shown = inspect_label(value.object);
    else if (kind == 'd')
        snprintf(shown.text, sizeof shown.text, "%.17g", value.real);
    else
        snprintf(shown.text, sizeof shown.text, kind == 'n' ? "%ld" : "%#lx", value.bits);
    add_text(self, offset, size, name, shown.text);
}

static void add_items(listing *self, Py_ssize_t offset, int size, Py_ssize_t count, const char *name, char kind)
{
    enum { MOST_SHOWN = 16 };
    char text[64];
    for (Py_ssize_t i = 0; i < Py_MIN(count, MOST_SHOWN); i++) {
        snprintf(text, sizeof text, "%s[%zd]", name, i);
        add(self, offset + i * size, size, text, kind);
    }
    snprintf(text, sizeof text, "%zd more", count - MOST_SHOWN);
    if (count > MOST_SHOWN)
        add_text(self, offset + MOST_SHOWN * size, (count - MOST_SHOWN) * size, "...", text);
}

static void add_known_fields(listing *self)
{
    const field fields[] = {
        {&PyBaseObject_Type, "ob_refcnt", 0, sizeof(Py_ssize_t), PyUnstable_IsImmortal(self->object) ? 'x' : 'n'},
        FIELD(PyBaseObject_Type, PyObject, ob_type, o),
        FIELD(PyFloat_Type, PyFloatObject, ob_fval, d),
        FIELD(PyLong_Type, PyLongObject, long_value.lv_tag, x),
        FIELD(PyList_Type, PyVarObject, ob_size, n),
        FIELD(PyList_Type, PyListObject, ob_item, x),
        FIELD(PyList_Type, PyListObject, allocated, n),
        FIELD(PyTuple_Type, PyTupleObject, ob_hash, n),
        FIELD(PyBytes_Type, PyBytesObject, ob_shash, n),
        FIELD(PyByteArray_Type, PyVarObject, ob_size, n),
        FIELD(PyByteArray_Type, PyByteArrayObject, ob_alloc, n),
        FIELD(PyByteArray_Type, PyByteArrayObject, ob_bytes, x),
        FIELD(PyByteArray_Type, PyByteArrayObject, ob_start, x),
        FIELD(PyByteArray_Type, PyByteArrayObject, ob_exports, n),
        SET(fill, n),
        SET(used, n),
        SET(mask, x),
        SET(slots, x),
        SET(hash, n),
        STR(length, n),
        STR(hash, n),
        STR(state, x),
        DICT(ma_used, n),
        DICT(ma_table, x),
        DICT(ma_layout, n),
        DICT(ma_watch, x),
        TYPE(name, x),
        TYPE(basicsize, n),
        TYPE(itemsize, n),
        TYPE(flags, x),
        TYPE(base, o),
        TYPE(dict, o),
        TYPE(bases, o),
        TYPE(mro, o),
        TYPE(version_tag, n),
        FUNCTION(globals),
        FUNCTION(builtins),
        FUNCTION(name),
        FUNCTION(qualname),
        FUNCTION(code),
        FUNCTION(defaults),
        FUNCTION(kwdefaults),
        FUNCTION(closure),
        FUNCTION(dict),
        FIELD(PyCFunction_Type, PyCFunctionObject, m_ml, x),
        FIELD(PyCFunction_Type, PyCFunctionObject, m_self, o),
        FIELD(PyCell_Type, PyCellObject, ob_ref, o),
        EXCEPTION(dict, o),
        EXCEPTION(args, o),
        EXCEPTION(notes, o),
        EXCEPTION(traceback, o),
        EXCEPTION(context, o),
        EXCEPTION(cause, o),
        EXCEPTION(suppress_context, n),
    };
    for (const field *each = fields; each < fields + COUNT_OF(fields); each++) {
        if (PyObject_TypeCheck(self->object, each->type))
            add(self, each->offset, each->size, each->name, each->kind);
    }
}

/* Returns where the fixed fields end. */
static Py_ssize_t add_variable_part(listing *self)
{
    PyObject *object = self->object;
    if (PyLong_Check(object)) {
        add_items(self, offsetof(PyLongObject, long_value.ob_digit), sizeof(digit),
                  ((PyLongObject *)object)->long_value.lv_tag >> _PyLong_NON_SIZE_BITS, "ob_digit", 'n');
        return offsetof(PyLongObject, long_value.ob_digit);
    }
    if (Py_TYPE(object)->tp_itemsize)
        add(self, offsetof(PyVarObject, ob_size), sizeof(Py_ssize_t), "ob_size", 'n');
    if (PyTuple_Check(object))
        add_items(self, offsetof(PyTupleObject, ob_item), sizeof object, Py_SIZE(object), "ob_item", 'o');
    if (PyBytes_Check(object)) {
        add_items(self, offsetof(PyBytesObject, ob_sval), 1, Py_SIZE(object), "ob_sval", 'x');
        return offsetof(PyBytesObject, ob_sval);
    }
    if (PyUnicode_Check(object) && !PyUnicode_IS_COMPACT_ASCII(object)) {
        add(self, offsetof(PyCompactUnicodeObject, utf8_length), sizeof(Py_ssize_t), "utf8_length", 'n');
        add(self, offsetof(PyCompactUnicodeObject, utf8), sizeof(char *), "utf8", 'x');
    }
    if (PyUnicode_Check(object) && PyUnicode_IS_COMPACT(object)) {
        Py_ssize_t start = (char *)PyUnicode_DATA(object) - (char *)object;
        add_items(self, start, PyUnicode_KIND(object), PyUnicode_GET_LENGTH(object), "data", 'x');
        return start;
    }
    bool is_static_type = PyType_Check(object) && !PyType_HasFeature((PyTypeObject *)object, Py_TPFLAGS_HEAPTYPE);
    return is_static_type ? (Py_ssize_t)sizeof(PyTypeObject) : Py_TYPE(object)->tp_basicsize;
}

static void add_attributes(listing *self)
{
    PyTypeObject *type = Py_TYPE(self->object);
    const int word = sizeof(PyObject *);
    const shape *layout = type->tp_flags & Py_TPFLAGS_MANAGED_DICT ? instance_shape(self->object) : NULL;
    if (type_preheader_size(type)) {
        add(self, -2 * word, word, "weak_list", 'o');
        add(self, -word, word, layout ? "shape" : "dict", layout ? 'x' : 'o');
    }
    for (int i = 0; layout && i < layout->capacity; i++) {
        const char *name = i < layout->count ? PyUnicode_AsUTF8(layout->names[i]) : NULL;
        PyErr_Clear(); /* a name with a surrogate */
        if (i < layout->count)
            add(self, type->tp_basicsize + i * word, word, name ? name : "?", 'o');
        else
            add_text(self, type->tp_basicsize + i * word, word, "(spare)", "");
    }
    for (PyTypeObject *base = type; base; base = base->tp_base) {
        for (const PyMemberDef *each = base->tp_members; each && each->name; each++) {
            char kind = each->type == Py_T_OBJECT_EX || each->type == _Py_T_OBJECT ? 'o'
                        : each->type == Py_T_PYSSIZET                              ? 'n'
                        : each->type == Py_T_DOUBLE                                ? 'd'
                                                                                   : 0;
            if (kind)
                add(self, each->offset, word, each->name, kind);
        }
    }
}

BUILTIN_FUNCTION_O(
    layout, fields, holder,
    "List (offset, size, name, value) for the only item of a list. Where two overlap, the first is right.")
{
    if (!PyList_Check(holder) || PyList_GET_SIZE(holder) != 1)
        return PyErr_Format(PyExc_TypeError, "expected a list of one object");
    listing fields = {PyList_GET_ITEM(holder, 0), PyList_New(0)};
    add_known_fields(&fields);
    Py_ssize_t end = add_variable_part(&fields);
    add_attributes(&fields);
    for (const slot_description *slot = inspect_slots; PyType_Check(fields.object) && slot->name; slot++) {
        if (slot->offset < end)
            add(&fields, slot->offset, sizeof(void *), slot->name, 'x');
    }
    for (Py_ssize_t offset = sizeof(PyObject); offset + 8 <= Py_MIN(end, 4096); offset += 8)
        add(&fields, offset, 8, "", 'x');
    return fields.list;
}

PyMethodDef inspect_layout_functions[] = {BUILTIN_ROW(layout, slots),
                                          BUILTIN_ROW(layout, home),
                                          BUILTIN_ROW(layout, facts),
                                          BUILTIN_ROW(layout, fields),
                                          {0}};
