/* Calls of the C API for text that Python code cannot make. */
#include "Python.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static PyObject *formats(PyObject *module, PyObject *object)
{
    return Py_BuildValue("NNN", PyUnicode_FromFormat("%05d|%-4x|%zd|%c|%%", -42, 255, (Py_ssize_t)1 << 40, 0x101),
                         PyUnicode_FromFormat("%.3s|%5.2R|%T|%V", "ab\xc3\xa9", object, object, NULL, "spare"),
                         PyBytes_FromFormat("%s %d %c", "text", -1, 255));
}

static PyObject *write_both_ways(PyObject *module, PyObject *text)
{
    _PyUnicodeWriter old;
    _PyUnicodeWriter_Init(&old);
    PyUnicodeWriter *writer = PyUnicodeWriter_Create(0);
    for (int i = 0; writer && i < 300; i++) {
        if (PyUnicodeWriter_WriteUTF8(writer, "ab", -1) < 0 || _PyUnicodeWriter_WriteASCIIString(&old, "ab", -1) < 0)
            return NULL;
    }
    if (!writer || PyUnicodeWriter_WriteStr(writer, text) < 0 || _PyUnicodeWriter_WriteStr(&old, text) < 0)
        return NULL;
    return Py_BuildValue("NN", PyUnicodeWriter_Finish(writer), _PyUnicodeWriter_Finish(&old));
}

static PyObject *fill_and_shrink(PyObject *module, PyObject *unused)
{
    PyObject *text = PyUnicode_New(2000, 0xffff), *bytes = PyBytes_FromStringAndSize(NULL, 2000);
    if (!text || !bytes || PyUnicode_Fill(text, 0, 2000, 0x101) < 0 || PyUnicode_WriteChar(text, 1, 'x') < 0)
        return NULL;
    memset(PyBytes_AS_STRING(bytes), 'y', 2000);
    if (PyUnicode_Resize(&text, 3) < 0 || _PyBytes_Resize(&bytes, 2) < 0)
        return NULL;
    return Py_BuildValue("NNs", text, bytes, PyUnicode_AsUTF8(text));
}

static PyMethodDef functions[] = {
    {"formats", formats, METH_O},
    {"write_both_ways", write_both_ways, METH_O},
    {"fill_and_shrink", fill_and_shrink, METH_NOARGS},
    {0},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "text_probe", .m_methods = functions};

PyMODINIT_FUNC PyInit_text_probe(void) { return PyModuleDef_Init(&definition); }
