/* types/namespace.c: types.SimpleNamespace, an object that is only its attributes. */
#include "types/namespace.h"

#include "model/signature.h"
#include "types/exception/exception.h"
#include "types/holder.h"
#include "types/text/builder.h"

typedef struct {
    PyObject_HEAD
    PyObject *dict;
} namespace_object;
HOLDER_SLOTS(namespace, namespace_object, dict, dict)

static PyObject *dict_of(PyObject *self) { return ((namespace_object *)self)->dict; }

static PyObject *namespace_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    OWNED namespace_object *self = holder_alloc(type, &namespace_type, sizeof(namespace_object));
    return self && (self->dict = PyDict_New()) ? ref_take(&self) : NULL;
}

PyObject *_PyNamespace_New(PyObject *attributes)
{
    OWNED PyObject *self = namespace_new(&namespace_type, NULL, NULL);
    return self && (!attributes || PyDict_Update(dict_of(self), attributes) == 0) ? ref_take(&self) : NULL;
}

static int add_attributes(PyObject *self, PyObject *dict)
{
    return PyArg_ValidateKeywordArguments(dict) ? PyDict_Update(dict_of(self), dict) : -1;
}

static int namespace_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    PyObject *source = NULL;
    if (!PyArg_UnpackTuple(args, _PyType_Name(Py_TYPE(self)), 0, 1, &source))
        return -1;
    if (source) {
        OWNED PyObject *dict =
            PyDict_CheckExact(source) ? Py_NewRef(source) : PyObject_CallOneArg((PyObject *)&PyDict_Type, source);
        if (!dict || add_attributes(self, dict) < 0)
            return -1;
    }
    return kwargs ? add_attributes(self, kwargs) : 0;
}

static int add_items(text_builder *out, PyObject *self)
{
    OWNED PyObject *items = PyDict_Items(dict_of(self));
    const char *separator = "";
    for (Py_ssize_t at = 0; items && at < Py_SIZE(items); at++) {
        PyObject **item = _PyTuple_ITEMS(PyList_GET_ITEM(items, at));
        if (!PyUnicode_Check(item[0]) || !PyUnicode_GET_LENGTH(item[0]))
            continue;
        if (builder_add_format(out, "%s%U=%R", separator, item[0], item[1]) < 0)
            return -1;
        separator = ", ";
    }
    return items ? 0 : -1;
}

static PyObject *namespace_repr(PyObject *self)
{
    const char *name = Py_IS_TYPE(self, &namespace_type) ? "namespace" : Py_TYPE(self)->tp_name;
    int status = Py_ReprEnter(self);
    if (status)
        return status < 0 ? NULL : PyUnicode_FromFormat("%s(...)", name);
    STR_BUILDER(out);
    status = builder_add_format(&out, "%s(", name) < 0 ? -1 : add_items(&out, self);
    Py_ReprLeave(self);
    builder_add_character(&out, ')');
    return status < 0 ? NULL : builder_finish(&out);
}

static PyObject *namespace_richcompare(PyObject *self, PyObject *other, int op)
{
    return PyObject_TypeCheck(other, &namespace_type) ? PyObject_RichCompare(dict_of(self), dict_of(other), op)
                                                      : Py_NotImplemented;
}

BUILTIN_METHOD_NOARGS(namespace, __reduce__, "Return what pickle needs to rebuild the namespace.")
{
    return Py_BuildValue("O()O", Py_TYPE(self), dict_of(self));
}

BUILTIN_METHOD_RAW(namespace, __replace__, "/, **changes", "Return a copy with these attributes changed.")
{
    if (argc)
        return PyErr_Format(PyExc_TypeError, "__replace__() takes no positional arguments");
    OWNED PyObject *copy = PyObject_CallNoArgs((PyObject *)Py_TYPE(self));
    if (copy && !PyObject_TypeCheck(copy, &namespace_type))
        return PyErr_Format(PyExc_TypeError, "expect %N type, but %T() returned '%T' object", &namespace_type, self,
                            copy);
    if (!copy || PyDict_Update(dict_of(copy), dict_of(self)) < 0)
        return NULL;
    for (Py_ssize_t at = 0; kwnames && at < Py_SIZE(kwnames); at++) {
        if (PyDict_SetItem(dict_of(copy), PyTuple_GET_ITEM(kwnames, at), argv[at]) < 0)
            return NULL;
    }
    return ref_take(&copy);
}

PyTypeObject namespace_type = {
    TYPE_HEAD("types.SimpleNamespace", namespace_object),
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_doc = "SimpleNamespace(mapping_or_iterable=(), /, **kwargs)\n--\n\nAn object that is only its attributes.",
    .tp_dealloc = namespace_dealloc,
    .tp_traverse = namespace_traverse,
    .tp_repr = namespace_repr,
    .tp_richcompare = namespace_richcompare,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(namespace, __reduce__), BUILTIN_ROW(namespace, __replace__), {0}},
    .tp_members = (PyMemberDef[]){{"__dict__", _Py_T_OBJECT, offsetof(namespace_object, dict), Py_READONLY}, {0}},
    .tp_dictoffset = offsetof(namespace_object, dict),
    .tp_init = namespace_init,
    .tp_new = namespace_new,
    .tp_free = PyObject_GC_Del,
};
CORE_TYPE(namespace_type);
