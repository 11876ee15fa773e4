/* modules/decimal/context.c: the type Context, and the context that is current. */
#include "modules/decimal/decimal.h"
#include "modules/define.h"
#include "types/holder.h"

static const char *const rounding_names[] = {
    [MPD_ROUND_UP] = "ROUND_UP",
    [MPD_ROUND_DOWN] = "ROUND_DOWN",
    [MPD_ROUND_CEILING] = "ROUND_CEILING",
    [MPD_ROUND_FLOOR] = "ROUND_FLOOR",
    [MPD_ROUND_HALF_UP] = "ROUND_HALF_UP",
    [MPD_ROUND_HALF_DOWN] = "ROUND_HALF_DOWN",
    [MPD_ROUND_HALF_EVEN] = "ROUND_HALF_EVEN",
    [MPD_ROUND_05UP] = "ROUND_05UP",
};

int rounding_read(PyObject *name, int *mode)
{
    for (size_t at = 0; PyUnicode_Check(name) && at < COUNT_OF(rounding_names); at++) {
        if (str_equals_ascii(name, rounding_names[at])) {
            *mode = (int)at;
            return 0;
        }
    }
    return name == Py_None
               ? 0
               : error_format(PyExc_TypeError,
                              "valid values for rounding are:\n  [ROUND_CEILING, ROUND_FLOOR, ROUND_UP, ROUND_DOWN,\n"
                              "   ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN,\n   ROUND_05UP]");
}

/* The three that the module offers. They are copied rather than made current, and new contexts start as the first. */
#define USUAL_TRAPS (MPD_IEEE_Invalid_operation | MPD_Division_by_zero | MPD_Overflow)
#define TEMPLATE(precision, rounding, trapped)                                                                    \
    {                                                                                                             \
        PyObject_HEAD_INIT(&context_type){                                                                        \
            .prec = precision, .emax = 999999, .emin = -999999, .traps = trapped, .round = rounding, .allcr = 1}, \
            .capitals = 1                                                                                         \
    }
static context_object templates[] = {
    TEMPLATE(28, MPD_ROUND_HALF_EVEN, USUAL_TRAPS),
    TEMPLATE(9, MPD_ROUND_HALF_UP, USUAL_TRAPS | MPD_Underflow | MPD_Clamped),
    TEMPLATE(9, MPD_ROUND_HALF_EVEN, 0),
};
static const char *const template_names[] = {"DefaultContext", "BasicContext", "ExtendedContext"};

static PyObject *context_like(PyTypeObject *type, const void *original)
{
    context_object *self = (context_object *)type->tp_alloc(type, 0);
    if (self) {
        self->settings = ((const context_object *)original)->settings;
        self->capitals = ((const context_object *)original)->capitals;
    }
    return (PyObject *)self;
}

static PyObject *context_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    return context_like(type, templates);
}

static void context_dealloc(PyObject *self)
{
    signal_dict_detach(((context_object *)self)->flags);
    signal_dict_detach(((context_object *)self)->traps);
    Py_TYPE(self)->tp_free(self);
}

/* Attributes. */

typedef struct {
    size_t offset;
    bool wide;
    mpd_ssize_t least, most;
    const char *complaint;
} number_setting;

static PyObject *get_number(PyObject *self, void *closure)
{
    const number_setting *setting = closure;
    void *place = (char *)self + setting->offset;
    return int_from_int64(setting->wide ? *(mpd_ssize_t *)place : *(int *)place);
}

static int refuse_deletion(void) { return error_format(PyExc_AttributeError, "context attributes cannot be deleted"); }

static int set_number(PyObject *self, PyObject *value, void *closure)
{
    const number_setting *setting = closure;
    mpd_ssize_t number = value ? PyLong_AsSsize_t(value) : refuse_deletion();
    if (number == -1 && error_occurred())
        return -1;
    if (number < setting->least || number > setting->most)
        return error_format(PyExc_ValueError, setting->complaint);
    memcpy((char *)self + setting->offset, &number, setting->wide ? sizeof number : sizeof(int));
    return 0;
}

static PyObject *get_rounding(PyObject *self, void *unused)
{
    return PyUnicode_InternFromString(rounding_names[settings_of(self)->round]);
}

static int set_rounding(PyObject *self, PyObject *value, void *unused)
{
    return value ? rounding_read(value == Py_None ? Py_False : value, &settings_of(self)->round) : refuse_deletion();
}

static uint32_t *conditions_at(PyObject *self, void *offset) { return (uint32_t *)((char *)self + (size_t)offset); }

static PyObject *get_signals(PyObject *object, void *offset)
{
    context_object *self = (context_object *)object;
    uint32_t *conditions = conditions_at(object, offset);
    PyObject **mapping = conditions == &self->settings.status ? &self->flags : &self->traps;
    return Py_XNewRef(*mapping ? *mapping : (*mapping = signal_dict_new(conditions)));
}

static int set_signals(PyObject *self, PyObject *value, void *offset)
{
    return value ? signals_read(value, false, conditions_at(self, offset)) : refuse_deletion();
}

#define NUMBER_ROW(name, field, least, most, complaint)                                                     \
    {                                                                                                       \
        name, get_number, set_number, .closure = &(number_setting)                                          \
        {                                                                                                   \
            offsetof(context_object, field), sizeof(templates->field) > sizeof(int), least, most, complaint \
        }                                                                                                   \
    }

/* In the order of the constructor's parameters. */
static PyGetSetDef context_getset[] = {
    NUMBER_ROW("prec", settings.prec, 1, MPD_MAX_PREC, "valid range for prec is [1, MAX_PREC]"),
    {"rounding", get_rounding, set_rounding},
    NUMBER_ROW("Emin", settings.emin, MPD_MIN_EMIN, 0, "valid range for Emin is [MIN_EMIN, 0]"),
    NUMBER_ROW("Emax", settings.emax, 0, MPD_MAX_EMAX, "valid range for Emax is [0, MAX_EMAX]"),
    NUMBER_ROW("capitals", capitals, 0, 1, "valid values for capitals are 0 or 1"),
    NUMBER_ROW("clamp", settings.clamp, 0, 1, "valid values for clamp are 0 or 1"),
    {"flags", get_signals, set_signals, .closure = (void *)offsetof(context_object, settings.status)},
    {"traps", get_signals, set_signals, .closure = (void *)offsetof(context_object, settings.traps)},
    {0},
};

#define Context_init_signature(PARAM, MARK) \
    PARAM(object, prec, None)               \
    PARAM(object, rounding, None)           \
    PARAM(object, Emin, None)               \
    PARAM(object, Emax, None)               \
    PARAM(object, capitals, None) PARAM(object, clamp, None) PARAM(object, flags, None) PARAM(object, traps, None)
#define GIVEN_SETTINGS \
    (PyObject *[]) { args.prec, args.rounding, args.Emin, args.Emax, args.capitals, args.clamp, args.flags, args.traps }

static int apply_settings(PyObject *self, PyObject *const *values)
{
    for (const PyGetSetDef *row = context_getset; row->name; row++, values++) {
        if (*values != Py_None &&
            (row->set == set_signals ? signals_read(*values, true, conditions_at(self, row->closure))
                                     : row->set(self, *values, row->closure)) < 0)
            return -1;
    }
    return 0;
}

BUILTIN_INIT(Context, "The precision, rounding and traps that arithmetic follows, and the flags that it raises.")
{
    return apply_settings(self, GIVEN_SETTINGS);
}

static PyObject *context_repr(PyObject *self)
{
    const mpd_context_t *settings = settings_of(self);
    STR_BUILDER(out);
    if (builder_add_format(&out, "Context(prec=%zd, rounding=%s, Emin=%zd, Emax=%zd, capitals=%d, clamp=%d, flags=[",
                           settings->prec, rounding_names[settings->round], settings->emin, settings->emax,
                           ((context_object *)self)->capitals, settings->clamp) < 0)
        return NULL;
    signals_add_names(&out, settings->status);
    builder_add_ascii(&out, "], traps=[");
    signals_add_names(&out, settings->traps);
    builder_add_ascii(&out, "])");
    return builder_finish(&out);
}

/* Methods. The arithmetic ones are in operations.c. */

BUILTIN_METHOD_NOARGS(Context, copy, "Return an independent context with the same settings and flags.")
{
    return context_like(&context_type, self);
}
BUILTIN_METHOD_NOARGS(Context, clear_flags, "Lower every flag.") { return settings_of(self)->status = 0, Py_None; }
BUILTIN_METHOD_NOARGS(Context, clear_traps, "Turn off every trap.") { return settings_of(self)->traps = 0, Py_None; }
BUILTIN_METHOD_NOARGS(Context, Etiny, "Return the least exponent of a subnormal result.")
{
    return int_from_int64(settings_of(self)->emin - settings_of(self)->prec + 1);
}
BUILTIN_METHOD_NOARGS(Context, Etop, "Return the greatest exponent of a clamped result.")
{
    return int_from_int64(settings_of(self)->emax - settings_of(self)->prec + 1);
}

BUILTIN_METHOD_NOARGS(Context, __reduce__, "Return what pickle needs to rebuild the context.")
{
    const mpd_context_t *settings = settings_of(self);
    return Py_BuildValue("O(nsnniiNN)", Py_TYPE(self), settings->prec, rounding_names[settings->round], settings->emin,
                         settings->emax, ((context_object *)self)->capitals, settings->clamp,
                         signals_list(settings->status), signals_list(settings->traps));
}

#define Context_create_decimal_signature(PARAM, MARK) PARAM(object, num, "0", int_small(0)) MARK(/)
BUILTIN_METHOD(Context, create_decimal, "Convert a value, rounding it in this context.")
{
    return decimal_from_object(&decimal_type, args.num, self, true);
}

BUILTIN_METHOD_O(Context, create_decimal_from_float, f, "Convert a float, rounding it in this context.")
{
    OWNED PyObject *exact = PyObject_CallMethodOneArg((PyObject *)&decimal_type, NAME(from_float), f);
    return exact ? decimal_rounded(exact, self) : NULL;
}

static PyMethodDef context_methods[] = {
    BUILTIN_ROW(Context, copy),
    BUILTIN_ALIAS(__copy__, Context, copy),
    BUILTIN_ROW(Context, clear_flags),
    BUILTIN_ROW(Context, clear_traps),
    BUILTIN_ROW(Context, Etiny),
    BUILTIN_ROW(Context, Etop),
    BUILTIN_ROW(Context, __reduce__),
    BUILTIN_ROW(Context, create_decimal),
    BUILTIN_ROW(Context, create_decimal_from_float),
    {0},
};

PyTypeObject context_type = {
    TYPE_HEAD("decimal.Context", context_object),
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_doc = Context_doc,
    .tp_dealloc = context_dealloc,
    .tp_repr = context_repr,
    .tp_methods = context_methods,
    .tp_getset = context_getset,
    .tp_init = Context_init,
    .tp_new = context_new,
};

/* The current context, which each thread and task has its own of. */

static PyObject *current_variable;

static PyObject *make_current(PyObject *context)
{
    if (!PyObject_TypeCheck(context, &context_type))
        return PyErr_Format(PyExc_TypeError, "argument must be a context");
    bool is_template = (uintptr_t)context - (uintptr_t)templates < sizeof templates;
    OWNED PyObject *chosen = is_template ? context_like(&context_type, context) : Py_NewRef(context);
    if (chosen && is_template)
        settings_of(chosen)->status = 0;
    OWNED PyObject *token = chosen ? PyContextVar_Set(current_variable, chosen) : NULL;
    return token ? ref_take(&chosen) : NULL;
}

PyObject *context_or_current(PyObject *given)
{
    PyObject *current;
    if (given != Py_None)
        return PyObject_TypeCheck(given, &context_type)
                   ? Py_NewRef(given)
                   : PyErr_Format(PyExc_TypeError, "optional argument must be a context");
    if (PyContextVar_Get(current_variable, NULL, &current) < 0)
        return NULL;
    if (LIKELY(current && PyObject_TypeCheck(current, &context_type)))
        return current;
    Py_XDECREF(current);
    return make_current((PyObject *)templates);
}

BUILTIN_FUNCTION_NOARGS(_decimal, getcontext, "Return the current context.") { return context_or_current(Py_None); }

BUILTIN_FUNCTION_O(_decimal, setcontext, context, "Make the context current.")
{
    OWNED PyObject *chosen = make_current(context);
    return chosen ? Py_None : NULL;
}

typedef struct {
    PyObject_HEAD
    PyObject *inside, *outside;
} context_manager;
HOLDER_SLOTS(manager, context_manager, inside, outside)

BUILTIN_METHOD_NOARGS(ContextManager, __enter__, "Make the local context current.")
{
    return make_current(((context_manager *)self)->inside);
}

BUILTIN_METHOD_VARIADIC(ContextManager, __exit__, "*exc_info", "Go back to the earlier context.")
{
    return builtin__decimal_setcontext_entry(NULL, ((context_manager *)self)->outside);
}

static PyTypeObject manager_type = {
    TYPE_HEAD("decimal.ContextManager", context_manager),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = manager_dealloc,
    .tp_traverse = manager_traverse,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(ContextManager, __enter__), BUILTIN_ROW(ContextManager, __exit__), {0}},
    .tp_free = PyObject_GC_Del,
};

#define local_context_signature(PARAM, MARK) PARAM(object, ctx, None) Context_init_signature(PARAM, MARK)
SIGNATURE_PARSER(local_context, local_context_signature, NULL, "localcontext")

BUILTIN_FUNCTION_RAW(_decimal, localcontext, "/, ctx=None, **kwargs",
                     "Return a manager under which a changed copy of a context is current.")
{
    local_context_args args;
    OWNED PyObject *original =
        local_context_parse(&args, argv, argc, kwnames) < 0 ? NULL : context_or_current(args.ctx);
    OWNED context_manager *manager =
        original ? holder_alloc(&manager_type, &manager_type, sizeof(context_manager)) : NULL;
    if (!manager || !(manager->outside = context_or_current(Py_None)) ||
        !(manager->inside = context_like(&context_type, original)))
        return NULL;
    return apply_settings(manager->inside, GIVEN_SETTINGS) < 0 ? NULL : ref_take(&manager);
}

#define _decimal_IEEEContext_signature(PARAM, MARK) PARAM(ssize, bits) MARK(/)
BUILTIN_FUNCTION(_decimal, IEEEContext, "Return a context for the IEEE 754 interchange format of this size.")
{
    context_object wanted = {.capitals = 1};
    if (args.bits != (int)args.bits || mpd_ieee_context(&wanted.settings, (int)args.bits) < 0)
        return PyErr_Format(PyExc_ValueError, "argument must be a multiple of 32, with a maximum of %d",
                            MPD_IEEE_CONTEXT_MAX_BITS);
    return context_like(&context_type, &wanted);
}

PyMethodDef context_functions[] = {BUILTIN_ROW(_decimal, getcontext),
                                   BUILTIN_ROW(_decimal, setcontext),
                                   BUILTIN_ROW(_decimal, localcontext),
                                   BUILTIN_ROW(_decimal, IEEEContext),
                                   {0}};

int context_add_to_module(PyObject *module)
{
    if (PyType_Ready(&manager_type) < 0 ||
        (!current_variable && !(current_variable = PyContextVar_New("current_context", NULL))))
        return -1;
    for (size_t at = 0; at < COUNT_OF(templates); at++) {
        if (PyModule_AddObjectRef(module, template_names[at], (PyObject *)&templates[at]) < 0)
            return -1;
    }
    for (size_t at = 0; at < COUNT_OF(rounding_names); at++) {
        if (PyModule_Add(module, rounding_names[at], PyUnicode_InternFromString(rounding_names[at])) < 0)
            return -1;
    }
    return 0;
}
