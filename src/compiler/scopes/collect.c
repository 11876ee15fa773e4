/* compiler/scopes/collect.c: finds the scopes of a tree and how each uses its names.
 *
 * Being the one walk that knows where it is, it also refuses what is not allowed there, such as `await` in a class.
 */
#include "compiler/scopes/scopes.h"
#include "model/type.h"

/* What depends on where the walk is within the current scope. */
typedef struct {
    scope *scope;
    bool in_loop_target, in_iterable; /* of a comprehension */
    bool in_conditional, in_unevaluated_annotation;
    bool in_finally, in_finally_outside_loop;
} place;

typedef struct {
    job *job;
    scope_tree *tree;
    bool keep_tree;
    place here;
} collector;

static void visit_expression(collector *c, node **slot);
static void visit_statements(collector *c, node_list body);

/* Names */

PyObject *scope_mangle_private(job *job, const scope *self, PyObject *name)
{
    if (self->only_mangled && table_find(self->only_mangled, name) < 0)
        return name;
    return job_intern(job, type_mangle(self->class_name, name));
}

static void check_assignable(collector *c, PyObject *name, span at, ast_kind context)
{
    if (name == NAME(__debug__) && context != AST_Load)
        job_syntax_error(c->job, at, "cannot %s __debug__", context == AST_Del ? "delete" : "assign to");
}

static int symbol_in(collector *c, scope *scope, PyObject *name)
{
    return table_get(&scope->symbols, scope_mangle(c->job, c->here.scope, name));
}

static void note_in(collector *c, scope *scope, PyObject *name, int flags, span at)
{
    job *job = c->job;
    PyObject *mangled = scope_mangle(job, c->here.scope, name);
    int *symbol = table_value(job, &job->memory, &scope->symbols, mangled);
    if (*symbol & flags & SYMBOL_PARAMETER)
        job_syntax_error(job, at, "duplicate argument '%U' in function definition", name);
    if (*symbol & flags & SYMBOL_TYPE_PARAMETER)
        job_syntax_error(job, at, "duplicate type parameter '%U'", name);
    *symbol |= flags;
    if (c->here.in_loop_target && scope == c->here.scope) {
        if (*symbol & (SYMBOL_GLOBAL | SYMBOL_NONLOCAL))
            job_syntax_error(job, at, "comprehension inner loop cannot rebind assignment expression target '%U'", name);
        *symbol |= SYMBOL_LOOP_VARIABLE;
    }
    if (flags & SYMBOL_GLOBAL)
        *table_value(job, &job->memory, &c->tree->module->symbols, mangled) |= flags;
}

static void use(collector *c, PyObject *name) { note_in(c, c->here.scope, name, SYMBOL_USED, NO_SPAN); }

static void bind(collector *c, PyObject *name, int flags, span at)
{
    if (!name)
        return;
    check_assignable(c, name, at, AST_Store);
    note_in(c, c->here.scope, name, flags, at);
}

static void add_parameter(collector *c, PyObject *name, span at)
{
    bind(c, name, SYMBOL_PARAMETER, at);
    c->here.scope->parameter_count++;
}

static void declare(collector *c, PyObject *name, int flags, span at)
{
    note_in(c, c->here.scope, name, flags, at);
    LIST_PUSH(c->job, memory, c->here.scope->declarations,
              ((scope_declaration){scope_mangle(c->job, c->here.scope, name), at}));
}

/* Scopes */

/* Returns the place to go back to. */
static place enter(collector *c, scope_kind kind, PyObject *name, node *opener, scope_role role)
{
    job *job = c->job;
    place outside = c->here;
    scope *self = JOB_ZEROED(job, memory, scope, 1), *parent = outside.scope;
    self->kind = kind;
    self->node_kind = opener->kind;
    self->name = name;
    self->at = opener->at;
    self->parent = parent;
    table_add(job, &job->memory, &c->tree->index, scope_key(opener, role));
    LIST_PUSH(job, memory, c->tree->all, self);
    c->here = (place){.scope = self, .in_iterable = outside.in_iterable};
    if (!parent)
        return outside;
    self->class_name = parent->class_name;
    self->only_mangled = parent->only_mangled;
    self->nested = parent->nested || scope_is_function_like(parent);
    self->is_method = kind == SCOPE_FUNCTION && parent->kind == SCOPE_CLASS;
    if (kind != SCOPE_ANNOTATIONS || !(job->flags & CO_FUTURE_ANNOTATIONS))
        LIST_PUSH(job, memory, parent->children, self);
    if (kind >= SCOPE_ANNOTATIONS && kind != SCOPE_TYPE_PARAMETERS) {
        add_parameter(c, STRING(".format"), opener->at);
        use(c, STRING(".format"));
    }
    if (kind >= SCOPE_ANNOTATIONS && (parent->kind == SCOPE_CLASS || parent->sees_class)) {
        self->sees_class = true;
        use(c, NAME(__classdict__));
    }
    return outside;
}

static bool may_await_here(collector *c)
{
    scope *self = c->here.scope;
    if (self->kind == SCOPE_MODULE && c->job->flags & PyCF_ALLOW_TOP_LEVEL_AWAIT)
        self->is_coroutine = true;
    return self->is_coroutine &&
           (self->kind == SCOPE_MODULE || (self->kind == SCOPE_FUNCTION && self->node_kind == AST_AsyncFunctionDef));
}

static void refuse_in_type_context(collector *c, node *expression, const char *what)
{
    scope *self = c->here.scope;
    if (self->kind >= SCOPE_ANNOTATIONS)
        job_syntax_error(c->job, expression->at, "%s expression cannot be used within %s", what,
                         self->kind == SCOPE_ANNOTATIONS       ? "an annotation"
                         : self->kind == SCOPE_TYPE_ALIAS      ? "a type alias"
                         : self->kind == SCOPE_TYPE_PARAMETERS ? "the definition of a generic"
                                                               : self->description);
}

/* Expressions */

static void visit_expressions(collector *c, node_list list)
{
    for (int i = 0; i < list.count; i++)
        visit_expression(c, &list.items[i]);
}

static void visit_keywords(collector *c, node_list keywords)
{
    EACH(keyword, keywords) {
        check_assignable(c, keyword->keyword.arg, keyword->at, AST_Store);
        visit_expression(c, &keyword->keyword.value);
    }
}

static void visit_defaults(collector *c, node *arguments)
{
    visit_expressions(c, arguments->arguments.defaults);
    visit_expressions(c, arguments->arguments.kw_defaults);
}

static void visit_parameters(collector *c, node *arguments)
{
    node_list groups[AST_PARAMETER_GROUPS];
    ast_parameter_groups(arguments, groups);
    for (int i = 0; i < AST_PARAMETER_GROUPS; i++)
        EACH(parameter, groups[i])
            add_parameter(c, parameter->arg.arg, parameter->at);
    c->here.scope->has_star_args = arguments->arguments.vararg;
    c->here.scope->has_star_keywords = arguments->arguments.kwarg;
}

static NOINLINE void visit_lambda(collector *c, node *lambda)
{
    visit_defaults(c, lambda->Lambda.args);
    place outside = enter(c, SCOPE_FUNCTION, NAME(lambda), lambda, ROLE_BODY);
    visit_parameters(c, lambda->Lambda.args);
    visit_expression(c, &lambda->Lambda.body);
    c->here = outside;
}

static void visit_iterable(collector *c, node *clause)
{
    bool was_in_iterable = c->here.in_iterable;
    c->here.in_iterable = true;
    visit_expression(c, &clause->comprehension.iter);
    c->here.in_iterable = was_in_iterable;
}

static NOINLINE void visit_comprehension(collector *c, node *whole, PyObject *name)
{
    bool is_dict = whole->kind == AST_DictComp;
    node_list clauses = is_dict ? whole->DictComp.generators : whole->ListComp.generators;
    visit_iterable(c, clauses.items[0]);
    place outside = enter(c, SCOPE_FUNCTION, name, whole, ROLE_BODY);
    scope *self = c->here.scope;
    self->is_comprehension = true;
    add_parameter(c, STRING(".0"), whole->at);
    EACH(clause, clauses) {
        c->here.in_loop_target = true;
        visit_expression(c, &clause->comprehension.target);
        c->here.in_loop_target = false;
        if (clause != clauses.items[0])
            visit_iterable(c, clause);
        visit_expressions(c, clause->comprehension.ifs);
        self->is_coroutine |= clause->comprehension.is_async;
    }
    if (is_dict)
        visit_expression(c, &whole->DictComp.value);
    visit_expression(c, &whole->ListComp.elt);
    self->is_generator = whole->kind == AST_GeneratorExp;
    c->here = outside;
    if (!self->is_coroutine || self->is_generator)
        return;
    if (!outside.scope->is_comprehension && !may_await_here(c))
        job_syntax_error(c->job, whole->at, "asynchronous comprehension outside of an asynchronous function");
    outside.scope->is_coroutine = true;
}

/* An assignment expression in a comprehension binds its name in the first scope around that is not one. */
static void bind_outside_comprehension(collector *c, node *target)
{
    PyObject *name = target->Name.id;
    scope *owner = c->here.scope;
    for (; owner->is_comprehension || owner->kind == SCOPE_ANNOTATIONS; owner = owner->parent) {
        int symbol = symbol_in(c, owner, name);
        if (symbol & SYMBOL_LOOP_VARIABLE && symbol & SYMBOL_ASSIGNED)
            job_syntax_error(c->job, target->at,
                             "assignment expression cannot rebind comprehension iteration variable '%U'", name);
    }
    if (owner->kind != SCOPE_FUNCTION && owner->kind != SCOPE_MODULE)
        job_syntax_error(c->job, target->at, "assignment expression within a comprehension cannot be used %s",
                         owner->kind == SCOPE_CLASS             ? "in a class body"
                         : owner->kind == SCOPE_TYPE_PARAMETERS ? "within the definition of a generic"
                         : owner->kind == SCOPE_TYPE_ALIAS      ? "in a type alias"
                                                                : "in a TypeVar bound");
    bool global = owner->kind == SCOPE_MODULE || symbol_in(c, owner, name) & SYMBOL_GLOBAL;
    declare(c, name, global ? SYMBOL_GLOBAL : SYMBOL_NONLOCAL, target->at);
    if (owner->kind == SCOPE_FUNCTION)
        note_in(c, owner, name, SYMBOL_ASSIGNED, target->at);
}

static NOINLINE void visit_named_expression(collector *c, node *assignment)
{
    refuse_in_type_context(c, assignment, "named");
    if (c->here.in_iterable)
        job_syntax_error(c->job, assignment->at,
                         "assignment expression cannot be used in a comprehension iterable expression");
    if (c->here.scope->is_comprehension)
        bind_outside_comprehension(c, assignment->NamedExpr.target);
    visit_expression(c, &assignment->NamedExpr.value);
    visit_expression(c, &assignment->NamedExpr.target);
}

static NOINLINE void visit_yield(collector *c, node *yield)
{
    scope *self = c->here.scope;
    refuse_in_type_context(c, yield, "yield");
    visit_expression(c, &yield->Yield.value);
    self->is_generator = true;
    if (self->is_comprehension)
        job_syntax_error(c->job, yield->at, "'yield' inside %s",
                         self->node_kind == AST_ListComp   ? "list comprehension"
                         : self->node_kind == AST_SetComp  ? "set comprehension"
                         : self->node_kind == AST_DictComp ? "dict comprehension"
                                                           : "generator expression");
}

static NOINLINE void visit_await(collector *c, node *await)
{
    scope *self = c->here.scope;
    refuse_in_type_context(c, await, "await");
    if (!self->is_comprehension && !may_await_here(c))
        job_syntax_error(c->job, await->at, "'await' outside %sfunction", scope_is_function_like(self) ? "async " : "");
    visit_expression(c, &await->Await.value);
    self->is_coroutine = true;
}

/* Annotations that are kept as text must keep their form. */
static bool may_simplify(collector *c)
{
    if (c->job->flags & CO_FUTURE_ANNOTATIONS)
        for (scope *self = c->here.scope; self; self = self->parent)
            if (self->kind == SCOPE_ANNOTATIONS)
                return false;
    return !c->keep_tree;
}

static NOINLINE void visit_name(collector *c, node **slot)
{
    node *name = *slot;
    PyObject *id = name->Name.id;
    if (c->here.in_unevaluated_annotation)
        return;
    if (id == NAME(__debug__)) {
        check_assignable(c, id, name->at, name->Name.ctx);
        if (may_simplify(c)) {
            *slot = AST_NEW(c->job, Constant, name->at, bool_from(!c->job->optimize));
            return;
        }
    }
    note_in(c, c->here.scope, id, name->Name.ctx == AST_Load ? SYMBOL_USED : SYMBOL_ASSIGNED, name->at);
    if (id == NAME(super) && name->Name.ctx == AST_Load && scope_is_function_like(c->here.scope))
        use(c, NAME(__class__));
}

static void visit_expression(collector *c, node **slot)
{
    node *e = *slot;
    if (!e)
        return;
    job_check_stack(c->job);
    switch (e->kind) {
    case AST_Name: return visit_name(c, slot);
    case AST_Attribute:
        check_assignable(c, e->Attribute.attr, e->at, e->Attribute.ctx);
        return visit_expression(c, &e->Attribute.value);
    case AST_Call:
        visit_expression(c, &e->Call.func);
        visit_expressions(c, e->Call.args);
        return visit_keywords(c, e->Call.keywords);
    case AST_BinOp:
        visit_expression(c, &e->BinOp.left);
        visit_expression(c, &e->BinOp.right);
        if (e->BinOp.op == AST_Mod && may_simplify(c))
            *slot = ast_simplify_format(c->job, e);
        return;
    case AST_BoolOp: return visit_expressions(c, e->BoolOp.values);
    case AST_UnaryOp: return visit_expression(c, &e->UnaryOp.operand);
    case AST_Compare: visit_expression(c, &e->Compare.left); return visit_expressions(c, e->Compare.comparators);
    case AST_IfExp:
        visit_expression(c, &e->IfExp.test);
        visit_expression(c, &e->IfExp.body);
        return visit_expression(c, &e->IfExp.orelse);
    case AST_Slice:
        visit_expression(c, &e->Slice.lower);
        visit_expression(c, &e->Slice.upper);
        return visit_expression(c, &e->Slice.step);
    case AST_Subscript: visit_expression(c, &e->Subscript.value); return visit_expression(c, &e->Subscript.slice);
    case AST_Starred: return visit_expression(c, &e->Starred.value);
    case AST_Dict: visit_expressions(c, e->Dict.keys); return visit_expressions(c, e->Dict.values);
    case AST_List:
    case AST_Tuple:
    case AST_Set:
    case AST_JoinedStr:
    case AST_TemplateStr: return visit_expressions(c, e->Set.elts);
    case AST_FormattedValue:
        visit_expression(c, &e->FormattedValue.value);
        return visit_expression(c, &e->FormattedValue.format_spec);
    case AST_Interpolation:
        visit_expression(c, &e->Interpolation.value);
        return visit_expression(c, &e->Interpolation.format_spec);
    case AST_NamedExpr: return visit_named_expression(c, e);
    case AST_Lambda: return visit_lambda(c, e);
    case AST_ListComp: return visit_comprehension(c, e, NAME(listcomp));
    case AST_SetComp: return visit_comprehension(c, e, NAME(setcomp));
    case AST_DictComp: return visit_comprehension(c, e, NAME(dictcomp));
    case AST_GeneratorExp: return visit_comprehension(c, e, NAME(genexpr));
    case AST_Yield:
    case AST_YieldFrom: return visit_yield(c, e);
    case AST_Await: return visit_await(c, e);
    default: return;
    }
}

/* Patterns */

static void visit_patterns(collector *c, node_list patterns);

static void visit_pattern_value(collector *c, node **value)
{
    *value = ast_simplify_pattern_value(c->job, *value);
    visit_expression(c, value);
}

static void visit_pattern(collector *c, node *pattern)
{
    job_check_stack(c->job);
    switch (pattern->kind) {
    case AST_MatchValue: return visit_pattern_value(c, &pattern->MatchValue.value);
    case AST_MatchOr:
    case AST_MatchSequence: return visit_patterns(c, pattern->MatchSequence.patterns);
    case AST_MatchStar: return bind(c, pattern->MatchStar.name, SYMBOL_ASSIGNED, pattern->at);
    case AST_MatchMapping:
        for (int i = 0; i < pattern->MatchMapping.keys.count; i++)
            visit_pattern_value(c, &pattern->MatchMapping.keys.items[i]);
        visit_patterns(c, pattern->MatchMapping.patterns);
        return bind(c, pattern->MatchMapping.rest, SYMBOL_ASSIGNED, pattern->at);
    case AST_MatchClass:
        visit_expression(c, &pattern->MatchClass.cls);
        visit_patterns(c, pattern->MatchClass.patterns);
        for (int i = 0; i < pattern->MatchClass.kwd_attrs.count; i++)
            check_assignable(c, pattern->MatchClass.kwd_attrs.items[i], pattern->MatchClass.kwd_patterns.items[i]->at,
                             AST_Store);
        return visit_patterns(c, pattern->MatchClass.kwd_patterns);
    case AST_MatchAs:
        if (pattern->MatchAs.pattern)
            visit_pattern(c, pattern->MatchAs.pattern);
        return bind(c, pattern->MatchAs.name, SYMBOL_ASSIGNED, pattern->at);
    default: return;
    }
}

static void visit_patterns(collector *c, node_list patterns)
{
    EACH(pattern, patterns)
        visit_pattern(c, pattern);
}

/* Definitions */

static void visit_lazy_value(collector *c, node *parameter, node **value, scope_role role, const char *description)
{
    if (!*value)
        return;
    place outside = enter(c, SCOPE_TYPE_VARIABLE, parameter->TypeVar.name, parameter, role);
    c->here.scope->at = (*value)->at;
    c->here.scope->description = description;
    visit_expression(c, value);
    c->here = outside;
}

static void visit_type_parameter(collector *c, node *parameter)
{
    PyObject *name = parameter->TypeVar.name;
    if (name == NAME(__classdict__))
        job_syntax_error(c->job, parameter->at, "reserved name '%U' cannot be used for type parameter", name);
    if (c->here.scope->only_mangled)
        table_add(c->job, &c->job->memory, c->here.scope->only_mangled, name);
    bind(c, name, SYMBOL_TYPE_PARAMETER | SYMBOL_ASSIGNED, parameter->at);
    if (parameter->kind != AST_TypeVar)
        return visit_lazy_value(c, parameter, &parameter->ParamSpec.default_value, ROLE_DEFAULT,
                                parameter->kind == AST_ParamSpec ? "a ParamSpec default" : "a TypeVarTuple default");
    node **bound = &parameter->TypeVar.bound;
    visit_lazy_value(c, parameter, bound, ROLE_BODY,
                     *bound && (*bound)->kind == AST_Tuple ? "a TypeVar constraint" : "a TypeVar bound");
    visit_lazy_value(c, parameter, &parameter->TypeVar.default_value, ROLE_DEFAULT, "a TypeVar default");
}

/* Enters the scope of a definition's type parameters, if it has any. */
static void enter_type_parameters(collector *c, node *definition, PyObject *name, node_list parameters)
{
    if (!parameters.count)
        return;
    enter(c, SCOPE_TYPE_PARAMETERS, name, definition, ROLE_TYPE_PARAMETERS);
    if (definition->kind == AST_ClassDef) {
        bind(c, STRING(".type_params"), SYMBOL_ASSIGNED | SYMBOL_USED, definition->at);
        bind(c, STRING(".generic_base"), SYMBOL_ASSIGNED | SYMBOL_USED, definition->at);
        c->here.scope->class_name = name;
        c->here.scope->only_mangled = JOB_ZEROED(c->job, memory, table, 1);
    } else if (definition->kind != AST_TypeAlias) {
        add_parameter(c, STRING(".defaults"), definition->at);
        if (ast_has_keyword_defaults(definition->FunctionDef.args))
            add_parameter(c, STRING(".kwdefaults"), definition->at);
    }
    EACH(parameter, parameters)
        visit_type_parameter(c, parameter);
}

static void visit_signature_annotations(collector *c, node *function)
{
    place outside = enter(c, SCOPE_ANNOTATIONS, NAME(__annotate__), function, ROLE_ANNOTATIONS);
    node_list groups[AST_PARAMETER_GROUPS];
    ast_parameter_groups(function->FunctionDef.args, groups);
    c->here.scope->has_annotations = function->FunctionDef.returns;
    for (int i = 0; i < AST_PARAMETER_GROUPS; i++) {
        EACH(parameter, groups[i]) {
            c->here.scope->has_annotations |= parameter->arg.annotation != NULL;
            visit_expression(c, &parameter->arg.annotation);
        }
    }
    visit_expression(c, &function->FunctionDef.returns);
    c->here = outside;
}

static void visit_body(collector *c, node_list body)
{
    c->here.scope->has_docstring = c->job->optimize < 2 && ast_docstring(body);
    visit_statements(c, body);
}

static void visit_function(collector *c, node *function)
{
    place outside = c->here;
    PyObject *name = function->FunctionDef.name;
    bind(c, name, SYMBOL_ASSIGNED, function->at);
    visit_defaults(c, function->FunctionDef.args);
    visit_expressions(c, function->FunctionDef.decorator_list);
    enter_type_parameters(c, function, name, function->FunctionDef.type_params);
    visit_signature_annotations(c, function);
    enter(c, SCOPE_FUNCTION, name, function, ROLE_BODY);
    c->here.scope->is_coroutine = function->kind == AST_AsyncFunctionDef;
    visit_parameters(c, function->FunctionDef.args);
    visit_body(c, function->FunctionDef.body);
    c->here = outside;
}

static void visit_class(collector *c, node *class)
{
    place outside = c->here;
    PyObject *name = class->ClassDef.name;
    bind(c, name, SYMBOL_ASSIGNED, class->at);
    visit_expressions(c, class->ClassDef.decorator_list);
    enter_type_parameters(c, class, name, class->ClassDef.type_params);
    visit_expressions(c, class->ClassDef.bases);
    visit_keywords(c, class->ClassDef.keywords);
    enter(c, SCOPE_CLASS, name, class, ROLE_BODY);
    c->here.scope->class_name = name;
    c->here.scope->only_mangled = NULL;
    c->here.in_finally = outside.in_finally;
    c->here.in_finally_outside_loop = outside.in_finally_outside_loop;
    if (class->ClassDef.type_params.count) {
        bind(c, NAME(__type_params__), SYMBOL_ASSIGNED, class->at);
        use(c, STRING(".type_params"));
    }
    visit_body(c, class->ClassDef.body);
    c->here = outside;
}

static void visit_type_alias(collector *c, node *alias)
{
    place outside = c->here;
    PyObject *name = alias->TypeAlias.name->Name.id;
    visit_expression(c, &alias->TypeAlias.name);
    enter_type_parameters(c, alias, name, alias->TypeAlias.type_params);
    enter(c, SCOPE_TYPE_ALIAS, name, alias, ROLE_BODY);
    visit_expression(c, &alias->TypeAlias.value);
    c->here = outside;
}

/* Statements */

static void visit_variable_annotation(collector *c, node *statement)
{
    place outside = c->here;
    scope *owner = outside.scope;
    if (owner->kind == SCOPE_MODULE || (owner->kind == SCOPE_CLASS && outside.in_conditional)) {
        owner->has_conditional_annotations = true;
        use(c, NAME(__conditional_annotations__));
    }
    if (!owner->annotations) {
        enter(c, SCOPE_ANNOTATIONS, NAME(__annotate__), statement, ROLE_ANNOTATIONS);
        owner->annotations = c->here.scope;
        owner->annotations->at = statement->AnnAssign.annotation->at;
    }
    c->here = (place){.scope = owner->annotations, .in_unevaluated_annotation = owner->kind == SCOPE_FUNCTION};
    visit_expression(c, &statement->AnnAssign.annotation);
    c->here = outside;
}

static void visit_annotated(collector *c, node *statement)
{
    scope *self = c->here.scope;
    node *target = statement->AnnAssign.target;
    self->has_annotations = true;
    if (target->kind == AST_Name && statement->AnnAssign.simple) {
        int symbol = symbol_in(c, self, target->Name.id);
        if (symbol & (SYMBOL_GLOBAL | SYMBOL_NONLOCAL) && self->kind != SCOPE_MODULE)
            job_syntax_error(c->job, statement->at, "annotated name '%U' can't be %s", target->Name.id,
                             symbol & SYMBOL_GLOBAL ? "global" : "nonlocal");
        bind(c, target->Name.id, SYMBOL_ANNOTATED | SYMBOL_ASSIGNED, target->at);
    } else if (target->kind != AST_Name || statement->AnnAssign.value) {
        visit_expression(c, &statement->AnnAssign.target);
    }
    visit_variable_annotation(c, statement);
    visit_expression(c, &statement->AnnAssign.value);
}

static void visit_declaration(collector *c, node *statement)
{
    bool global = statement->kind == AST_Global;
    EACH(name, statement->Global.names) {
        int symbol = symbol_in(c, c->here.scope, name);
        const char *problem = symbol & SYMBOL_PARAMETER   ? "name '%U' is parameter and %s"
                              : symbol & SYMBOL_USED      ? "name '%U' is used prior to %s declaration"
                              : symbol & SYMBOL_ANNOTATED ? "annotated name '%U' can't be %s"
                              : symbol & SYMBOL_ASSIGNED  ? "name '%U' is assigned to before %s declaration"
                                                          : NULL;
        if (problem)
            job_syntax_error(c->job, statement->at, problem, name, global ? "global" : "nonlocal");
        declare(c, name, global ? SYMBOL_GLOBAL : SYMBOL_NONLOCAL, statement->at);
    }
}

static void visit_aliases(collector *c, node_list aliases)
{
    EACH(alias, aliases) {
        PyObject *name = alias->alias.asname ? alias->alias.asname : alias->alias.name;
        Py_ssize_t dot = PyUnicode_FindChar(name, '.', 0, PyUnicode_GET_LENGTH(name), 1);
        if (name != STRING("*"))
            bind(c, dot < 0 ? name : job_intern(c->job, PyUnicode_Substring(name, 0, dot)), SYMBOL_IMPORTED, alias->at);
        else if (c->here.scope->kind != SCOPE_MODULE)
            job_syntax_error(c->job, alias->at, "import * only allowed at module level");
    }
}

static void visit_import_from(collector *c, node *statement)
{
    span last = c->job->last_future, at = statement->at;
    visit_aliases(c, statement->ImportFrom.names);
    if (ast_is_future_import(statement) &&
        (at.line > last.line || (at.line == last.end_line && at.column > last.end_column)))
        job_syntax_error(c->job, at, "from __future__ imports must occur at the beginning of the file");
}

static void visit_loop(collector *c, node_list body, node_list orelse)
{
    bool outside_loop = c->here.in_finally_outside_loop;
    c->here.in_finally_outside_loop = false;
    visit_statements(c, body);
    c->here.in_finally_outside_loop = outside_loop;
    visit_statements(c, orelse);
}

static void visit_try(collector *c, node *statement)
{
    visit_statements(c, statement->Try.body);
    EACH(handler, statement->Try.handlers) {
        visit_expression(c, &handler->ExceptHandler.type);
        bind(c, handler->ExceptHandler.name, SYMBOL_ASSIGNED, handler->at);
        visit_statements(c, handler->ExceptHandler.body);
    }
    visit_statements(c, statement->Try.orelse);
    c->here.in_finally = c->here.in_finally_outside_loop = true;
    visit_statements(c, statement->Try.finalbody);
}

static void visit_control_flow(collector *c, node *s)
{
    if ((s->kind == AST_AsyncFor || s->kind == AST_AsyncWith) && !may_await_here(c))
        job_syntax_error(c->job, s->at, "'async %s' outside async function", s->kind == AST_AsyncFor ? "for" : "with");
    place before = c->here;
    c->here.in_conditional = true;
    switch (s->kind) {
    case AST_If:
        for (;; s = ast_elif(s)) {
            visit_expression(c, &s->If.test);
            visit_statements(c, s->If.body);
            if (!ast_elif(s))
                break;
        }
        visit_statements(c, s->If.orelse);
        break;
    case AST_While:
        visit_expression(c, &s->While.test);
        visit_loop(c, s->While.body, s->While.orelse);
        break;
    case AST_For:
    case AST_AsyncFor:
        visit_expression(c, &s->For.target);
        visit_expression(c, &s->For.iter);
        visit_loop(c, s->For.body, s->For.orelse);
        break;
    case AST_With:
    case AST_AsyncWith:
        EACH(item, s->With.items) {
            visit_expression(c, &item->withitem.context_expr);
            visit_expression(c, &item->withitem.optional_vars);
        }
        visit_statements(c, s->With.body);
        break;
    case AST_Match:
        visit_expression(c, &s->Match.subject);
        EACH(branch, s->Match.cases) {
            visit_pattern(c, branch->match_case.pattern);
            visit_expression(c, &branch->match_case.guard);
            visit_statements(c, branch->match_case.body);
        }
        break;
    default: visit_try(c, s);
    }
    c->here = before;
}

static void warn_if_leaving_finally(collector *c, node *statement, bool leaves, const char *keyword)
{
    if (leaves && !c->keep_tree)
        job_warn(c->job, statement->at, "'%s' in a 'finally' block", keyword);
}

static void visit_statement(collector *c, node *s)
{
    switch (s->kind) {
    case AST_Expr: return visit_expression(c, &s->Expr.value);
    case AST_Assign: visit_expressions(c, s->Assign.targets); return visit_expression(c, &s->Assign.value);
    case AST_AugAssign: visit_expression(c, &s->AugAssign.target); return visit_expression(c, &s->AugAssign.value);
    case AST_AnnAssign: return visit_annotated(c, s);
    case AST_Return:
        warn_if_leaving_finally(c, s, c->here.in_finally, "return");
        return visit_expression(c, &s->Return.value);
    case AST_Break: return warn_if_leaving_finally(c, s, c->here.in_finally_outside_loop, "break");
    case AST_Continue: return warn_if_leaving_finally(c, s, c->here.in_finally_outside_loop, "continue");
    case AST_Pass: return;
    case AST_Delete: return visit_expressions(c, s->Delete.targets);
    case AST_Raise: visit_expression(c, &s->Raise.exc); return visit_expression(c, &s->Raise.cause);
    case AST_Assert: visit_expression(c, &s->Assert.test); return visit_expression(c, &s->Assert.msg);
    case AST_Import: return visit_aliases(c, s->Import.names);
    case AST_ImportFrom: return visit_import_from(c, s);
    case AST_Global:
    case AST_Nonlocal: return visit_declaration(c, s);
    case AST_FunctionDef:
    case AST_AsyncFunctionDef: return visit_function(c, s);
    case AST_ClassDef: return visit_class(c, s);
    case AST_TypeAlias: return visit_type_alias(c, s);
    default: return visit_control_flow(c, s);
    }
}

static void visit_statements(collector *c, node_list body)
{
    job_check_stack(c->job);
    EACH(statement, body)
        visit_statement(c, statement);
}

void scopes_collect(job *job, scope_tree *tree, node *module, bool keep_tree)
{
    collector c = {job, tree, keep_tree};
    enter(&c, SCOPE_MODULE, NAME(top), module, ROLE_BODY);
    tree->module = c.here.scope;
    tree->module->at = (span){0};
    if (module->kind == AST_Module)
        visit_body(&c, module->Module.body);
    else if (module->kind == AST_Interactive)
        visit_statements(&c, module->Interactive.body);
    else if (module->kind == AST_Expression)
        visit_expression(&c, &module->Expression.body);
    else
        job_raise(job, PyExc_RuntimeError, "this compiler does not handle FunctionTypes");
}
