/* model/attribute.c: getting and setting attributes: the generic rules, and the public entry points. */
#include "model/call.h"
#include "model/type/internal.h"
#include "types/exception/exception.h"
#include "types/module.h"
#include "types/str/str.h"

COLD int attribute_refuse_name(PyObject *name)
{
    return error_format(PyExc_TypeError, "attribute name must be string, not '%.200s'", Py_TYPE(name)->tp_name);
}

/* The generic rules. With `quiet`, a missing attribute gives NULL and no exception. If `unbound` is not NULL, a
 * method may come back without `self`. `dict`, if not NULL, stands in for the instance's own attributes. */
ALWAYS_INLINE PyObject *generic_get(PyObject *self, PyObject *name, PyObject *dict, bool quiet, bool *unbound)
{
    if (attribute_check_name(name) < 0)
        return NULL;
    OWNED PyObject *found = Py_XNewRef(type_lookup(Py_TYPE(self), name));
    descrgetfunc get = found ? Py_TYPE(found)->tp_descr_get : NULL;
    PyObject *value;
    if (!(get && Py_TYPE(found)->tp_descr_set) && (dict || Py_TYPE(self)->tp_dictoffset)) {
        int own = dict ? PyDict_GetItemRef(dict, name, &value) : instance_get_own(self, name, &value);
        if (own > 0 || (own < 0 && !(quiet && error_discard(PyExc_AttributeError))))
            return value;
    }
    if (!found)
        return quiet ? NULL : error_no_attribute(self, name);
    if (!get || (unbound && (*unbound = Py_TYPE(found)->tp_flags & Py_TPFLAGS_METHOD_DESCRIPTOR)))
        return ref_take(&found);
    value = get(found, self, (PyObject *)Py_TYPE(self));
    if (!value && quiet)
        error_discard(PyExc_AttributeError);
    return value;
}

PyObject *PyObject_GenericGetAttr(PyObject *self, PyObject *name) { return generic_get(self, name, NULL, false, NULL); }

PyObject *_PyObject_GenericGetAttrWithDict(PyObject *self, PyObject *name, PyObject *dict, int quiet)
{
    return generic_get(self, name, dict, quiet, NULL);
}

/* Records in a raised AttributeError what was being looked up, so that a traceback can suggest a name. */
COLD static PyObject *annotate_failure(PyObject *self, PyObject *name)
{
    if (PyErr_ExceptionMatches(PyExc_AttributeError)) {
        PyAttributeErrorObject *error = (PyAttributeErrorObject *)thread_current->base.current_exception;
        if (!error->name && !error->obj) {
            error->name = Py_NewRef(name);
            error->obj = Py_NewRef(self);
        }
    }
    return NULL;
}

int attribute_get_method(PyObject *self, PyObject *name, PyObject **method)
{
    bool unbound = false;
    if (Py_TYPE(self)->tp_getattro != PyObject_GenericGetAttr)
        *method = PyObject_GetAttr(self, name);
    else if (!(*method = generic_get(self, name, NULL, false, &unbound)))
        annotate_failure(self, name);
    return *method ? unbound : -1;
}

COLD static int refuse_without_dict(PyObject *self, PyObject *name, bool is_in_type)
{
    const char *format = is_in_type ? "'%.100s' object attribute '%U' is read-only"
                         : Py_TYPE(self)->tp_setattro == PyObject_GenericSetAttr
                             ? "'%.100s' object has no attribute '%U' and no __dict__ for setting new attributes"
                             : "'%.100s' object has no attribute '%U'";
    error_attribute(self, name, format, Py_TYPE(self)->tp_name, name);
    return -1;
}

int _PyObject_GenericSetAttrWithDict(PyObject *self, PyObject *name, PyObject *value, PyObject *dict)
{
    if (attribute_check_name(name) < 0)
        return -1;
    PyObject *found = type_lookup(Py_TYPE(self), name);
    if (found && Py_TYPE(found)->tp_descr_set) {
        OWNED PyObject *held = Py_NewRef(found);
        return Py_TYPE(held)->tp_descr_set(held, self, value);
    }
    if (!dict && !Py_TYPE(self)->tp_dictoffset)
        return refuse_without_dict(self, name, found);
    int done = !dict                                   ? instance_set_own(self, name, value)
               : !value                                ? PyDict_Pop(dict, name, NULL)
               : PyDict_SetItem(dict, name, value) < 0 ? -1
                                                       : 1;
    if (done == 0)
        error_no_attribute(self, name);
    return done > 0 ? 0 : -1;
}

int PyObject_GenericSetAttr(PyObject *self, PyObject *name, PyObject *value)
{
    return _PyObject_GenericSetAttrWithDict(self, name, value, NULL);
}

/* The entry points. */

/* For types that have only the slots that take a C string, and static types that nobody has readied. */
COLD static PyObject *get_by_text(PyObject *self, PyObject *name)
{
    PyTypeObject *type = Py_TYPE(self);
    if (!type->tp_getattr)
        return PyObject_GenericGetAttr(self, name);
    const char *text = PyUnicode_AsUTF8(name);
    return text ? type->tp_getattr(self, (char *)text) : NULL;
}

COLD static int set_by_text(PyObject *self, PyObject *name, PyObject *value)
{
    PyTypeObject *type = Py_TYPE(self);
    if (!type->tp_setattr)
        return PyObject_GenericSetAttr(self, name, value);
    const char *text = PyUnicode_AsUTF8(name);
    return text ? type->tp_setattr(self, (char *)text, value) : -1;
}

PyObject *PyObject_GetAttr(PyObject *self, PyObject *name)
{
    if (attribute_check_name(name) < 0)
        return NULL;
    getattrofunc get = Py_TYPE(self)->tp_getattro;
    PyObject *value = (LIKELY(get) ? get : get_by_text)(self, name);
    return LIKELY(value) ? value : annotate_failure(self, name);
}

int PyObject_GetOptionalAttr(PyObject *self, PyObject *name, PyObject **value)
{
    getattrofunc get = Py_TYPE(self)->tp_getattro;
    if (get == PyObject_GenericGetAttr)
        *value = generic_get(self, name, NULL, true, NULL);
    else if (get == type_getattro)
        *value = type_get_optional((PyTypeObject *)self, name);
    else if (get == module_getattro)
        *value = module_get_optional(self, name);
    else
        *value = PyObject_GetAttr(self, name);
    return *value ? 1 : !error_occurred() || error_discard(PyExc_AttributeError) ? 0 : -1;
}

int PyObject_SetAttr(PyObject *self, PyObject *name, PyObject *value)
{
    if (attribute_check_name(name) < 0)
        return -1;
    OWNED PyObject *key = Py_NewRef(name);
    if (UNLIKELY(!str_is_interned(key)))
        PyUnicode_InternInPlace(&key);
    setattrofunc set = Py_TYPE(self)->tp_setattro;
    return (LIKELY(set) ? set : set_by_text)(self, key, value);
}

int PyObject_HasAttrWithError(PyObject *self, PyObject *name)
{
    OWNED PyObject *value = NULL;
    return PyObject_GetOptionalAttr(self, name, &value);
}

PyObject *PyObject_GetAttrString(PyObject *self, const char *text)
{
    OWNED PyObject *name = PyUnicode_InternFromString(text);
    return name ? PyObject_GetAttr(self, name) : NULL;
}

int PyObject_GetOptionalAttrString(PyObject *self, const char *text, PyObject **value)
{
    OWNED PyObject *name = PyUnicode_InternFromString(text);
    *value = NULL;
    return name ? PyObject_GetOptionalAttr(self, name, value) : -1;
}

int PyObject_SetAttrString(PyObject *self, const char *text, PyObject *value)
{
    OWNED PyObject *name = PyUnicode_InternFromString(text);
    return name ? PyObject_SetAttr(self, name, value) : -1;
}

int PyObject_HasAttrStringWithError(PyObject *self, const char *text)
{
    OWNED PyObject *value = NULL;
    return PyObject_GetOptionalAttrString(self, text, &value);
}

int PyObject_DelAttr(PyObject *self, PyObject *name) { return PyObject_SetAttr(self, name, NULL); }
int PyObject_DelAttrString(PyObject *self, const char *text) { return PyObject_SetAttrString(self, text, NULL); }

int PyObject_HasAttr(PyObject *self, PyObject *name)
{
    return error_ignore_in_test(PyObject_HasAttrWithError(self, name), "PyObject_HasAttr");
}

int PyObject_HasAttrString(PyObject *self, const char *text)
{
    return error_ignore_in_test(PyObject_HasAttrStringWithError(self, text), "PyObject_HasAttrString");
}
