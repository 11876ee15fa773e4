/* modules/ctypes/scalars.c: moves numbers, characters and pointers between Python and memory of any alignment. */
#include "modules/ctypes/ctypes.h"

#define FFI(type, name, ...) (&(ffi_type){sizeof(type), _Alignof(type), FFI_TYPE_##name, __VA_ARGS__})
#define FFI_COMPLEX(type, name) FFI(type[2], COMPLEX, (ffi_type *[]){FFI(type, name), NULL})

static ffi_type *const ffi_types[128] = {
    ['c'] = FFI(char, SINT8),
    ['b'] = FFI(char, SINT8),
    ['B'] = FFI(char, UINT8),
    ['?'] = FFI(char, UINT8),
    ['h'] = FFI(short, SINT16),
    ['v'] = FFI(short, SINT16),
    ['H'] = FFI(short, UINT16),
    ['i'] = FFI(int, SINT32),
    ['u'] = FFI(int, SINT32),
    ['I'] = FFI(int, UINT32),
    ['l'] = FFI(long, SINT64),
    ['q'] = FFI(long, SINT64),
    ['L'] = FFI(long, UINT64),
    ['Q'] = FFI(long, UINT64),
    ['f'] = FFI(float, FLOAT),
    ['d'] = FFI(double, DOUBLE),
    ['g'] = FFI(long double, LONGDOUBLE),
    ['F'] = FFI_COMPLEX(float, FLOAT),
    ['D'] = FFI_COMPLEX(double, DOUBLE),
    ['G'] = FFI_COMPLEX(long double, LONGDOUBLE),
    ['z'] = FFI(void *, POINTER),
    ['Z'] = FFI(void *, POINTER),
    ['P'] = FFI(void *, POINTER),
    ['O'] = FFI(void *, POINTER),
};

ffi_type *scalar_ffi_type(char code) { return code > 0 ? ffi_types[(int)code] : NULL; }

typedef union {
    unsigned long bits;
    void *pointer;
    float floats[2];
    double doubles[2];
    long double long_doubles[2];
} any_value;

/* The halves of a complex number are swapped each by itself. */
static void copy(void *to, const void *from, char code, bool swapped)
{
    const ffi_type *type = ffi_types[(int)code];
    if (!swapped)
        memcpy(to, from, type->size);
    for (size_t i = 0; swapped && i < type->size; i++)
        ((char *)to)[i] = ((const char *)from)[i ^ (type->alignment - 1)];
}

PyObject *scalar_load(char code, bool swapped, const void *from)
{
    any_value value = {0};
    copy(&value, from, code, swapped);
    switch (code) {
    case 'b': return PyLong_FromLong((int8_t)value.bits);
    case 'h': return PyLong_FromLong((short)value.bits);
    case 'i': return PyLong_FromLong((int)value.bits);
    case 'l':
    case 'q': return PyLong_FromLong((long)value.bits);
    case '?':
    case 'v': return bool_from(value.bits);
    case 'c': return PyBytes_FromStringAndSize((char *)&value, 1);
    case 'u': return PyUnicode_FromWideChar((wchar_t *)&value, 1);
    case 'f': return PyFloat_FromDouble(value.floats[0]);
    case 'd': return PyFloat_FromDouble(value.doubles[0]);
    case 'g': return PyFloat_FromDouble((double)value.long_doubles[0]);
    case 'F': return PyComplex_FromDoubles(value.floats[0], value.floats[1]);
    case 'D': return PyComplex_FromDoubles(value.doubles[0], value.doubles[1]);
    case 'G': return PyComplex_FromDoubles((double)value.long_doubles[0], (double)value.long_doubles[1]);
    case 'z': return value.pointer ? PyBytes_FromString(value.pointer) : Py_None;
    case 'Z': return value.pointer ? PyUnicode_FromWideChar(value.pointer, -1) : Py_None;
    case 'P': return value.pointer ? PyLong_FromVoidPtr(value.pointer) : Py_None;
    case 'O':
        return value.pointer      ? Py_NewRef(value.pointer)
               : error_occurred() ? NULL
                                  : PyErr_Format(PyExc_ValueError, "PyObject is NULL");
    default: return PyLong_FromUnsignedLong(value.bits);
    }
}

static long character_from(PyObject *object)
{
    static const char expected[] = "one character bytes, bytearray, or an integer in range(256) expected";
    if (PyBytes_Check(object) || PyByteArray_Check(object)) {
        if (Py_SIZE(object) != 1)
            return error_format(PyExc_TypeError, "%s, not %s of length %zd", expected,
                                PyBytes_Check(object) ? "bytes" : "bytearray", Py_SIZE(object));
        return *(PyBytes_Check(object) ? PyBytes_AS_STRING(object) : PyByteArray_AS_STRING(object));
    }
    if (!PyLong_Check(object))
        return error_format(PyExc_TypeError, "%s, not %T", expected, object);
    Py_ssize_t number = PyNumber_AsSsize_t(object, NULL);
    return number < 0 || number > 255 ? error_format(PyExc_TypeError, "integer not in range(256)") : number;
}

static long wide_character_from(PyObject *object)
{
    if (!PyUnicode_Check(object))
        return error_format(PyExc_TypeError, "a unicode character expected, not instance of %T", object);
    if (PyUnicode_GET_LENGTH(object) != 1)
        return error_format(PyExc_TypeError, "a unicode character expected, not a string of length %zd",
                            PyUnicode_GET_LENGTH(object));
    return PyUnicode_READ_CHAR(object, 0);
}

static void free_wide_text(PyObject *capsule) { PyMem_Free(PyCapsule_GetPointer(capsule, NULL)); }

static PyObject *pointer_from(char code, PyObject *object, void **pointer)
{
    if (object == Py_None || PyLong_Check(object)) {
        *pointer = object == Py_None ? NULL : (void *)PyLong_AsUnsignedLongMask(object);
        return Py_None;
    }
    if (code == 'z' && PyBytes_Check(object)) {
        *pointer = PyBytes_AS_STRING(object);
        return Py_NewRef(object);
    }
    if (code == 'Z' && PyUnicode_Check(object)) {
        PyObject *owner = (*pointer = PyUnicode_AsWideCharString(object, &(Py_ssize_t){0}))
                              ? PyCapsule_New(*pointer, NULL, free_wide_text)
                              : NULL;
        if (!owner)
            PyMem_Free(*pointer);
        return owner;
    }
    if (code == 'P')
        return PyErr_Format(PyExc_TypeError, "'%T' object cannot be interpreted as ctypes.c_void_p", object);
    return PyErr_Format(PyExc_TypeError, "%s or integer address expected instead of %s instance",
                        code == 'z' ? "bytes" : "unicode string", Py_TYPE(object)->tp_name);
}

PyObject *scalar_store(char code, bool swapped, void *to, PyObject *object)
{
    any_value value;
    memset(&value, 0, sizeof value);
    PyObject *kept = Py_None;
    Py_complex number = code == 'F' || code == 'D' || code == 'G'
                            ? PyComplex_AsCComplex(object)
                            : (Py_complex){code == 'f' || code == 'd' || code == 'g' ? PyFloat_AsDouble(object) : 0};
    switch (code) {
    case 'f':
    case 'F': value.floats[0] = (float)number.real, value.floats[1] = (float)number.imag; break;
    case 'd':
    case 'D': value.doubles[0] = number.real, value.doubles[1] = number.imag; break;
    case 'g':
    case 'G': value.long_doubles[0] = number.real, value.long_doubles[1] = number.imag; break;
    case '?': value.bits = (unsigned long)PyObject_IsTrue(object); break;
    case 'v': value.bits = (unsigned long)-PyObject_IsTrue(object); break;
    case 'c': value.bits = (unsigned long)character_from(object); break;
    case 'u': value.bits = (unsigned long)wide_character_from(object); break;
    case 'z':
    case 'Z':
    case 'P': kept = pointer_from(code, object, &value.pointer); break;
    case 'O': value.pointer = kept = Py_NewRef(object); break;
    default: value.bits = PyLong_AsUnsignedLongMask(object);
    }
    if (error_occurred())
        return NULL;
    copy(to, &value, code, swapped);
    return kept;
}

PyObject *text_load(char code, const void *from, Py_ssize_t size)
{
    if (code == 'c')
        return PyBytes_FromStringAndSize(from, (Py_ssize_t)strnlen(from, (size_t)size));
    if ((uintptr_t)from % _Alignof(wchar_t)) { /* in a packed structure */
        OWNED PyObject *aligned = PyBytes_FromStringAndSize(from, size);
        return aligned ? text_load(code, PyBytes_AS_STRING(aligned), size) : NULL;
    }
    return PyUnicode_FromWideChar(from, (Py_ssize_t)wcsnlen(from, (size_t)size / sizeof(wchar_t)));
}

int text_store(char code, void *to, Py_ssize_t size, PyObject *value, bool is_field)
{
    if (code == 'c' ? !PyBytes_Check(value) : !PyUnicode_Check(value))
        return error_format(PyExc_TypeError,
                            code == 'u' ? "unicode string expected instead of %s instance"
                            : is_field  ? "expected bytes, %s found"
                                        : "bytes expected instead of %s instance",
                            Py_TYPE(value)->tp_name);
    Py_ssize_t room = code == 'c' ? size : size / (Py_ssize_t)sizeof(wchar_t);
    Py_ssize_t length = code == 'u' ? PyUnicode_GET_LENGTH(value)
                        : is_field  ? (Py_ssize_t)strlen(PyBytes_AS_STRING(value))
                                    : PyBytes_GET_SIZE(value);
    if (length > room)
        return error_format(PyExc_ValueError, is_field ? "%s too long (%zd, maximum length %zd)" : "%s too long",
                            code == 'u' ? "string"
                            : is_field  ? "bytes"
                                        : "byte string",
                            length, room);
    size_t count = (size_t)(length + (length < room));
    if (code == 'c')
        return memcpy(to, PyBytes_AS_STRING(value), count), 0;
    wchar_t *wide = PyUnicode_AsWideCharString(value, &length);
    if (!wide)
        return -1;
    memcpy(to, wide, count * sizeof *wide);
    PyMem_Free(wide);
    return 0;
}
