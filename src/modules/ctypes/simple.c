/* modules/ctypes/simple.c: the C types that hold one number, character or pointer. */
#include "modules/ctypes/ctypes.h"

static int become_simple(ctype *self, char code, bool swapped)
{
    self->code = code;
    self->is_swapped = swapped;
    self->is_plain = self->base.ht_type.tp_base == (PyTypeObject *)&simple_base;
    return ctype_finish(self, CTYPE_SIMPLE, code,
                        PyBytes_FromFormat("%c%c", swapped ? '>' : '<',
                                           code == 'l'   ? 'q'
                                           : code == 'L' ? 'Q'
                                                         : code));
}

/* The twin is made by the metatype's __new__ alone, so that it gets no twin of its own. */
static int add_big_endian_twin(PyObject *self, PyObject *args)
{
    if (PyTuple_GET_SIZE(args) != 3)
        return 0;
    OWNED PyObject *twin_args = Py_BuildValue("(NOO)", PyUnicode_FromFormat("%s_be", name_of(self)),
                                              PyTuple_GET_ITEM(args, 1), PyTuple_GET_ITEM(args, 2));
    OWNED PyObject *twin = twin_args ? PyType_Type.tp_new(Py_TYPE(self), twin_args, NULL) : NULL;
    if (!twin || !is_ctype(twin) || become_simple(CTYPE(twin), CTYPE(self)->code, true) < 0)
        return error_occurred() ? -1 : 0;
    PyObject *both[] = {self, twin};
    for (int i = 0; i < 2; i++) {
        if (PyObject_SetAttr(both[i], NAME(__ctype_be__), twin) < 0 ||
            PyObject_SetAttr(both[i], NAME(__ctype_le__), self) < 0)
            return -1;
    }
    return 0;
}

static int simple_type_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    OWNED PyObject *name = ctype_begin(self, args, kwargs) < 0
                               ? NULL
                               : ctype_require(self, NAME(_type_), "class must define a '_type_' attribute");
    if (!name || !PyUnicode_Check(name))
        return name ? error_format(PyExc_TypeError, "class must define a '_type_' string attribute") : -1;
    if (PyUnicode_GET_LENGTH(name) != 1)
        return error_format(PyExc_ValueError,
                            "class must define a '_type_' attribute which must be a string of length 1");
    char code = PyUnicode_IS_ASCII(name) ? *(char *)PyUnicode_DATA(name) : 0;
    if (!scalar_ffi_type(code))
        return error_format(PyExc_AttributeError,
                            "class must define a '_type_' attribute which must be\na single character string "
                            "containing one of the\nsupported types: 'cbBhHiIlLdDFGfuzZqQPOv?g'.");
    if (become_simple(CTYPE(self), code, false) < 0)
        return -1;
    return Py_IS_TYPE(self, &simple_metatype) && strchr("hHiIlLqQfdFD", code) ? add_big_endian_twin(self, args) : 0;
}

PyTypeObject simple_metatype = {METATYPE_HEAD("PyCSimpleType"), .tp_init = simple_type_init};

static PyObject *get_value(PyObject *self, void *unused)
{
    return scalar_load(CTYPE_OF(self)->code, CTYPE_OF(self)->is_swapped, CDATA(self)->data);
}

static int set_value(PyObject *self, PyObject *value, void *unused)
{
    if (!value)
        return error_format(PyExc_TypeError, "can't delete attribute");
    return cdata_keep(CDATA(self), 0,
                      scalar_store(CTYPE_OF(self)->code, CTYPE_OF(self)->is_swapped, CDATA(self)->data, value));
}

static int simple_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    PyObject *value = NULL;
    return !PyArg_UnpackTuple(args, "__init__", 0, 1, &value) ? -1 : value ? set_value(self, value, NULL) : 0;
}

static int simple_truth(PyObject *self)
{
    return memcmp(CDATA(self)->data, (char[sizeof(scalar)]){0}, (size_t)CTYPE_OF(self)->size) != 0;
}

static PyObject *simple_repr(PyObject *self)
{
    if (!CTYPE_OF(self)->is_plain)
        return PyUnicode_FromFormat("<%s object at %p>", Py_TYPE(self)->tp_name, self);
    OWNED PyObject *value = get_value(self, NULL);
    return value ? PyUnicode_FromFormat("%s(%R)", Py_TYPE(self)->tp_name, value) : NULL;
}

ctype simple_base = {{{
    CDATA_HEAD(simple_metatype, "_SimpleCData", cdata),
    .tp_new = cdata_construct,
    .tp_init = simple_init,
    .tp_repr = simple_repr,
    .tp_as_number = &(PyNumberMethods){.nb_bool = simple_truth},
    .tp_getset = (PyGetSetDef[]){{"value", get_value, set_value}, {0}},
}}};
