/* compiler/codegen/codegen.h: turns the syntax tree into stack instructions, one code object (a unit) at a time.
 *
 * Each instruction carries the position that a traceback shows for it, and that decides which lines a tracer sees.
 * Units nest as the scopes do. Each gives its scratch memory back when it ends, so nothing is allocated there for a
 * unit while one inside it is open.
 */
#pragma once

#include "compiler/flow/flow.h"
#include "compiler/scopes/scopes.h"

PyObject *codegen_module(job *job, scope_tree *scopes, node *module);

typedef int label;

/* A statement that is open around the current one, and what leaving it early involves. */
typedef enum {
    REGION_PLAIN, /* nothing to undo */
    REGION_WHILE,
    REGION_FOR,         /* an iterator is on the stack */
    REGION_TRY,         /* the body of a `try` with handlers */
    REGION_TRY_FINALLY, /* the body of a `try` with a `finally` */
    REGION_FINALLY,     /* a `finally` that an exception led to */
    REGION_WITH,
    REGION_HANDLER,       /* the body of an `except` */
    REGION_GROUP_HANDLER, /* the `except*` clauses, which cannot be left early */
    REGION_PENDING_VALUE, /* a `finally` that runs with a return value on the stack */
} region_kind;

typedef struct region {
    region_kind kind;
    span at;
    node *statement;  /* the `try`, `with` or handler */
    label start, end; /* of a loop: where `continue` and `break` go */
    struct region *outer;
    int depth;
} region;

typedef struct {
    node *statement;
    int condition; /* the number that is added to __conditional_annotations__ when it runs, or -1 */
} deferred_annotation;

typedef struct unit {
    job *job;
    scope_tree *scopes;
    scope *scope;
    struct unit *outer;
    flow flow;
    arena scratch_before;
    region *region;
    bool is_interactive;
    int repeating;         /* positive within the second copy of an argument of all(), any() or tuple() */
    int inlined_depth;     /* how many inlined comprehensions are open */
    table hidden;          /* in a module or class: name -> whether an open comprehension keeps it in a local */
    int conditional_depth; /* how many statements are open that may not run their bodies */
    int condition_count;
    ARENA_LIST(deferred_annotation) annotations;
    table static_attributes; /* of a class; in the job's lasting memory, since inner units add to it */
} unit;

/* More operands than this are added to a container one by one, to keep frames small. */
enum { STACK_GUIDELINE = 30 };

static inline void emit(unit *u, span at, int op, int arg)
{
    *LIST_SLOT(u->job, scratch, u->flow.code) = (instruction){op, arg, at};
}

static inline void emit0(unit *u, span at, int op) { emit(u, at, op, 0); }
static inline void emit_constant(unit *u, span at, PyObject *value)
{
    emit(u, at, OP_LOAD_CONST, flow_constant(&u->flow, value));
}
void emit_int(unit *u, span at, long value);

static inline label new_label(unit *u)
{
    LIST_PUSH(u->job, scratch, u->flow.labels, 0);
    return u->flow.labels.count - 1;
}

static inline void place_label(unit *u, label label) { u->flow.labels.items[label] = u->flow.code.count; }

static inline label label_here(unit *u)
{
    label here = new_label(u);
    place_label(u, here);
    return here;
}

/* unit.c */
unit *unit_open(unit *outer, scope *scope, PyObject *name, int first_line);
void unit_set_parameters(unit *u, node *arguments);

/* Returns the code object. With returns_none, falling off the end returns None; otherwise the value on the stack. */
PyObject *unit_close(unit *u, bool returns_none);

/* Loads a function made of code; `attributes` are the FUNCTION_* values that are on the stack. */
void emit_function(unit *u, span at, PyObject *code, int attributes);

/* Turns a StopIteration that escapes from the code emitted so far into a RuntimeError. */
void emit_generator_guard(unit *u);

/* Moves the instructions from `start` on, among which there is no label, to an earlier position. */
void unit_move_to(unit *u, int position, int start);

void sort_names(PyObject **names, int count);
void region_open(unit *u, region *region);
void region_close(unit *u);

/* names.c */
int name_index(unit *u, PyObject *name); /* in co_names, mangled */
int local_index(unit *u, PyObject *name);
int cell_index(unit *u, PyObject *name);
int closure_index(unit *u, PyObject *name);
void emit_variable(unit *u, span at, PyObject *name, ast_kind context);

/* expressions.c */
void emit_expression(unit *u, node *expression);
void emit_or_none(unit *u, span at, node *expression);
void emit_branch(unit *u, node *test, bool jump_if, label target);
void emit_comparison(unit *u, span at, ast_kind op);
void emit_binary_operator(unit *u, span at, ast_kind op, bool in_place);
void emit_yield(unit *u, span at);

/* Waits on the result of one instruction, such as GET_AWAITABLE. Returns the label of the SEND. */
label emit_await(unit *u, span at, int op, int arg);

/* The position of an attribute's name, when that is on a later line than its object starts. */
span attribute_span(span at, node *attribute);
bool is_plain_slice(node *index);
void emit_slice_bounds(unit *u, node *slice);

/* displays.c */
void emit_sequence(unit *u, span at, ast_kind kind, node_list items, int pushed, PyObject *extra_local);
void emit_unpack(unit *u, span at, node_list targets, ast_kind star_kind, const char *what);
void emit_dict(unit *u, node *dict);
void emit_formatted(unit *u, node *expression);

/* calls.c */
void emit_call(unit *u, node *call);

/* Calls what is on the stack under `pushed` arguments. extra_local names a local to pass after the positional ones. */
void emit_arguments_and_call(unit *u, span at, int pushed, node_list positional, node_list keywords,
                             PyObject *extra_local);
bool emit_super_attribute(unit *u, node *attribute, bool as_method);

/* warnings.c: mistakes that are plain from the types of literals. */
void warn_if_identity_with_literal(unit *u, node *comparison);
void warn_if_not_callable(unit *u, node *function);
void warn_if_bad_subscript(unit *u, node *subscript);

/* comprehensions.c */
void emit_comprehension(unit *u, node *whole);

/* statements.c */
void emit_statements(unit *u, node_list body);

/* handlers.c */
void emit_try(unit *u, node *statement);
void emit_with(unit *u, node *statement, int item);
void emit_return(unit *u, node *statement);
void emit_loop_exit(unit *u, node *statement);

/* definitions.c */
void emit_function_definition(unit *u, node *function);
void emit_class_definition(unit *u, node *class);
void emit_type_alias(unit *u, node *alias);
void emit_lambda(unit *u, node *lambda);
void emit_namespace_body(unit *u, span at, node_list body);

/* annotations.c */
unit *unit_open_lazy(unit *outer, scope *scope, PyObject *name, span at);
int emit_signature_annotations(unit *u, node *function);
void emit_annotated_assignment(unit *u, node *statement);
void emit_variable_annotations(unit *u, span at);
void emit_possibly_starred(unit *u, span at, node *expression);

/* patterns.c */
void emit_match(unit *u, node *statement);
