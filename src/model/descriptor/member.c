/* model/descriptor/member.c: reads and writes the C field that a PyMemberDef describes. */
#include "types/exception/exception.h"

PyObject *PyMember_GetOne(const char *object, PyMemberDef *member)
{
    const void *field = object + member->offset;
    if (member->flags & Py_RELATIVE_OFFSET)
        return PyErr_Format(PyExc_SystemError, "PyMember_GetOne used with Py_RELATIVE_OFFSET");
    switch (member->type) {
    case Py_T_OBJECT_EX:
        if (*(PyObject **)field)
            return Py_NewRef(*(PyObject **)field);
        return PyErr_Format(PyExc_AttributeError, "'%T' object has no attribute '%s'", object, member->name);
    case _Py_T_OBJECT: return *(PyObject **)field ? Py_NewRef(*(PyObject **)field) : Py_None;
    case _Py_T_NONE: return Py_None;
    case Py_T_BOOL: return bool_from(*(char *)field);
    case Py_T_BYTE: return PyLong_FromLong(*(signed char *)field);
    case Py_T_UBYTE: return PyLong_FromLong(*(unsigned char *)field);
    case Py_T_SHORT: return PyLong_FromLong(*(short *)field);
    case Py_T_USHORT: return PyLong_FromLong(*(unsigned short *)field);
    case Py_T_INT: return PyLong_FromLong(*(int *)field);
    case Py_T_UINT: return PyLong_FromLong(*(unsigned *)field);
    case Py_T_LONG:
    case Py_T_LONGLONG:
    case Py_T_PYSSIZET: return PyLong_FromLong(*(long *)field);
    case Py_T_ULONG:
    case Py_T_ULONGLONG: return PyLong_FromUnsignedLong(*(unsigned long *)field);
    case Py_T_FLOAT: return PyFloat_FromDouble(*(float *)field);
    case Py_T_DOUBLE: return PyFloat_FromDouble(*(double *)field);
    case Py_T_CHAR: return PyUnicode_FromStringAndSize(field, 1);
    case Py_T_STRING: return *(char **)field ? PyUnicode_FromString(*(char **)field) : Py_None;
    case Py_T_STRING_INPLACE: return PyUnicode_FromString(field);
    default: return PyErr_Format(PyExc_SystemError, "bad memberdescr type");
    }
}

/* A value that does not fit is cut down, with a warning. */
#define STORE_NARROW(type, value)                                                     \
    ({                                                                                \
        long number = PyLong_AsLong(value);                                           \
        number == -1 && error_occurred() ? -1                                         \
        : (*(type *)field = number) == number                                         \
            ? 0                                                                       \
            : PyErr_WarnEx(PyExc_RuntimeWarning, "Truncation of value to " #type, 1); \
    })

static int store_unsigned(void *field, bool is_narrow, PyObject *value)
{
    OWNED PyObject *index = _PyNumber_Index(value);
    if (!index)
        return -1;
    bool is_negative = PyLong_IsNegative(index);
    unsigned long number = is_negative ? (unsigned long)PyLong_AsLong(index) : PyLong_AsUnsignedLong(index);
    if (error_occurred())
        return -1;
    if (is_narrow)
        *(unsigned *)field = number;
    else
        *(unsigned long *)field = number;
    if (is_negative)
        return PyErr_WarnEx(PyExc_RuntimeWarning, "Writing negative value into unsigned field", 1);
    return is_narrow && number > UINT_MAX ? PyErr_WarnEx(PyExc_RuntimeWarning, "Truncation of value to unsigned int", 1)
                                          : 0;
}

static int store_number(void *field, PyMemberDef *member, PyObject *value)
{
    switch (member->type) {
    case Py_T_BYTE: return STORE_NARROW(char, value);
    case Py_T_UBYTE: return STORE_NARROW(unsigned char, value);
    case Py_T_SHORT: return STORE_NARROW(short, value);
    case Py_T_USHORT: return STORE_NARROW(unsigned short, value);
    case Py_T_INT: return STORE_NARROW(int, value);
    case Py_T_LONG:
    case Py_T_LONGLONG: return STORE_NARROW(long, value);
    case Py_T_PYSSIZET: return PyLong_AsSsize_t(value) == -1 && error_occurred() ? -1 : STORE_NARROW(long, value);
    case Py_T_UINT:
    case Py_T_ULONG:
    case Py_T_ULONGLONG: return store_unsigned(field, member->type == Py_T_UINT, value);
    case Py_T_FLOAT:
    case Py_T_DOUBLE: {
        double real = PyFloat_AsDouble(value);
        if (real == -1.0 && error_occurred())
            return -1;
        if (member->type == Py_T_FLOAT)
            *(float *)field = (float)real;
        else
            *(double *)field = real;
        return 0;
    }
    default: return error_format(PyExc_SystemError, "bad memberdescr type for %s", member->name);
    }
}

int PyMember_SetOne(char *object, PyMemberDef *member, PyObject *value)
{
    char *field = object + member->offset;
    if (member->flags & Py_RELATIVE_OFFSET)
        return error_format(PyExc_SystemError, "PyMember_SetOne used with Py_RELATIVE_OFFSET");
    if (member->flags & Py_READONLY)
        return error_format(PyExc_AttributeError, "readonly attribute");
    if (member->type == Py_T_OBJECT_EX || member->type == _Py_T_OBJECT) {
        if (!value && !*(PyObject **)field && member->type == Py_T_OBJECT_EX)
            return error_format(PyExc_AttributeError, "%s", member->name);
        Py_XSETREF(*(PyObject **)field, Py_XNewRef(value));
        return 0;
    }
    if (!value)
        return error_format(PyExc_TypeError, "can't delete numeric/char attribute");
    switch (member->type) {
    case Py_T_STRING:
    case Py_T_STRING_INPLACE: return error_format(PyExc_TypeError, "readonly attribute");
    case Py_T_BOOL:
        if (!PyBool_Check(value))
            return error_format(PyExc_TypeError, "attribute value type must be bool");
        *field = value == Py_True;
        return 0;
    case Py_T_CHAR:
        if (!PyUnicode_Check(value) || !PyUnicode_IS_ASCII(value) || PyUnicode_GET_LENGTH(value) != 1)
            return PyErr_BadArgument() - 1;
        *field = (char)PyUnicode_READ_CHAR(value, 0);
        return 0;
    default: return store_number(field, member, value);
    }
}
