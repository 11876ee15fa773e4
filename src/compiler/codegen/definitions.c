/* compiler/codegen/definitions.c: code for functions, classes and type aliases.
 *
 * A definition with type parameters is made inside a function of its own, which binds them and is called at once.
 */
#include "compiler/codegen/codegen.h"

/* Docstrings */

/* Returns the docstring without the indentation that its later lines share. */
static PyObject *clean_docstring(job *job, PyObject *doc)
{
    if (PyUnicode_FindChar(doc, '\t', 0, PyUnicode_GET_LENGTH(doc), 1) >= 0)
        doc = job_keep(job, PyObject_CallMethodNoArgs(doc, NAME(expandtabs)));
    Py_ssize_t size, margin = PY_SSIZE_T_MAX;
    const char *text = PyUnicode_AsUTF8AndSize(doc, &size);
    if (!text)
        job_fail(job);
    const char *end = text + size, *line = text;
    while ((line = memchr(line, '\n', end - line))) {
        Py_ssize_t indent = strspn(++line, " ");
        if (line + indent < end && line[indent] != '\n')
            margin = Py_MIN(margin, indent);
    }
    if (*text != ' ' && (margin == 0 || margin == PY_SSIZE_T_MAX))
        return doc;
    char *cleaned = JOB_ARRAY(job, scratch, char, size), *out = cleaned;
    for (line = text + strspn(text, " "); line < end;) {
        const char *newline = memchr(line, '\n', end - line), *next = newline ? newline + 1 : end;
        out = mempcpy(out, line, next - line);
        line = next + (margin == PY_SSIZE_T_MAX ? 0 : Py_MIN((Py_ssize_t)strspn(next, " "), margin));
    }
    return job_keep(job, PyUnicode_DecodeUTF8(cleaned, out - cleaned, NULL));
}

/* Returns the statements after the docstring. With -OO that is dropped, though a body is never left empty. */
static node_list skip_docstring(unit *u, node_list body)
{
    if (u->is_interactive || !ast_docstring(body))
        return body;
    if (!u->scope->has_docstring && body.count == 1) {
        span at = body.items[0]->at;
        emit0(u, (span){at.line, at.column, at.line, at.column + 4}, OP_NOP);
    }
    return (node_list){body.items + 1, body.count - 1};
}

/* The body of a module or a class. */
void emit_namespace_body(unit *u, span at, node_list body)
{
    scope *scope = u->scope;
    bool is_module = scope->kind == SCOPE_MODULE;
    int start = u->flow.code.count;
    if (scope->has_conditional_annotations) {
        PyObject *set = NAME(__conditional_annotations__);
        emit(u, at, OP_BUILD_SET, 0);
        emit(u, at, is_module ? OP_STORE_NAME : OP_STORE_DEREF, is_module ? name_index(u, set) : cell_index(u, set));
    }
    if (scope->has_annotations && u->job->flags & CO_FUTURE_ANNOTATIONS)
        emit0(u, at, OP_SETUP_ANNOTATIONS);
    if (scope->has_docstring) {
        emit_constant(u, body.items[0]->Expr.value->at, clean_docstring(u->job, ast_docstring(body)));
        emit_variable(u, NO_SPAN, NAME(__doc__), AST_Store);
    }
    emit_statements(u, skip_docstring(u, body));
    if (!u->annotations.count)
        return;
    int end = u->flow.code.count;
    emit_variable_annotations(u, at);
    /* A module's annotations can be asked for while it is still running. */
    if (is_module)
        unit_move_to(u, start, end);
}

/* Decorators */

/* Loads the decorators, and returns the line on which the definition starts. */
static int emit_decorators(unit *u, node *definition, node_list decorators)
{
    EACH(decorator, decorators)
        emit_expression(u, decorator);
    return (decorators.count ? decorators.items[0] : definition)->at.line;
}

static void emit_decorate_and_store(unit *u, node *definition, node_list decorators, PyObject *name)
{
    for (int i = decorators.count; i-- > 0;)
        emit(u, decorators.items[i]->at, OP_CALL, 0);
    emit_variable(u, definition->at, name, AST_Store);
}

/* Type parameters */

/* Loads a function that computes a value when called with a format, or with nothing. */
static void emit_lazy_value(unit *outer, node *opener, scope_role role, node *value, span at)
{
    emit_constant(outer, at, job_keep(outer->job, Py_BuildValue("(i)", 1)));
    scope *scope = scope_of(outer->scopes, opener, role);
    unit *u = unit_open_lazy(outer, scope, scope->name, at);
    if (opener->kind == AST_TypeVarTuple)
        emit_possibly_starred(u, at, value);
    else
        emit_expression(u, value);
    emit0(u, at, OP_RETURN_VALUE);
    emit_function(outer, at, unit_close(u, true), FUNCTION_DEFAULTS);
}

/* Binds the parameters, and loads the tuple of them. */
static void emit_type_parameters(unit *u, node_list parameters)
{
    bool seen_default = false;
    EACH(parameter, parameters) {
        span at = parameter->at;
        bool is_plain = parameter->kind == AST_TypeVar;
        node *bound = is_plain ? parameter->TypeVar.bound : NULL;
        node *fallback = is_plain ? parameter->TypeVar.default_value : parameter->ParamSpec.default_value;
        emit_constant(u, at, parameter->TypeVar.name);
        if (bound) {
            emit_lazy_value(u, parameter, ROLE_BODY, bound, bound->at);
            emit(u, at, OP_CALL_INTRINSIC_2,
                 bound->kind == AST_Tuple ? INTRINSIC_TYPEVAR_WITH_CONSTRAINTS : INTRINSIC_TYPEVAR_WITH_BOUND);
        } else {
            emit(u, at, OP_CALL_INTRINSIC_1,
                 is_plain                           ? INTRINSIC_TYPEVAR
                 : parameter->kind == AST_ParamSpec ? INTRINSIC_PARAMSPEC
                                                    : INTRINSIC_TYPEVARTUPLE);
        }
        if (fallback) {
            seen_default = true;
            emit_lazy_value(u, parameter, ROLE_DEFAULT, fallback, fallback->at);
            emit(u, at, OP_CALL_INTRINSIC_2, INTRINSIC_SET_TYPEPARAM_DEFAULT);
        } else if (seen_default) {
            job_syntax_error(u->job, at, "non-default type parameter '%U' follows default type parameter",
                             parameter->TypeVar.name);
        }
        emit(u, at, OP_COPY, 1);
        emit_variable(u, at, parameter->TypeVar.name, AST_Store);
    }
    emit(u, parameters.items[0]->at, OP_BUILD_TUPLE, parameters.count);
}

static unit *open_generic(unit *outer, node *definition, int first_line)
{
    scope *scope = scope_of(outer->scopes, definition, ROLE_TYPE_PARAMETERS);
    return unit_open(outer, scope,
                     job_keep(outer->job, PyUnicode_FromFormat("<generic parameters of %U>", scope->name)), first_line);
}

/* Calls the function, with any arguments that are on the outer unit's stack. */
static void close_generic(unit *u, span at)
{
    unit *outer = u->outer;
    int arguments = u->flow.parts.argcount;
    emit_function(outer, at, unit_close(u, false), 0);
    if (arguments)
        emit(outer, at, OP_SWAP, arguments + 1);
    else
        emit0(outer, at, OP_PUSH_NULL);
    emit(outer, at, OP_CALL, arguments ? arguments - 1 : 0);
}

void emit_type_alias(unit *outer, node *alias)
{
    span at = alias->at;
    node_list parameters = alias->TypeAlias.type_params;
    PyObject *name = alias->TypeAlias.name->Name.id;
    unit *u = parameters.count ? open_generic(outer, alias, at.line) : outer;
    emit_constant(u, at, name);
    if (parameters.count)
        emit_type_parameters(u, parameters);
    else
        emit_constant(u, at, Py_None);
    emit_lazy_value(u, alias, ROLE_BODY, alias->TypeAlias.value, at);
    emit(u, at, OP_BUILD_TUPLE, 3);
    emit(u, at, OP_CALL_INTRINSIC_1, INTRINSIC_TYPEALIAS);
    if (parameters.count)
        close_generic(u, at);
    emit_variable(outer, at, name, AST_Store);
}

/* Functions */

/* Loads the tuple and the dict of defaults that are needed, and returns their FUNCTION_* bits. */
static int emit_defaults(unit *u, span at, node *arguments)
{
    node_list defaults = arguments->arguments.defaults, names = arguments->arguments.kwonlyargs;
    EACH(value, defaults)
        emit_expression(u, value);
    if (defaults.count)
        emit(u, at, OP_BUILD_TUPLE, defaults.count);
    int named = 0;
    for (int i = 0; i < names.count; i++) {
        node *value = arguments->arguments.kw_defaults.items[i];
        if (!value)
            continue;
        emit_constant(u, at, scope_mangle(u->job, u->scope, names.items[i]->arg.arg));
        emit_expression(u, value);
        named++;
    }
    if (named)
        emit(u, at, OP_BUILD_MAP, named);
    return (defaults.count ? FUNCTION_DEFAULTS : 0) | (named ? FUNCTION_KWDEFAULTS : 0);
}

void emit_lambda(unit *outer, node *lambda)
{
    int attributes = emit_defaults(outer, lambda->at, lambda->Lambda.args);
    unit *u = unit_open(outer, scope_of(outer->scopes, lambda, ROLE_BODY), STRING("<lambda>"), lambda->at.line);
    unit_set_parameters(u, lambda->Lambda.args);
    emit_expression(u, lambda->Lambda.body);
    if (!u->scope->is_generator)
        emit0(u, lambda->Lambda.body->at, OP_RETURN_VALUE);
    emit_function(outer, lambda->at, unit_close(u, !u->scope->is_generator), attributes);
}

static PyObject *function_code(unit *outer, node *function, int first_line)
{
    scope *scope = scope_of(outer->scopes, function, ROLE_BODY);
    node_list body = function->FunctionDef.body;
    unit *u = unit_open(outer, scope, scope->name, first_line);
    unit_set_parameters(u, function->FunctionDef.args);
    if (scope->has_docstring)
        flow_constant(&u->flow, clean_docstring(u->job, ast_docstring(body)));
    bool suspends = scope->is_generator || scope->is_coroutine;
    region guarded = {REGION_PLAIN, function->at};
    if (suspends)
        region_open(u, &guarded);
    emit_statements(u, skip_docstring(u, body));
    if (suspends)
        emit_generator_guard(u);
    return unit_close(u, true);
}

void emit_function_definition(unit *outer, node *function)
{
    span at = function->at;
    node_list parameters = function->FunctionDef.type_params;
    int first_line = emit_decorators(outer, function, function->FunctionDef.decorator_list);
    int attributes = emit_defaults(outer, at, function->FunctionDef.args);
    unit *u = outer;
    if (parameters.count) {
        int passed = __builtin_popcount(attributes);
        if (passed == 2)
            emit(outer, at, OP_SWAP, 2);
        u = open_generic(outer, function, first_line);
        u->flow.parts.argcount = passed;
        emit_type_parameters(u, parameters);
        for (int i = 0; i < passed; i++)
            emit(u, at, OP_LOAD_FAST, i);
    }
    attributes |= emit_signature_annotations(u, function);
    emit_function(u, at, function_code(u, function, first_line), attributes);
    if (parameters.count) {
        emit(u, at, OP_SWAP, 2);
        emit(u, at, OP_CALL_INTRINSIC_2, INTRINSIC_SET_FUNCTION_TYPE_PARAMS);
        close_generic(u, at);
    }
    emit_decorate_and_store(outer, function, function->FunctionDef.decorator_list, function->FunctionDef.name);
}

/* Classes */

static void emit_store_static_attributes(unit *u)
{
    PyObject *names = table_keys(u->job, &u->static_attributes);
    sort_names(&PyTuple_GET_ITEM(names, 0), u->static_attributes.count);
    emit_constant(u, NO_SPAN, names);
    emit_variable(u, NO_SPAN, NAME(__static_attributes__), AST_Store);
}

/* The body returns the cell for __class__, or None. */
static PyObject *class_code(unit *outer, node *class, int first_line)
{
    scope *scope = scope_of(outer->scopes, class, ROLE_BODY);
    unit *u = unit_open(outer, scope, scope->name, first_line);
    span at = {first_line, 0, first_line, 0};
    emit(u, at, OP_LOAD_NAME, name_index(u, NAME(__name__)));
    emit_variable(u, at, NAME(__module__), AST_Store);
    emit_constant(u, at, u->flow.parts.qualname);
    emit_variable(u, at, NAME(__qualname__), AST_Store);
    emit_int(u, at, first_line);
    emit_variable(u, at, NAME(__firstlineno__), AST_Store);
    if (class->ClassDef.type_params.count) {
        emit_variable(u, at, STRING(".type_params"), AST_Load);
        emit_variable(u, at, NAME(__type_params__), AST_Store);
    }
    if (scope->needs_dict_cell) {
        emit0(u, at, OP_LOAD_LOCALS);
        emit(u, at, OP_STORE_DEREF, cell_index(u, NAME(__classdict__)));
    }
    emit_namespace_body(u, at, class->ClassDef.body);
    emit_store_static_attributes(u);
    if (scope->needs_dict_cell) {
        emit(u, NO_SPAN, OP_LOAD_CLOSURE, cell_index(u, NAME(__classdict__)));
        emit_variable(u, NO_SPAN, NAME(__classdictcell__), AST_Store);
    }
    if (scope->needs_class_cell) {
        emit(u, NO_SPAN, OP_LOAD_CLOSURE, cell_index(u, NAME(__class__)));
        emit(u, NO_SPAN, OP_COPY, 1);
        emit_variable(u, NO_SPAN, NAME(__classcell__), AST_Store);
    }
    return unit_close(u, !scope->needs_class_cell);
}

void emit_class_definition(unit *outer, node *class)
{
    span at = class->at;
    node_list parameters = class->ClassDef.type_params;
    PyObject *generic_base = parameters.count ? STRING(".generic_base") : NULL;
    int first_line = emit_decorators(outer, class, class->ClassDef.decorator_list);
    unit *u = outer;
    if (generic_base) {
        u = open_generic(outer, class, first_line);
        emit_type_parameters(u, parameters);
        emit_variable(u, at, STRING(".type_params"), AST_Store);
    }
    PyObject *code = class_code(u, class, first_line);
    emit0(u, at, OP_LOAD_BUILD_CLASS);
    emit0(u, at, OP_PUSH_NULL);
    emit_function(u, at, code, 0);
    emit_constant(u, at, class->ClassDef.name);
    if (generic_base) {
        emit_variable(u, at, STRING(".type_params"), AST_Load);
        emit(u, at, OP_CALL_INTRINSIC_1, INTRINSIC_SUBSCRIPT_GENERIC);
        emit_variable(u, at, generic_base, AST_Store);
    }
    emit_arguments_and_call(u, at, 2, class->ClassDef.bases, class->ClassDef.keywords, generic_base);
    if (generic_base)
        close_generic(u, at);
    emit_decorate_and_store(outer, class, class->ClassDef.decorator_list, class->ClassDef.name);
}
