/* modules/ctypes/records.c: structures and unions, and their fields. ctypes._layout decides where the fields go. */
#include "modules/ctypes/ctypes.h"

typedef struct {
    PyObject_HEAD
    PyObject *name;
    ctype *type;
    Py_ssize_t offset, size, index;
    int bit_size, bit_offset; /* 0 and 0 unless it is a bit field */
    bool is_anonymous;
} field_object;

#define FIELD(object) ((field_object *)(object))

static PyObject *field_copy(const field_object *model)
{
    field_object *self = FIELD(PyType_GenericAlloc(&field_type, 0));
    if (self) {
        *self = (field_object){self->ob_base,
                               Py_NewRef(model->name),
                               CTYPE(Py_NewRef(model->type)),
                               model->offset,
                               model->size,
                               model->index,
                               model->bit_size,
                               model->bit_offset};
    }
    return (PyObject *)self;
}

#define CField_new_signature(PARAM, MARK)   \
    MARK(*)                                 \
    PARAM(str, name)                        \
    PARAM(object, type)                     \
    PARAM(ssize, byte_size)                 \
    PARAM(ssize, byte_offset)               \
    PARAM(ssize, index)                     \
    PARAM(truth, _internal_use)             \
    PARAM(ssize_or_none, bit_size, None, 0) \
    PARAM(ssize_or_none, bit_offset, None, 0)
BUILTIN_NEW(CField, "One field of a structure or union.")
{
    ctype *held = as_ctype(args.type);
    if (!args._internal_use)
        return PyErr_Format(PyExc_TypeError, "cannot create %T object", type);
    if (!held)
        return PyErr_Format(PyExc_TypeError, "type of field %R must be a C type", args.name);
    if (args.byte_size != held->size || args.byte_offset < 0)
        return PyErr_Format(PyExc_ValueError, "byte size of field %R (%zd) does not match type size (%zd)", args.name,
                            args.byte_size, held->size);
    if (args.bit_size && (held->kind != CTYPE_SIMPLE || !strchr("bBhHiIlLqQ?v", held->code)))
        return PyErr_Format(PyExc_TypeError, "bit fields not allowed for type %s", name_of(held));
    if (args.bit_size && (args.bit_size < 0 || args.bit_offset < 0 || args.bit_size > 8 * held->size - args.bit_offset))
        return PyErr_Format(PyExc_ValueError, "bit field %R overflows its type (%zd + %zd > %zd)", args.name,
                            args.bit_offset, args.bit_size, 8 * held->size);
    OWNED PyObject *name = PyUnicode_FromObject(args.name);
    return name ? field_copy(&(field_object){{},
                                             name,
                                             held,
                                             args.byte_offset,
                                             args.byte_size,
                                             args.index,
                                             (int)args.bit_size,
                                             (int)args.bit_offset})
                : NULL;
}

static int field_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(FIELD(self)->type);
    return 0;
}

static void field_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    Py_XDECREF(FIELD(self)->name);
    Py_XDECREF(FIELD(self)->type);
    PyObject_GC_Del(self);
}

static char *place_in(field_object *field, PyObject *instance)
{
    if (!is_cdata(instance) || field->offset > CDATA(instance)->size - field->size)
        return (char *)PyErr_Format(PyExc_TypeError, "not a ctype instance");
    return CDATA(instance)->data + field->offset;
}

/* The whole integer that a bit field is part of. */
static uint64_t load_unit(field_object *field, const char *place)
{
    uint64_t unit = 0;
    memcpy(&unit, place, (size_t)field->size);
    return field->type->is_swapped ? __builtin_bswap64(unit) >> (64 - 8 * field->size) : unit;
}

static char text_code(field_object *field)
{
    char code = field->type->kind == CTYPE_ARRAY ? element_code(field->type) : 0;
    return code == 'c' || code == 'u' ? code : 0;
}

static PyObject *field_get(PyObject *self, PyObject *instance, PyObject *owner)
{
    field_object *field = FIELD(self);
    char *place = instance ? place_in(field, instance) : NULL;
    if (!place)
        return instance ? NULL : Py_NewRef(self);
    if (!field->bit_size)
        return text_code(field) ? text_load(text_code(field), place, field->size)
                                : cdata_load(CDATA(instance), field->index, field->type, place);
    uint64_t bits = load_unit(field, place) << (64 - field->bit_offset - field->bit_size);
    bits = Py_ISLOWER(field->type->code) ? (uint64_t)((int64_t)bits >> (64 - field->bit_size))
                                         : bits >> (64 - field->bit_size);
    return scalar_load(field->type->code, false, &bits);
}

static int field_set(PyObject *self, PyObject *instance, PyObject *value)
{
    field_object *field = FIELD(self);
    char *place = place_in(field, instance);
    if (!place || !value)
        return place ? error_format(PyExc_TypeError, "can't delete attribute") : -1;
    if (!field->bit_size)
        return text_code(field) ? text_store(text_code(field), place, field->size, value, true)
                                : cdata_store(CDATA(instance), field->index, field->type, place, value);
    uint64_t bits = 0, mask = UINT64_MAX >> (64 - field->bit_size) << field->bit_offset;
    OWNED PyObject *number = kind_of(value) == CTYPE_SIMPLE ? PyObject_GetAttr(value, NAME(value)) : Py_NewRef(value);
    if (!number || !scalar_store(field->type->code, false, &bits, number))
        return -1;
    uint64_t unit = (load_unit(field, place) & ~mask) | (bits << field->bit_offset & mask);
    unit = field->type->is_swapped ? __builtin_bswap64(unit << (64 - 8 * field->size)) : unit;
    memcpy(place, &unit, (size_t)field->size);
    return 0;
}

static PyObject *field_repr(PyObject *self)
{
    field_object *field = FIELD(self);
    if (!field->bit_size)
        return PyUnicode_FromFormat("<%T %R type=%s, ofs=%zd, size=%zd>", self, field->name, name_of(field->type),
                                    field->offset, field->size);
    return PyUnicode_FromFormat("<%T %R type=%s, ofs=%zd, bit_size=%d, bit_offset=%d>", self, field->name,
                                name_of(field->type), field->offset, field->bit_size, field->bit_offset);
}

static PyObject *get_packed_size(PyObject *self, void *unused)
{
    return PyLong_FromSsize_t(FIELD(self)->bit_size ? FIELD(self)->bit_size << 16 | FIELD(self)->bit_offset
                                                    : FIELD(self)->size);
}
static PyObject *get_is_bitfield(PyObject *self, void *unused) { return bool_from(FIELD(self)->bit_size); }

static PyObject *get_bit_size(PyObject *self, void *unused)
{
    unsigned __int128 bits = (size_t)FIELD(self)->bit_size ?: (unsigned __int128)FIELD(self)->size * 8;
    return PyLong_FromUnsignedNativeBytes(&bits, sizeof bits, Py_ASNATIVEBYTES_NATIVE_ENDIAN);
}

PyTypeObject field_type = {
    TYPE_HEAD("ctypes.CField", field_object),
    .tp_doc = CField_doc,
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_new = CField_new,
    .tp_dealloc = field_dealloc,
    .tp_traverse = field_traverse,
    .tp_repr = field_repr,
    .tp_descr_get = field_get,
    .tp_descr_set = field_set,
    .tp_members = (PyMemberDef[]){{"name", Py_T_OBJECT_EX, offsetof(field_object, name), Py_READONLY},
                                  {"type", Py_T_OBJECT_EX, offsetof(field_object, type), Py_READONLY},
                                  {"offset", Py_T_PYSSIZET, offsetof(field_object, offset), Py_READONLY},
                                  {"byte_offset", Py_T_PYSSIZET, offsetof(field_object, offset), Py_READONLY},
                                  {"byte_size", Py_T_PYSSIZET, offsetof(field_object, size), Py_READONLY},
                                  {"bit_offset", Py_T_INT, offsetof(field_object, bit_offset), Py_READONLY},
                                  {"is_anonymous", Py_T_BOOL, offsetof(field_object, is_anonymous), Py_READONLY},
                                  {0}},
    .tp_getset =
        (PyGetSetDef[]){{"size", get_packed_size}, {"bit_size", get_bit_size}, {"is_bitfield", get_is_bitfield}, {0}},
};

/* The types. */

/* Gives `type` the fields of an anonymous member, and those of the anonymous members of that. Each gets an index
 * that no other field has, or else storing to one would release what the other points to. */
static int lift_fields(PyObject *type, const ctype *member, Py_ssize_t offset)
{
    static Py_ssize_t last_index = -1;
    if (!member->fields || stack_check("") < 0)
        return member->fields ? -1
                              : error_format(PyExc_AttributeError, "type object '%s' has no attribute '_fields_'",
                                             name_of(member));
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(member->fields); i++) {
        field_object inner = *FIELD(PyTuple_GET_ITEM(member->fields, i));
        inner.offset += offset;
        inner.index = --last_index;
        OWNED PyObject *lifted = inner.is_anonymous ? NULL : field_copy(&inner);
        if (inner.is_anonymous ? lift_fields(type, inner.type, inner.offset) < 0
                               : !lifted || PyObject_SetAttr(type, inner.name, lifted) < 0)
            return -1;
    }
    return 0;
}

static int lift_anonymous(PyObject *type)
{
    OWNED PyObject *given = NULL;
    if (PyObject_GetOptionalAttr(type, NAME(_anonymous_), &given) <= 0)
        return error_occurred() ? -1 : 0;
    OWNED PyObject *names = PySequence_Check(given) ? PySequence_Tuple(given)
                                                    : PyErr_Format(PyExc_TypeError, "_anonymous_ must be a sequence");
    for (Py_ssize_t i = 0; names && i < PyTuple_GET_SIZE(names); i++) {
        OWNED PyObject *field = PyObject_GetAttr(type, PyTuple_GET_ITEM(names, i));
        if (field && !Py_IS_TYPE(field, &field_type))
            return error_format(PyExc_AttributeError, "'%U' is specified in _anonymous_ but not in _fields_",
                                PyTuple_GET_ITEM(names, i));
        if (!field || lift_fields(type, FIELD(field)->type, FIELD(field)->offset) < 0)
            return -1;
        FIELD(field)->is_anonymous = true;
    }
    return names ? 0 : -1;
}

/* Describes the record to libffi as one part for each eight bytes, which is all that the x86-64 convention looks at. */
static void describe_for_calls(ctype *self)
{
    self->ffi =
        (ffi_type){(size_t)self->size, (unsigned short)Py_MAX(self->alignment, 1), FFI_TYPE_STRUCT, self->ffi_parts};
    memset(self->ffi_parts, 0, sizeof self->ffi_parts);
    bool is_long_double =
        self->size == 16 && self->length == 1 && FIELD(PyTuple_GET_ITEM(self->fields, 0))->type->code == 'g';
    for (int i = 0; i < (self->size > 8 && !is_long_double ? 2 : 1); i++) {
        bool is_integer = self->size > 16 || self->integer_bytes >> 8 * i & 0xff;
        self->ffi_parts[i] = scalar_ffi_type(is_long_double            ? 'g'
                                             : is_integer              ? 'Q'
                                             : self->size - 8 * i <= 4 ? 'f'
                                                                       : 'd');
    }
}

static Py_ssize_t size_attribute(PyObject *layout, PyObject *name)
{
    OWNED PyObject *number = PyObject_GetAttr(layout, name);
    return number ? PyLong_AsSsize_t(number) : -1;
}

static int lay_out(PyObject *self, PyObject *declared)
{
    ctype *type = CTYPE(self), *base = as_ctype((PyObject *)type->base.ht_type.tp_base);
    if (type->is_final || !type->kind)
        return error_format(type->kind ? PyExc_AttributeError : PyExc_TypeError,
                            type->kind ? "_fields_ is final" : "ctypes state is not initialized");
    OWNED PyObject *function = PyImport_ImportModuleAttrString("ctypes._layout", "get_layout");
    OWNED PyObject *layout =
        function ? PyObject_CallFunction(function, "OOpO", self, declared, PyObject_TypeCheck(self, &struct_metatype),
                                         base ? (PyObject *)base : Py_None)
                 : NULL;
    Py_ssize_t size = layout ? size_attribute(layout, NAME(size)) : -1,
               alignment = size < 0 ? -1 : size_attribute(layout, NAME(align));
    OWNED PyObject *text = alignment < 0 ? NULL : PyObject_GetAttr(layout, NAME(format_spec));
    OWNED PyObject *format = text ? PyUnicode_AsUTF8String(text) : NULL;
    OWNED PyObject *listed = format ? PyObject_GetAttr(layout, NAME(fields)) : NULL;
    OWNED PyObject *own = listed ? PySequence_Tuple(listed) : NULL;
    OWNED PyObject *all = own && base && base->fields ? PySequence_Concat(base->fields, own) : Py_XNewRef(own);
    for (Py_ssize_t i = 0; all && i < PyTuple_GET_SIZE(own); i++) {
        field_object *field = FIELD(PyTuple_GET_ITEM(own, i));
        if (!Py_IS_TYPE(field, &field_type))
            return error_format(PyExc_TypeError, "fields must be of type CField, got %T", field);
        field->type->is_final = true;
        if (type->is_final)
            return error_format(PyExc_AttributeError, "Structure or union cannot contain itself");
        field->index = PyTuple_GET_SIZE(all) - PyTuple_GET_SIZE(own) + i;
        type->has_pointer |= field->type->has_pointer;
        type->integer_bytes |= field->offset < 16 ? (uint16_t)(field->type->integer_bytes << field->offset) : 0;
        if (PyObject_SetAttr(self, field->name, (PyObject *)field) < 0)
            return -1;
    }
    if (!all || type->is_final)
        return all ? error_format(PyExc_AttributeError, "_fields_ is final") : -1;
    type->is_final = true;
    type->size = size;
    type->alignment = alignment;
    type->length = PyTuple_GET_SIZE(all);
    Py_XSETREF(type->format, ref_take(&format));
    Py_XSETREF(type->fields, ref_take(&all));
    describe_for_calls(type);
    return lift_anonymous(self);
}

static int record_type_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    ctype *type = CTYPE(self), *base = as_ctype((PyObject *)type->base.ht_type.tp_base);
    if (ctype_begin(self, args, kwargs) < 0)
        return -1;
    if (PyDict_GetItem(type->base.ht_type.tp_dict, NAME(_abstract_)))
        return 0;
    if (!(type->format = base ? Py_NewRef(base->format) : PyBytes_FromString("B")))
        return -1;
    type->kind = CTYPE_RECORD;
    if (base) {
        base->is_final = true;
        type->size = base->size;
        type->alignment = base->alignment;
        type->length = base->fields ? base->length : 0;
        type->has_pointer = base->has_pointer;
        type->integer_bytes = base->integer_bytes;
        type->fields = Py_XNewRef(base->fields);
    }
    describe_for_calls(type);
    OWNED PyObject *declared = Py_XNewRef(PyDict_GetItem(type->base.ht_type.tp_dict, NAME(_fields_)));
    return declared ? PyObject_SetAttr(self, NAME(_fields_), declared) : 0;
}

static int record_type_setattro(PyObject *self, PyObject *name, PyObject *value)
{
    if (value && PyUnicode_Check(name) && PyUnicode_EqualToUTF8(name, "_fields_") && lay_out(self, value) < 0)
        return -1;
    return PyType_Type.tp_setattro(self, name, value);
}

PyTypeObject struct_metatype = {METATYPE_HEAD("PyCStructType"), .tp_init = record_type_init,
                                .tp_setattro = record_type_setattro};
PyTypeObject union_metatype = {METATYPE_HEAD("UnionType"), .tp_init = record_type_init,
                               .tp_setattro = record_type_setattro};

static int record_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    OWNED PyObject *fields = Py_XNewRef(CTYPE_OF(self)->fields);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(args); i++) {
        if (!fields || i >= PyTuple_GET_SIZE(fields))
            return error_format(PyExc_TypeError, "too many initializers");
        PyObject *name = FIELD(PyTuple_GET_ITEM(fields, i))->name;
        if (kwargs && PyDict_GetItem(kwargs, name))
            return error_format(PyExc_TypeError, "duplicate values for field %R", name);
        if (PyObject_SetAttr(self, name, PyTuple_GET_ITEM(args, i)) < 0)
            return -1;
    }
    PyObject *name, *value;
    for (Py_ssize_t at = 0; kwargs && PyDict_Next(kwargs, &at, &name, &value);) {
        if (PyObject_SetAttr(self, name, value) < 0)
            return -1;
    }
    return 0;
}

ctype struct_base = {
    {{CDATA_HEAD(struct_metatype, "Structure", cdata), .tp_new = cdata_construct, .tp_init = record_init}}};
ctype union_base = {{{CDATA_HEAD(union_metatype, "Union", cdata), .tp_new = cdata_construct, .tp_init = record_init}}};
