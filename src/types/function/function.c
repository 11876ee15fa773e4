/* types/function/function.c: Python functions: code together with its globals, defaults and closure.
 *
 * Invariants:
 *  - func_closure holds one cell for each free variable of func_code; the VM checks it again, for bytecode made by
 * hand.
 *  - func_code, func_globals and func_builtins outlive tp_clear, so a function that a finalizer finds can still run.
 */
#include "types/function/function.h"
#include "state/settle.h"
#include "types/code/code.h"

#include "model/signature.h"
#include "model/watchers.h"
#include "state/upcalls.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/method.h"
#include "types/str/str.h"
#include "types/tuple.h"

#define FUNCTION(object) ((PyFunctionObject *)(object))

static watcher_table watchers = {"func"};

int PyFunction_AddWatcher(PyFunction_WatchCallback callback) { return watchers_add(&watchers, callback); }
int PyFunction_ClearWatcher(int id) { return watchers_clear(&watchers, id); }

static void notify(PyFunction_WatchEvent event, PyObject *self, PyObject *value)
{
    EACH_WATCHER(id, &watchers, UINT8_MAX) {
        self->ob_refcnt++; /* the function may be dying */
        if (((PyFunction_WatchCallback)watchers.callbacks[id])(event, FUNCTION(self), value) < 0)
            PyErr_FormatUnraisable("Exception ignored in a watcher callback for %R", self);
        self->ob_refcnt--;
    }
}

PyObject *function_builtins_for(PyObject *globals)
{
    PyObject *builtins = NULL;
    int found = PyDict_CheckExact(globals) ? PyDict_GetItemRef(globals, NAME(__builtins__), &builtins)
                                           : PyMapping_GetOptionalItem(globals, NAME(__builtins__), &builtins);
    if (found <= 0)
        return found < 0 ? NULL : Py_NewRef(PyEval_GetBuiltins());
    if (PyModule_Check(builtins))
        Py_SETREF(builtins, Py_NewRef(PyModule_GetDict(builtins)));
    return builtins;
}

PyObject *function_new(PyCodeObject *code, PyObject *globals, PyObject *builtins, PyObject *module)
{
    function_object *self = object_alloc_gc(&PyFunction_Type, sizeof *self);
    if (!self)
        return NULL;
    PyObject *first =
        code->co_flags & CO_HAS_DOCSTRING && Py_SIZE(code->co_consts) ? PyTuple_GET_ITEM(code->co_consts, 0) : NULL;
    PyFunctionObject *function = &self->base;
    function->func_globals = Py_NewRef(globals);
    function->func_builtins = Py_NewRef(builtins);
    function->func_name = Py_NewRef(code->co_name);
    function->func_qualname = Py_NewRef(code->co_qualname);
    function->func_code = Py_NewRef(code);
    function->func_doc = first && PyUnicode_Check(first) ? Py_NewRef(first) : Py_None;
    function->func_module = Py_XNewRef(module);
    function->func_defaults = function->func_kwdefaults = function->func_closure = function->func_dict = NULL;
    function->func_weakreflist = function->func_annotations = function->func_annotate = function->func_typeparams =
        NULL;
    function->vectorcall = vm_call_function;
    function->func_version = 0;
    self->unit = ((code_object *)code)->unit;
    notify(PyFunction_EVENT_CREATE, (PyObject *)self, NULL);
    return (PyObject *)self;
}

PyObject *PyFunction_NewWithQualName(PyObject *code, PyObject *globals, PyObject *qualname)
{
    OWNED PyObject *module = NULL;
    if (PyDict_GetItemRef(globals, NAME(__name__), &module) < 0)
        return NULL;
    OWNED PyObject *builtins = function_builtins_for(globals);
    PyObject *self = builtins ? function_new((PyCodeObject *)code, globals, builtins, module) : NULL;
    if (self && qualname)
        Py_SETREF(FUNCTION(self)->func_qualname, Py_NewRef(qualname));
    return self;
}

PyObject *PyFunction_New(PyObject *code, PyObject *globals) { return PyFunction_NewWithQualName(code, globals, NULL); }

static bool check_function(PyObject *object)
{
    if (!PyFunction_Check(object))
        PyErr_BadInternalCall();
    return PyFunction_Check(object);
}

PyObject *PyFunction_GetCode(PyObject *self) { return check_function(self) ? FUNCTION(self)->func_code : NULL; }
PyObject *PyFunction_GetGlobals(PyObject *self) { return check_function(self) ? FUNCTION(self)->func_globals : NULL; }
PyObject *PyFunction_GetModule(PyObject *self) { return check_function(self) ? FUNCTION(self)->func_module : NULL; }
PyObject *PyFunction_GetDefaults(PyObject *self) { return check_function(self) ? FUNCTION(self)->func_defaults : NULL; }
PyObject *PyFunction_GetKwDefaults(PyObject *self)
{
    return check_function(self) ? FUNCTION(self)->func_kwdefaults : NULL;
}
PyObject *PyFunction_GetClosure(PyObject *self) { return check_function(self) ? FUNCTION(self)->func_closure : NULL; }

/* A field that is empty or holds one type. */
typedef struct {
    const char *name;
    size_t offset;
    PyTypeObject *type;
    int event; /* for watchers and audit hooks, or -1 */
} optional_field;

static const optional_field defaults_field = {"__defaults__", offsetof(PyFunctionObject, func_defaults), &PyTuple_Type,
                                              PyFunction_EVENT_MODIFY_DEFAULTS};
static const optional_field kwdefaults_field = {"__kwdefaults__", offsetof(PyFunctionObject, func_kwdefaults),
                                                &PyDict_Type, PyFunction_EVENT_MODIFY_KWDEFAULTS};
static const optional_field annotations_field = {"__annotations__", offsetof(PyFunctionObject, func_annotations),
                                                 &PyDict_Type, -1};
static const optional_field closure_field = {"__closure__", offsetof(PyFunctionObject, func_closure), &PyTuple_Type,
                                             -1};

static PyObject **field_of(PyObject *self, size_t offset) { return (PyObject **)((char *)self + offset); }

static int store_optional(PyObject *self, PyObject *value, const optional_field *field, PyObject *error)
{
    if (value == Py_None)
        value = NULL;
    if (value && !PyObject_TypeCheck(value, field->type))
        return error_format(error, "%s must be set to a %s object", field->name, field->type->tp_name);
    if (field->event >= 0) {
        if ((value ? PySys_Audit("object.__setattr__", "OsO", self, field->name, value)
                   : PySys_Audit("object.__delattr__", "Os", self, field->name)) < 0)
            return -1;
        frames_settle();
        notify(field->event, self, value);
    }
    Py_XSETREF(*field_of(self, field->offset), Py_XNewRef(value));
    if (field == &annotations_field)
        Py_CLEAR(FUNCTION(self)->func_annotate);
    return 0;
}

static int set_from_c(PyObject *self, PyObject *value, const optional_field *field)
{
    return check_function(self) ? store_optional(self, value, field, PyExc_SystemError) : -1;
}

int PyFunction_SetDefaults(PyObject *self, PyObject *value) { return set_from_c(self, value, &defaults_field); }
int PyFunction_SetKwDefaults(PyObject *self, PyObject *value) { return set_from_c(self, value, &kwdefaults_field); }
int PyFunction_SetAnnotations(PyObject *self, PyObject *value) { return set_from_c(self, value, &annotations_field); }
int PyFunction_SetClosure(PyObject *self, PyObject *value) { return set_from_c(self, value, &closure_field); }

void PyFunction_SetVectorcall(PyFunctionObject *self, vectorcallfunc vectorcall)
{
    frames_settle();
    self->vectorcall = vectorcall;
    ((function_object *)self)->unit = NULL;
}

static int set_optional(PyObject *self, PyObject *value, void *field)
{
    return store_optional(self, value, field, PyExc_TypeError);
}

static PyObject *get_optional(PyObject *self, void *closure)
{
    const optional_field *field = closure;
    if (PySys_Audit("object.__getattr__", "Os", self, field->name) < 0)
        return NULL;
    PyObject *value = *field_of(self, field->offset);
    return value ? Py_NewRef(value) : Py_None;
}

PyObject *PyFunction_GetAnnotations(PyObject *self)
{
    if (!check_function(self))
        return NULL;
    PyFunctionObject *function = FUNCTION(self);
    PyObject *annotations = function->func_annotations;
    if (annotations && PyTuple_Check(annotations)) {
        annotations = dict_from_pairs(_PyTuple_ITEMS(annotations), PyTuple_GET_SIZE(annotations) / 2);
    } else if (!annotations && function->func_annotate && PyCallable_Check(function->func_annotate)) {
        OWNED PyObject *annotate = Py_NewRef(function->func_annotate);
        OWNED PyObject *result = PyObject_CallOneArg(annotate, PyLong_FromLong(1));
        if (result && !PyDict_Check(result))
            return PyErr_Format(PyExc_TypeError, "__annotate__ returned non-dict of type '%.100s'",
                                Py_TYPE(result)->tp_name);
        annotations = ref_take(&result);
    } else {
        return annotations;
    }
    if (!annotations)
        return NULL;
    Py_XSETREF(function->func_annotations, annotations);
    return function->func_annotations;
}

static PyObject *get_annotations(PyObject *self, void *unused)
{
    if (!PyFunction_GetAnnotations(self)) {
        if (error_occurred())
            return NULL;
        FUNCTION(self)->func_annotations = PyDict_New();
    }
    return Py_XNewRef(FUNCTION(self)->func_annotations);
}

static PyObject *get_annotate(PyObject *self, void *unused)
{
    return FUNCTION(self)->func_annotate ? Py_NewRef(FUNCTION(self)->func_annotate) : Py_None;
}

static int set_annotate(PyObject *self, PyObject *value, void *unused)
{
    if (!value)
        return error_format(PyExc_TypeError, "__annotate__ cannot be deleted");
    if (value != Py_None && !PyCallable_Check(value))
        return error_format(PyExc_TypeError, "__annotate__ must be callable or None");
    Py_XSETREF(FUNCTION(self)->func_annotate, Py_NewRef(value));
    if (value != Py_None)
        Py_CLEAR(FUNCTION(self)->func_annotations);
    return 0;
}

static PyObject *get_code(PyObject *self, void *unused)
{
    return PySys_Audit("object.__getattr__", "Os", self, "__code__") < 0 ? NULL : Py_NewRef(FUNCTION(self)->func_code);
}

static int set_code(PyObject *self, PyObject *value, void *unused)
{
    enum { KIND_FLAGS = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR };
    PyFunctionObject *function = FUNCTION(self);
    if (!value || !PyCode_Check(value))
        return error_format(PyExc_TypeError, "__code__ must be set to a code object");
    if (PySys_Audit("object.__setattr__", "OsO", self, "__code__", value) < 0)
        return -1;
    PyCodeObject *code = (PyCodeObject *)value;
    Py_ssize_t cells = function->func_closure ? PyTuple_GET_SIZE(function->func_closure) : 0;
    if (cells != code->co_nfreevars)
        return error_format(PyExc_ValueError, "%U() requires a code object with %zd free vars, not %d",
                            function->func_name, cells, code->co_nfreevars);
    if ((code->co_flags ^ ((PyCodeObject *)function->func_code)->co_flags) & KIND_FLAGS &&
        PyErr_WarnEx(
            PyExc_DeprecationWarning,
            "Assigning a code object of non-matching type is deprecated (e.g., from a generator to a plain function)",
            1) < 0)
        return -1;
    frames_settle();
    notify(PyFunction_EVENT_MODIFY_CODE, self, value);
    ((function_object *)self)->unit = NULL;
    Py_SETREF(function->func_code, Py_NewRef(value));
    return 0;
}

static PyObject *get_name(PyObject *self, void *offset) { return Py_NewRef(*field_of(self, (size_t)offset)); }

static int set_name(PyObject *self, PyObject *value, void *offset)
{
    if (!value || !PyUnicode_Check(value))
        return error_format(PyExc_TypeError, "%s must be set to a string object",
                            (size_t)offset == offsetof(PyFunctionObject, func_name) ? "__name__" : "__qualname__");
    Py_SETREF(*field_of(self, (size_t)offset), Py_NewRef(value));
    return 0;
}

static PyObject *get_type_params(PyObject *self, void *unused)
{
    return FUNCTION(self)->func_typeparams ? Py_NewRef(FUNCTION(self)->func_typeparams) : tuple_empty();
}

static int set_type_params(PyObject *self, PyObject *value, void *unused)
{
    if (!value || !PyTuple_Check(value))
        return error_format(PyExc_TypeError, "__type_params__ must be set to a tuple");
    Py_XSETREF(FUNCTION(self)->func_typeparams, Py_NewRef(value));
    return 0;
}

static int check_closure(PyCodeObject *code, PyObject *closure)
{
    if (!PyTuple_Check(closure) && closure != Py_None)
        return error_format(PyExc_TypeError, "arg 5 (closure) must be None or tuple");
    if (closure == Py_None && code->co_nfreevars)
        return error_format(PyExc_TypeError, "arg 5 (closure) must be tuple");
    Py_ssize_t count = closure == Py_None ? 0 : PyTuple_GET_SIZE(closure);
    if (count != code->co_nfreevars)
        return error_format(PyExc_ValueError, "%U requires closure of length %d, not %zd", code->co_name,
                            code->co_nfreevars, count);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PyTuple_GET_ITEM(closure, i);
        if (!PyCell_Check(item))
            return error_format(PyExc_TypeError, "arg 5 (closure) expected cell, found %s", Py_TYPE(item)->tp_name);
    }
    return 0;
}

static PyObject *unless_none(PyObject *value) { return value == Py_None ? NULL : Py_NewRef(value); }

ARG_KIND_CHECKED(code, PyCode_Check, "code")

// clang-format off
#define constructor_signature(PARAM, MARK) \
    PARAM(code, code) PARAM(dict, globals) PARAM(object, name, None) PARAM(object, argdefs, None) \
    PARAM(object, closure, None) PARAM(object, kwdefaults, None)
// clang-format on
SIGNATURE_PARSER(constructor, constructor_signature, NULL, "function")

static PyObject *construct_vector(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    constructor_args args;
    if (constructor_parse(&args, argv, argc, kwnames) < 0)
        return NULL;
    if (args.name != Py_None && !PyUnicode_Check(args.name))
        return PyErr_Format(PyExc_TypeError, "arg 3 (name) must be None or string");
    if (args.argdefs != Py_None && !PyTuple_Check(args.argdefs))
        return PyErr_Format(PyExc_TypeError, "arg 4 (defaults) must be None or tuple");
    if (args.kwdefaults != Py_None && !PyDict_Check(args.kwdefaults))
        return PyErr_Format(PyExc_TypeError, "arg 6 (kwdefaults) must be None or dict");
    if (check_closure((PyCodeObject *)args.code, args.closure) < 0 ||
        PySys_Audit("function.__new__", "O", args.code) < 0)
        return NULL;
    PyFunctionObject *self = FUNCTION(PyFunction_New(args.code, args.globals));
    if (!self)
        return NULL;
    if (args.name != Py_None)
        Py_SETREF(self->func_name, Py_NewRef(args.name));
    self->func_defaults = unless_none(args.argdefs);
    self->func_kwdefaults = unless_none(args.kwdefaults);
    self->func_closure = unless_none(args.closure);
    return (PyObject *)self;
}

static PyObject *construct(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    return signature_call_unpacked(construct_vector, (PyObject *)type, args, kwargs);
}

static int function_clear(PyObject *object)
{
    PyFunctionObject *self = FUNCTION(object);
    Py_CLEAR(self->func_module);
    Py_CLEAR(self->func_defaults);
    Py_CLEAR(self->func_kwdefaults);
    Py_CLEAR(self->func_doc);
    Py_CLEAR(self->func_dict);
    Py_CLEAR(self->func_closure);
    Py_CLEAR(self->func_annotations);
    Py_CLEAR(self->func_annotate);
    Py_CLEAR(self->func_typeparams);
    Py_SETREF(self->func_name, str_empty());
    Py_SETREF(self->func_qualname, str_empty());
    return 0;
}

static void function_dealloc(PyObject *object)
{
    PyFunctionObject *self = FUNCTION(object);
    notify(PyFunction_EVENT_DESTROY, object, NULL);
    if (Py_REFCNT(object))
        return;
    gc_untrack(object);
    if (self->func_weakreflist)
        PyObject_ClearWeakRefs(object);
    Py_DECREF(self->func_globals);
    Py_DECREF(self->func_builtins);
    function_clear(object);
    Py_DECREF(self->func_code);
    object_free_gc(object);
}

static int function_traverse(PyObject *object, visitproc visit, void *arg)
{
    PyFunctionObject *self = FUNCTION(object);
    for (PyObject **field = &self->func_globals; field <= &self->func_typeparams; field++) {
        if (field != &self->func_weakreflist)
            Py_VISIT(*field);
    }
    return 0;
}

static PyObject *function_repr(PyObject *self)
{
    return PyUnicode_FromFormat("<function %U at %p>", FUNCTION(self)->func_qualname, self);
}

static PyObject *function_bind(PyObject *self, PyObject *instance, PyObject *type)
{
    return instance && instance != Py_None ? method_new(self, instance) : Py_NewRef(self);
}

PyTypeObject PyFunction_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "function",
    .tp_doc = "function(" constructor_signature(SIGNATURE_DOC_PARAM,
                                                SIGNATURE_DOC_MARK) ")\n--\n\nA function written in Python.",
    .tp_basicsize = sizeof(function_object),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_new = construct,
    .tp_dealloc = function_dealloc,
    .tp_traverse = function_traverse,
    .tp_clear = function_clear,
    .tp_repr = function_repr,
    .tp_call = PyVectorcall_Call,
    .tp_descr_get = function_bind,
    .tp_vectorcall_offset = offsetof(PyFunctionObject, vectorcall),
    .tp_weaklistoffset = offsetof(PyFunctionObject, func_weakreflist),
    .tp_dictoffset = offsetof(PyFunctionObject, func_dict),
    .tp_members =
        (PyMemberDef[]){
            {"__closure__", _Py_T_OBJECT, offsetof(PyFunctionObject, func_closure), Py_READONLY},
            {"__doc__", _Py_T_OBJECT, offsetof(PyFunctionObject, func_doc)},
            {"__globals__", _Py_T_OBJECT, offsetof(PyFunctionObject, func_globals), Py_READONLY},
            {"__module__", _Py_T_OBJECT, offsetof(PyFunctionObject, func_module)},
            {"__builtins__", _Py_T_OBJECT, offsetof(PyFunctionObject, func_builtins), Py_READONLY},
            {0},
        },
    .tp_getset =
        (PyGetSetDef[]){
            {"__code__", get_code, set_code},
            {"__defaults__", get_optional, set_optional, NULL, (void *)&defaults_field},
            {"__kwdefaults__", get_optional, set_optional, NULL, (void *)&kwdefaults_field},
            {"__annotations__", get_annotations, set_optional, NULL, (void *)&annotations_field},
            {"__annotate__", get_annotate, set_annotate},
            {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict},
            {"__name__", get_name, set_name, NULL, (void *)offsetof(PyFunctionObject, func_name)},
            {"__qualname__", get_name, set_name, NULL, (void *)offsetof(PyFunctionObject, func_qualname)},
            {"__type_params__", get_type_params, set_type_params},
            {0},
        },
};
CORE_TYPE(PyFunction_Type);
