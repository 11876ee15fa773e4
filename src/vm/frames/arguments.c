/* vm/frames/arguments.c: binds the arguments of a call to the parameters of a Python function. */
#include "vm/frames/arguments.h"
#include "types/dict/table.h"
#include "types/exception/exception.h"
#include "types/str/str.h"
#include "types/tuple.h"

static PyObject *parameter_name(const PyCodeObject *code, Py_ssize_t index)
{
    return PyTuple_GET_ITEM(code->co_localsplusnames, index);
}

static const char *plural(Py_ssize_t count) { return count == 1 ? "" : "s"; }

static Py_ssize_t default_count(const PyFunctionObject *function)
{
    return function->func_defaults ? PyTuple_GET_SIZE(function->func_defaults) : 0;
}

COLD static int refuse_missing(vm_frame *frame, int start, int end, const char *kind)
{
    int missing = 0, listed = 0;
    for (int i = start; i < end; i++)
        missing += !frame->slots[i];
    OWNED PyObject *names = PyUnicode_FromString("");
    for (int i = start; names && i < end; i++) {
        if (frame->slots[i])
            continue;
        listed++;
        const char *joint = listed == 1 ? "" : listed < missing ? ", " : missing == 2 ? " and " : ", and ";
        Py_SETREF(names, PyUnicode_FromFormat("%U%s%R", names, joint, parameter_name(frame_code(frame), i)));
    }
    return names ? error_format(PyExc_TypeError, "%U() missing %d required %s argument%s: %U",
                                frame->function->func_qualname, missing, kind, plural(missing), names)
                 : -1;
}

COLD static int refuse_surplus(vm_frame *frame, Py_ssize_t given)
{
    const PyCodeObject *code = frame_code(frame);
    Py_ssize_t most = code->co_argcount, defaults = default_count(frame->function), keywords = 0;
    for (int i = 0; i < code->co_kwonlyargcount; i++)
        keywords += frame->slots[most + i] != NULL;
    char takes[64], also[96] = "";
    if (defaults)
        snprintf(takes, sizeof takes, "from %zd to %zd", most - defaults, most);
    else
        snprintf(takes, sizeof takes, "%zd", most);
    if (keywords)
        snprintf(also, sizeof also, " positional argument%s (and %zd keyword-only argument%s)", plural(given), keywords,
                 plural(keywords));
    return error_format(PyExc_TypeError, "%U() takes %s positional argument%s but %zd%s %s given",
                        frame->function->func_qualname, takes, defaults ? "s" : plural(most), given, also,
                        given == 1 && !keywords ? "was" : "were");
}

COLD static int refuse_keyword(vm_frame *frame, PyObject *keyword, PyObject *kwnames)
{
    const PyCodeObject *code = frame_code(frame);
    OWNED PyObject *misplaced = NULL;
    for (int i = 0; i < code->co_posonlyargcount; i++) {
        PyObject *name = parameter_name(code, i);
        int found = PySequence_Contains(kwnames, name);
        if (found > 0)
            Py_XSETREF(misplaced, misplaced ? PyUnicode_FromFormat("%U, %U", misplaced, name) : Py_NewRef(name));
        if (found < 0 || (found && !misplaced))
            return -1;
    }
    if (misplaced)
        return error_format(PyExc_TypeError,
                            "%U() got some positional-only arguments passed as keyword arguments: '%U'",
                            frame->function->func_qualname, misplaced);
    OWNED PyObject *names = PyTuple_GetSlice(code->co_localsplusnames, code->co_posonlyargcount,
                                             code->co_argcount + code->co_kwonlyargcount);
    OWNED PyObject *candidates = names ? PySequence_List(names) : NULL;
    OWNED PyObject *closest = candidates ? suggestion_closest(candidates, keyword) : NULL;
    PyErr_Clear();
    if (closest)
        return error_format(PyExc_TypeError, "%U() got an unexpected keyword argument '%S'. Did you mean '%S'?",
                            frame->function->func_qualname, keyword, closest);
    return error_format(PyExc_TypeError, "%U() got an unexpected keyword argument '%S'", frame->function->func_qualname,
                        keyword);
}

enum { NO_PARAMETER = -1, SEARCH_FAILED = -2 };

COLD static int find_parameter_by_text(vm_frame *frame, PyObject *keyword)
{
    const PyCodeObject *code = frame_code(frame);
    if (!PyUnicode_Check(keyword)) {
        error_format(PyExc_TypeError, "%U() keywords must be strings", frame->function->func_qualname);
        return SEARCH_FAILED;
    }
    for (int i = code->co_posonlyargcount; i < code->co_argcount + code->co_kwonlyargcount; i++) {
        int equal = PyObject_RichCompareBool(keyword, parameter_name(code, i), Py_EQ);
        if (equal)
            return equal < 0 ? SEARCH_FAILED : i;
    }
    return NO_PARAMETER;
}

/* `surplus` is the dict of the ** parameter, or NULL. `keywords` holds them all, and `left` counts this one. */
ALWAYS_INLINE int bind_keyword(vm_frame *frame, const PyCodeObject *code, PyObject *keyword, PyObject *value,
                               PyDictObject *surplus, PyObject *keywords, Py_ssize_t left)
{
    int index = code->co_posonlyargcount, end = code->co_argcount + code->co_kwonlyargcount;
    while (index < end && parameter_name(code, index) != keyword)
        index++;
    if (index == end) {
        if (LIKELY(surplus && PyUnicode_CheckExact(keyword) && str_is_interned(keyword))) {
            if (!surplus->ma_used && dict_reserve(surplus, left, DICT_KEYS_STR) < 0)
                return -1;
            return dict_store(surplus, keyword, str_hash(keyword), Py_NewRef(value));
        }
        if ((index = find_parameter_by_text(frame, keyword)) == NO_PARAMETER)
            return surplus ? dict_set_steal(surplus, keyword, Py_NewRef(value))
                           : refuse_keyword(frame, keyword, keywords);
        if (index == SEARCH_FAILED)
            return -1;
    }
    if (UNLIKELY(frame->slots[index]))
        return error_format(PyExc_TypeError, "%U() got multiple values for argument '%S'",
                            frame->function->func_qualname, keyword);
    frame->slots[index] = Py_NewRef(value);
    return 0;
}

NOINLINE static int look_up_defaults(vm_frame *frame)
{
    const PyCodeObject *code = frame_code(frame);
    int end = code->co_argcount + code->co_kwonlyargcount;
    bool missing = false;
    for (int i = code->co_argcount; i < end; i++) {
        OWNED PyObject *defaults = frame->slots[i] ? NULL : Py_XNewRef(frame->function->func_kwdefaults);
        if (defaults && PyDict_GetItemRef(defaults, parameter_name(code, i), &frame->slots[i]) < 0)
            return -1;
        missing |= !frame->slots[i];
    }
    return missing ? refuse_missing(frame, code->co_argcount, end, "keyword-only") : 0;
}

ALWAYS_INLINE int bind_defaults(vm_frame *frame, const PyCodeObject *code, Py_ssize_t given)
{
    const PyFunctionObject *function = frame->function;
    int count = code->co_argcount, end = count + code->co_kwonlyargcount;
    for (Py_ssize_t i = given; i < count; i++) {
        if (frame->slots[i])
            continue;
        Py_ssize_t required = count - default_count(function);
        if (i < required)
            return refuse_missing(frame, 0, (int)required, "positional");
        frame->slots[i] = Py_NewRef(PyTuple_GET_ITEM(function->func_defaults, i - required));
    }
    /* Unless someone has changed them, the keyword defaults stand in the order of their parameters. */
    PyDictObject *defaults = (PyDictObject *)function->func_kwdefaults;
    for (int i = count, position = 0; i < end; i++) {
        PyObject **value = defaults ? dict_value_cell_if_key(defaults, position, parameter_name(code, i)) : NULL;
        position += value != NULL;
        if (frame->slots[i])
            continue;
        if (UNLIKELY(!value))
            return look_up_defaults(frame);
        frame->slots[i] = Py_NewRef(*value);
    }
    return 0;
}

int frame_bind_defaults(vm_frame *frame, Py_ssize_t given) { return bind_defaults(frame, frame->unit->code, given); }

/* `keywords` is NULL, or the names of the values after the `count` arguments, or with `is_dict` a dict. */
ALWAYS_INLINE int bind(vm_frame *frame, PyObject *first, PyObject *const *args, size_t count, PyObject *keywords,
                       bool is_dict)
{
    const PyCodeObject *code = frame->unit->code;
    Py_ssize_t given = (Py_ssize_t)count + (first != NULL), taken = Py_MIN(given, code->co_argcount);
    PyObject **slot = frame->slots, *const *next = args;
    if (first && taken) {
        *slot++ = Py_NewRef(first);
        first = NULL;
    }
    while (slot < frame->slots + taken)
        *slot++ = Py_NewRef(*next++);

    slot = frame->slots + code->co_argcount + code->co_kwonlyargcount;
    if (code->co_flags & CO_VARARGS) {
        PyObject *rest = *slot++ = tuple_alloc(given - taken);
        if (!rest)
            return -1;
        if (first)
            PyTuple_SET_ITEM(rest, 0, Py_NewRef(first));
        refs_copy(_PyTuple_ITEMS(rest) + (first != NULL), next, given - taken - (first != NULL));
    }
    PyDictObject *surplus = NULL;
    if ((code->co_flags & CO_VARKEYWORDS) && !(surplus = (PyDictObject *)(*slot = PyDict_New())))
        return -1;
    Py_ssize_t position = 0;
    for (Py_ssize_t i = 0, named = keywords ? Py_SIZE(keywords) : 0; i < named; i++) {
        const dict_entry *entry = is_dict ? dict_next(keywords, &position) : NULL;
        if (is_dict && UNLIKELY(!entry))
            break;
        if (bind_keyword(frame, code, is_dict ? entry->key : PyTuple_GET_ITEM(keywords, i),
                         is_dict ? entry->value : args[count + i], surplus, keywords, named - i) < 0)
            return -1;
    }
    if (UNLIKELY(given > taken && !(code->co_flags & CO_VARARGS)))
        return refuse_surplus(frame, given);
    return bind_defaults(frame, code, given);
}

/* frame_push, with its usual case inline. */
ALWAYS_INLINE vm_frame *push(PyObject *function)
{
    vm_unit *unit = ((function_object *)function)->unit;
    vm_frame *frame =
        LIKELY(unit && (unit->code->co_flags & CO_OPTIMIZED)) ? frame_try_reserve(&thread_current->base, unit) : NULL;
    if (UNLIKELY(!frame))
        return frame_push(function);
    frame_init(frame, Py_NewRef(function), unit, 0);
    frame_unbind_from(frame, 0);
    frame->previous = NULL;
    return frame;
}

COLD static vm_frame *abandon(vm_frame *frame)
{
    frame_pop(frame);
    return NULL;
}

vm_frame *frame_push_call(PyObject *function, PyObject *first, PyObject *const *args, size_t count, PyObject *kwnames)
{
    vm_frame *frame = push(function);
    return !frame || LIKELY(bind(frame, first, args, count, kwnames, false) == 0) ? frame : abandon(frame);
}

vm_frame *frame_push_spread(PyObject *function, PyObject *first, PyObject *const *args, size_t count,
                            PyObject *keywords)
{
    vm_frame *frame = push(function);
    return !frame || LIKELY(bind(frame, first, args, count, keywords, true) == 0) ? frame : abandon(frame);
}
