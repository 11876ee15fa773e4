/* vm/frames/arguments.c: binds the arguments of a call to the parameters of a Python function. */
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/tuple.h"
#include "vm/frames/frame.h"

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

static int find_parameter(vm_frame *frame, PyObject *keyword)
{
    const PyCodeObject *code = frame_code(frame);
    int end = code->co_argcount + code->co_kwonlyargcount;
    for (int i = code->co_posonlyargcount; i < end; i++) {
        if (parameter_name(code, i) == keyword)
            return i;
    }
    if (!PyUnicode_Check(keyword)) {
        error_format(PyExc_TypeError, "%U() keywords must be strings", frame->function->func_qualname);
        return SEARCH_FAILED;
    }
    for (int i = code->co_posonlyargcount; i < end && !PyUnicode_CHECK_INTERNED(keyword); i++) {
        int equal = PyObject_RichCompareBool(keyword, parameter_name(code, i), Py_EQ);
        if (equal)
            return equal < 0 ? SEARCH_FAILED : i;
    }
    return NO_PARAMETER;
}

static int bind_keywords(vm_frame *frame, PyObject *const *values, PyObject *kwnames, PyObject *surplus)
{
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(kwnames); k++) {
        PyObject *keyword = PyTuple_GET_ITEM(kwnames, k);
        int index = find_parameter(frame, keyword);
        if (index >= 0) {
            if (frame->slots[index])
                return error_format(PyExc_TypeError, "%U() got multiple values for argument '%S'",
                                    frame->function->func_qualname, keyword);
            frame->slots[index] = Py_NewRef(values[k]);
        } else if (index == SEARCH_FAILED || (surplus ? PyDict_SetItem(surplus, keyword, values[k])
                                                      : refuse_keyword(frame, keyword, kwnames)) < 0) {
            return -1;
        }
    }
    return 0;
}

static int bind_defaults(vm_frame *frame, Py_ssize_t given)
{
    const PyCodeObject *code = frame_code(frame);
    const PyFunctionObject *function = frame->function;
    int count = code->co_argcount, end = count + code->co_kwonlyargcount;
    Py_ssize_t required = count - default_count(function);
    for (Py_ssize_t i = given; i < count; i++) {
        if (frame->slots[i])
            continue;
        if (i < required)
            return refuse_missing(frame, 0, (int)required, "positional");
        frame->slots[i] = Py_NewRef(PyTuple_GET_ITEM(function->func_defaults, i - required));
    }
    bool missing = false;
    for (int i = count; i < end; i++) {
        if (!frame->slots[i] && function->func_kwdefaults) {
            OWNED PyObject *defaults = Py_NewRef(function->func_kwdefaults);
            if (PyDict_GetItemRef(defaults, parameter_name(code, i), &frame->slots[i]) < 0)
                return -1;
        }
        missing |= !frame->slots[i];
    }
    return missing ? refuse_missing(frame, count, end, "keyword-only") : 0;
}

static int bind(vm_frame *frame, PyObject *first, PyObject *const *args, size_t count, PyObject *kwnames)
{
    const PyCodeObject *code = frame_code(frame);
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
    PyObject *surplus = NULL;
    if ((code->co_flags & CO_VARKEYWORDS) && !(surplus = *slot = PyDict_New()))
        return -1;
    if (kwnames && bind_keywords(frame, args + count, kwnames, surplus) < 0)
        return -1;
    if (given > taken && !(code->co_flags & CO_VARARGS))
        return refuse_surplus(frame, given);
    return bind_defaults(frame, given);
}

vm_frame *frame_push_call(PyObject *function, PyObject *first, PyObject *const *args, size_t count, PyObject *kwnames)
{
    vm_frame *frame = frame_push(function);
    if (frame && bind(frame, first, args, count, kwnames) < 0) {
        frame_pop(frame);
        return NULL;
    }
    return frame;
}
