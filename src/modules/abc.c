/* modules/abc.c: _abc, the registries and caches behind abstract base classes.
 *
 * Each abstract class has three sets of weak references: the classes registered with it, and those found to be and
 * not to be its subclasses. A table keyed on version tags sits in front of them, so a repeated check makes no object.
 */
#include "model/call.h"
#include "model/descriptor.h"
#include "model/protocol/verdicts.h"
#include "model/references.h"
#include "modules/define.h"
#include "types/exception/exception.h"
#include "types/set/set.h"
#include "types/str/str.h"

typedef struct {
    PyObject *references; /* a set, or NULL */
    Py_ssize_t purge_at;  /* the size at which the dead ones are next dropped */
} class_set;

typedef struct {
    PyObject_HEAD
    class_set registered, accepted, rejected;
    uint64_t rejected_epoch; /* the rejections hold only while this is `epoch` */
    uint64_t serial;         /* names this object in the table, until its caches are reset */
} abc_data;

/* Counts registrations, each of which may turn a rejection into an acceptance. */
static uint64_t epoch;
static uint64_t last_serial;

typedef struct {
    uint64_t serial;
    unsigned version;
    bool is_subclass;
    uint64_t epoch;
} finding;

static finding findings[512];

#define abc_data_references(X) X(registered.references) X(accepted.references) X(rejected.references)
DEFINE_REFERENCE_SLOTS(abc_data, abc_data)

static PyTypeObject abc_data_type = {
    TYPE_HEAD("_abc._abc_data", abc_data),
    REFERENCE_SLOTS(abc_data),
    .tp_doc = "The registry and caches of one abstract class.",
    .tp_flags = Py_TPFLAGS_HAVE_GC,
};

static abc_data *data_of(PyObject *class)
{
    PyObject *known = PyType_Check(class) ? type_lookup((PyTypeObject *)class, NAME(_abc_impl)) : NULL;
    OWNED PyObject *data =
        known && Py_IS_TYPE(known, &abc_data_type) ? Py_NewRef(known) : PyObject_GetAttr(class, NAME(_abc_impl));
    if (data && !Py_IS_TYPE(data, &abc_data_type))
        return (abc_data *)PyErr_Format(PyExc_TypeError, "_abc_impl is set to a wrong type");
    return (abc_data *)ref_take(&data);
}

/* Sets of classes. */

/* A new set of the references that are still alive. */
static PyObject *living(const class_set *set)
{
    OWNED PyObject *all = set->references ? PySequence_List(set->references) : PyList_New(0);
    OWNED PyObject *result = all ? PySet_New(NULL) : NULL;
    for (Py_ssize_t i = 0; result && i < PyList_GET_SIZE(all); i++) {
        if (weakref_target(PyList_GET_ITEM(all, i)) && PySet_Add(result, PyList_GET_ITEM(all, i)) < 0)
            return NULL;
    }
    return ref_take(&result);
}

static int class_set_add(class_set *set, PyObject *class)
{
    if (!set->references || PySet_GET_SIZE(set->references) >= set->purge_at) {
        PyObject *kept = living(set);
        if (!kept)
            return -1;
        set->purge_at = 2 * PySet_GET_SIZE(kept) + 16;
        Py_XSETREF(set->references, kept);
    }
    OWNED PyObject *references = Py_NewRef(set->references), *reference = PyWeakref_NewRef(class, NULL);
    return reference ? PySet_Add(references, reference) : -1;
}

static int class_set_has(const class_set *set, PyObject *class)
{
    if (!set->references || !weakref_list_of(class))
        return 0;
    OWNED PyObject *references = Py_NewRef(set->references), *reference = PyWeakref_NewRef(class, NULL);
    return reference ? PySet_Contains(references, reference) : -1;
}

enum { UNKNOWN = 2 };

/* What the caches say: 1, 0, UNKNOWN or -1. */
static int recall(abc_data *data, PyObject *class)
{
    unsigned version = PyType_Check(class) ? type_assign_version((PyTypeObject *)class) : 0;
    finding *entry = &findings[(data->serial * 61 + version) % COUNT_OF(findings)];
    if (version && entry->version == version && entry->serial == data->serial &&
        (entry->is_subclass || entry->epoch == epoch))
        return entry->is_subclass;
    if (data->rejected_epoch != epoch) {
        data->rejected_epoch = epoch;
        Py_CLEAR(data->rejected.references);
    }
    finding fresh = {data->serial, version, .epoch = epoch};
    int accepted = class_set_has(&data->accepted, class),
        rejected = accepted ? 0 : class_set_has(&data->rejected, class);
    if (accepted < 0 || rejected < 0 || (!accepted && !rejected))
        return accepted || rejected ? -1 : UNKNOWN;
    fresh.is_subclass = accepted;
    *entry = fresh;
    return accepted;
}

/* Setting a class up. */

static int add_if_abstract(PyObject *names, PyObject *name, PyObject *value)
{
    int is_abstract = object_is_abstract(value);
    return is_abstract > 0 ? PySet_Add(names, name) : is_abstract;
}

static int add_inherited(PyObject *names, PyObject *class, PyObject *base)
{
    OWNED PyObject *inherited = NULL;
    int found = PyObject_GetOptionalAttr(base, NAME(__abstractmethods__), &inherited);
    OWNED PyObject *list = found > 0 ? PySequence_List(inherited) : NULL;
    for (Py_ssize_t i = 0; list && i < PyList_GET_SIZE(list); i++) {
        OWNED PyObject *value = NULL;
        if (PyObject_GetOptionalAttr(class, PyList_GET_ITEM(list, i), &value) < 0 ||
            add_if_abstract(names, PyList_GET_ITEM(list, i), value) < 0)
            return -1;
    }
    return found && !list ? -1 : 0;
}

static int find_abstract_methods(PyObject *class)
{
    OWNED PyObject *dict = PyObject_GetAttr(class, NAME(__dict__));
    OWNED PyObject *items = dict ? PyMapping_Items(dict) : NULL;
    OWNED PyObject *names = items ? PyFrozenSet_New(NULL) : NULL;
    for (Py_ssize_t i = 0; names && i < PyList_GET_SIZE(items); i++) {
        OWNED PyObject *item = PySequence_Tuple(PyList_GET_ITEM(items, i));
        if (item && PyTuple_GET_SIZE(item) != 2)
            return error_format(PyExc_TypeError, "items() returned item which size is not 2");
        if (!item || add_if_abstract(names, PyTuple_GET_ITEM(item, 0), PyTuple_GET_ITEM(item, 1)) < 0)
            return -1;
    }
    OWNED PyObject *bases = names ? PyObject_GetAttr(class, NAME(__bases__)) : NULL;
    if (!bases || !PyTuple_Check(bases))
        return bases ? error_format(PyExc_TypeError, "__bases__ is not tuple") : -1;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(bases); i++) {
        if (add_inherited(names, class, PyTuple_GET_ITEM(bases, i)) < 0)
            return -1;
    }
    return PyObject_SetAttr(class, NAME(__abstractmethods__), names);
}

static const unsigned long PATTERN_FLAGS = Py_TPFLAGS_SEQUENCE | Py_TPFLAGS_MAPPING;

/* __abc_tpflags__ is how collections.abc tells `match` which classes are sequences and mappings. */
static int take_pattern_flags(PyTypeObject *type)
{
    OWNED PyObject *given = NULL;
    int found = PyDict_Pop(type->tp_dict, NAME(__abc_tpflags__), &given);
    unsigned long flags = found > 0 && PyLong_CheckExact(given) ? PyLong_AsLong(given) & PATTERN_FLAGS : 0;
    if (error_occurred())
        return -1;
    if (flags == PATTERN_FLAGS)
        return error_format(PyExc_TypeError,
                            "__abc_tpflags__ cannot be both Py_TPFLAGS_SEQUENCE and Py_TPFLAGS_MAPPING");
    type->tp_flags |= flags;
    return 0;
}

BUILTIN_FUNCTION_O(_abc, _abc_init, (class, self), "Prepare a new abstract class.")
{
    OWNED abc_data *data = find_abstract_methods(class) < 0 ? NULL : (abc_data *)PyType_GenericAlloc(&abc_data_type, 0);
    if (data)
        data->serial = ++last_serial;
    if (!data || PyObject_SetAttr(class, NAME(_abc_impl), (PyObject *)data) < 0)
        return NULL;
    return PyType_Check(class) && take_pattern_flags((PyTypeObject *)class) < 0 ? NULL : Py_None;
}

static int spread_pattern_flag(PyTypeObject *type, unsigned long flag)
{
    if (type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE || (type->tp_flags & PATTERN_FLAGS) == flag)
        return 0;
    PyType_Modified(type);
    type->tp_flags = (type->tp_flags & ~PATTERN_FLAGS) | flag;
    OWNED PyObject *subclasses =
        PyObject_CallMethodOneArg((PyObject *)&PyType_Type, NAME(__subclasses__), (PyObject *)type);
    for (Py_ssize_t i = 0; subclasses && i < PyList_GET_SIZE(subclasses); i++) {
        if (spread_pattern_flag((PyTypeObject *)PyList_GET_ITEM(subclasses, i), flag) < 0)
            return -1;
    }
    return subclasses ? 0 : -1;
}

#define _abc__abc_register_signature(PARAM, MARK) PARAM(object, self) PARAM(object, subclass) MARK(/)
BUILTIN_FUNCTION(_abc, _abc_register, "Make a class count as a subclass of an abstract one.")
{
    if (!PyType_Check(args.subclass))
        return PyErr_Format(PyExc_TypeError, "Can only register classes");
    int known = PyObject_IsSubclass(args.subclass, args.self);
    if (known)
        return known < 0 ? NULL : Py_NewRef(args.subclass);
    int is_circular = PyObject_IsSubclass(args.self, args.subclass);
    if (is_circular)
        return is_circular < 0 ? NULL : PyErr_Format(PyExc_RuntimeError, "Refusing to create an inheritance cycle");
    OWNED abc_data *data = data_of(args.self);
    if (!data || class_set_add(&data->registered, args.subclass) < 0)
        return NULL;
    epoch++;
    verdicts_revoke();
    unsigned long flag = PyType_Check(args.self) ? ((PyTypeObject *)args.self)->tp_flags & PATTERN_FLAGS : 0;
    return flag && spread_pattern_flag((PyTypeObject *)args.subclass, flag) < 0 ? NULL : Py_NewRef(args.subclass);
}

/* Checking. */

/* Whether `class` is a subclass of any in a list of classes, or of weak references to them. */
static int derives_from_any(PyObject *class, PyObject *list, bool are_weak)
{
    int outcome = list ? 0 : -1;
    for (Py_ssize_t i = 0; !outcome && i < PyList_GET_SIZE(list); i++) {
        OWNED PyObject *base =
            Py_XNewRef(are_weak ? weakref_target(PyList_GET_ITEM(list, i)) : PyList_GET_ITEM(list, i));
        outcome = base ? PyObject_IsSubclass(class, base) : 0;
    }
    return outcome;
}

static int investigate(PyObject *abstract, abc_data *data, PyObject *class)
{
    OWNED PyObject *opinion = PyObject_CallMethodOneArg(abstract, NAME(__subclasshook__), class);
    if (opinion != Py_NotImplemented)
        return !opinion ? -1
               : PyBool_Check(opinion)
                   ? opinion == Py_True
                   : error_format(PyExc_AssertionError,
                                  "__subclasshook__ must return either False, True, or NotImplemented");
    int outcome = PyType_IsSubtype((PyTypeObject *)class, (PyTypeObject *)abstract);
    if (!outcome && data->registered.references) {
        OWNED PyObject *registered = PySequence_List(data->registered.references);
        outcome = derives_from_any(class, registered, true);
    }
    if (outcome)
        return outcome;
    OWNED PyObject *subclasses = PyObject_CallMethodNoArgs(abstract, NAME(__subclasses__));
    if (subclasses && !PyList_Check(subclasses))
        return error_format(PyExc_TypeError, "__subclasses__() must return a list");
    return derives_from_any(class, subclasses, false);
}

#define _abc__abc_subclasscheck_signature _abc__abc_register_signature
BUILTIN_FUNCTION(_abc, _abc_subclasscheck, "Tell whether a class counts as a subclass of an abstract one.")
{
    if (!PyType_Check(args.subclass))
        return PyErr_Format(PyExc_TypeError, "issubclass() arg 1 must be a class");
    OWNED abc_data *data = data_of(args.self);
    int outcome = data ? recall(data, args.subclass) : -1;
    if (outcome == UNKNOWN && (outcome = investigate(args.self, data, args.subclass)) >= 0 &&
        class_set_add(outcome ? &data->accepted : &data->rejected, args.subclass) < 0)
        return NULL;
    return outcome < 0 ? NULL : bool_from(outcome);
}

/* Whether isinstance() with this class does nothing but call _abc_instancecheck. */
static bool has_standard_hook(PyObject *class)
{
    PyObject *hook = PyType_Check(class) ? type_special_function(Py_TYPE(class), NAME(__instancecheck__)) : NULL;
    PyObject *module = hook ? PyDict_GetItem(PyFunction_GET_GLOBALS(hook), NAME(__name__)) : NULL;
    return module && PyUnicode_Check(module) && str_equal(module, NAME(abc));
}

#define _abc__abc_instancecheck_signature(PARAM, MARK) PARAM(object, self) PARAM(object, instance) MARK(/)
BUILTIN_FUNCTION(_abc, _abc_instancecheck, "Tell whether an object counts as an instance of an abstract class.")
{
    OWNED abc_data *data = data_of(args.self);
    OWNED PyObject *claimed = data ? PyObject_GetAttr(args.instance, NAME(__class__)) : NULL;
    OWNED PyObject *actual = Py_NewRef(Py_TYPE(args.instance));
    int known = claimed ? recall(data, claimed) : -1;
    if ((known == 0 || known == 1) && claimed == actual && has_standard_hook(args.self))
        verdict_record((PyTypeObject *)actual, (PyTypeObject *)args.self, known);
    if (known < 0 || known == 1 || (known == 0 && claimed == actual))
        return known < 0 ? NULL : bool_from(known);
    OWNED PyObject *result = PyObject_CallMethodOneArg(args.self, NAME(__subclasscheck__), claimed);
    int settled = !result || claimed == actual ? 1 : PyObject_IsTrue(result);
    return settled < 0 ? NULL
           : settled   ? ref_take(&result)
                       : PyObject_CallMethodOneArg(args.self, NAME(__subclasscheck__), actual);
}

/* For debugging. */

BUILTIN_FUNCTION_NOARGS(_abc, get_cache_token, "Give a number that changes with every registration.")
{
    return PyLong_FromUInt64(epoch);
}

BUILTIN_FUNCTION_O(_abc, _reset_registry, (class, self), "Forget the classes that were registered.")
{
    OWNED abc_data *data = data_of(class);
    if (data)
        Py_CLEAR(data->registered.references);
    return data ? Py_None : NULL;
}

BUILTIN_FUNCTION_O(_abc, _reset_caches, (class, self), "Forget the results of earlier checks.")
{
    OWNED abc_data *data = data_of(class);
    if (!data)
        return NULL;
    data->serial = ++last_serial;
    verdicts_revoke();
    Py_CLEAR(data->accepted.references);
    Py_CLEAR(data->rejected.references);
    return Py_None;
}

BUILTIN_FUNCTION_O(_abc, _get_dump, (class, self), "Give copies of the registry and the caches.")
{
    OWNED abc_data *data = data_of(class);
    OWNED PyObject *registered = data ? living(&data->registered) : NULL,
                   *accepted = registered ? living(&data->accepted) : NULL;
    return accepted ? Py_BuildValue("OONK", registered, accepted, living(&data->rejected),
                                    (unsigned long long)data->rejected_epoch)
                    : NULL;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(_abc, get_cache_token),    BUILTIN_ROW(_abc, _abc_init),          BUILTIN_ROW(_abc, _reset_registry),
    BUILTIN_ROW(_abc, _reset_caches),      BUILTIN_ROW(_abc, _get_dump),          BUILTIN_ROW(_abc, _abc_register),
    BUILTIN_ROW(_abc, _abc_instancecheck), BUILTIN_ROW(_abc, _abc_subclasscheck), {0},
};

static int populate(PyObject *module) { return PyType_Ready(&abc_data_type); }

DEFINE_MODULE(_abc, "The registries and caches of abstract base classes.", functions, populate);
