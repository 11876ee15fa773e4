/* types/typing/arguments.c: shows, searches and substitutes the type arguments of aliases and unions. */
#include "types/typing/family.h"

#include "types/list/list.h"

/* Showing */

static int add_list_repr(text_builder *out, PyObject *list)
{
    builder_add_ascii(out, "[");
    for (Py_ssize_t i = 0, count = PyList_GET_SIZE(list); i < count; i++) {
        OWNED PyObject *item = PyList_GetItemRef(list, i);
        builder_add_ascii(out, i ? ", " : "");
        if (!item || typing_add_repr(out, item) < 0)
            return -1;
    }
    builder_add_ascii(out, "]");
    return 0;
}

int typing_add_repr(text_builder *out, PyObject *type)
{
    if (type == Py_Ellipsis || type == (PyObject *)Py_TYPE(Py_None))
        return builder_add_ascii(out, type == Py_Ellipsis ? "..." : "None"), 0;
    int is_alias = PyObject_HasAttrWithError(type, NAME(__origin__));
    if (is_alias > 0)
        is_alias = PyObject_HasAttrWithError(type, NAME(__args__));
    OWNED PyObject *name = NULL, *module = NULL;
    if (is_alias < 0 || (!is_alias && PyObject_GetOptionalAttr(type, NAME(__qualname__), &name) < 0) ||
        (name && PyObject_GetOptionalAttr(type, NAME(__module__), &module) < 0))
        return -1;
    if (!module || module == Py_None)
        return builder_add_repr(out, type);
    if (PyUnicode_Check(module) && str_equals_ascii(module, "builtins"))
        return builder_add_str_of(out, name);
    return builder_add_format(out, "%S.%S", module, name);
}

int typing_add_reprs(text_builder *out, PyObject *tuple, const char *separator)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tuple); i++) {
        PyObject *item = PyTuple_GET_ITEM(tuple, i);
        builder_add_ascii(out, i ? separator : "");
        if ((PyList_CheckExact(item) ? add_list_repr : typing_add_repr)(out, item) < 0)
            return -1;
    }
    return 0;
}

/* Searching */

static Py_ssize_t position_of(PyObject *sequence, PyObject *item)
{
    for (Py_ssize_t i = 0; i < Py_SIZE(sequence); i++)
        if (PySequence_Fast_GET_ITEM(sequence, i) == item)
            return i;
    return -1;
}

static int add_once(PyObject *list, PyObject *item)
{
    return position_of(list, item) < 0 ? PyList_Append(list, item) : 0;
}

static int collect_parameters(PyObject *found, PyObject *sequence)
{
    if (stack_check(" in __parameter__ calculation") < 0 || poll_signals() < 0)
        return -1;
    OWNED PyObject *arguments = PySequence_Tuple(sequence);
    for (Py_ssize_t i = 0; arguments && i < PyTuple_GET_SIZE(arguments); i++) {
        PyObject *argument = PyTuple_GET_ITEM(arguments, i);
        if (PyType_Check(argument))
            continue;
        OWNED PyObject *inner = NULL;
        int status = PyObject_HasAttrWithError(argument, NAME(__typing_subst__));
        if (status > 0)
            status = add_once(found, argument);
        else if (!status && !(status = PyObject_GetOptionalAttr(argument, NAME(__parameters__), &inner)) &&
                 (PyTuple_Check(argument) || PyList_Check(argument)))
            status = collect_parameters(found, argument);
        for (Py_ssize_t j = 0; status >= 0 && inner && PyTuple_Check(inner) && j < PyTuple_GET_SIZE(inner); j++)
            status = add_once(found, PyTuple_GET_ITEM(inner, j));
        if (status < 0)
            return -1;
    }
    return arguments ? 0 : -1;
}

PyObject *typing_parameters_in(PyObject *arguments, PyObject **cache)
{
    if (*cache)
        return *cache;
    OWNED PyObject *found = PyList_New(0);
    if (!found || collect_parameters(found, arguments) < 0)
        return NULL;
    return *cache ? *cache : (*cache = PyList_AsTuple(found));
}

/* Substituting */

/* Spreads out each `*tuple[a, b]` of a fixed length. */
static PyObject *spread_replacements(PyObject *given)
{
    OWNED PyObject *spread = PyList_New(0);
    for (Py_ssize_t i = 0; spread && i < (PyTuple_Check(given) ? PyTuple_GET_SIZE(given) : 1); i++) {
        PyObject *item = PyTuple_Check(given) ? PyTuple_GET_ITEM(given, i) : given;
        OWNED PyObject *inner = NULL;
        if (!PyType_Check(item) && PyObject_GetOptionalAttr(item, NAME(__typing_unpacked_tuple_args__), &inner) < 0)
            return NULL;
        bool is_fixed = inner && PyTuple_Check(inner) &&
                        !(Py_SIZE(inner) && PyTuple_GET_ITEM(inner, Py_SIZE(inner) - 1) == Py_Ellipsis);
        if ((is_fixed ? list_extend(spread, inner) : PyList_Append(spread, item)) < 0)
            return NULL;
    }
    return spread ? PyList_AsTuple(spread) : NULL;
}

/* Returns one replacement for each parameter, after each has had its say, for example to add its default. */
static PyObject *match_replacements(PyObject *alias, PyObject *parameters, PyObject *given)
{
    OWNED PyObject *replacements = spread_replacements(given);
    Py_ssize_t wanted = PyTuple_GET_SIZE(parameters);
    for (Py_ssize_t i = 0; replacements && i < wanted; i++) {
        OWNED PyObject *prepare = NULL;
        if (PyObject_GetOptionalAttr(PyTuple_GET_ITEM(parameters, i), NAME(__typing_prepare_subst__), &prepare) < 0)
            return NULL;
        if (prepare && prepare != Py_None)
            Py_SETREF(replacements, PyObject_CallFunctionObjArgs(prepare, alias, replacements, NULL));
        if (replacements && !PyTuple_Check(replacements))
            Py_SETREF(replacements, PyTuple_Pack(1, replacements));
    }
    if (replacements && Py_SIZE(replacements) != wanted)
        return PyErr_Format(PyExc_TypeError, "Too %s arguments for %R; actual %zd, expected %zd",
                            Py_SIZE(replacements) > wanted ? "many" : "few", alias, Py_SIZE(replacements), wanted);
    return ref_take(&replacements);
}

/* Subscripts a generic argument, such as list[T], with the replacements for its own parameters. */
static PyObject *substitute_inside(PyObject *generic, PyObject *parameters, PyObject *replacements)
{
    OWNED PyObject *own = NULL;
    if (PyObject_GetOptionalAttr(generic, NAME(__parameters__), &own) < 0)
        return NULL;
    if (!own || !PyTuple_Check(own) || !PyTuple_GET_SIZE(own))
        return Py_NewRef(generic);
    OWNED PyObject *chosen = PyList_New(0);
    for (Py_ssize_t i = 0; chosen && i < PyTuple_GET_SIZE(own); i++) {
        PyObject *parameter = PyTuple_GET_ITEM(own, i);
        Py_ssize_t position = position_of(parameters, parameter);
        PyObject *type = position < 0 ? parameter : PyTuple_GET_ITEM(replacements, position);
        bool is_variadic = position >= 0 && Py_TYPE(parameter)->tp_iter && PyTuple_Check(type);
        if ((is_variadic ? list_extend(chosen, type) : PyList_Append(chosen, type)) < 0)
            return NULL;
    }
    OWNED PyObject *index = chosen ? PyList_AsTuple(chosen) : NULL;
    return index ? PyObject_GetItem(generic, index) : NULL;
}

static int add_substituted(PyObject *results, PyObject *argument, PyObject *parameters, PyObject *replacements)
{
    OWNED PyObject *unpacked = NULL, *substitute = NULL;
    if (PyObject_GetOptionalAttr(argument, NAME(__typing_is_unpacked_typevartuple__), &unpacked) < 0 ||
        PyObject_GetOptionalAttr(argument, NAME(__typing_subst__), &substitute) < 0)
        return -1;
    int spreads = unpacked ? PyObject_IsTrue(unpacked) : 0;
    if (spreads < 0)
        return -1;
    Py_ssize_t position = substitute ? position_of(parameters, argument) : -1;
    OWNED PyObject *result = position >= 0 ? PyObject_CallOneArg(substitute, PyTuple_GET_ITEM(replacements, position))
                                           : substitute_inside(argument, parameters, replacements);
    if (result && spreads && !PyTuple_Check(result))
        return PyErr_Format(PyExc_TypeError, "expected __typing_subst__ of %T objects to return a tuple, not %T",
                            argument, result),
               -1;
    return !result ? -1 : spreads ? list_extend(results, result) : PyList_Append(results, result);
}

/* Returns a list for a list and a tuple for a tuple. */
static PyObject *substitute_all(PyObject *sequence, PyObject *parameters, PyObject *replacements)
{
    if (stack_check(" while substituting type arguments") < 0 || poll_signals() < 0)
        return NULL;
    OWNED PyObject *arguments = PySequence_Tuple(sequence), *results = arguments ? PyList_New(0) : NULL;
    for (Py_ssize_t i = 0; results && i < PyTuple_GET_SIZE(arguments); i++) {
        PyObject *argument = PyTuple_GET_ITEM(arguments, i);
        if (PyType_Check(argument) || PyTuple_Check(argument) || PyList_Check(argument)) {
            PyObject *result =
                PyType_Check(argument) ? Py_NewRef(argument) : substitute_all(argument, parameters, replacements);
            if (!result || list_append_steal(results, result) < 0)
                return NULL;
        } else if (add_substituted(results, argument, parameters, replacements) < 0) {
            return NULL;
        }
    }
    return results && PyTuple_Check(sequence) ? PyList_AsTuple(results) : ref_take(&results);
}

PyObject *typing_substitute(PyObject *alias, PyObject *arguments, PyObject *parameters, PyObject *given)
{
    if (!PyTuple_GET_SIZE(parameters))
        return PyErr_Format(PyExc_TypeError, "%R is not a generic class", alias);
    OWNED PyObject *replacements = match_replacements(alias, parameters, given);
    return replacements ? substitute_all(arguments, parameters, replacements) : NULL;
}
