/* An object that appends to a list when it is called or stepped, and runs no Python code; and a way to patch builtins.
 */
#include <Python.h>

#include <stddef.h>

typedef struct {
    PyObject_HEAD
    PyObject *list;
} meddler;

static PyObject *step(PyObject *self)
{
    return PyList_Append(((meddler *)self)->list, Py_None) < 0 ? NULL : Py_NewRef(Py_True);
}

static PyObject *call(PyObject *self, PyObject *args, PyObject *kwargs) { return step(self); }

static PyMemberDef members[] = {{"list", Py_T_OBJECT_EX, offsetof(meddler, list)}, {0}};
static PyType_Slot slots[] = {
    {Py_tp_members, members}, {Py_tp_iter, PyObject_SelfIter}, {Py_tp_iternext, step}, {Py_tp_call, call}, {0}};
static PyType_Spec spec = {"meddler.Meddler", sizeof(meddler), 0, Py_TPFLAGS_DEFAULT, slots};

static PyObject *stopped(PyObject *self, PyObject *unused) { return PyLong_FromLong(-1); }

/* Replaces the C of a builtin without arguments, or puts it back. */
static PyObject *exchange(PyObject *module, PyObject *builtin)
{
    static PyCFunction other = stopped;
    PyMethodDef *definition = ((PyCFunctionObject *)builtin)->m_ml;
    PyCFunction present = definition->ml_meth;
    definition->ml_meth = other;
    other = present;
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {{"exchange", exchange, METH_O}, {0}};

static int fill(PyObject *module) { return PyModule_Add(module, "Meddler", PyType_FromSpec(&spec)); }

static PyModuleDef_Slot steps[] = {{Py_mod_exec, fill}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "meddler", .m_methods = functions, .m_slots = steps};

PyMODINIT_FUNC PyInit_meddler(void) { return PyModuleDef_Init(&definition); }
