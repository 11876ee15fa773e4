/* Types made from specs and in odder ways, and the hooks on dicts and types. Driven by test_spec_types.py. */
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

static PyObject *operands(PyObject *left, PyObject *right) { return PyTuple_Pack(2, left, right); }
static PyObject *comparison(PyObject *left, PyObject *right, int op) { return PyLong_FromLong(op); }
static PyObject *item_at(PyObject *self, Py_ssize_t index) { return PyLong_FromSsize_t(index); }
static Py_ssize_t five(PyObject *self) { return 5; }

/* Gives slots to a class that has none yet, as the bindings that sip generates do. */
static PyObject *allocate_class(PyTypeObject *metatype, Py_ssize_t count)
{
    PyHeapTypeObject *self = (PyHeapTypeObject *)PyType_Type.tp_alloc(metatype, count);
    if (self) {
        self->as_number.nb_add = operands;
        self->as_sequence.sq_item = item_at;
        self->as_sequence.sq_length = self->ht_type.tp_hash = five;
        self->ht_type.tp_richcompare = comparison;
    }
    return (PyObject *)self;
}

static PyObject *filling_metaclass(PyObject *module, PyObject *unused)
{
    static PyType_Slot slots[] = {{Py_tp_alloc, allocate_class}, {0}};
    static PyType_Spec spec = {"spec_types.Filling", .slots = slots};
    return PyType_FromSpecWithBases(&spec, (PyObject *)&PyType_Type);
}

static PyObject *never_readied(PyObject *module, PyObject *unused)
{
    static PyTypeObject type = {PyVarObject_HEAD_INIT(&PyType_Type, 0) "spec_types.Raw", .tp_iter = PyObject_SelfIter};
    return (PyObject *)&type;
}

static int raise_own_type(PyObject *self, PyObject *args, PyObject *kwargs)
{
    PyErr_SetNone((PyObject *)Py_TYPE(self));
    return -1;
}

static PyObject *endless_error(PyObject *module, PyObject *unused)
{
    static PyType_Slot slots[] = {{Py_tp_init, raise_own_type}, {0}};
    static PyType_Spec spec = {"spec_types.Endless", .slots = slots};
    return PyType_FromSpecWithBases(&spec, PyExc_Exception);
}

static PyMethodDef functions[] = {
    {"extend", extend, METH_O},
    {"tag_of", tag_of, METH_O},
    {"through_dict_pointer", through_dict_pointer, METH_O},
    {"watch_dict", watch_dict, METH_O},
    {"filling_metaclass", filling_metaclass, METH_NOARGS},
    {"never_readied", never_readied, METH_NOARGS},
    {"endless_error", endless_error, METH_NOARGS},
    {"option", option, METH_O},
    {0},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "spec_types", .m_methods = functions};

PyMODINIT_FUNC PyInit_spec_types(void) { return PyModuleDef_Init(&definition); }
