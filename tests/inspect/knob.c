/* A type with one slot of its own, and a function that has a PyObject * for GDB to show. */
#include <Python.h>

static PyObject *knob_negative(PyObject *self) { return PyLong_FromLong(42); }
static PyObject *knob_look(PyObject *module, PyObject *value) { return Py_NewRef(value); }

PyMODINIT_FUNC PyInit_knob(void)
{
    static PyType_Slot slots[] = {{Py_nb_negative, knob_negative}, {0}};
    static PyType_Spec spec = {"knob.Knob", sizeof(PyObject), 0, Py_TPFLAGS_DEFAULT, slots};
    static PyMethodDef functions[] = {{"look", knob_look, METH_O}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "knob", NULL, -1, functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_Add(module, "Knob", PyType_FromSpec(&spec)) < 0)
        Py_CLEAR(module);
    return module;
}
