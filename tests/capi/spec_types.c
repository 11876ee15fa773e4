/* Types made from specs, and the hooks on dicts and types. Driven by test_spec_types.py. */
#include <Python.h>

static PyObject *events;

static PyMemberDef tagged_members[] = {
    {"tag", Py_T_INT, 0, Py_RELATIVE_OFFSET}, {"small", Py_T_BYTE, 4, Py_RELATIVE_OFFSET}, {0}};
static PyType_Slot tagged_slots[] = {
    {Py_tp_members, tagged_members}, {Py_tp_token, Py_TP_USE_SPEC}, {Py_tp_doc, "Tagged(x)\n--\n\nText."}, {0}};
static PyType_Spec tagged = {"spec_types.Tagged", -8, 0, Py_TPFLAGS_BASETYPE, tagged_slots};

static PyObject *extend(PyObject *module, PyObject *base) { return PyType_FromModuleAndSpec(module, &tagged, base); }

static PyObject *tag_of(PyObject *module, PyObject *object)
{
    PyTypeObject *owner;
    if (PyType_GetBaseByToken(Py_TYPE(object), &tagged, &owner) <= 0)
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    int tag = *(int *)PyObject_GetTypeData(object, owner);
    Py_DECREF(owner);
    return PyLong_FromLong(tag);
}

static PyObject *through_dict_pointer(PyObject *module, PyObject *object)
{
    return Py_XNewRef(*_PyObject_GetDictPtr(object));
}

static int note_event(PyDict_WatchEvent event, PyObject *dict, PyObject *key, PyObject *value)
{
    PyObject *entry = Py_BuildValue("iOO", event, key ? key : Py_None, value ? value : Py_None);
    int status = entry ? PyList_Append(events, entry) : -1;
    Py_XDECREF(entry);
    return status;
}

/* Calls a function with a watched dict, and lists the events. */
static PyObject *watch_dict(PyObject *module, PyObject *function)
{
    int watcher = PyDict_AddWatcher(note_event);
    PyObject *dict = PyDict_New();
    events = PyList_New(0);
    if (watcher >= 0 && dict && events && PyDict_Watch(watcher, dict) == 0)
        Py_XDECREF(PyObject_CallOneArg(function, dict));
    Py_XDECREF(dict);
    PyDict_ClearWatcher(watcher);
    return events;
}

static PyObject *option(PyObject *module, PyObject *name) { return PyConfig_Get(PyUnicode_AsUTF8(name)); }

static PyMethodDef functions[] = {
    {"extend", extend, METH_O},
    {"tag_of", tag_of, METH_O},
    {"through_dict_pointer", through_dict_pointer, METH_O},
    {"watch_dict", watch_dict, METH_O},
    {"option", option, METH_O},
    {0},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "spec_types", .m_methods = functions};

PyMODINIT_FUNC PyInit_spec_types(void) { return PyModuleDef_Init(&definition); }
