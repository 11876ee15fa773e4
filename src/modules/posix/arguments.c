/* modules/posix/arguments.c: converts Python's values into those that system calls take. */
#include "modules/posix/posix.h"

static const char *parameter_name(arg_place place)
{
    const signature_row *row = place.signature->rows;
    for (int index = 0; !row->length || index++ < place.index;)
        row++;
    return row->name;
}

static int convert_fd(PyObject *value, int *fd)
{
    if (PyBool_Check(value) && PyErr_WarnEx(PyExc_RuntimeWarning, "bool is used as a file descriptor", 1) < 0)
        return -1;
    int overflow;
    long number = PyLong_AsLongAndOverflow(value, &overflow);
    if (error_occurred())
        return -1;
    if (overflow || number != (int)number)
        return error_format(PyExc_OverflowError,
                            overflow > 0 || number > 0 ? "fd is greater than maximum" : "fd is less than minimum");
    *fd = (int)number;
    return 0;
}

static int convert_path(PyObject *value, os_path *path, arg_place place, bool takes_fd, const char *expected)
{
    if (PyUnicode_Check(value) || PyBytes_Check(value)) {
        path->object = Py_NewRef(value);
    } else if (takes_fd && PyIndex_Check(value)) {
        path->object = Py_NewRef(value);
        path->is_fd = true;
        return convert_fd(value, &path->fd);
    } else if ((_PyType_Lookup(Py_TYPE(value), NAME(__fspath__)) ?: Py_None) == Py_None) {
        return error_format(PyExc_TypeError, "%s: %s should be %s, not %.200s", place.signature->name,
                            parameter_name(place), expected, _PyType_Name(Py_TYPE(value)));
    } else if (!(path->object = PyOS_FSPath(value))) {
        return -1;
    }
    Py_ssize_t length;
    if (PyUnicode_Check(path->object) && PyUnicode_IS_ASCII(path->object)) {
        path->text = PyUnicode_DATA(path->object);
        length = PyUnicode_GET_LENGTH(path->object);
    } else {
        if (!(path->encoded = path_is_bytes(path) ? Py_NewRef(path->object) : PyUnicode_EncodeFSDefault(path->object)))
            return -1;
        path->text = PyBytes_AS_STRING(path->encoded);
        length = PyBytes_GET_SIZE(path->encoded);
    }
    if (strlen(path->text) != (size_t)length)
        return error_format(PyExc_ValueError, "%s: embedded null character in %s", place.signature->name,
                            parameter_name(place));
    return 0;
}

int arg_convert_path(PyObject *value, os_path *out, arg_place place)
{
    return convert_path(value, out, place, false, "string, bytes or os.PathLike");
}
int arg_convert_path_or_fd(PyObject *value, os_path *out, arg_place place)
{
    return convert_path(value, out, place, true, "string, bytes, os.PathLike or integer");
}

int arg_convert_path_or_none(PyObject *value, os_path *out, arg_place place)
{
    return value == Py_None ? 0 : convert_path(value, out, place, false, "string, bytes, os.PathLike or None");
}

int arg_convert_path_fd_or_none(PyObject *value, os_path *out, arg_place place)
{
    return value == Py_None ? 0 : convert_path(value, out, place, true, "string, bytes, os.PathLike, integer or None");
}

int arg_convert_dir_fd(PyObject *value, int *out, arg_place place)
{
    if (value == Py_None)
        return 0;
    return PyIndex_Check(value) ? convert_fd(value, out)
                                : error_format(PyExc_TypeError, "argument should be integer or None, not %.200s",
                                               _PyType_Name(Py_TYPE(value)));
}

int arg_convert_file(PyObject *value, int *out, arg_place place)
{
    return (*out = PyObject_AsFileDescriptor(value)) < 0 ? -1 : 0;
}

static int convert_id(PyObject *value, uid_t *out, const char *kind)
{
    if (!PyIndex_Check(value))
        return error_format(PyExc_TypeError, "%s should be integer, not %.200s", kind, _PyType_Name(Py_TYPE(value)));
    int overflow;
    long number = PyLong_AsLongAndOverflow(value, &overflow);
    if (error_occurred())
        return -1;
    if (overflow || number < -1 || number >= (uid_t)-1)
        return error_format(PyExc_OverflowError, "%s is %s", kind,
                            overflow > 0 || number > 0 ? "greater than maximum" : "less than minimum");
    *out = (uid_t)number;
    return 0;
}

int arg_convert_uid(PyObject *value, uid_t *out, arg_place place) { return convert_id(value, out, "uid"); }
int arg_convert_gid(PyObject *value, gid_t *out, arg_place place) { return convert_id(value, out, "gid"); }

int arg_convert_device(PyObject *value, dev_t *out, arg_place place)
{
    OWNED PyObject *number = PyNumber_Index(value);
    int overflow = 0;
    if (number)
        *out =
            PyLong_AsLongAndOverflow(number, &overflow) == -1 && !overflow ? (dev_t)-1 : PyLong_AsUnsignedLong(number);
    return error_occurred() ? -1 : 0;
}

PyObject *path_error(const os_path *path)
{
    return error_occurred() ? NULL : PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, path->object);
}

PyObject *path_result(bool as_bytes, const char *text, Py_ssize_t length)
{
    if (length < 0)
        length = (Py_ssize_t)strlen(text);
    return as_bytes ? PyBytes_FromStringAndSize(text, length) : PyUnicode_DecodeFSDefaultAndSize(text, length);
}

int path_check_options(const char *function, const os_path *path, int dir_fd, bool follow_symlinks)
{
    if (path->is_fd && dir_fd != AT_FDCWD)
        return error_format(PyExc_ValueError, "%s: can't specify both dir_fd and fd", function);
    if (path->is_fd && !follow_symlinks)
        return error_format(PyExc_ValueError, "%s: cannot use fd and follow_symlinks together", function);
    return 0;
}

void c_strings_release(c_strings *strings)
{
    PyMem_Free(strings->items);
    Py_XDECREF(strings->owner);
}

int c_strings_from(c_strings *strings, PyObject *sequence)
{
    OWNED PyObject *items = PySequence_Tuple(sequence);
    if (!items || !(strings->owner = PyTuple_New(PyTuple_GET_SIZE(items))))
        return -1;
    if (!(strings->items = PyMem_Calloc((size_t)PyTuple_GET_SIZE(items) + 1, sizeof(char *))))
        return PyErr_NoMemory(), -1;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(items); i++) {
        PyObject *bytes;
        if (!PyUnicode_FSConverter(PyTuple_GET_ITEM(items, i), &bytes))
            return -1;
        PyTuple_SET_ITEM(strings->owner, i, bytes);
        strings->items[i] = PyBytes_AS_STRING(bytes);
    }
    return 0;
}
