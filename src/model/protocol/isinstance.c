/* model/protocol/isinstance.c: isinstance() and issubclass(), with their hooks and their tolerance of look-alikes. */
#include "model/call.h"
#include "model/protocol/verdicts.h"
#include "model/type/internal.h"
#include "types/exception/exception.h"
#include "types/typing/typing.h"

/* Anything whose __bases__ is a tuple counts as a class. Returns 1 with that tuple, 0 or -1. */
static int bases_of(PyObject *class, PyObject **bases)
{
    int found = PyObject_GetOptionalAttr(class, NAME(__bases__), bases);
    if (found <= 0 || PyTuple_Check(*bases))
        return found;
    Py_CLEAR(*bases);
    return 0;
}

static int require_class(PyObject *class, const char *complaint)
{
    OWNED PyObject *bases = NULL;
    int found = bases_of(class, &bases);
    return found ? found : error_format(PyExc_TypeError, "%s", complaint);
}

static int descends_from(PyObject *derived, PyObject *class)
{
    if (derived == class)
        return 1;
    OWNED PyObject *bases = NULL;
    int outcome = stack_check(" in __issubclass__") < 0 || poll_signals() < 0 ? -1 : bases_of(derived, &bases);
    if (outcome <= 0)
        return outcome;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(bases); i++) {
        if ((outcome = descends_from(PyTuple_GET_ITEM(bases, i), class)))
            return outcome;
    }
    return 0;
}

static NOINLINE int claims_to_be(PyObject *instance, PyObject *class)
{
    if (!PyType_Check(class) &&
        require_class(class, "isinstance() arg 2 must be a type, a tuple of types, or a union") < 0)
        return -1;
    OWNED PyObject *claimed = NULL;
    int found = PyObject_GetOptionalAttr(instance, NAME(__class__), &claimed);
    if (found <= 0 || !PyType_Check(class))
        return found <= 0 ? found : descends_from(claimed, class);
    return PyType_Check(claimed) && PyType_IsSubtype((PyTypeObject *)claimed, (PyTypeObject *)class);
}

ALWAYS_INLINE int is_instance_of_type(PyObject *instance, PyObject *class)
{
    if (type_is_subtype(Py_TYPE(instance), (PyTypeObject *)class))
        return 1;
    return LIKELY(type_tells_its_class(Py_TYPE(instance))) ? 0 : claims_to_be(instance, class);
}

int object_is_real_instance(PyObject *instance, PyObject *class)
{
    return PyType_Check(class) ? is_instance_of_type(instance, class) : claims_to_be(instance, class);
}

int object_is_real_subclass(PyObject *derived, PyObject *class)
{
    if (PyType_Check(derived) && PyType_Check(class))
        return PyType_IsSubtype((PyTypeObject *)derived, (PyTypeObject *)class);
    if (require_class(derived, "issubclass() arg 1 must be a class") < 0 ||
        require_class(class, "issubclass() arg 2 must be a class, a tuple of classes, or a union") < 0)
        return -1;
    return descends_from(derived, class);
}

/* Tries each member of a tuple or union with `check`, or asks the class's hook, or falls back on `plain_check`. */
static NOINLINE int consult(PyObject *subject, PyObject *class, objobjproc check, PyObject *hook_name,
                            objobjproc plain_check)
{
    if (stack_check(check == PyObject_IsInstance ? " in __instancecheck__" : " in __subclasscheck__") < 0)
        return -1;
    if (typing_is_union(class))
        class = typing_union_members(class);
    if (PyTuple_Check(class)) {
        int outcome = 0;
        for (Py_ssize_t i = 0; !outcome && i < PyTuple_GET_SIZE(class); i++)
            outcome = check(subject, PyTuple_GET_ITEM(class, i));
        return outcome ?: poll_signals();
    }
    PyObject *hook = type_lookup(Py_TYPE(class), hook_name);
    if (!hook || (hook == type_lookup(&PyType_Type, hook_name) && PyType_Check(class)))
        return plain_check(subject, class);
    OWNED PyObject *result = special_call(hook, (PyObject *[]){class, subject}, 2);
    return result ? PyObject_IsTrue(result) : -1;
}

int PyObject_IsInstance(PyObject *instance, PyObject *class)
{
    int answer = verdict_find(instance, class);
    if (answer != VERDICT_UNKNOWN)
        return answer;
    return consult(instance, class, PyObject_IsInstance, NAME(__instancecheck__), object_is_real_instance);
}

int PyObject_IsSubclass(PyObject *derived, PyObject *class)
{
    if (PyType_CheckExact(class) && PyType_Check(derived))
        return type_is_subtype((PyTypeObject *)derived, (PyTypeObject *)class);
    return consult(derived, class, PyObject_IsSubclass, NAME(__subclasscheck__), object_is_real_subclass);
}
