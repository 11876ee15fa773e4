/* compiler/ast/nodes.h: the syntax tree, declared once.
 *
 * The C structs, the classes of the _ast module and the conversions between the two all derive from the lists here.
 * Identifiers are interned strs. Nodes whose fields are alike (For and AsyncFor, say) may be read as one another.
 */
#pragma once

#include "compiler/job.h"

/* What a field may hold. X(name, form, span rule), where form says which classes stand for it in Python:
 * none (VALUE), one (RECORD), or a base and its variants (CHOICE, or ENUM if the variants have no fields). */
#define AST_TYPES(X)                    \
    X(mod, CHOICE, NO_SPAN)             \
    X(stmt, CHOICE, OPEN_SPAN)          \
    X(expr, CHOICE, OPEN_SPAN)          \
    X(expr_context, ENUM, NO_SPAN)      \
    X(boolop, ENUM, NO_SPAN)            \
    X(operator, ENUM, NO_SPAN)          \
    X(unaryop, ENUM, NO_SPAN)           \
    X(cmpop, ENUM, NO_SPAN)             \
    X(comprehension, RECORD, NO_SPAN)   \
    X(excepthandler, CHOICE, OPEN_SPAN) \
    X(arguments, RECORD, NO_SPAN)       \
    X(arg, RECORD, OPEN_SPAN)           \
    X(keyword, RECORD, OPEN_SPAN)       \
    X(alias, RECORD, OPEN_SPAN)         \
    X(withitem, RECORD, NO_SPAN)        \
    X(match_case, RECORD, NO_SPAN)      \
    X(pattern, CHOICE, FULL_SPAN)       \
    X(type_ignore, CHOICE, NO_SPAN)     \
    X(type_param, CHOICE, FULL_SPAN)    \
    X(identifier, VALUE, NO_SPAN)       \
    X(string, VALUE, NO_SPAN)           \
    X(constant, VALUE, NO_SPAN)         \
    X(int, VALUE, NO_SPAN)

// clang-format off
#define AST_FUNCTION_FIELDS(F) \
    F(object, identifier, name) F(node, arguments, args) F(nodes, stmt, body) F(nodes, expr, decorator_list) \
    F(node_opt, expr, returns) F(object_opt, string, type_comment) F(nodes, type_param, type_params)
#define AST_FOR_FIELDS(F) \
    F(node, expr, target) F(node, expr, iter) F(nodes, stmt, body) F(nodes, stmt, orelse) \
    F(object_opt, string, type_comment)
#define AST_WITH_FIELDS(F) F(nodes, withitem, items) F(nodes, stmt, body) F(object_opt, string, type_comment)
#define AST_TRY_FIELDS(F) \
    F(nodes, stmt, body) F(nodes, excepthandler, handlers) F(nodes, stmt, orelse) F(nodes, stmt, finalbody)
#define AST_COMPREHENSION_FIELDS(F) F(node, expr, elt) F(nodes, comprehension, generators)

/* N(name, type, fields), with each field as F(shape, type, name). */
#define AST_NODES(N, F) \
    N(Module, mod, F(nodes, stmt, body) F(nodes, type_ignore, type_ignores)) \
    N(Interactive, mod, F(nodes, stmt, body)) \
    N(Expression, mod, F(node, expr, body)) \
    N(FunctionType, mod, F(nodes, expr, argtypes) F(node, expr, returns)) \
    \
    N(FunctionDef, stmt, AST_FUNCTION_FIELDS(F)) \
    N(AsyncFunctionDef, stmt, AST_FUNCTION_FIELDS(F)) \
    N(ClassDef, stmt, F(object, identifier, name) F(nodes, expr, bases) F(nodes, keyword, keywords) \
                      F(nodes, stmt, body) F(nodes, expr, decorator_list) F(nodes, type_param, type_params)) \
    N(Return, stmt, F(node_opt, expr, value)) \
    N(Delete, stmt, F(nodes, expr, targets)) \
    N(Assign, stmt, F(nodes, expr, targets) F(node, expr, value) F(object_opt, string, type_comment)) \
    N(TypeAlias, stmt, F(node, expr, name) F(nodes, type_param, type_params) F(node, expr, value)) \
    N(AugAssign, stmt, F(node, expr, target) F(int, operator, op) F(node, expr, value)) \
    N(AnnAssign, stmt, F(node, expr, target) F(node, expr, annotation) F(node_opt, expr, value) F(int, int, simple)) \
    N(For, stmt, AST_FOR_FIELDS(F)) \
    N(AsyncFor, stmt, AST_FOR_FIELDS(F)) \
    N(While, stmt, F(node, expr, test) F(nodes, stmt, body) F(nodes, stmt, orelse)) \
    N(If, stmt, F(node, expr, test) F(nodes, stmt, body) F(nodes, stmt, orelse)) \
    N(With, stmt, AST_WITH_FIELDS(F)) \
    N(AsyncWith, stmt, AST_WITH_FIELDS(F)) \
    N(Match, stmt, F(node, expr, subject) F(nodes, match_case, cases)) \
    N(Raise, stmt, F(node_opt, expr, exc) F(node_opt, expr, cause)) \
    N(Try, stmt, AST_TRY_FIELDS(F)) \
    N(TryStar, stmt, AST_TRY_FIELDS(F)) \
    N(Assert, stmt, F(node, expr, test) F(node_opt, expr, msg)) \
    N(Import, stmt, F(nodes, alias, names)) \
    N(ImportFrom, stmt, F(object_opt, identifier, module) F(nodes, alias, names) F(int_opt, int, level)) \
    N(Global, stmt, F(objects, identifier, names)) \
    N(Nonlocal, stmt, F(objects, identifier, names)) \
    N(Expr, stmt, F(node, expr, value)) \
    N(Pass, stmt, ) N(Break, stmt, ) N(Continue, stmt, ) \
    \
    N(BoolOp, expr, F(int, boolop, op) F(nodes, expr, values)) \
    N(NamedExpr, expr, F(node, expr, target) F(node, expr, value)) \
    N(BinOp, expr, F(node, expr, left) F(int, operator, op) F(node, expr, right)) \
    N(UnaryOp, expr, F(int, unaryop, op) F(node, expr, operand)) \
    N(Lambda, expr, F(node, arguments, args) F(node, expr, body)) \
    N(IfExp, expr, F(node, expr, test) F(node, expr, body) F(node, expr, orelse)) \
    N(Dict, expr, F(nodes_opt, expr, keys) F(nodes, expr, values)) \
    N(Set, expr, F(nodes, expr, elts)) \
    N(ListComp, expr, AST_COMPREHENSION_FIELDS(F)) \
    N(SetComp, expr, AST_COMPREHENSION_FIELDS(F)) \
    N(DictComp, expr, F(node, expr, key) F(node, expr, value) F(nodes, comprehension, generators)) \
    N(GeneratorExp, expr, AST_COMPREHENSION_FIELDS(F)) \
    N(Await, expr, F(node, expr, value)) \
    N(Yield, expr, F(node_opt, expr, value)) \
    N(YieldFrom, expr, F(node, expr, value)) \
    N(Compare, expr, F(node, expr, left) F(ints, cmpop, ops) F(nodes, expr, comparators)) \
    N(Call, expr, F(node, expr, func) F(nodes, expr, args) F(nodes, keyword, keywords)) \
    N(FormattedValue, expr, F(node, expr, value) F(int, int, conversion) F(node_opt, expr, format_spec)) \
    N(Interpolation, expr, F(node, expr, value) F(object, constant, str) F(int, int, conversion) \
                           F(node_opt, expr, format_spec)) \
    N(JoinedStr, expr, F(nodes, expr, values)) \
    N(TemplateStr, expr, F(nodes, expr, values)) \
    N(Constant, expr, F(object, constant, value) F(object_opt, string, kind)) \
    N(Attribute, expr, F(node, expr, value) F(object, identifier, attr) F(int, expr_context, ctx)) \
    N(Subscript, expr, F(node, expr, value) F(node, expr, slice) F(int, expr_context, ctx)) \
    N(Starred, expr, F(node, expr, value) F(int, expr_context, ctx)) \
    N(Name, expr, F(object, identifier, id) F(int, expr_context, ctx)) \
    N(List, expr, F(nodes, expr, elts) F(int, expr_context, ctx)) \
    N(Tuple, expr, F(nodes, expr, elts) F(int, expr_context, ctx)) \
    N(Slice, expr, F(node_opt, expr, lower) F(node_opt, expr, upper) F(node_opt, expr, step)) \
    \
    N(Load, expr_context, ) N(Store, expr_context, ) N(Del, expr_context, ) \
    N(And, boolop, ) N(Or, boolop, ) \
    N(Add, operator, ) N(Sub, operator, ) N(Mult, operator, ) N(MatMult, operator, ) N(Div, operator, ) \
    N(Mod, operator, ) N(Pow, operator, ) N(LShift, operator, ) N(RShift, operator, ) N(BitOr, operator, ) \
    N(BitXor, operator, ) N(BitAnd, operator, ) N(FloorDiv, operator, ) \
    N(Invert, unaryop, ) N(Not, unaryop, ) N(UAdd, unaryop, ) N(USub, unaryop, ) \
    N(Eq, cmpop, ) N(NotEq, cmpop, ) N(Lt, cmpop, ) N(LtE, cmpop, ) N(Gt, cmpop, ) N(GtE, cmpop, ) \
    N(Is, cmpop, ) N(IsNot, cmpop, ) N(In, cmpop, ) N(NotIn, cmpop, ) \
    \
    N(comprehension, comprehension, F(node, expr, target) F(node, expr, iter) F(nodes, expr, ifs) \
                                    F(int, int, is_async)) \
    N(ExceptHandler, excepthandler, F(node_opt, expr, type) F(object_opt, identifier, name) F(nodes, stmt, body)) \
    N(arguments, arguments, F(nodes, arg, posonlyargs) F(nodes, arg, args) F(node_opt, arg, vararg) \
                            F(nodes, arg, kwonlyargs) F(nodes_opt, expr, kw_defaults) F(node_opt, arg, kwarg) \
                            F(nodes, expr, defaults)) \
    N(arg, arg, F(object, identifier, arg) F(node_opt, expr, annotation) F(object_opt, string, type_comment)) \
    N(keyword, keyword, F(object_opt, identifier, arg) F(node, expr, value)) \
    N(alias, alias, F(object, identifier, name) F(object_opt, identifier, asname)) \
    N(withitem, withitem, F(node, expr, context_expr) F(node_opt, expr, optional_vars)) \
    N(match_case, match_case, F(node, pattern, pattern) F(node_opt, expr, guard) F(nodes, stmt, body)) \
    \
    N(MatchValue, pattern, F(node, expr, value)) \
    N(MatchSingleton, pattern, F(object, constant, value)) \
    N(MatchSequence, pattern, F(nodes, pattern, patterns)) \
    N(MatchMapping, pattern, F(nodes, expr, keys) F(nodes, pattern, patterns) F(object_opt, identifier, rest)) \
    N(MatchClass, pattern, F(node, expr, cls) F(nodes, pattern, patterns) F(objects, identifier, kwd_attrs) \
                           F(nodes, pattern, kwd_patterns)) \
    N(MatchStar, pattern, F(object_opt, identifier, name)) \
    N(MatchAs, pattern, F(node_opt, pattern, pattern) F(object_opt, identifier, name)) \
    N(MatchOr, pattern, F(nodes, pattern, patterns)) \
    \
    N(TypeIgnore, type_ignore, F(int, int, lineno) F(object, string, tag)) \
    N(TypeVar, type_param, F(object, identifier, name) F(node_opt, expr, bound) F(node_opt, expr, default_value)) \
    N(ParamSpec, type_param, F(object, identifier, name) F(node_opt, expr, default_value)) \
    N(TypeVarTuple, type_param, F(object, identifier, name) F(node_opt, expr, default_value))
// clang-format on

#define AST_IGNORE(...)

typedef enum {
#define X(name, ...) AST_TYPE_##name,
    AST_TYPES(X)
#undef X
        AST_TYPE_COUNT
} ast_type;

typedef enum {
    AST_NONE,
#define N(name, ...) AST_##name,
    AST_NODES(N, AST_IGNORE)
#undef N
        AST_KIND_COUNT
} ast_kind;

typedef struct node node;

typedef struct {
    node **items;
    int count;
} node_list;

typedef struct {
    PyObject **items;
    int count;
} object_list;

typedef struct {
    int *items;
    int count;
} int_list;

/* The shapes of a field: X(name, C type). With _opt, the value or (for nodes_opt) each item may be missing. */
#define AST_SHAPES(X)         \
    X(node, node *)           \
    X(node_opt, node *)       \
    X(nodes, node_list)       \
    X(nodes_opt, node_list)   \
    X(object, PyObject *)     \
    X(object_opt, PyObject *) \
    X(objects, object_list)   \
    X(int, int)               \
    X(int_opt, int)           \
    X(ints, int_list)

#define X(name, type) typedef type ast_##name##_field;
AST_SHAPES(X)
#undef X

typedef enum {
#define X(name, type) AST_SHAPE_##name,
    AST_SHAPES(X)
#undef X
} ast_shape;

/* Only the part of the union that belongs to the node's kind is allocated. */
struct node {
    ast_kind kind;
    bool parenthesized;
    span at;
    union {
#define F(shape, type, name) ast_##shape##_field name;
#define N(name, type, fields) \
    struct {                  \
        fields                \
    } name;
        AST_NODES(N, F)
#undef N
#undef F
    };
};

typedef enum { AST_FORM_VALUE, AST_FORM_RECORD, AST_FORM_CHOICE, AST_FORM_ENUM } ast_form;

/* Whether nodes have a position, and whether its end may be left out. */
typedef enum { AST_NO_SPAN, AST_OPEN_SPAN, AST_FULL_SPAN } ast_span_rule;

typedef struct {
    const char *name;
    ast_form form;
    ast_span_rule span;
} ast_type_info;

enum { AST_MOST_FIELDS = 7 };

typedef struct {
    const char *name; /* NULL after the last field */
    uint8_t shape, type;
} ast_field;

typedef struct {
    const char *name;
    uint8_t type;
    ast_field fields[AST_MOST_FIELDS + 1];
} ast_kind_info;

extern const ast_type_info ast_types[AST_TYPE_COUNT];
extern const ast_kind_info ast_kinds[AST_KIND_COUNT];

static inline size_t ast_size(ast_kind kind)
{
    static const uint8_t sizes[] = {
#define N(name, ...) [AST_##name] = offsetof(node, name) + sizeof(((node *)0)->name),
        AST_NODES(N, AST_IGNORE)
#undef N
    };
    return sizes[kind];
}

/* Returns a node whose fields are all empty. */
static inline node *ast_new(job *job, ast_kind kind, span at)
{
    node *result = job_alloc_in(job, &job->memory, ast_size(kind));
    memset(result, 0, ast_size(kind));
    result->kind = kind;
    result->at = at;
    return result;
}

/* AST_NEW(job, BinOp, at, left, AST_Add, right): the fields are given in their declared order. */
#define AST_NEW(job, name, at, ...)                                             \
    ({                                                                          \
        typeof(((node *)0)->name) fields_ = {__VA_ARGS__};                      \
        node *node_ = ast_new(job, AST_##name, at);                             \
        memcpy((char *)node_ + offsetof(node, name), &fields_, sizeof fields_); \
        node_;                                                                  \
    })

/* Steps through the fields of a node. */
typedef struct {
    const ast_field *field;
    void *value;
} ast_cursor;

static inline ast_cursor ast_first_field(node *self)
{
    return (ast_cursor){ast_kinds[self->kind].fields, &self->Module};
}
void ast_next_field(ast_cursor *cursor);

/* Calls visit with the address of each pointer to a child. */
void ast_each_child(job *job, node *self, void (*visit)(struct job *, node **child));

static inline bool ast_is_shape_list(ast_shape shape)
{
    return shape == AST_SHAPE_nodes || shape == AST_SHAPE_nodes_opt || shape == AST_SHAPE_objects ||
           shape == AST_SHAPE_ints;
}

static inline bool ast_is_shape_optional(ast_shape shape)
{
    return shape == AST_SHAPE_node_opt || shape == AST_SHAPE_object_opt || shape == AST_SHAPE_int_opt;
}

static inline node *last_of(node_list list) { return list.items[list.count - 1]; }

static inline bool ast_is_str(node *self)
{
    return self->kind == AST_Constant && PyUnicode_CheckExact(self->Constant.value);
}

/* Returns the docstring that body starts with, or NULL. */
PyObject *ast_docstring(node_list body);

/* Returns the `if` that is the whole else-part of self, or NULL. Such chains are walked by loops, as they can be long.
 */
static inline node *ast_elif(node *self)
{
    node_list orelse = self->If.orelse;
    return orelse.count == 1 && orelse.items[0]->kind == AST_If ? orelse.items[0] : NULL;
}

/* Fills parts with the parameters of an `arguments` node, in the order of their slots in a frame. */
enum { AST_PARAMETER_GROUPS = 5 };
void ast_parameter_groups(node *arguments, node_list parts[AST_PARAMETER_GROUPS]);

bool ast_has_keyword_defaults(node *arguments);

static inline bool ast_is_future_import(node *self)
{
    return self->kind == AST_ImportFrom && !self->ImportFrom.level && self->ImportFrom.module == NAME(__future__);
}

/* simplify.c: each returns the expression that replaces the given one, which may be itself. */
node *ast_simplify_format(job *job, node *remainder);
node *ast_simplify_pattern_value(job *job, node *value);
void ast_simplify_tree(job *job, node *module);

/* unparse.c */
PyObject *ast_unparse(job *job, node *expression);

/* validate.c: rejects a tree that the parser could not have made and the compiler cannot take. */
void ast_validate(job *job, node *module);

/* convert.c */
PyObject *ast_to_object(job *job, node *module);
node *ast_from_object(job *job, PyObject *object);

/* classes.c */
bool ast_is_object(PyObject *object);
