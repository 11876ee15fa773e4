/* model/slots/table.c: derives a native type's special methods from its slots, and a class's slots from its methods. */
#include "model/slots/table.h"

#include "model/type/internal.h"
#include "types/dict/dict.h"
#include "types/str/str.h"

#define AT(place) offsetof(PyHeapTypeObject, place)
#define ROW(place, name, dispatcher, wrapper, least, most, parameters, doc)                                        \
    {                                                                                                              \
        "__" name "__", AT(place), dispatcher, _Py_FUNC_CAST(wrapperfunc, wrapper),                                \
            "__" name "__($self" parameters ")\n--\n\n" doc ".", least << ROW_LEAST_SHIFT | most << ROW_MOST_SHIFT \
    }
#define ROW0(place, name, dispatcher, wrapper, doc) ROW(place, name, dispatcher, wrapper, 0, 0, ", /", doc)
#define ROW1(place, name, dispatcher, wrapper, parameter, doc) \
    ROW(place, name, dispatcher, wrapper, 1, 1, ", " parameter ", /", doc)
#define ROW2(place, name, dispatcher, wrapper, parameter, doc) \
    ROW(place, name, dispatcher, wrapper, 2, 2, ", " parameter ", value, /", doc)
#define ROW_ANY(place, name, dispatcher, doc) ROW(place, name, dispatcher, NULL, 0, 0, ", /, *args, **kwargs", doc)
#define ROW_POWER(slot, name, dispatcher, wrapper, doc) \
    ROW(as_number.slot, name, dispatcher, wrapper, 1, 2, ", value, mod=None, /", doc)
#define COMPARISON(stem, operator) \
    ROW1(ht_type.tp_richcompare, #stem, dispatch_compare, wrap_##stem, "value", "Give self " operator" value")
#define UNARY(place, stem, meaning) ROW0(place, #stem, dispatch_##stem, wrap_unary, "Give " meaning),
#define BINARY(slot, stem, operator)                                                                                   \
    ROW1(as_number.nb_##slot, #stem, dispatch_##stem, wrap_binary, "value", "Give self " operator" value"),            \
        ROW1(as_number.nb_##slot, "r" #stem, dispatch_##stem, wrap_reflected, "value", "Give value " operator" self"), \
        ROW1(as_number.nb_inplace_##slot, "i" #stem, dispatch_i##stem, wrap_binary, "value",                           \
             "Do self " operator"= value"),

/* The rows of one slot are adjacent. Where two slots have one name, the earlier provides the wrapper. */
static slot_row rows[] = {
    ROW0(ht_type.tp_repr, "repr", dispatch_repr, wrap_unary, "Give repr(self)"),
    ROW0(ht_type.tp_hash, "hash", dispatch_hash, wrap_size, "Give hash(self)"),
    ROW_ANY(ht_type.tp_call, "call", dispatch_call, "Call self"),
    ROW1(ht_type.tp_getattro, "getattribute", dispatch_getattribute, wrap_binary, "name", "Give getattr(self, name)"),
    {"__getattr__", AT(ht_type.tp_getattro), dispatch_getattribute},
    ROW2(ht_type.tp_setattro, "setattr", dispatch_setattr, wrap_setattr, "name", "Do setattr(self, name, value)"),
    ROW1(ht_type.tp_setattro, "delattr", dispatch_setattr, wrap_setattr, "name", "Do delattr(self, name)"),
    COMPARISON(lt, "<"),
    COMPARISON(le, "<="),
    COMPARISON(eq, "=="),
    COMPARISON(ne, "!="),
    COMPARISON(gt, ">"),
    COMPARISON(ge, ">="),
    ROW0(ht_type.tp_iter, "iter", dispatch_iter, wrap_unary, "Give iter(self)"),
    ROW0(ht_type.tp_iternext, "next", dispatch_next, wrap_next, "Give next(self)"),
    ROW(ht_type.tp_descr_get, "get", dispatch_get, wrap_get, 1, 2, ", instance, owner=None, /",
        "Read this attribute of the instance"),
    ROW2(ht_type.tp_descr_set, "set", dispatch_set, wrap_assign, "instance", "Assign this attribute of the instance"),
    ROW1(ht_type.tp_descr_set, "delete", dispatch_set, wrap_assign, "instance",
         "Delete this attribute of the instance"),
    ROW_ANY(ht_type.tp_init, "init", dispatch_init, "Set up a new instance"),
    {"__new__", AT(ht_type.tp_new), dispatch_new},
    ROW0(ht_type.tp_finalize, "del", dispatch_del, wrap_del, "Clean up before the object is destroyed"),
    ROW1(as_buffer.bf_getbuffer, "buffer", dispatch_buffer, wrap_buffer, "flags",
         "Give a memoryview of the object's memory"),
    ROW1(as_buffer.bf_releasebuffer, "release_buffer", dispatch_release_buffer, wrap_release_buffer, "buffer",
         "Release a view of the object's memory"),
    // clang-format off
    EACH_UNARY_SLOT(UNARY)
    EACH_BINARY_OPERATOR(BINARY)
    ROW0(as_number.nb_bool, "bool", dispatch_bool, wrap_truth, "Give bool(self)"),
    // clang-format on
    ROW1(as_number.nb_divmod, "divmod", dispatch_divmod, wrap_binary, "value", "Give divmod(self, value)"),
    ROW1(as_number.nb_divmod, "rdivmod", dispatch_divmod, wrap_reflected, "value", "Give divmod(value, self)"),
    ROW_POWER(nb_power, "pow", dispatch_pow, wrap_power, "Give pow(self, value, mod)"),
    ROW_POWER(nb_power, "rpow", dispatch_pow, wrap_reflected_power, "Give pow(value, self, mod)"),
    ROW(as_number.nb_inplace_power, "ipow", dispatch_ipow, wrap_power, 1, 2, ", value, /", "Do self **= value"),
    ROW0(as_mapping.mp_length, "len", dispatch_len, wrap_size, "Give len(self)"),
    ROW1(as_mapping.mp_subscript, "getitem", dispatch_getitem, wrap_binary, "key", "Give self[key]"),
    ROW2(as_mapping.mp_ass_subscript, "setitem", dispatch_setitem, wrap_assign, "key", "Do self[key] = value"),
    ROW1(as_mapping.mp_ass_subscript, "delitem", dispatch_setitem, wrap_assign, "key", "Do del self[key]"),
    ROW0(as_sequence.sq_length, "len", dispatch_len, wrap_size, "Give len(self)"),
    ROW1(as_sequence.sq_item, "getitem", dispatch_item, wrap_item, "key", "Give self[key]"),
    ROW2(as_sequence.sq_ass_item, "setitem", dispatch_assign_item, wrap_assign_item, "key", "Do self[key] = value"),
    ROW1(as_sequence.sq_ass_item, "delitem", dispatch_assign_item, wrap_assign_item, "key", "Do del self[key]"),
    ROW1(as_sequence.sq_contains, "contains", dispatch_contains, wrap_contains, "key", "Give key in self"),
    /* A class serves these through the number slots. */
    ROW1(as_sequence.sq_concat, "add", NULL, wrap_binary, "value", "Give self + value"),
    ROW1(as_sequence.sq_repeat, "mul", NULL, wrap_repeat, "value", "Give self * value"),
    ROW1(as_sequence.sq_repeat, "rmul", NULL, wrap_repeat, "value", "Give value * self"),
    ROW1(as_sequence.sq_inplace_concat, "iadd", NULL, wrap_binary, "value", "Do self += value"),
    ROW1(as_sequence.sq_inplace_repeat, "imul", NULL, wrap_repeat, "value", "Do self *= value"),
    {0},
};

const slot_row *slot_rows(void) { return rows; }

/* The rows by name: chains of row numbers plus one, from buckets that the address of the name picks. */
static uint8_t buckets[256], next_in_bucket[COUNT_OF(rows)];

static uint8_t *bucket_of(PyObject *name) { return &buckets[(uintptr_t)name * 0x9E3779B97F4A7C15u >> 56]; }

#define EACH_ROW_NAMED(row, name)                                                         \
    for (unsigned number = *bucket_of(name); number; number = next_in_bucket[number - 1]) \
        for (const slot_row *row = &rows[number - 1]; row && row->name_strobj == (name); row = NULL)

void slots_init(void)
{
    for (size_t i = COUNT_OF(rows) - 1; i-- > 0;) {
        uint8_t *bucket = bucket_of(str_intern_constant(&rows[i].name_strobj, rows[i].name));
        next_in_bucket[i] = *bucket;
        *bucket = (uint8_t)(i + 1);
    }
}

void **slot_address(PyTypeObject *type, int offset)
{
#define IN_TABLE(table)           \
    if (offset >= (int)AT(table)) \
    return type->tp_##table ? (void **)((char *)type->tp_##table + (offset - AT(table))) : NULL
    if (offset < (int)AT(as_async))
        return (void **)((char *)type + offset);
    IN_TABLE(as_buffer);
    IN_TABLE(as_sequence);
    IN_TABLE(as_mapping);
    IN_TABLE(as_number);
    IN_TABLE(as_async);
    UNREACHABLE();
}

int slots_add_wrappers(PyTypeObject *type)
{
    PyTypeObject *base = type->tp_flags & _Py_TPFLAGS_STATIC_BUILTIN ? type->tp_base : NULL;
    bool has_tables =
        type->tp_as_number || type->tp_as_sequence || type->tp_as_mapping || type->tp_as_async || type->tp_as_buffer;
    for (slot_row *row = rows; row->name; row++) {
        void *function = row->offset < (int)AT(as_async) ? *(void **)((char *)type + row->offset)
                         : has_tables                    ? slot_value(type, row->offset)
                                                         : NULL;
        if (!function || !row->doc ||
            (base && function == slot_value(base, row->offset) && function != PyObject_HashNotImplemented))
            continue;
        OWNED PyObject *method =
            function == PyObject_HashNotImplemented ? Py_None : PyDescr_NewWrapper(type, row, function);
        if (!method || PyDict_SetDefaultRef(type->tp_dict, row->name_strobj, method, NULL) < 0)
            return -1;
    }
    return 0;
}

/* If `method` is a native type's own method for `row`, finds the function to use in its place, which may be NULL. */
static bool native_function(PyTypeObject *type, const slot_row *row, PyObject *method, void **function)
{
    if (row->offset == AT(ht_type.tp_hash) && method == Py_None) {
        *function = PyObject_HashNotImplemented;
        return true;
    }
    if (row->offset == AT(ht_type.tp_new)) {
        *function = type->tp_base->tp_new;
        return PyCFunction_CheckExact(method) && ((PyCFunctionObject *)method)->m_ml == &native_new_method;
    }
    bool is_wrapper = Py_IS_TYPE(method, &PyWrapperDescr_Type);
    bool is_shortcut =
        Py_IS_TYPE(method, &PyMethodDescr_Type) && ((PyMethodDescrObject *)method)->d_method->ml_flags & METH_COEXIST;
    if (!(is_wrapper || is_shortcut) || PyDescr_NAME(method) != row->name_strobj ||
        !PyType_IsSubtype(type, PyDescr_TYPE(method)))
        return false;
    PyWrapperDescrObject *wrapper = (PyWrapperDescrObject *)method;
    /* A sequence's += serves the number slot too, or a subclass's __add__ would be asked before it. */
    bool fits = is_wrapper && (wrapper->d_base->offset == row->offset || row->offset == AT(as_number.nb_inplace_add));
    *function = fits ? wrapper->d_wrapped : slot_value(PyDescr_TYPE(method), row->offset);
    return is_wrapper || *function;
}

static bool has_generic_getattribute(PyTypeObject *type)
{
    PyWrapperDescrObject *found = (PyWrapperDescrObject *)type_lookup(type, NAME(__getattribute__));
    return found && Py_IS_TYPE(found, &PyWrapperDescr_Type) && found->d_wrapped == PyObject_GenericGetAttr;
}

void slots_prepare_kind(PyTypeObject *type, const void *get, const void *set)
{
    if (type->_tp_traits & TYPE_KIND_IS_RELIED_ON && (!get != !type->tp_descr_get || !set != !type->tp_descr_set)) {
        type->_tp_traits &= ~TYPE_KIND_IS_RELIED_ON;
        PyType_Modified(&PyBaseObject_Type);
    }
}

/* Sets the slot whose rows start at `first`: to the native function that all its methods come from, if there is one,
 * and otherwise to its dispatcher. */
static void refresh_slot(PyTypeObject *type, const slot_row *first)
{
    void *chosen = NULL;
    for (const slot_row *row = first; row->offset == first->offset; row++) {
        PyObject *method = type_lookup(type, row->name_strobj);
        void *function;
        if (method && (!native_function(type, row, method, &function) || (chosen && function && chosen != function))) {
            chosen = first->function;
            break;
        }
        if (method && function)
            chosen = function;
    }
    if (first->offset == AT(ht_type.tp_iternext) && !chosen)
        chosen = iterator_next_missing;
    else if (first->offset == AT(ht_type.tp_hash) && !chosen) /* a custom MRO may leave out `object` */
        chosen = PyObject_HashNotImplemented;
    else if (chosen == dispatch_getattribute && has_generic_getattribute(type))
        chosen = dispatch_getattr_hook;
    if (chosen == dispatch_call) /* the flag may have come from one base and the slot from another */
        type->tp_flags &= ~Py_TPFLAGS_HAVE_VECTORCALL;
    void **slot = slot_address(type, first->offset);
    if (!slot || *slot == chosen)
        return;
    if (first->offset == AT(ht_type.tp_call))
        type->tp_flags &= ~Py_TPFLAGS_HAVE_VECTORCALL;
    slots_prepare_kind(type, first->offset == AT(ht_type.tp_descr_get) ? chosen : (void *)type->tp_descr_get,
                       first->offset == AT(ht_type.tp_descr_set) ? chosen : (void *)type->tp_descr_set);
    *slot = chosen;
}

static const slot_row *first_row_of_slot(const slot_row *row)
{
    while (row > rows && row[-1].offset == row->offset)
        row--;
    return row;
}

/* Refreshes the slots that `name` serves, or all of them if it is NULL. */
static void refresh(PyTypeObject *type, PyObject *name)
{
    for (const slot_row *row = rows; !name && row->name; row++) {
        if (row == first_row_of_slot(row))
            refresh_slot(type, row);
    }
    EACH_ROW_NAMED(row, name)
        refresh_slot(type, first_row_of_slot(row));
}

static bool is_slot_name(PyObject *name)
{
    EACH_ROW_NAMED(row, name)
        return true;
    return false;
}

/* True if the bases' slots are known to match their methods, so that most of what was inherited is right already. */
static bool has_regular_bases(PyTypeObject *type)
{
    bool is_regular = !(type->_tp_traits & TYPE_HAS_CUSTOM_MRO);
    for (Py_ssize_t i = 0; is_regular && i < PyTuple_GET_SIZE(type->tp_bases); i++) {
        PyTypeObject *base = type_at(type->tp_bases, i);
        is_regular = base->tp_flags & _Py_TPFLAGS_STATIC_BUILTIN ||
                     (base->_tp_traits & (TYPE_IS_CLASS | TYPE_HAS_CUSTOM_MRO)) == TYPE_IS_CLASS;
    }
    return is_regular;
}

/* With several bases, only the MRO can settle a slot that any ancestor has changed from that of `object`. */
static void refresh_contested(PyTypeObject *type)
{
    for (const slot_row *row = rows; row->name; row++) {
        if (row != first_row_of_slot(row))
            continue;
        void *plain = slot_value(&PyBaseObject_Type, row->offset);
        bool is_contested = slot_value(type, row->offset) != plain;
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(type->tp_bases); i++)
            is_contested |= slot_value(type_at(type->tp_bases, i), row->offset) != plain;
        if (is_contested)
            refresh_slot(type, row);
    }
}

NOINLINE void slots_fill_class(PyTypeObject *type)
{
    bool is_regular = has_regular_bases(type);
    Py_ssize_t position = 0;
    for (dict_entry *entry; is_regular && (entry = dict_next(type->tp_dict, &position));) {
        is_regular = PyUnicode_CheckExact(entry->key) && str_is_interned(entry->key);
        if (is_regular)
            refresh(type, entry->key);
    }
    if (!is_regular)
        refresh(type, NULL);
    else if (PyTuple_GET_SIZE(type->tp_bases) > 1)
        refresh_contested(type);
    if (type->tp_as_sequence->sq_inplace_concat)
        refresh(type, NAME(__iadd__));
    if (!type->tp_iternext)
        type->tp_iternext = iterator_next_missing;
}

int slots_refresh_below(PyTypeObject *type, PyObject *name)
{
    if (name && !is_slot_name(name))
        return 0;
    refresh(type, name);
    OWNED PyObject *subclasses = stack_check(" while updating subclasses") < 0 ? NULL : type_subclasses(type);
    for (Py_ssize_t i = 0; subclasses && i < PyList_GET_SIZE(subclasses); i++) {
        if (slots_refresh_below((PyTypeObject *)PyList_GET_ITEM(subclasses, i), name) < 0)
            return -1;
    }
    return subclasses ? 0 : -1;
}
