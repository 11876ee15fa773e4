/* types/typing/parameters.c: TypeVar, ParamSpec and TypeVarTuple, which share one layout, and P.args and P.kwargs. */
#include "types/typing/family.h"

struct typing_classes typing_classes;

typedef struct {
    PyObject_HEAD
    PyObject *name;
    typing_lazy bound, constraints, fallback;
    bool covariant, contravariant, infer_variance;
} parameter;

enum { PARAMETER_REFERENCES = 7 };

static PyObject **references_of(PyObject *self) { return (PyObject **)(self + 1); }

static int parameter_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    for (int i = 0; i < PARAMETER_REFERENCES; i++)
        Py_VISIT(references_of(self)[i]);
    return PyObject_VisitManagedDict(self, visit, arg);
}

/* The name stays, so that a cleared parameter can still be shown. */
static int parameter_clear(PyObject *self)
{
    for (int i = 1; i < PARAMETER_REFERENCES; i++)
        Py_CLEAR(references_of(self)[i]);
    PyObject_ClearManagedDict(self);
    return 0;
}

/* For both layouts of this file, whose first reference is never cleared before the end. */
static void dealloc(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    PyObject_ClearWeakRefs(self);
    if (type->tp_clear)
        type->tp_clear(self);
    Py_XDECREF(references_of(self)[0]);
    type->tp_free(self);
    Py_DECREF(type);
}

static parameter *parameter_alloc(PyTypeObject *type, PyObject *name)
{
    parameter *self = (parameter *)type->tp_alloc(type, 0);
    if (self)
        self->name = Py_NewRef(name);
    return self;
}

/* Made by the syntax */

static PyObject *declare(PyTypeObject **class, PyObject *name, PyObject *evaluate_bound, PyObject *evaluate_constraints)
{
    if (!PyUnicode_Check(name))
        return PyErr_Format(PyExc_TypeError, "the name of a type parameter must be str, not %T", name);
    parameter *self = typing_make_classes() < 0 ? NULL : parameter_alloc(*class, name);
    if (self) {
        self->bound.evaluate = Py_XNewRef(evaluate_bound);
        self->constraints.evaluate = Py_XNewRef(evaluate_constraints);
        self->infer_variance = *class != typing_classes.TypeVarTuple;
    }
    return (PyObject *)self;
}

PyObject *typing_typevar(PyObject *name) { return declare(&typing_classes.TypeVar, name, NULL, NULL); }
PyObject *typing_typevar_with_bound(PyObject *name, PyObject *evaluate)
{
    return declare(&typing_classes.TypeVar, name, evaluate, NULL);
}
PyObject *typing_typevar_with_constraints(PyObject *name, PyObject *evaluate)
{
    return declare(&typing_classes.TypeVar, name, NULL, evaluate);
}
PyObject *typing_paramspec(PyObject *name) { return declare(&typing_classes.ParamSpec, name, NULL, NULL); }
PyObject *typing_typevartuple(PyObject *name) { return declare(&typing_classes.TypeVarTuple, name, NULL, NULL); }

int typing_parameter_has_default(PyObject *object)
{
    if (Py_TYPE(object)->tp_traverse != parameter_traverse)
        return PyErr_Format(PyExc_TypeError, "Expected a type param, got %R", object), -1;
    typing_lazy *fallback = &((parameter *)object)->fallback;
    return fallback->evaluate || (fallback->value && fallback->value != typing_no_default);
}

PyObject *typing_set_typeparam_default(PyObject *object, PyObject *evaluate)
{
    if (typing_parameter_has_default(object) < 0)
        return NULL;
    Py_XSETREF(((parameter *)object)->fallback.evaluate, Py_NewRef(evaluate));
    return Py_NewRef(object);
}

/* Made by a call */

static PyObject *construct(PyTypeObject *type, PyObject *name, PyObject *bound, PyObject *fallback, bool covariant,
                           bool contravariant, bool infer_variance)
{
    if (covariant && contravariant)
        return PyErr_Format(PyExc_ValueError, "Bivariant types are not supported.");
    if (infer_variance && (covariant || contravariant))
        return PyErr_Format(PyExc_ValueError, "Variance cannot be specified with infer_variance.");
    OWNED parameter *self = parameter_alloc(type, name);
    if (!self || (bound && !(self->bound.value = typing_check_type(bound, STRING("Bound must be a type.")))))
        return NULL;
    self->fallback.value = Py_NewRef(fallback);
    self->covariant = covariant;
    self->contravariant = contravariant;
    self->infer_variance = infer_variance;
    OWNED PyObject *module = typing_calling_module();
    return !module || PyObject_SetAttr((PyObject *)self, NAME(__module__), module) < 0 ? NULL : ref_take(&self);
}

#define VARIANCE_PARAMETERS(PARAM) \
    PARAM(truth, covariant, False) PARAM(truth, contravariant, False) PARAM(truth, infer_variance, False)
#define DEFAULT_PARAMETER(PARAM) PARAM(object, (fallback, default), typing.NoDefault, typing_no_default)

#define TypeVar_options_signature(PARAM, MARK) \
    PARAM(str, name) MARK(*) PARAM(object, bound, None) DEFAULT_PARAMETER(PARAM) VARIANCE_PARAMETERS(PARAM)
SIGNATURE_PARSER(TypeVar_options, TypeVar_options_signature, NULL, "typevar")

static PyObject *typevar_from_name(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    TypeVar_options_args args;
    PyObject *result = TypeVar_options_parse(&args, argv, argc, kwnames) < 0
                           ? NULL
                           : construct((PyTypeObject *)type, args.name, args.bound == Py_None ? NULL : args.bound,
                                       args.fallback, args.covariant, args.contravariant, args.infer_variance);
    TypeVar_options_release(&args);
    return result;
}

/* The positional arguments after the name are the constraints. */
static PyObject *TypeVar_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    Py_ssize_t count = PyTuple_GET_SIZE(args);
    OWNED PyObject *name = PyTuple_GetSlice(args, 0, 1);
    OWNED parameter *self =
        name ? (parameter *)signature_call_unpacked(typevar_from_name, (PyObject *)type, name, kwargs) : NULL;
    if (!self || count < 2)
        return ref_take(&self);
    if (count == 2 || self->bound.value)
        return PyErr_Format(PyExc_TypeError, count == 2 ? "A single constraint is not allowed"
                                                        : "Constraints cannot be combined with bound=...");
    return (self->constraints.value = PyTuple_GetSlice(args, 1, count)) ? ref_take(&self) : NULL;
}

#define ParamSpec_new_signature(PARAM, MARK) \
    PARAM(str, name) MARK(*) PARAM(object, bound, None) DEFAULT_PARAMETER(PARAM) VARIANCE_PARAMETERS(PARAM)
BUILTIN_NEW(ParamSpec, "A type parameter that stands for the parameters of a callable.")
{
    return construct(type, args.name, args.bound, args.fallback, args.covariant, args.contravariant,
                     args.infer_variance);
}

#define TypeVarTuple_new_signature(PARAM, MARK) PARAM(str, name) MARK(*) DEFAULT_PARAMETER(PARAM)
BUILTIN_NEW(TypeVarTuple, "A type parameter that stands for any number of types.")
{
    return construct(type, args.name, NULL, args.fallback, false, false, false);
}

/* What all three do */

static PyObject *parameter_repr(parameter *self)
{
    if (self->infer_variance || Py_IS_TYPE(self, typing_classes.TypeVarTuple))
        return Py_NewRef(self->name);
    return PyUnicode_FromFormat("%c%U", self->covariant ? '+' : self->contravariant ? '-' : '~', self->name);
}

static PyObject *get_bound(parameter *self, void *unused) { return typing_lazy_value(&self->bound, Py_None); }
static PyObject *get_constraints(parameter *self, void *unused)
{
    return typing_lazy_value(&self->constraints, tuple_empty());
}
static PyObject *get_default(parameter *self, void *unused)
{
    return typing_lazy_value(&self->fallback, typing_no_default);
}
static PyObject *get_evaluator(PyObject *self, void *offset)
{
    return typing_lazy_evaluator((typing_lazy *)((char *)self + (size_t)offset));
}

BUILTIN_METHOD_NOARGS(parameter, has_default, "Return whether the parameter has a default.")
{
    return bool_from(typing_parameter_has_default(self));
}

BUILTIN_METHOD_NOARGS(parameter, __reduce__, "Return the name under which pickle finds the parameter.")
{
    return Py_NewRef(((parameter *)self)->name);
}

BUILTIN_METHOD_O(parameter, __mro_entries__, bases, "Raise TypeError.")
{
    OWNED PyObject *name = PyType_GetName(Py_TYPE(self));
    return name ? PyErr_Format(PyExc_TypeError, "Cannot subclass an instance of %U", name) : NULL;
}

BUILTIN_METHOD_O(parameter, __typing_subst__, arg, "Check the type that is to replace the parameter, and return it.")
{
    if (Py_IS_TYPE(self, typing_classes.TypeVarTuple))
        return PyErr_Format(PyExc_TypeError, "Substitution of bare TypeVarTuple is not supported");
    return typing_call(Py_IS_TYPE(self, typing_classes.TypeVar) ? "_typevar_subst" : "_paramspec_subst",
                       (PyObject *[]){self, arg}, 2, NULL);
}

static PyObject *add_default_if_missing(parameter *self, PyObject *alias, PyObject *arguments)
{
    OWNED PyObject *parameters = PyObject_GetAttr(alias, NAME(__parameters__));
    Py_ssize_t position = parameters ? PySequence_Index(parameters, (PyObject *)self) : -1,
               given = position < 0 ? -1 : PySequence_Size(arguments);
    if (given < 0 || position < given)
        return given < 0 ? NULL : Py_NewRef(arguments);
    if (position > given || !typing_parameter_has_default((PyObject *)self))
        return PyErr_Format(PyExc_TypeError, "Too few arguments for %S; actual %zd, expected at least %zd", alias,
                            given, position + 1);
    OWNED PyObject *addition = Py_BuildValue("(N)", get_default(self, NULL));
    return addition ? PySequence_Concat(arguments, addition) : NULL;
}

#define parameter___typing_prepare_subst___signature(PARAM, MARK) PARAM(object, alias) PARAM(object, args) MARK(/)
BUILTIN_METHOD(parameter, __typing_prepare_subst__, "Return the type arguments with one in place for this parameter.")
{
    if (Py_IS_TYPE(self, typing_classes.TypeVar))
        return add_default_if_missing((parameter *)self, args.alias, args.args);
    return typing_call(Py_IS_TYPE(self, typing_classes.ParamSpec) ? "_paramspec_prepare_subst"
                                                                  : "_typevartuple_prepare_subst",
                       (PyObject *[]){self, args.alias, args.args}, 3, NULL);
}

static PyMethodDef parameter_methods[] = {
    BUILTIN_ROW(parameter, __typing_subst__), BUILTIN_ROW(parameter, __typing_prepare_subst__),
    BUILTIN_ROW(parameter, __reduce__),       BUILTIN_ROW(parameter, has_default),
    BUILTIN_ROW(parameter, __mro_entries__),  {0}};

#define NAME_MEMBER                                                        \
    {                                                                      \
        "__name__", Py_T_OBJECT_EX, offsetof(parameter, name), Py_READONLY \
    }
#define FLAG_MEMBER(flag)                                                  \
    {                                                                      \
        "__" #flag "__", Py_T_BOOL, offsetof(parameter, flag), Py_READONLY \
    }
#define VARIANCE_MEMBERS FLAG_MEMBER(covariant), FLAG_MEMBER(contravariant), FLAG_MEMBER(infer_variance)
#define EVALUATOR(name, field)                                                          \
    {                                                                                   \
        "evaluate_" #name, get_evaluator, .closure = (void *)offsetof(parameter, field) \
    }
#define DEFAULT_GETTERS {"__default__", (getter)get_default}, EVALUATOR(default, fallback)

/* P.args and P.kwargs */

typedef struct {
    PyObject_HEAD
    PyObject *origin;
} part;

static PyObject *part_make(PyTypeObject *type, PyObject *origin)
{
    part *self = (part *)type->tp_alloc(type, 0);
    if (self)
        self->origin = Py_NewRef(origin);
    return (PyObject *)self;
}

#define ParamSpecArgs_new_signature(PARAM, MARK) PARAM(object, origin)
#define ParamSpecKwargs_new_signature ParamSpecArgs_new_signature
BUILTIN_NEW(ParamSpecArgs, "The type of *args in a function that takes a ParamSpec's parameters.")
{
    return part_make(type, args.origin);
}
BUILTIN_NEW(ParamSpecKwargs, "The type of **kwargs in a function that takes a ParamSpec's parameters.")
{
    return part_make(type, args.origin);
}

static PyObject *get_part(PyObject *self, void *class) { return part_make(*(PyTypeObject **)class, self); }

static int part_traverse(part *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(self->origin);
    return 0;
}

static PyObject *part_repr(part *self)
{
    const char *suffix = Py_IS_TYPE(self, typing_classes.ParamSpecArgs) ? "args" : "kwargs";
    if (Py_IS_TYPE(self->origin, typing_classes.ParamSpec))
        return PyUnicode_FromFormat("%U.%s", ((parameter *)self->origin)->name, suffix);
    return PyUnicode_FromFormat("%R.%s", self->origin, suffix);
}

static PyObject *part_compare(part *self, part *other, int op)
{
    return Py_TYPE(self) == Py_TYPE(other) && (op == Py_EQ || op == Py_NE)
               ? PyObject_RichCompare(self->origin, other->origin, op)
               : Py_NotImplemented;
}

/* The classes */

#define COMMON_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_MANAGED_WEAKREF)

// clang-format off
#define PARAMETER_SPEC(name, ...) \
    {"typing." #name, sizeof(parameter), 0, COMMON_FLAGS | Py_TPFLAGS_MANAGED_DICT, (PyType_Slot[]){ \
        {Py_tp_new, name##_new}, {Py_tp_doc, (void *)name##_doc}, {Py_tp_dealloc, dealloc}, \
        {Py_tp_traverse, parameter_traverse}, {Py_tp_clear, parameter_clear}, {Py_tp_repr, parameter_repr}, \
        {Py_tp_methods, parameter_methods}, __VA_ARGS__, {0}}}

#define PART_SPEC(name) \
    {"typing." #name, sizeof(part), 0, COMMON_FLAGS, (PyType_Slot[]){ \
        {Py_tp_new, name##_new}, {Py_tp_doc, (void *)name##_doc}, {Py_tp_dealloc, dealloc}, \
        {Py_tp_traverse, part_traverse}, {Py_tp_repr, part_repr}, {Py_tp_richcompare, part_compare}, \
        {Py_tp_methods, (PyMethodDef[]){BUILTIN_ROW(parameter, __mro_entries__), {0}}}, \
        {Py_tp_members, (PyMemberDef[]){{"__origin__", Py_T_OBJECT_EX, offsetof(part, origin), Py_READONLY}, {0}}}, {0}}}

static const char TypeVar_doc[] = "A type parameter that stands for one type.";

static PyType_Spec typevar_spec = PARAMETER_SPEC(TypeVar,
    {Py_nb_or, typing_union_or_anything},
    {Py_tp_members, (PyMemberDef[]){NAME_MEMBER, VARIANCE_MEMBERS, {0}}},
    {Py_tp_getset, (PyGetSetDef[]){{"__bound__", (getter)get_bound}, {"__constraints__", (getter)get_constraints},
                                   EVALUATOR(bound, bound), EVALUATOR(constraints, constraints), DEFAULT_GETTERS, {0}}});

static PyType_Spec paramspec_spec = PARAMETER_SPEC(ParamSpec,
    {Py_nb_or, typing_union_or_anything},
    {Py_tp_members, (PyMemberDef[]){NAME_MEMBER, VARIANCE_MEMBERS, {0}}},
    {Py_tp_getset, (PyGetSetDef[]){{"__bound__", (getter)get_bound}, DEFAULT_GETTERS,
                                   {"args", get_part, .closure = &typing_classes.ParamSpecArgs},
                                   {"kwargs", get_part, .closure = &typing_classes.ParamSpecKwargs}, {0}}});

static PyType_Spec typevartuple_spec = PARAMETER_SPEC(TypeVarTuple,
    {Py_tp_iter, typing_iterate_unpacked},
    {Py_tp_members, (PyMemberDef[]){NAME_MEMBER, {0}}},
    {Py_tp_getset, (PyGetSetDef[]){DEFAULT_GETTERS, {0}}});
// clang-format on

static PyType_Spec args_spec = PART_SPEC(ParamSpecArgs), kwargs_spec = PART_SPEC(ParamSpecKwargs);

static bool make_class(PyTypeObject **class, PyType_Spec *spec)
{
    return *class || (*class = (PyTypeObject *)PyType_FromSpec(spec));
}

int typing_make_classes(void)
{
    struct typing_classes *all = &typing_classes;
    bool made = PyType_Ready(Py_TYPE(typing_no_default)) == 0 && make_class(&all->TypeVar, &typevar_spec) &&
                make_class(&all->ParamSpec, &paramspec_spec) && make_class(&all->TypeVarTuple, &typevartuple_spec) &&
                make_class(&all->ParamSpecArgs, &args_spec) && make_class(&all->ParamSpecKwargs, &kwargs_spec) &&
                make_class(&all->Generic, &typing_generic_spec);
    return made ? 0 : -1;
}
