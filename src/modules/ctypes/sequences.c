/* modules/ctypes/sequences.c: arrays and pointers, the C types that are indexed. */
#include "modules/ctypes/ctypes.h"

/* Runs of char and wchar_t read as bytes and str. */
static PyObject *load_slice(PyObject *self, ssizeargfunc load_item, const char *data, Py_ssize_t start, Py_ssize_t step,
                            Py_ssize_t count)
{
    char code = element_code(CTYPE_OF(self));
    if (code != 'c' && code != 'u') {
        OWNED PyObject *list = PyList_New(count);
        for (Py_ssize_t i = 0; list && i < count; i++) {
            if (!(PyList_GET_ITEM(list, i) = load_item(self, start + i * step)))
                return NULL;
        }
        return ref_take(&list);
    }
    Py_ssize_t size = CTYPE_OF(self)->element->size;
    OWNED PyObject *bytes = count > PY_SSIZE_T_MAX / size
                                ? PyErr_NoMemory()
                                : PyBytes_FromStringAndSize(step == 1 ? data + start * size : NULL, count * size);
    for (Py_ssize_t i = 0; bytes && step != 1 && i < count; i++)
        memcpy(PyBytes_AS_STRING(bytes) + i * size, data + (start + i * step) * size, (size_t)size);
    return bytes && code == 'u' ? PyUnicode_FromWideChar((wchar_t *)PyBytes_AS_STRING(bytes), count) : ref_take(&bytes);
}

/* Arrays. */

static PyObject *get_text(PyObject *self, void *unused)
{
    return text_load(element_code(CTYPE_OF(self)), CDATA(self)->data, CDATA(self)->size);
}
static PyObject *get_raw(PyObject *self, void *unused)
{
    return PyBytes_FromStringAndSize(CDATA(self)->data, CDATA(self)->size);
}

static int set_text(PyObject *self, PyObject *value, void *unused)
{
    return value ? text_store(element_code(CTYPE_OF(self)), CDATA(self)->data, CDATA(self)->size, value, false)
                 : error_format(PyExc_TypeError, "can't delete attribute");
}

static int set_raw(PyObject *self, PyObject *value, void *unused)
{
    Py_buffer view;
    if (!value || PyObject_GetBuffer(value, &view, PyBUF_SIMPLE) < 0)
        return value ? -1 : error_format(PyExc_AttributeError, "cannot delete attribute");
    bool fits = view.len <= CDATA(self)->size;
    if (fits)
        memmove(CDATA(self)->data, view.buf, (size_t)view.len);
    PyBuffer_Release(&view);
    return fits ? 0 : error_format(PyExc_ValueError, "byte string too long");
}

static int add_text_properties(PyObject *self, char code)
{
    static PyGetSetDef properties[] = {{"value", get_text, set_text}, {"raw", get_raw, set_raw}};
    for (int i = 0; i < (code == 'c' ? 2 : code == 'u'); i++) {
        OWNED PyObject *descriptor = PyDescr_NewGetSet((PyTypeObject *)self, &properties[i]);
        if (!descriptor || PyObject_SetAttrString(self, properties[i].name, descriptor) < 0)
            return -1;
    }
    return 0;
}

static Py_ssize_t read_length(PyObject *self)
{
    OWNED PyObject *number = ctype_require(self, NAME(_length_), "class must define a '_length_' attribute");
    if (!number || !PyLong_Check(number))
        return number ? error_format(PyExc_TypeError, "The '_length_' attribute must be an integer") : -1;
    if (PyLong_IsNegative(number))
        return error_format(PyExc_ValueError, "The '_length_' attribute must not be negative");
    Py_ssize_t length = PyLong_AsSsize_t(number);
    return length < 0 ? error_format(PyExc_OverflowError, "The '_length_' attribute is too large") : length;
}

static int array_type_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    Py_ssize_t length = ctype_begin(self, args, kwargs) < 0 ? -1 : read_length(self), size;
    OWNED PyObject *given =
        length < 0 ? NULL : ctype_require(self, NAME(_type_), "class must define a '_type_' attribute");
    ctype *type = CTYPE(self), *element = given ? as_ctype(given) : NULL;
    if (!element)
        return given ? error_format(PyExc_TypeError, "_type_ must have storage info") : -1;
    if (__builtin_mul_overflow(element->size, length, &size))
        return error_format(PyExc_OverflowError, "array too large");
    Py_XSETREF(type->shape, PyBytes_FromStringAndSize((char *)&length, sizeof length));
    if (element->shape)
        PyBytes_Concat(&type->shape, element->shape);
    if (!type->shape || ctype_finish(type, CTYPE_ARRAY, 'P', Py_NewRef(element->format)) < 0)
        return -1;
    type->element = CTYPE(ref_take(&given));
    element->is_final = true;
    type->size = size;
    type->length = length;
    type->alignment = element->alignment;
    type->has_pointer = element->has_pointer;
    type->integer_bytes = 0;
    for (Py_ssize_t at = 0; at < Py_MIN(size, 16); at += element->size)
        type->integer_bytes |= (uint16_t)(element->integer_bytes << at);
    return add_text_properties(self, element_code(type));
}

PyTypeObject array_metatype = {METATYPE_HEAD("PyCArrayType"), .tp_init = array_type_init};

/* The memory is too small only if object's own descriptor has been used to set __class__. */
static Py_ssize_t array_length(PyObject *self)
{
    return CTYPE_OF(self)->size <= CDATA(self)->size ? CTYPE_OF(self)->length : 0;
}

static char *array_place(PyObject *self, Py_ssize_t index)
{
    return index >= 0 && index < array_length(self) ? CDATA(self)->data + index * CTYPE_OF(self)->element->size
                                                    : (char *)PyErr_Format(PyExc_IndexError, "invalid index");
}

static PyObject *array_item(PyObject *self, Py_ssize_t index)
{
    char *place = array_place(self, index);
    return place ? cdata_load(CDATA(self), index, CTYPE_OF(self)->element, place) : NULL;
}

static int array_set_item(PyObject *self, Py_ssize_t index, PyObject *value)
{
    char *place = value ? array_place(self, index)
                        : (char *)PyErr_Format(PyExc_TypeError, "Array does not support item deletion");
    return place ? cdata_store(CDATA(self), index, CTYPE_OF(self)->element, place, value) : -1;
}

/* Returns the number of items that a slice picks, or 1 for an index. */
static Py_ssize_t array_pick(PyObject *self, PyObject *key, Py_ssize_t *start, Py_ssize_t *step)
{
    Py_ssize_t stop;
    if (PySlice_Check(key))
        return PySlice_Unpack(key, start, &stop, step) < 0
                   ? -1
                   : PySlice_AdjustIndices(array_length(self), start, &stop, *step);
    if (!PyIndex_Check(key))
        return error_format(PyExc_TypeError, "indices must be integers");
    *start = PyNumber_AsSsize_t(key, PyExc_IndexError);
    *start += *start < 0 ? array_length(self) : 0;
    return error_occurred() ? -1 : 1;
}

static PyObject *array_subscript(PyObject *self, PyObject *key)
{
    Py_ssize_t start, step, count = array_pick(self, key, &start, &step);
    return count < 0            ? NULL
           : PySlice_Check(key) ? load_slice(self, array_item, CDATA(self)->data, start, step, count)
                                : array_item(self, start);
}

static int array_assign(PyObject *self, PyObject *key, PyObject *value)
{
    Py_ssize_t start = 0, step, count = value ? array_pick(self, key, &start, &step) : 0;
    if (count < 0 || !value || !PySlice_Check(key))
        return count < 0 ? -1 : array_set_item(self, start, value);
    if (PySequence_Size(value) != count)
        return error_format(PyExc_ValueError, "Can only assign sequence of same size");
    for (Py_ssize_t i = 0; i < count; i++) {
        OWNED PyObject *item = PySequence_GetItem(value, i);
        if (!item || array_set_item(self, start + i * step, item) < 0)
            return -1;
    }
    return 0;
}

static int array_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(args); i++) {
        if (PySequence_SetItem(self, i, PyTuple_GET_ITEM(args, i)) < 0)
            return -1;
    }
    return 0;
}

ctype array_base = {{{
    CDATA_HEAD(array_metatype, "Array", cdata),
    .tp_new = cdata_construct,
    .tp_init = array_init,
    .tp_as_sequence =
        &(PySequenceMethods){.sq_length = array_length, .sq_item = array_item, .sq_ass_item = array_set_item},
    .tp_as_mapping = &(PyMappingMethods){array_length, array_subscript, array_assign},
    .tp_methods = (PyMethodDef[]){CLASS_GETITEM_ROW, {0}},
}}};

/* Pointers. Part 0 keeps what the target keeps, and part 1 the target itself, so item 1 may need another number. */

enum { TARGET_PART = 1, SECOND_ITEM_PART = INT_MIN };

static PyObject *pointer_format(const ctype *element)
{
    PyObject *format = PyBytes_FromString("&");
    const Py_ssize_t *shape = element->shape ? (Py_ssize_t *)PyBytes_AS_STRING(element->shape) : NULL;
    for (size_t i = 0, count = shape ? (size_t)PyBytes_GET_SIZE(element->shape) / sizeof *shape : 0; i < count; i++)
        PyBytes_ConcatAndDel(&format, PyBytes_FromFormat("%c%zd%s", i ? ',' : '(', shape[i], i + 1 < count ? "" : ")"));
    PyBytes_Concat(&format, element->format);
    return format;
}

static int point_to(PyObject *self, PyObject *target)
{
    ctype *element = as_ctype(target);
    if (!element)
        return error_format(PyExc_TypeError,
                            PyType_Check(target) ? "_type_ must have storage info" : "_type_ must be a type");
    Py_XSETREF(CTYPE(self)->element, CTYPE(Py_NewRef(element)));
    element->pointer_type = element->pointer_type ?: Py_NewRef(self);
    return 0;
}

static int pointer_type_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    OWNED PyObject *target = NULL;
    if (ctype_begin(self, args, kwargs) < 0 || PyObject_GetOptionalAttr(self, NAME(_type_), &target) < 0 ||
        (target && point_to(self, target) < 0))
        return -1;
    CTYPE(self)->length = 1;
    return ctype_finish(CTYPE(self), CTYPE_POINTER, 'P',
                        target ? pointer_format(CTYPE(target)) : PyBytes_FromString("B"));
}

BUILTIN_METHOD_O(PointerType, set_type, type, "Complete a pointer type that was made without a target.")
{
    if (!CTYPE(self)->kind)
        return PyErr_Format(PyExc_TypeError, "abstract class");
    return point_to(self, type) < 0 || PyObject_SetAttr(self, NAME(_type_), type) < 0 ? NULL : Py_None;
}

PyTypeObject pointer_metatype = {METATYPE_HEAD("PyCPointerType"), .tp_init = pointer_type_init,
                                 .tp_methods = (PyMethodDef[]){BUILTIN_ROW(PointerType, set_type), {0}}};

static char *pointer_place(PyObject *self, Py_ssize_t index)
{
    if (!CTYPE_OF(self)->element)
        return (char *)PyErr_Format(PyExc_TypeError, "the pointer has no _type_");
    return address_in(self) ? (char *)address_in(self) + index * CTYPE_OF(self)->element->size
                            : (char *)PyErr_Format(PyExc_ValueError, "NULL pointer access");
}

static PyObject *pointer_item(PyObject *self, Py_ssize_t index)
{
    char *place = pointer_place(self, index);
    return place ? cdata_load(CDATA(self), index, CTYPE_OF(self)->element, place) : NULL;
}

static int pointer_set_item(PyObject *self, Py_ssize_t index, PyObject *value)
{
    char *place = value ? pointer_place(self, index)
                        : (char *)PyErr_Format(PyExc_TypeError, "Pointer does not support item deletion");
    int is_taken = !place ? -1 : index == TARGET_PART ? cdata_keeps_instance(CDATA(self), TARGET_PART) : 0;
    return is_taken >= 0
               ? cdata_store(CDATA(self), is_taken ? SECOND_ITEM_PART : index, CTYPE_OF(self)->element, place, value)
               : -1;
}

static PyObject *pointer_subscript(PyObject *self, PyObject *key)
{
    if (PyIndex_Check(key)) {
        Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
        return error_occurred() ? NULL : pointer_item(self, index);
    }
    Py_ssize_t start, stop, step;
    if (!PySlice_Check(key) || PySlice_Unpack(key, &start, &stop, &step) < 0)
        return error_occurred() ? NULL : PyErr_Format(PyExc_TypeError, "Pointer indices must be integer");
    if (step < 0 && ((PySliceObject *)key)->start == Py_None)
        return PyErr_Format(PyExc_ValueError, "slice start is required for step < 0");
    if (((PySliceObject *)key)->stop == Py_None)
        return PyErr_Format(PyExc_ValueError, "slice stop is required");
    Py_ssize_t span = step > 0 ? stop - start : start - stop, count = span > 0 ? (span - 1) / Py_ABS(step) + 1 : 0;
    return count && !pointer_place(self, 0) ? NULL
                                            : load_slice(self, pointer_item, address_in(self), start, step, count);
}

static PyObject *get_contents(PyObject *self, void *unused)
{
    char *place = pointer_place(self, 0);
    cdata *contents = place ? cdata_new(CTYPE_OF(self)->element, place) : NULL;
    if (contents)
        contents->base = CDATA(Py_NewRef(self));
    return (PyObject *)contents;
}

static int set_contents(PyObject *self, PyObject *value, void *unused)
{
    if (!value)
        return error_format(PyExc_TypeError, "Pointer does not support item deletion");
    if (!is_cdata(value))
        return error_format(PyExc_TypeError, "expected %s instead of %s",
                            name_of(CTYPE_OF(self)->element ?: &simple_base), Py_TYPE(value)->tp_name);
    memcpy(CDATA(self)->data, &CDATA(value)->data, sizeof(void *));
    return cdata_keep(CDATA(self), TARGET_PART, Py_NewRef(value)) < 0
               ? -1
               : cdata_keep(CDATA(self), 0, cdata_kept(CDATA(value)));
}

static PyObject *pointer_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    return as_ctype((PyObject *)type) && CTYPE(type)->element
               ? cdata_construct(type, args, kwargs)
               : PyErr_Format(PyExc_TypeError, "Cannot create instance: has no _type_");
}

static int pointer_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    PyObject *target = NULL;
    return !PyArg_UnpackTuple(args, "POINTER", 0, 1, &target) ? -1 : target ? set_contents(self, target, NULL) : 0;
}

static int pointer_truth(PyObject *self) { return address_in(self) != NULL; }

ctype pointer_base = {{{
    CDATA_HEAD(pointer_metatype, "_Pointer", cdata),
    .tp_new = pointer_new,
    .tp_init = pointer_init,
    .tp_as_number = &(PyNumberMethods){.nb_bool = pointer_truth},
    .tp_as_sequence = &(PySequenceMethods){.sq_item = pointer_item, .sq_ass_item = pointer_set_item},
    .tp_as_mapping = &(PyMappingMethods){.mp_subscript = pointer_subscript},
    .tp_methods = (PyMethodDef[]){CLASS_GETITEM_ROW, {0}},
    .tp_getset = (PyGetSetDef[]){{"contents", get_contents, set_contents}, {0}},
}}};
