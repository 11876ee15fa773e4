/* modules/ctypes/data.c: what all instances of C types share: their memory, and what they keep alive. */
#include "modules/ctypes/ctypes.h"

cdata *cdata_new(ctype *type, void *data)
{
    if (!as_ctype((PyObject *)type) || !PyType_IsSubtype((PyTypeObject *)type, &cdata_type))
        return CDATA(PyErr_Format(PyExc_TypeError, "abstract class"));
    type->is_final = true;
    OWNED cdata *self = CDATA(type->base.ht_type.tp_alloc(&type->base.ht_type, 0));
    if (!self)
        return NULL;
    self->owns_data = !data;
    self->data = data ?: &self->room;
    if (!data && (size_t)type->size > sizeof self->room && cdata_resize(self, type->size) < 0)
        return NULL;
    self->size = type->size;
    return CDATA(ref_take(&self));
}

int cdata_resize(cdata *self, Py_ssize_t size)
{
    size_t capacity = self->block ? self->block->capacity : sizeof self->room;
    if ((size_t)size > capacity) {
        capacity = Py_MAX((size_t)size, self->block ? 2 * capacity : 0); /* which bounds the sum of the outgrown */
        cdata_block *block = PyMem_Calloc(1, sizeof *block + capacity);
        if (!block)
            return PyErr_NoMemory(), -1;
        *block = (cdata_block){self->block, capacity};
        self->block = block;
        self->data = memcpy(block->data, self->data, (size_t)self->size);
    } else if (size > self->size) {
        memset(self->data + self->size, 0, (size_t)(size - self->size));
    }
    self->size = size;
    return 0;
}

PyObject *cdata_construct(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    return (PyObject *)cdata_new(CTYPE(type), NULL);
}

static int cdata_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(CDATA(self)->base);
    Py_VISIT(CDATA(self)->objects);
    Py_VISIT(CDATA(self)->lender);
    return 0;
}

static int cdata_clear(PyObject *self)
{
    Py_CLEAR(CDATA(self)->objects);
    Py_CLEAR(CDATA(self)->lender);
    Py_CLEAR(CDATA(self)->base);
    return 0;
}

static void cdata_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    cdata_clear(self);
    for (cdata_block *block = CDATA(self)->block, *next; block; block = next) {
        next = block->outgrown;
        PyMem_Free(block);
    }
    Py_TYPE(self)->tp_free(self);
}

/* The outermost base. One that has parts keeps a dict, keyed by the path to each; any other keeps one object. */
static cdata *keeper_of(cdata *self)
{
    while (self->base)
        self = self->base;
    if (!self->objects)
        self->objects = CTYPE_OF(self)->length ? PyDict_New() : Py_None;
    return self->objects ? self : NULL;
}

PyObject *cdata_kept(cdata *self) { return keeper_of(self) ? Py_NewRef(keeper_of(self)->objects) : NULL; }

static PyObject *path_to(const cdata *self, Py_ssize_t index)
{
    char path[256], *end = path + sprintf(path, "%x", (unsigned)index);
    for (; self->base; self = self->base) {
        if (end + 10 > path + sizeof path)
            return PyErr_Format(PyExc_ValueError, "ctypes object structure too deep");
        end += sprintf(end, ":%x", (unsigned)self->index);
    }
    return PyUnicode_FromString(path);
}

int cdata_keeps_instance(cdata *self, Py_ssize_t index)
{
    cdata *keeper = keeper_of(self);
    OWNED PyObject *key = keeper ? path_to(self, index) : NULL;
    PyObject *kept = key && PyDict_CheckExact(keeper->objects) ? PyDict_GetItemWithError(keeper->objects, key) : NULL;
    return error_occurred() ? -1 : kept && is_cdata(kept);
}

int cdata_keep(cdata *self, Py_ssize_t index, PyObject *new_kept)
{
    OWNED PyObject *kept = new_kept;
    cdata *keeper = kept && kept != Py_None ? keeper_of(self) : NULL;
    if (!keeper)
        return kept == Py_None ? 0 : -1;
    if (!CTYPE_OF(keeper)->length || !PyDict_CheckExact(keeper->objects)) {
        Py_SETREF(keeper->objects, ref_take(&kept));
        return 0;
    }
    OWNED PyObject *key = path_to(self, index);
    return key ? PyDict_SetItem(keeper->objects, key, kept) : -1;
}

PyObject *cdata_load(cdata *owner, Py_ssize_t index, ctype *type, char *place)
{
    if (type->is_plain)
        return scalar_load(type->code, type->is_swapped, place);
    cdata *part = cdata_new(type, place);
    if (part) {
        part->base = CDATA(Py_NewRef(owner));
        part->index = index;
    }
    return (PyObject *)part;
}

/* Returns what must be kept alive. */
static PyObject *store(ctype *type, char *place, PyObject *value)
{
    if (is_cdata(value)) {
        if (PyObject_TypeCheck(value, (PyTypeObject *)type)) {
            memmove(place, CDATA(value)->data, (size_t)Py_MIN(type->size, CDATA(value)->size));
            return cdata_kept(CDATA(value));
        }
        if (type->kind != CTYPE_POINTER || kind_of(value) != CTYPE_ARRAY || CTYPE_OF(value)->element != type->element)
            return PyErr_Format(PyExc_TypeError, "incompatible types, %s instance instead of %s instance",
                                Py_TYPE(value)->tp_name, name_of(type));
        memcpy(place, &CDATA(value)->data, sizeof(void *));
        return Py_BuildValue("(NO)", cdata_kept(CDATA(value)), value);
    }
    if (type->kind == CTYPE_SIMPLE)
        return scalar_store(type->code, type->is_swapped, place, value);
    if (type->kind == CTYPE_POINTER && value == Py_None)
        return scalar_store('P', false, place, value);
    if (!PyTuple_Check(value))
        return PyErr_Format(PyExc_TypeError, "expected %s instance, got %s", name_of(type), Py_TYPE(value)->tp_name);
    OWNED PyObject *instance = stack_check("") < 0 ? NULL : PyObject_CallObject((PyObject *)type, value);
    OWNED PyObject *failure = instance ? NULL : PyErr_GetRaisedException();
    return instance
               ? store(type, place, instance)
               : PyErr_Format(PyExc_RuntimeError, "(%s) %s: %S", name_of(type), Py_TYPE(failure)->tp_name, failure);
}

int cdata_store(cdata *owner, Py_ssize_t index, ctype *type, char *place, PyObject *value)
{
    return cdata_keep(owner, index, store(type, place, value));
}

static int cdata_export(PyObject *self, Py_buffer *view, int flags)
{
    const ctype *type = CTYPE_OF(self), *item = type;
    if (!type->kind || type->size > CDATA(self)->size)
        return error_format(PyExc_BufferError, "the object's class does not fit its memory");
    while (item->kind == CTYPE_ARRAY)
        item = item->element;
    *view = (Py_buffer){CDATA(self)->data, Py_NewRef(self), CDATA(self)->size, item->size,
                        .format = PyBytes_AS_STRING(type->format)};
    if (type->shape) {
        view->shape = (Py_ssize_t *)PyBytes_AS_STRING(type->shape);
        view->ndim = (int)((size_t)PyBytes_GET_SIZE(type->shape) / sizeof(Py_ssize_t));
    }
    return 0;
}

static Py_hash_t cdata_hash(PyObject *self) { return error_format(PyExc_TypeError, "unhashable type"); }

BUILTIN_METHOD_NOARGS(_CData, __ctypes_from_outparam__, "Return what an output parameter gives back.")
{
    return CTYPE_OF(self)->is_plain ? scalar_load(CTYPE_OF(self)->code, CTYPE_OF(self)->is_swapped, CDATA(self)->data)
                                    : Py_NewRef(self);
}

BUILTIN_METHOD_NOARGS(_CData, __reduce__, "Return what pickle needs.")
{
    if (CTYPE_OF(self)->has_pointer)
        return PyErr_Format(PyExc_ValueError, "ctypes objects containing pointers cannot be pickled");
    OWNED PyObject *attributes = PyObject_GetAttr(self, NAME(__dict__));
    return attributes ? Py_BuildValue("(N(O(Oy#)))", PyImport_ImportModuleAttrString("_ctypes", "_unpickle"),
                                      Py_TYPE(self), attributes, CDATA(self)->data, CDATA(self)->size)
                      : NULL;
}

#define _CData___setstate___signature(PARAM, MARK) PARAM(dict, dict) PARAM(str_or_buffer, data) MARK(/)
BUILTIN_METHOD(_CData, __setstate__, "Restore the attributes and the memory.")
{
    memmove(CDATA(self)->data, args.data.buf, (size_t)Py_MIN(args.data.len, CDATA(self)->size));
    OWNED PyObject *attributes = PyObject_GetAttr(self, NAME(__dict__));
    if (attributes && !PyDict_Check(attributes))
        return PyErr_Format(PyExc_TypeError, "%s.__dict__ must be a dictionary, not %T", Py_TYPE(self)->tp_name,
                            attributes);
    return attributes && PyDict_Update(attributes, args.dict) == 0 ? Py_None : NULL;
}

static PyObject *get_class(PyObject *self, void *unused) { return Py_NewRef(Py_TYPE(self)); }

/* The memory must hold the new type. An object's own grows, and that behind a bare address is taken on trust. */
static int set_class(PyObject *object, PyObject *value, void *unused)
{
    cdata *self = CDATA(object);
    ctype *type = value ? as_ctype(value) : NULL;
    if (value && PyType_Check(value) && !type)
        return error_format(PyExc_TypeError, "__class__ assignment: '%s' is not a concrete C type", name_of(value));
    if (type && type->size > self->size) {
        if (self->lender || (self->base && CTYPE_OF(self->base)->kind != CTYPE_POINTER))
            return error_format(PyExc_TypeError, "__class__ assignment: '%s' is larger than the memory of the object",
                                name_of(type));
        if (self->owns_data && cdata_resize(self, type->size) < 0)
            return -1;
        self->size = type->size;
    }
    if (type)
        type->is_final = true;
    PyObject *general = _PyType_Lookup(&PyBaseObject_Type, NAME(__class__));
    return Py_TYPE(general)->tp_descr_set(general, object, value);
}

static PyMethodDef methods[] = {
    BUILTIN_ROW(_CData, __ctypes_from_outparam__),
    BUILTIN_ROW(_CData, __reduce__),
    BUILTIN_ROW(_CData, __setstate__),
    {0},
};

PyTypeObject cdata_type = {
    TYPE_HEAD("_ctypes._CData", cdata),
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = cdata_dealloc,
    .tp_traverse = cdata_traverse,
    .tp_clear = cdata_clear,
    .tp_hash = cdata_hash,
    .tp_as_buffer = &(PyBufferProcs){cdata_export},
    .tp_methods = methods,
    .tp_getset = (PyGetSetDef[]){{"__class__", get_class, set_class}, {0}},
    .tp_members = (PyMemberDef[]){{"_b_base_", _Py_T_OBJECT, offsetof(cdata, base), Py_READONLY},
                                  {"_b_needsfree_", Py_T_INT, offsetof(cdata, owns_data), Py_READONLY},
                                  {"_objects", _Py_T_OBJECT, offsetof(cdata, objects), Py_READONLY},
                                  {0}},
};
