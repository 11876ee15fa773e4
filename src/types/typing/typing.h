/* types/typing/typing.h: the objects behind type parameters, `type` statements and unions.
 *
 * Arguments are borrowed and results are new references. The functions named evaluate_* take the annotation format.
 * Py_GenericAlias and Py_GenericAliasType are public.
 */
#pragma once

#include "Python.h"

extern PyTypeObject typing_union_type, typing_alias_type;

/* The intrinsics of the same names. */
PyObject *typing_typevar(PyObject *name);
PyObject *typing_typevar_with_bound(PyObject *name, PyObject *evaluate_bound);
PyObject *typing_typevar_with_constraints(PyObject *name, PyObject *evaluate_constraints);
PyObject *typing_paramspec(PyObject *name);
PyObject *typing_typevartuple(PyObject *name);
PyObject *typing_set_typeparam_default(PyObject *parameter, PyObject *evaluate_default);
PyObject *typing_subscript_generic(PyObject *parameters);
PyObject *typing_typealias(PyObject *name_parameters_and_evaluate_value);

/* The nb_or slot of `type`: returns NotImplemented unless both sides can be members of a union. */
PyObject *typing_union_or(PyObject *left, PyObject *right);

static inline bool typing_is_union(PyObject *object) { return Py_IS_TYPE(object, &typing_union_type); }

/* Returns the tuple of a union's members, borrowed; isinstance() and issubclass() try each. */
PyObject *typing_union_members(PyObject *self);
