/* model/protocol/verdicts.c: fills the table of isinstance()'s answers. */
#include "model/protocol/verdicts.h"

#include "types/module.h"

verdict verdicts[VERDICT_COUNT];
unsigned verdict_epoch = 2;

static const unsigned LAST_EPOCH = UINT_MAX - 1;

bool type_tells_its_class(PyTypeObject *type)
{
    getattrofunc get = type->tp_getattro;
    if (get != PyObject_GenericGetAttr && get != dispatch_getattr_hook && get != type_getattro &&
        get != module_getattro)
        return false;
    PyObject *found = type_lookup(type, NAME(__class__));
    return found && Py_IS_TYPE(found, &PyGetSetDescr_Type) && PyDescr_TYPE(found) == &PyBaseObject_Type &&
           PyDescr_NAME(found) == NAME(__class__);
}

static bool record(PyTypeObject *type, PyTypeObject *class, unsigned stamp)
{
    if (!type_tells_its_class(type))
        return false;
    verdict made = {type_assign_version(type), type_assign_version(class), type_assign_version(Py_TYPE(class)), stamp};
    if (made.type_version && made.class_version && made.metaclass_version)
        *verdict_for(type, class) = made;
    return true;
}

static NOINLINE int work_out(PyObject *instance, PyObject *class)
{
    if (!PyType_Check(class) || (!PyType_CheckExact(class) && type_lookup(Py_TYPE(class), NAME(__instancecheck__)) !=
                                                                  type_lookup(&PyType_Type, NAME(__instancecheck__))))
        return VERDICT_UNKNOWN;
    bool answer = type_is_subtype(Py_TYPE(instance), (PyTypeObject *)class);
    return record(Py_TYPE(instance), (PyTypeObject *)class, LAST_EPOCH | answer) || answer ? answer : VERDICT_UNKNOWN;
}

int verdict_find(PyObject *instance, PyObject *class)
{
    bool is_tuple = PyTuple_CheckExact(class);
    PyObject *const *classes = is_tuple ? _PyTuple_ITEMS(class) : &class;
    int answer = 0;
    for (Py_ssize_t i = 0, count = is_tuple ? PyTuple_GET_SIZE(class) : 1; !answer && i < count; i++) {
        if ((answer = verdict_recall(instance, classes[i])) == VERDICT_UNKNOWN)
            answer = work_out(instance, classes[i]);
    }
    return answer;
}

void verdict_record(PyTypeObject *type, PyTypeObject *class, bool answer)
{
    if (verdict_epoch < LAST_EPOCH)
        record(type, class, verdict_epoch | answer);
}

void verdicts_revoke(void) { verdict_epoch += verdict_epoch < LAST_EPOCH ? 2 : 0; }
