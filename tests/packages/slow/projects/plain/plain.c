/* plain.c: an extension in C. */
#include <Python.h>

static PyObject *weigh(PyObject *module, PyObject *args, PyObject *kwargs)
{
    Py_buffer data;
    long total = 0;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "y*|l", (char *[]){"data", "start", NULL}, &data, &total))
        return NULL;
    Py_BEGIN_ALLOW_THREADS
    for (Py_ssize_t i = 0; i < data.len; i++)
        total += ((unsigned char *)data.buf)[i];
    Py_END_ALLOW_THREADS
    PyBuffer_Release(&data);
    return PyLong_FromLong(total);
}

static PyMethodDef functions[] = {{"weigh", _PyCFunction_CAST(weigh), METH_VARARGS | METH_KEYWORDS}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "plain", .m_methods = functions};

PyMODINIT_FUNC PyInit_plain(void) { return PyModuleDef_Init(&definition); }
