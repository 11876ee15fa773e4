/* model/type/properties.c: the computed attributes of types, such as __name__ and __annotations__. */
#include "model/call.h"
#include "model/descriptor.h"
#include "model/type/internal.h"
#include "types/exception/exception.h"
#include "types/str/str.h"

#define GETTER(name) static PyObject *get_##name(PyTypeObject *type, void *unused)
#define SETTER(name) static int set_##name(PyTypeObject *type, PyObject *value, void *unused)

static int check_mutable(PyTypeObject *type, const char *name)
{
    if (type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE)
        return error_format(PyExc_TypeError, "cannot set '%s' attribute of immutable type '%s'", name, type->tp_name);
    return 0;
}

/* For the attributes that can be replaced but not deleted. */
static int check_assignment(PyTypeObject *type, PyObject *value, const char *name)
{
    if (check_mutable(type, name) < 0)
        return -1;
    if (!value)
        return error_format(PyExc_TypeError, "cannot delete '%s' attribute of immutable type '%s'", name,
                            type->tp_name);
    return PySys_Audit("object.__setattr__", "OsO", type, name, value);
}

static int check_text_assignment(PyTypeObject *type, PyObject *value, const char *name)
{
    if (check_assignment(type, value, name) < 0)
        return -1;
    if (!PyUnicode_Check(value))
        return error_format(PyExc_TypeError, "can only assign string to %s.%s, not '%s'", type->tp_name, name,
                            Py_TYPE(value)->tp_name);
    return 0;
}

static PyObject *required_entry(PyTypeObject *type, PyObject *name)
{
    PyObject *value;
    if (PyDict_GetItemRef(type->tp_dict, name, &value) == 0)
        PyErr_SetObject(PyExc_AttributeError, name);
    return value;
}

/* Stores a value, or deletes the entry, which must then exist. */
static int write_entry(PyTypeObject *type, PyObject *name, PyObject *value)
{
    if (value)
        return PyDict_SetItem(type->tp_dict, name, value);
    int found = PyDict_Pop(type->tp_dict, name, NULL);
    if (found == 0)
        PyErr_SetObject(PyExc_AttributeError, name);
    return found > 0 ? 0 : -1;
}

/* Names. */

const char *_PyType_Name(PyTypeObject *type)
{
    const char *dot = strrchr(type->tp_name, '.');
    return dot ? dot + 1 : type->tp_name;
}

PyObject *PyType_GetName(PyTypeObject *type)
{
    return type_is_heap(type) ? Py_NewRef(((PyHeapTypeObject *)type)->ht_name)
                              : PyUnicode_FromString(_PyType_Name(type));
}

PyObject *PyType_GetQualName(PyTypeObject *type)
{
    return type_is_heap(type) ? Py_NewRef(((PyHeapTypeObject *)type)->ht_qualname) : PyType_GetName(type);
}

PyObject *PyType_GetModuleName(PyTypeObject *type)
{
    if (type_is_heap(type))
        return required_entry(type, NAME(__module__));
    const char *dot = strrchr(type->tp_name, '.');
    PyObject *name = dot ? PyUnicode_FromStringAndSize(type->tp_name, dot - type->tp_name) : NAME(builtins);
    if (name)
        PyUnicode_InternInPlace(&name);
    return name;
}

PyObject *PyType_GetFullyQualifiedName(PyTypeObject *type)
{
    if (!type_is_heap(type))
        return PyUnicode_FromString(type->tp_name);
    OWNED PyObject *module = PyType_GetModuleName(type);
    if (!module)
        return NULL;
    if (!PyUnicode_Check(module) || str_equal(module, NAME(builtins)) || str_equal(module, NAME(__main__)))
        return PyType_GetQualName(type);
    return PyUnicode_FromFormat("%U.%U", module, ((PyHeapTypeObject *)type)->ht_qualname);
}

GETTER(name) { return PyType_GetName(type); }
GETTER(qualname) { return PyType_GetQualName(type); }
GETTER(module) { return PyType_GetModuleName(type); }

const char *type_name_text(PyObject *name)
{
    Py_ssize_t size;
    const char *text = PyUnicode_AsUTF8AndSize(name, &size);
    if (!text || strlen(text) == (size_t)size)
        return text;
    PyErr_SetString(PyExc_ValueError, "type name must not contain null characters");
    return NULL;
}

SETTER(name)
{
    const char *text = check_text_assignment(type, value, "__name__") < 0 ? NULL : type_name_text(value);
    if (!text)
        return -1;
    PyType_Modified(type);
    type->tp_name = text;
    Py_SETREF(((PyHeapTypeObject *)type)->ht_name, Py_NewRef(value));
    return 0;
}

SETTER(qualname)
{
    if (check_text_assignment(type, value, "__qualname__") < 0)
        return -1;
    Py_SETREF(((PyHeapTypeObject *)type)->ht_qualname, Py_NewRef(value));
    return 0;
}

SETTER(module)
{
    if (check_assignment(type, value, "__module__") < 0 || PyDict_Pop(type->tp_dict, NAME(__firstlineno__), NULL) < 0)
        return -1;
    return write_entry(type, NAME(__module__), value);
}

/* Structure. */

GETTER(bases) { return Py_NewRef(type->tp_bases); }
SETTER(bases) { return check_assignment(type, value, "__bases__") < 0 ? -1 : type_replace_bases(type, value); }
GETTER(mro) { return Py_NewRef(type->tp_mro ? type->tp_mro : Py_None); }
GETTER(dict) { return type->tp_dict ? PyDictProxy_New(type->tp_dict) : Py_None; }

/* In the dict of `type` itself, these names hold the descriptors. */
GETTER(abstractmethods)
{
    if (type != &PyType_Type)
        return required_entry(type, NAME(__abstractmethods__));
    return PyErr_Format(PyExc_AttributeError, "__abstractmethods__");
}

SETTER(abstractmethods)
{
    int is_abstract = value ? PyObject_IsTrue(value) : 0;
    if (is_abstract < 0 || check_mutable(type, "__abstractmethods__") < 0 ||
        write_entry(type, NAME(__abstractmethods__), value) < 0)
        return -1;
    PyType_Modified(type);
    type->tp_flags = (type->tp_flags & ~Py_TPFLAGS_IS_ABSTRACT) | (is_abstract ? Py_TPFLAGS_IS_ABSTRACT : 0);
    return 0;
}

GETTER(type_params)
{
    PyObject *value;
    return type != &PyType_Type && PyDict_GetItemRef(type->tp_dict, NAME(__type_params__), &value) ? value
                                                                                                   : PyTuple_New(0);
}

SETTER(type_params)
{
    return check_assignment(type, value, "__type_params__") < 0 ? -1 : write_entry(type, NAME(__type_params__), value);
}

/* Documentation and annotations. */

/* The first of two entries that exists, after the descriptor protocol. Returns 1, 0 or -1. */
static int bound_entry(PyTypeObject *type, PyObject *name, PyObject *alternative, PyObject **value)
{
    OWNED PyObject *entry = NULL;
    int found = PyDict_GetItemRef(type->tp_dict, name, &entry);
    if (found == 0 && alternative)
        found = PyDict_GetItemRef(type->tp_dict, alternative, &entry);
    *value = entry ? descriptor_bind(entry, NULL, type) : NULL;
    return found;
}

GETTER(doc)
{
    if (!type_is_heap(type) && type->tp_doc)
        return docstring_text(type->tp_name, type->tp_doc);
    PyObject *value;
    return bound_entry(type, NAME(__doc__), NULL, &value) ? value : Py_None;
}

SETTER(doc) { return check_assignment(type, value, "__doc__") < 0 ? -1 : write_entry(type, NAME(__doc__), value); }
GETTER(text_signature) { return docstring_signature(type->tp_name, type->tp_doc, 0); }

static PyObject *refuse_static(PyTypeObject *type, const char *name)
{
    return PyErr_Format(PyExc_AttributeError, "type object '%s' has no attribute '%s'", type->tp_name, name);
}

GETTER(annotate)
{
    if (!type_is_heap(type))
        return refuse_static(type, "__annotate__");
    PyObject *value;
    if (bound_entry(type, NAME(__annotate__), NAME(__annotate_func__), &value))
        return value;
    return write_entry(type, NAME(__annotate_func__), Py_None) < 0 ? NULL : Py_None;
}

SETTER(annotate)
{
    if (!value)
        return error_format(PyExc_TypeError, "cannot delete __annotate__ attribute");
    if (check_mutable(type, "__annotate__") < 0)
        return -1;
    if (value != Py_None && !PyCallable_Check(value))
        return error_format(PyExc_TypeError, "__annotate__ must be callable or None");
    if (write_entry(type, NAME(__annotate_func__), value) < 0)
        return -1;
    return value != Py_None && PyDict_Pop(type->tp_dict, NAME(__annotations_cache__), NULL) < 0 ? -1 : 0;
}

PyObject *annotations_evaluate(PyObject *annotate)
{
    if (!PyCallable_Check(annotate))
        return PyDict_New();
    OWNED PyObject *result = PyObject_CallOneArg(annotate, Py_GetConstantBorrowed(Py_CONSTANT_ONE));
    if (result && !PyDict_Check(result))
        return PyErr_Format(PyExc_TypeError, "__annotate__ returned non-dict of type '%.100s'",
                            Py_TYPE(result)->tp_name);
    return ref_take(&result);
}

GETTER(annotations)
{
    if (!type_is_heap(type))
        return refuse_static(type, "__annotations__");
    PyObject *stored;
    if (bound_entry(type, NAME(__annotations__), NAME(__annotations_cache__), &stored))
        return stored;
    OWNED PyObject *annotate = PyObject_GetAttr((PyObject *)type, NAME(__annotate__));
    OWNED PyObject *value = annotate ? annotations_evaluate(annotate) : NULL;
    return !value || write_entry(type, NAME(__annotations_cache__), value) < 0 ? NULL : ref_take(&value);
}

SETTER(annotations)
{
    PyObject *dict = type->tp_dict;
    int is_eager = check_mutable(type, "__annotations__") < 0 ? -1 : PyDict_Contains(dict, NAME(__annotations__));
    int is_cached = is_eager < 0 ? -1 : PyDict_Pop(dict, NAME(__annotations_cache__), NULL);
    if (is_cached < 0)
        return -1;
    if ((value || is_eager || !is_cached) &&
        write_entry(type, is_eager || !value ? NAME(__annotations__) : NAME(__annotations_cache__), value) < 0)
        return -1;
    return PyDict_Pop(dict, NAME(__annotate_func__), NULL) < 0 || PyDict_Pop(dict, NAME(__annotate__), NULL) < 0 ? -1
                                                                                                                 : 0;
}

#define READ_ONLY(name)                     \
    {                                       \
        "__" #name "__", (getter)get_##name \
    }
#define WRITABLE(name)                                          \
    {                                                           \
        "__" #name "__", (getter)get_##name, (setter)set_##name \
    }

PyGetSetDef type_getsets[] = {
    WRITABLE(name),
    WRITABLE(qualname),
    WRITABLE(bases),
    READ_ONLY(mro),
    WRITABLE(module),
    WRITABLE(abstractmethods),
    READ_ONLY(dict),
    WRITABLE(doc),
    READ_ONLY(text_signature),
    WRITABLE(annotations),
    WRITABLE(annotate),
    WRITABLE(type_params),
    {0},
};
