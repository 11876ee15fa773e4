/* model/protocol/path.c: the path that an os.PathLike object stands for. */
#include "model/call.h"

PyObject *PyOS_FSPath(PyObject *path)
{
    if (PyUnicode_Check(path) || PyBytes_Check(path))
        return Py_NewRef(path);
    OWNED PyObject *method = special_lookup(path, NAME(__fspath__));
    if (!method && error_occurred())
        return NULL;
    if (!method || method == Py_None)
        return PyErr_Format(PyExc_TypeError, "expected str, bytes or os.PathLike object, not %.200s",
                            _PyType_Name(Py_TYPE(path)));
    OWNED PyObject *result = PyObject_CallNoArgs(method);
    if (result && !PyUnicode_Check(result) && !PyBytes_Check(result))
        return PyErr_Format(PyExc_TypeError, "expected %.200s.__fspath__() to return str or bytes, not %.200s",
                            _PyType_Name(Py_TYPE(path)), _PyType_Name(Py_TYPE(result)));
    return ref_take(&result);
}
