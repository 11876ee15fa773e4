/* vm/ops/calls.c: handlers of calls and returns.
 *
 * A call of Python code pushes a frame and goes on in it, using no C stack. The guards look only at the callable, so
 * one handler serves a site that calls many functions of the same kind.
 */
#include "vm/ops/calls.h"

#include "model/call.h"
#include "model/descriptor/native_call.h"
#include "model/protocol/verdicts.h"
#include "model/type.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/list/list.h"
#include "types/tuple.h"
#include "vm/frames/arguments.h"
#include "vm/ops/operands.h"
#include "vm/routines/routines.h"

ALWAYS_INLINE PyObject *self_operand(const vm_instruction *ip, const vm_frame *frame, unsigned form)
{
    return form & FORM_NO_SELF ? NULL : frame->slots[ip->b + SELF];
}

ALWAYS_INLINE size_t argument_count(const vm_instruction *ip)
{
    return ip->c - FIRST_ARGUMENT - (ip->op == VM_CALL_KEYWORDS);
}

ALWAYS_INLINE void release_call(vm_instruction *ip, vm_frame *frame, unsigned form)
{
    list_release_from(ip, frame, FIRST_ARGUMENT);
    if (self_operand(ip, frame, form))
        vm_release(frame->slots[ip->b + SELF]);
    listed_release(ip, frame, CALLABLE);
}

/* The general path. */

typedef struct {
    PyObject *callable, **args, *kwnames;
    size_t count;
} call_site;

ALWAYS_INLINE call_site gather_call(vm_instruction *ip, vm_frame *frame, unsigned form)
{
    PyObject **operands = list_gather(ip, frame);
    bool has_self = self_operand(ip, frame, form);
    call_site call = {operands[CALLABLE], operands + FIRST_ARGUMENT - has_self, NULL, argument_count(ip) + has_self};
    if (ip->op == VM_CALL_KEYWORDS) {
        call.kwnames = operands[ip->c - 1];
        call.count -= PyTuple_GET_SIZE(call.kwnames);
    }
    return call;
}

static bool is_inlinable(PyObject *function)
{
    return PyFunction_Check(function) && ((PyFunctionObject *)function)->vectorcall == vm_call_function;
}

/* The __init__ (borrowed) that does all the work of calling `callable` but the allocation, or NULL. */
ALWAYS_INLINE PyObject *plain_initialiser(PyObject *callable)
{
    PyTypeObject *type = (PyTypeObject *)callable;
    if (Py_TYPE(callable)->tp_call != type_call || !PyType_Check(callable) || !type_makes_plain_instances(type))
        return NULL;
    return type_special_function(type, NAME(__init__));
}

typedef struct {
    vm_frame *callee;
    PyObject *outcome; /* with a callee, the instance that it initialises or NULL; without, the result */
} call_start;

/* frame_push_call or frame_push_spread. */
typedef vm_frame *(*frame_pusher)(PyObject *, PyObject *, PyObject *const *, size_t, PyObject *);

/* Pushes a frame if the call comes down to one of Python code. There is no callee otherwise, or if that failed. */
ALWAYS_INLINE call_start push_if_python(frame_pusher push, PyObject *callable, PyObject *const *args, size_t count,
                                        PyObject *keywords)
{
    PyObject *function = callable, *first = NULL, *made = NULL;
    bool initialises = false;
    if (PyMethod_Check(callable)) {
        function = PyMethod_GET_FUNCTION(callable);
        first = PyMethod_GET_SELF(callable);
    } else if (!PyFunction_Check(callable)) {
        function = plain_initialiser(callable);
        initialises = function;
        if (!function)
            function = type_special_function(Py_TYPE(callable), NAME(__call__));
        first = callable;
    }
    if (!function || !is_inlinable(function))
        return (call_start){0};
    Py_INCREF(function);
    vm_frame *callee = NULL;
    if (!initialises || (first = made = instance_new((PyTypeObject *)callable)))
        callee = push(function, first, args, count, keywords);
    if (made && callee)
        callee->flags |= FRAME_INITIALISES;
    else if (made)
        Py_DECREF(made);
    Py_DECREF(function);
    return (call_start){callee, callee ? made : NULL};
}

static PyObject *check_result(PyObject *callable, PyObject *result)
{
    return LIKELY(!result == error_occurred()) ? result
                                               : _Py_CheckFunctionResult(&thread_current->base, callable, result, NULL);
}

static bool keywords_are_sound(const vm_instruction *ip, const vm_frame *frame)
{
    PyObject *names = ip->op == VM_CALL_KEYWORDS ? listed(ip, frame, ip->c - 1) : NULL;
    return !names || (PyTuple_CheckExact(names) && (size_t)PyTuple_GET_SIZE(names) <= argument_count(ip));
}

/* Ends a call whose operands are released. */
ALWAYS_INLINE vm_instruction *proceed(vm_instruction *ip, vm_frame *frame, call_start start)
{
    if (!start.callee)
        return deliver_checked(ip, frame, ip->form, start.outcome);
    frame->slots[ip->b] = start.outcome;
    return vm_enter(ip, frame, start.callee);
}

NOINLINE static HANDLER(call_anything)
{
    frame->ip = ip;
    call_start start = {0};
    if (LIKELY(keywords_are_sound(ip, frame))) {
        call_site call = gather_call(ip, frame, ip->form);
        start = push_if_python(frame_push_call, call.callable, call.args, call.count, call.kwnames);
        if (!start.callee && !error_occurred())
            start.outcome = vm_call_natively(ip, frame);
    } else {
        PyErr_BadInternalCall();
    }
    release_call(ip, frame, ip->form);
    return proceed(ip, frame, start);
}

/* Python functions. */

/* Moves the arguments into a frame, after `first` and the self operand, either of which may be NULL. */
ALWAYS_INLINE PyObject **pass_arguments(vm_instruction *ip, vm_frame *frame, vm_frame *callee, PyObject *first,
                                        PyObject *self, size_t count)
{
    PyObject **slot = callee->slots;
    if (first)
        *slot++ = first;
    if (self)
        *slot++ = self;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        slot[i] = listed_take(ip, frame, FIRST_ARGUMENT + i);
    return slot + count;
}

/* Like vm_try_frame, but the last parameters may be left to their defaults, which are filled in. */
ALWAYS_INLINE vm_frame *try_frame_with_defaults(PyObject *function, size_t given)
{
    const vm_unit *unit = ((function_object *)function)->unit;
    PyObject *defaults = PyFunction_GET_DEFAULTS(function);
    Py_ssize_t missing = unit ? unit->plain_arguments - (Py_ssize_t)given : -1;
    if (UNLIKELY(missing < 0 || (missing && (!defaults || missing > PyTuple_GET_SIZE(defaults)))))
        return NULL;
    vm_frame *callee = vm_try_frame(function, given + missing);
    if (callee && missing)
        refs_copy(callee->slots + given, _PyTuple_ITEMS(defaults) + PyTuple_GET_SIZE(defaults) - missing, missing);
    return callee;
}

OPERATION(call_function, size_t count, bool with_defaults, vm_handler otherwise)
{
    PyObject *function = listed(ip, frame, CALLABLE), *self = self_operand(ip, frame, form);
    if (UNLIKELY(!PyFunction_Check(function)))
        return op_call(ip, frame);
    size_t given = count + (self != NULL);
    vm_frame *callee = with_defaults ? try_frame_with_defaults(function, given) : vm_try_frame(function, given);
    if (UNLIKELY(!callee))
        return otherwise(ip, frame);
    listed_take(ip, frame, CALLABLE);
    pass_arguments(ip, frame, callee, NULL, self, count);
    return vm_enter(ip, frame, callee);
}

/* A call with no keywords, of a function with *, ** or keyword-only parameters. It moves its operands. */
NOINLINE static HANDLER(call_variadic)
{
    PyObject *function = listed(ip, frame, CALLABLE), *self = self_operand(ip, frame, ip->form);
    vm_unit *unit = ((function_object *)function)->unit;
    if (UNLIKELY(!unit))
        return call_anything(ip, frame);
    const PyCodeObject *code = unit->code;
    size_t count = ip->c - FIRST_ARGUMENT;
    Py_ssize_t surplus = (Py_ssize_t)count + (self != NULL) - code->co_argcount;
    bool has_tuple = code->co_flags & CO_VARARGS, has_dict = code->co_flags & CO_VARKEYWORDS;
    bool fits = (code->co_flags & CO_OPTIMIZED) && (has_tuple || surplus <= 0);
    vm_frame *callee = fits ? frame_try_reserve(&thread_current->base, unit) : NULL;
    if (!callee)
        return call_anything(ip, frame);
    frame_init(callee, Py_NewRef(function), unit, 0);
    frame_unbind_from(callee, 0);
    PyObject **slot = callee->slots, **end = slot + code->co_argcount, **rest = end + code->co_kwonlyargcount;
    if (UNLIKELY((has_dict && !(rest[has_tuple] = PyDict_New())) ||
                 (has_tuple && !(*rest = tuple_alloc(Py_MAX(surplus, 0)))))) {
        frame_pop(callee);
        PyErr_Clear();
        return call_anything(ip, frame);
    }
    for (Py_ssize_t i = self ? -1 : 0; i < (Py_ssize_t)count; i++) {
        if (slot == end)
            slot = _PyTuple_ITEMS(*rest);
        *slot++ = i < 0 ? self : listed_take(ip, frame, FIRST_ARGUMENT + i);
    }
    if (!listed_is_borrowed(ip, CALLABLE))
        ref_drop(function); /* the callee holds it now */
    frame->ip = ip;
    if ((surplus < 0 || end < rest) && UNLIKELY(frame_bind_defaults(callee, code->co_argcount + surplus) < 0)) {
        frame_pop(callee);
        return vm_raise(ip, frame);
    }
    return vm_enter(ip, frame, callee);
}

NOINLINE static HANDLER(call_with_defaults)
{
    return call_function(ip, frame, ip->form, ip->c - FIRST_ARGUMENT, true, call_variadic);
}

VARIANTS(FORMS_OPERAND, calls_of_0, call_function, 0, false, call_with_defaults);
VARIANTS(FORMS_OPERAND, calls_of_1, call_function, 1, false, call_with_defaults);
VARIANTS(FORMS_OPERAND, calls_of_2, call_function, 2, false, call_with_defaults);
VARIANTS(FORMS_OPERAND, calls_of_3, call_function, 3, false, call_with_defaults);
VARIANTS(FORMS_OPERAND, calls_of_4, call_function, 4, false, call_with_defaults);

static HANDLER(call_bound_method)
{
    PyObject *method = listed(ip, frame, CALLABLE);
    if (UNLIKELY(!PyMethod_Check(method) || self_operand(ip, frame, ip->form)))
        return op_call(ip, frame);
    PyObject *function = PyMethod_GET_FUNCTION(method);
    size_t count = ip->c - FIRST_ARGUMENT;
    vm_frame *callee = PyFunction_Check(function) ? try_frame_with_defaults(function, count + 1) : NULL;
    if (UNLIKELY(!callee))
        return call_anything(ip, frame);
    Py_INCREF(function);
    pass_arguments(ip, frame, callee, Py_NewRef(PyMethod_GET_SELF(method)), NULL, count);
    frame->ip = ip;
    listed_release(ip, frame, CALLABLE);
    return vm_enter(ip, frame, callee);
}

static HANDLER(call_class)
{
    PyObject *type = listed(ip, frame, CALLABLE), *function = plain_initialiser(type);
    if (UNLIKELY(!function || self_operand(ip, frame, ip->form)))
        return op_call(ip, frame);
    size_t count = ip->c - FIRST_ARGUMENT;
    vm_frame *callee = try_frame_with_defaults(function, count + 1);
    if (UNLIKELY(!callee))
        return call_anything(ip, frame);
    Py_INCREF(function);
    PyObject *instance = instance_new((PyTypeObject *)type);
    pass_arguments(ip, frame, callee, Py_None, NULL, count);
    if (UNLIKELY(!instance)) {
        frame->ip = ip;
        frame_pop(callee);
        listed_release(ip, frame, CALLABLE);
        return vm_raise(ip, frame);
    }
    if (!listed_is_borrowed(ip, CALLABLE))
        ref_drop(type); /* the instance holds it now */
    callee->slots[0] = Py_NewRef(instance);
    callee->flags = FRAME_INITIALISES;
    frame->slots[ip->b] = instance;
    return vm_enter(ip, frame, callee);
}

/* Functions written in C. */

static bool is_from_extension(const PyTypeObject *type)
{
    return !(type->_tp_traits & TYPE_IS_CLASS) && !is_built_in(type);
}

/* An extension's method may ask whether its object has only one holder, as numpy's resize() does, and expects a
 * variable to lend it without adding a reference. */
NOINLINE static PyObject *call_extension_method(vm_frame *frame, PyObject *callable, PyObject **args, size_t count,
                                                PyObject *kwnames)
{
    PyObject *self = args[0];
    bool is_lent = false;
    for (uint32_t i = 0; i < frame->unit->variable_count; i++)
        is_lent |= frame->slots[i] == self;
    if (is_lent)
        ref_drop(self);
    PyObject *result = call_vector(callable, args, count | PY_VECTORCALL_ARGUMENTS_OFFSET, kwnames);
    if (is_lent)
        Py_INCREF(self);
    return result;
}

static HANDLER(call_by_vector)
{
    PyObject *callable = listed(ip, frame, CALLABLE);
    if (UNLIKELY(PyFunction_Check(callable) || PyMethod_Check(callable) ||
                 (Py_TYPE(callable)->_tp_traits & TYPE_IS_CLASS) ||
                 (PyType_Check(callable) && type_makes_plain_instances((PyTypeObject *)callable))))
        return call_anything(ip, frame);
    frame->ip = ip;
    call_site call = gather_call(ip, frame, ip->form);
    PyObject *self = self_operand(ip, frame, ip->form);
    PyObject *result =
        self && self->ob_refcnt == 2 && is_from_extension(Py_TYPE(self))
            ? call_extension_method(frame, callable, call.args, call.count, call.kwnames)
            : call_vector(callable, call.args, call.count | PY_VECTORCALL_ARGUMENTS_OFFSET, call.kwnames);
    result = check_result(callable, result);
    release_call(ip, frame, ip->form);
    return deliver_checked(ip, frame, ip->form, result);
}

/* The vectorcall of a built-in type such as `str` or `range`, or NULL. */
ALWAYS_INLINE vectorcallfunc built_in_constructor(PyObject *callable)
{
    return PyType_CheckExact(callable) && is_built_in(callable) ? ((PyTypeObject *)callable)->tp_vectorcall : NULL;
}

OPERATION(call_constructor, size_t count)
{
    PyObject *type = listed(ip, frame, CALLABLE), **args = &frame->slots[ip->b + FIRST_ARGUMENT];
    vectorcallfunc construct = built_in_constructor(type);
    if (UNLIKELY(!construct))
        return op_call(ip, frame);
    for (size_t i = 0; i < count; i++)
        args[i] = listed(ip, frame, FIRST_ARGUMENT + i);
    frame->ip = ip;
    PyObject *result = construct(type, args, count, NULL);
    for (size_t i = count; i--;)
        listed_release(ip, frame, FIRST_ARGUMENT + i);
    return deliver_checked(ip, frame, ip->form, result);
}

static HANDLER(call_constructor_0) { return call_constructor(ip, frame, 0, 0); }
static HANDLER(call_constructor_1) { return call_constructor(ip, frame, 0, 1); }
static HANDLER(call_constructor_2) { return call_constructor(ip, frame, 0, 2); }

ALWAYS_INLINE bool inherits_built_in(PyObject *self, PyTypeObject *base)
{
    return is_built_in(base) && type_is_subtype(Py_TYPE(self), base);
}

enum { VECTOR_CONVENTION = METH_FASTCALL | METH_KEYWORDS };

/* A built-in function, or with `unbound` a method descriptor with its self operand. `count` is known for the
 * conventions that fix it. */
ALWAYS_INLINE vm_instruction *call_definition(vm_instruction *ip, vm_frame *frame, bool unbound, int convention)
{
    PyObject *callable = listed(ip, frame, CALLABLE), *self = self_operand(ip, frame, unbound ? 0 : ip->form);
    if (UNLIKELY(!Py_IS_TYPE(callable, unbound ? &PyMethodDescr_Type : &PyCFunction_Type) || unbound != (self != NULL)))
        return op_call(ip, frame);
    const PyMethodDef *definition =
        unbound ? ((PyMethodDescrObject *)callable)->d_method : ((PyCFunctionObject *)callable)->m_ml;
    if (UNLIKELY((definition->ml_flags & (CONVENTION_BITS | METH_STATIC)) != convention))
        return op_call(ip, frame);
    if (!unbound)
        self = ((PyCFunctionObject *)callable)->m_self;
    else if (UNLIKELY(!Py_IS_TYPE(self, PyDescr_TYPE(callable))) && !inherits_built_in(self, PyDescr_TYPE(callable)))
        return call_by_vector(ip, frame);
    frame->ip = ip;
    PyObject *result;
    if (convention == METH_NOARGS) {
        result = definition->ml_meth(self, NULL);
    } else if (convention == METH_O) {
        result = definition->ml_meth(self, listed(ip, frame, FIRST_ARGUMENT));
        listed_release(ip, frame, FIRST_ARGUMENT);
    } else {
        PyObject **args = list_gather(ip, frame) + FIRST_ARGUMENT;
        result = ((PyCFunctionFastWithKeywords)(void (*)(void))definition->ml_meth)(self, args, ip->c - FIRST_ARGUMENT,
                                                                                    NULL);
        list_release_from(ip, frame, FIRST_ARGUMENT);
    }
    if (unbound)
        vm_release(frame->slots[ip->b + SELF]);
    listed_release(ip, frame, CALLABLE);
    return deliver_checked(ip, frame, ip->form, result);
}

static HANDLER(call_builtin_0) { return call_definition(ip, frame, false, METH_NOARGS); }
static HANDLER(call_builtin_1) { return call_definition(ip, frame, false, METH_O); }
static HANDLER(call_builtin_n) { return call_definition(ip, frame, false, VECTOR_CONVENTION); }
static HANDLER(call_method_0) { return call_definition(ip, frame, true, METH_NOARGS); }
static HANDLER(call_method_1) { return call_definition(ip, frame, true, METH_O); }
static HANDLER(call_method_n) { return call_definition(ip, frame, true, VECTOR_CONVENTION); }

/* The commonest builtins have their commonest cases inline. They are immortal once a site has met them. */
static PyObject *builtin_len, *builtin_isinstance, *builtin_next, *list_append_method;

static bool recognise(PyObject *callable, const char *name, PyObject **known)
{
    if (!*known && PyCFunction_CheckExact(callable)) {
        const PyCFunctionObject *function = (PyCFunctionObject *)callable;
        if (strcmp(function->m_ml->ml_name, name) == 0 && function->m_self && PyModule_CheckExact(function->m_self) &&
            PyModule_GetDict(function->m_self) == runtime_main_builtins())
            _Py_SetImmortal(*known = callable);
    }
    return callable == *known;
}

static HANDLER(call_len)
{
    PyObject *object = listed(ip, frame, FIRST_ARGUMENT);
    const PyTypeObject *type = Py_TYPE(object);
    if (UNLIKELY(listed(ip, frame, CALLABLE) != builtin_len))
        return op_call(ip, frame);
    bool owned = !listed_is_borrowed(ip, FIRST_ARGUMENT);
    if (!has_inline_length(type) || (owned && object->ob_refcnt == 1))
        return call_builtin_1(ip, frame);
    if (owned)
        ref_drop(object);
    return deliver_int_to(ip, frame, ip->form & ~FORM_NO_SELF, Py_SIZE(object), ip + 1);
}

static HANDLER(call_isinstance)
{
    if (UNLIKELY(listed(ip, frame, CALLABLE) != builtin_isinstance))
        return op_call(ip, frame);
    PyObject *object = listed(ip, frame, FIRST_ARGUMENT), *type = listed(ip, frame, FIRST_ARGUMENT + 1);
    frame->ip = ip;
    int answer = verdict_recall(object, type);
    if (answer == VERDICT_UNKNOWN)
        answer = PyObject_IsInstance(object, type);
    listed_release(ip, frame, FIRST_ARGUMENT + 1);
    listed_release(ip, frame, FIRST_ARGUMENT);
    return answer < 0 ? vm_raise(ip, frame) : deliver(ip, frame, ip->form, bool_from(answer));
}

static HANDLER(call_next)
{
    if (UNLIKELY(listed(ip, frame, CALLABLE) != builtin_next))
        return op_call(ip, frame);
    return vm_can_step(listed(ip, frame, FIRST_ARGUMENT)) ? vm_call_next(ip, frame) : call_builtin_n(ip, frame);
}

static HANDLER(call_list_append)
{
    PyListObject *list = (PyListObject *)frame->slots[ip->b + SELF];
    if (UNLIKELY(listed(ip, frame, CALLABLE) != list_append_method || !list))
        return op_call(ip, frame);
    if (UNLIKELY(!PyList_CheckExact(list) || Py_SIZE(list) >= list->allocated))
        return call_method_1(ip, frame);
    list->ob_item[list->ob_base.ob_size++] = listed_take(ip, frame, FIRST_ARGUMENT);
    return release_and_go(ip, frame, (PyObject *)list, ip + 1);
}

static vm_handler choose_for_definition(const PyMethodDef *definition, size_t count, bool unbound)
{
    int convention = definition->ml_flags & (CONVENTION_BITS | METH_STATIC);
    if (convention == METH_NOARGS && count == 0)
        return unbound ? call_method_0 : call_builtin_0;
    if (convention == METH_O && count == 1)
        return unbound ? call_method_1 : call_builtin_1;
    if (convention == VECTOR_CONVENTION)
        return unbound ? call_method_n : call_builtin_n;
    return call_by_vector;
}

static vm_handler choose_call(vm_instruction *ip, PyObject *callable, bool has_self)
{
    static const vm_handler *const by_count[] = {calls_of_0, calls_of_1, calls_of_2, calls_of_3, calls_of_4};
    static const vm_handler constructors[] = {call_constructor_0, call_constructor_1, call_constructor_2};
    size_t count = argument_count(ip);
    if (PyFunction_Check(callable))
        return count < COUNT_OF(by_count) ? by_count[count][ip->form & FORM_NO_SELF] : call_with_defaults;
    if (has_self) {
        if (!list_append_method)
            _Py_SetImmortal(list_append_method = type_lookup(&PyList_Type, NAME(append)));
        if (callable == list_append_method && count == 1 && (ip->form & FORM_DISCARD))
            return call_list_append;
        bool is_descriptor =
            Py_IS_TYPE(callable, &PyMethodDescr_Type) && !is_from_extension(((PyDescrObject *)callable)->d_type);
        return is_descriptor ? choose_for_definition(((PyMethodDescrObject *)callable)->d_method, count, true)
                             : call_by_vector;
    }
    if ((ip->form & FORM_NO_SELF) && count == 1 && recognise(callable, "len", &builtin_len))
        return call_len;
    if ((ip->form & FORM_NO_SELF) && count == 2 && recognise(callable, "isinstance", &builtin_isinstance))
        return call_isinstance;
    if ((ip->form & FORM_NO_SELF) && (count == 1 || count == 2) && recognise(callable, "next", &builtin_next))
        return call_next;
    if (PyCFunction_CheckExact(callable))
        return choose_for_definition(((PyCFunctionObject *)callable)->m_ml, count, false);
    if (PyMethod_Check(callable))
        return call_bound_method;
    if ((ip->form & FORM_NO_SELF) && count < COUNT_OF(constructors) && built_in_constructor(callable))
        return constructors[count];
    return plain_initialiser(callable) ? call_class : call_by_vector;
}

/* For a site that meets several kinds of callable: chooses at each call. */
static HANDLER(call_varied)
{
    if (site_may_retry(ip))
        return op_call(ip, frame);
    return choose_call(ip, listed(ip, frame, CALLABLE), self_operand(ip, frame, ip->form))(ip, frame);
}

HANDLER(op_call)
{
    if (site_is_restless(ip))
        return vm_become(ip, frame, call_varied);
    return vm_become(ip, frame, choose_call(ip, listed(ip, frame, CALLABLE), self_operand(ip, frame, ip->form)));
}

HANDLER(op_call_keywords)
{
    return !PyFunction_Check(listed(ip, frame, CALLABLE)) && keywords_are_sound(ip, frame) ? call_by_vector(ip, frame)
                                                                                           : call_anything(ip, frame);
}

/* Calls with * and **. */

static PyObject *spread_arguments(PyObject **operands)
{
    PyObject *iterable = operands[SPREAD_ARGUMENTS];
    if (PyTuple_CheckExact(iterable))
        return Py_NewRef(iterable);
    if (Py_TYPE(iterable)->tp_iter || PySequence_Check(iterable))
        return PySequence_Tuple(iterable);
    OWNED PyObject *name = _PyObject_FunctionStr(operands[CALLABLE]);
    return name ? PyErr_Format(PyExc_TypeError, "%U argument after * must be an iterable, not %.200s", name,
                               Py_TYPE(iterable)->tp_name)
                : NULL;
}

/* A dict of the keywords that the callee may keep or change, or None if there are none. */
static PyObject *private_keywords(PyObject **operands)
{
    PyObject *mapping = operands[SPREAD_KEYWORDS];
    if (!mapping || (PyDict_CheckExact(mapping) && !PyDict_GET_SIZE(mapping)))
        return Py_None;
    OWNED PyObject *dict = PyDict_New();
    return dict && merge_keywords(dict, mapping, operands[CALLABLE]) == 0 ? ref_take(&dict) : NULL;
}

NOINLINE static call_start start_spread_call(const vm_instruction *ip, PyObject **operands, bool may_push)
{
    PyObject *callable = operands[CALLABLE], *keywords = operands[SPREAD_KEYWORDS];
    /* A lone ** operand comes as it is, and is copied if anything could change it before it has been read. */
    bool is_private = !keywords || (PyDict_CheckExact(keywords) && !listed_is_borrowed(ip, SPREAD_KEYWORDS) &&
                                    Py_REFCNT(keywords) == 1);
    bool may_be_read = is_private || (PyDict_CheckExact(keywords) && (PyTuple_CheckExact(operands[SPREAD_ARGUMENTS]) ||
                                                                      PyList_CheckExact(operands[SPREAD_ARGUMENTS])));
    OWNED PyObject *copy = may_be_read ? NULL : private_keywords(operands);
    OWNED PyObject *arguments = may_be_read || copy ? spread_arguments(operands) : NULL;
    if (!arguments)
        return (call_start){0};
    if (copy)
        keywords = copy == Py_None ? NULL : copy;
    /* A keyword that is not a str is left for the callee to refuse. */
    if (may_push && (!keywords || dict_has_only_str_keys((PyDictObject *)keywords))) {
        call_start start =
            push_if_python(frame_push_spread, callable, _PyTuple_ITEMS(arguments), Py_SIZE(arguments), keywords);
        if (start.callee || error_occurred())
            return start;
    }
    if (!is_private && !copy && !call_vector_function(callable)) {
        if (!(copy = private_keywords(operands)))
            return (call_start){0};
        keywords = copy == Py_None ? NULL : copy;
    }
    return (call_start){NULL, PyObject_Call(callable, arguments, keywords)};
}

HANDLER(op_call_spread)
{
    frame->ip = ip;
    call_start start = start_spread_call(ip, list_gather(ip, frame), true);
    list_release_from(ip, frame, 0);
    return proceed(ip, frame, start);
}

PyObject *vm_call_natively(vm_instruction *ip, vm_frame *frame)
{
    if (ip->op == VM_CALL_SPREAD)
        return start_spread_call(ip, list_gather(ip, frame), false).outcome;
    if (!keywords_are_sound(ip, frame))
        return PyErr_Format(PyExc_SystemError, "the keywords of a call are not a tuple");
    call_site call = gather_call(ip, frame, ip->form);
    return check_result(call.callable, call_vector(call.callable, call.args,
                                                   call.count | PY_VECTORCALL_ARGUMENTS_OFFSET, call.kwnames));
}

/* Returning. */

OPERATION(return_value)
{
    if (UNLIKELY(frame->flags & ~(FRAME_FROM_C | FRAME_INITIALISES))) {
        frame->ip = ip;
        return vm_leave(frame, take_b(ip, frame, form));
    }
    PyObject *value = form & FORM_CONSTANT ? Py_NewRef(ip->constant) : ref_take(&frame->slots[ip->b]);
    if (UNLIKELY((frame->flags & FRAME_INITIALISES) && value != Py_None))
        return vm_leave(frame, value);
    PyThreadState *thread = &thread_current->base;
    vm_frame *caller = thread->current_frame = frame->previous;
    thread->py_recursion_remaining++;
    for (PyObject **slot = frame_temporaries(frame); slot-- > frame->slots;) {
        if (*slot)
            vm_release(*slot);
    }
    Py_DECREF(frame->function);
    Py_DECREF(frame->unit->code);
    thread->datastack_top = (PyObject **)frame;
    if (frame->flags & FRAME_FROM_C) {
        vm_result = value;
        return NULL;
    }
    ip = caller->ip;
    return deliver(ip, caller, ip->form, frame->flags ? caller->slots[ip->b] : value);
}

static HANDLER(return_slot) { return return_value(ip, frame, ip->form & FORM_B_OWNED); }
static HANDLER(return_constant) { return return_value(ip, frame, FORM_CONSTANT); }

HANDLER(op_return_value) { return vm_become(ip, frame, ip->form & FORM_CONSTANT ? return_constant : return_slot); }
