/* modules/ctypes/arguments.c: from_param(), which checks a value against the declared type of a parameter. */
#include "modules/ctypes/ctypes.h"

#define ARGUMENT(object) ((argument_object *)(object))

PyObject *argument_new(char code, scalar value, PyObject *new_source)
{
    OWNED PyObject *source = new_source;
    argument_object *self = source ? ARGUMENT(PyType_GenericAlloc(&argument_type, 0)) : NULL;
    if (self)
        *self = (argument_object){self->ob_base, code, value, ref_take(&source)};
    return (PyObject *)self;
}

static int argument_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(ARGUMENT(self)->source);
    return 0;
}

static void argument_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    Py_XDECREF(ARGUMENT(self)->source);
    PyObject_GC_Del(self);
}

static PyObject *argument_repr(PyObject *self)
{
    char code = ARGUMENT(self)->code;
    uint8_t character = (uint8_t)ARGUMENT(self)->value.integer;
    if (strchr("zZP", code))
        return PyUnicode_FromFormat("<cparam '%c' (%p)>", code, ARGUMENT(self)->value.pointer);
    if (code == 'c')
        return PyUnicode_FromFormat(character >= ' ' && character < 0x7f && !strchr("\\'", character)
                                        ? "<cparam 'c' ('%c')>"
                                        : "<cparam 'c' ('\\x%02x')>",
                                    character);
    OWNED PyObject *value = strchr("bBhHiIlLqQfd", code) ? scalar_load(code, false, &ARGUMENT(self)->value) : Py_None;
    return !value             ? NULL
           : value == Py_None ? PyUnicode_FromFormat("<cparam '%c' at %p>", code, self)
                              : PyUnicode_FromFormat("<cparam '%c' (%R)>", code, value);
}

PyTypeObject argument_type = {
    TYPE_HEAD("_ctypes.CArgObject", argument_object),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = argument_dealloc,
    .tp_traverse = argument_traverse,
    .tp_repr = argument_repr,
    .tp_members = (PyMemberDef[]){{"_obj", _Py_T_OBJECT, offsetof(argument_object, source), Py_READONLY}, {0}},
};

/* Tries again with value._as_parameter_. Returns NULL with no exception if there is none. */
static PyObject *from_stand_in(PyObject *type, PyObject *value, PyCFunction convert)
{
    OWNED PyObject *stand_in = NULL;
    return PyObject_GetOptionalAttr(value, NAME(_as_parameter_), &stand_in) <= 0 ||
                   stack_check(" while processing _as_parameter_") < 0
               ? NULL
               : convert(type, stand_in);
}

/* What byref() was given, or NULL if the value did not come from it. */
static PyObject *referent_of(PyObject *value)
{
    return Py_IS_TYPE(value, &argument_type) && ARGUMENT(value)->code == 'P' && is_cdata(ARGUMENT(value)->source)
               ? ARGUMENT(value)->source
               : NULL;
}

PyObject *ctype_from_param(PyObject *type, PyObject *value)
{
    int fits = PyObject_IsInstance(value, type);
    PyObject *referent = referent_of(value), *element = (PyObject *)CTYPE(type)->element;
    if (!fits && referent && element)
        fits = PyObject_IsInstance(referent, element);
    if (fits)
        return fits < 0 ? NULL : Py_NewRef(value);
    if (referent)
        return PyErr_Format(PyExc_TypeError, "expected %s instance instead of pointer to %s", name_of(type),
                            Py_TYPE(referent)->tp_name);
    PyObject *converted = from_stand_in(type, value, ctype_from_param);
    return converted || error_occurred() ? converted
                                         : PyErr_Format(PyExc_TypeError, "expected %s instance instead of %s",
                                                        name_of(type), Py_TYPE(value)->tp_name);
}

static ctype *element_of(PyObject *value)
{
    return kind_of(value) == CTYPE_ARRAY || kind_of(value) == CTYPE_POINTER ? CTYPE_OF(value)->element : NULL;
}

PyObject *pointer_from_param(PyObject *type, PyObject *value)
{
    PyTypeObject *target = (PyTypeObject *)CTYPE(type)->element;
    if (value != Py_None && !target)
        return PyErr_Format(PyExc_TypeError, "cannot convert argument: POINTER _type_ type is unset.");
    if (value == Py_None || (element_of(value) && PyType_IsSubtype((PyTypeObject *)element_of(value), target)))
        return Py_NewRef(value);
    if (is_cdata(value) && PyObject_TypeCheck(value, target))
        return argument_new('P', (scalar){.pointer = CDATA(value)->data}, Py_NewRef(value));
    return ctype_from_param(type, value);
}

/* Whether the value can go as it is for a char *, wchar_t * or void *. */
static bool is_fit_pointer(char code, PyObject *value)
{
    const ctype *target = element_of(value) ?: referent_of(value) ? CTYPE_OF(referent_of(value)) : NULL;
    if (code != 'P')
        return value == Py_None || (target && target->code == (code == 'z' ? 'c' : 'u'));
    return value == Py_None || target || kind_of(value) == CTYPE_FUNCTION ||
           (kind_of(value) == CTYPE_SIMPLE && strchr("zZ", CTYPE_OF(value)->code));
}

PyObject *simple_from_param(PyObject *type, PyObject *value)
{
    char code = CTYPE(type)->code;
    bool is_pointer = strchr("zZP", code);
    int fits = PyObject_IsInstance(value, type);
    if (fits || (is_pointer && is_fit_pointer(code, value)))
        return fits < 0 ? NULL : Py_NewRef(value);
    if (code == 'P')
        code = PyBytes_Check(value) ? 'z' : PyUnicode_Check(value) ? 'Z' : 'P';
    scalar converted = {0};
    PyObject *kept =
        is_pointer && code != 'P' && PyLong_Check(value) ? NULL : scalar_store(code, false, &converted, value);
    if (kept)
        return argument_new(code, converted, kept);
    OWNED PyObject *failure = PyErr_GetRaisedException();
    PyObject *result = from_stand_in(type, value, simple_from_param);
    if (result || error_occurred())
        return result;
    if (is_pointer)
        return PyErr_Format(PyExc_TypeError, "'%.200s' object cannot be interpreted as ctypes.c_%s_p",
                            Py_TYPE(value)->tp_name,
                            code == 'z'   ? "char"
                            : code == 'Z' ? "wchar"
                                          : "void");
    PyErr_SetRaisedException(ref_take(&failure));
    return NULL;
}
