/* compiler/ast/simplify.c: the rewrites that are easier on the tree than on instructions. */
#include "compiler/ast/nodes.h"

/* "%s and %5r" % (a, b) becomes an f-string. */

enum { MOST_DIGITS = 3 };

typedef struct {
    PyObject *text;
    Py_ssize_t at;
} format_reader;

static Py_UCS4 peek(format_reader *reader)
{
    return reader->at < PyUnicode_GET_LENGTH(reader->text) ? PyUnicode_READ_CHAR(reader->text, reader->at) : 0;
}

/* Returns -1 if there are no digits. Too many are left unread, and so spoil the directive. */
static int read_number(format_reader *reader)
{
    int number = -1;
    for (int digits = 1; digits < MOST_DIGITS && peek(reader) >= '0' && peek(reader) <= '9'; digits++, reader->at++)
        number = 10 * Py_MAX(number, 0) + peek(reader) - '0';
    return number;
}

/* Reads what follows a '%'. Returns NULL unless it is a plain %s, %r or %a. */
static node *read_directive(job *job, format_reader *reader, node *value)
{
    bool left_aligned = false;
    for (Py_UCS4 c; (c = peek(reader)) && c < 128 && strchr("-+ #0", c); reader->at++)
        left_aligned |= c == '-';
    int width = read_number(reader), precision = -1;
    if (peek(reader) == '.') {
        reader->at++;
        precision = read_number(reader);
        precision = Py_MAX(precision, 0);
    }
    Py_UCS4 conversion = peek(reader);
    reader->at++;
    if (conversion != 's' && conversion != 'r' && conversion != 'a')
        return NULL;
    char spec[32], *end = spec;
    if (width >= 0)
        end += sprintf(end, left_aligned ? "%d" : ">%d", width);
    if (precision >= 0)
        end += sprintf(end, ".%d", precision);
    return AST_NEW(job, FormattedValue, value->at, value, conversion,
                   end == spec
                       ? NULL
                       : AST_NEW(job, Constant, NO_SPAN, job_keep(job, PyUnicode_FromStringAndSize(spec, end - spec))));
}

/* Reads up to the next directive. Returns NULL if there is no text before it. */
static node *read_literal(job *job, format_reader *reader)
{
    Py_ssize_t start = reader->at, length = PyUnicode_GET_LENGTH(reader->text);
    bool has_percent = false;
    for (; reader->at < length; reader->at++) {
        if (peek(reader) != '%')
            continue;
        if (reader->at + 1 == length || PyUnicode_READ_CHAR(reader->text, reader->at + 1) != '%')
            break;
        has_percent = true;
        reader->at++;
    }
    if (reader->at == start)
        return NULL;
    PyObject *text = job_keep(job, PyUnicode_Substring(reader->text, start, reader->at));
    return AST_NEW(job, Constant, NO_SPAN,
                   has_percent ? job_keep(job, PyUnicode_Replace(text, STRING("%%"), STRING("%"), -1)) : text);
}

node *ast_simplify_format(job *job, node *remainder)
{
    if (!ast_is_str(remainder->BinOp.left) || remainder->BinOp.right->kind != AST_Tuple)
        return remainder;
    node_list values = remainder->BinOp.right->Tuple.elts,
              parts = {JOB_ARRAY(job, memory, node *, 2 * values.count + 1)};
    format_reader reader = {remainder->BinOp.left->Constant.value};
    for (int used = 0;; used++) {
        node *literal = read_literal(job, &reader);
        if (literal)
            parts.items[parts.count++] = literal;
        bool at_end = reader.at++ == PyUnicode_GET_LENGTH(reader.text);
        if (at_end || used == values.count)
            return at_end && used == values.count ? AST_NEW(job, JoinedStr, remainder->at, parts) : remainder;
        if (values.items[used]->kind == AST_Starred ||
            !(parts.items[parts.count++] = read_directive(job, &reader, values.items[used])))
            return remainder;
    }
}

/* Negative and complex numbers are written with operators, but a pattern needs them as constants. */
node *ast_simplify_pattern_value(job *job, node *value)
{
    job_check_stack(job);
    PyObject *result;
    if (value->kind == AST_UnaryOp && value->UnaryOp.op == AST_USub && value->UnaryOp.operand->kind == AST_Constant) {
        result = PyNumber_Negative(value->UnaryOp.operand->Constant.value);
    } else if (value->kind == AST_BinOp && (value->BinOp.op == AST_Add || value->BinOp.op == AST_Sub) &&
               value->BinOp.right->kind == AST_Constant) {
        node *real = ast_simplify_pattern_value(job, value->BinOp.left);
        if (real->kind != AST_Constant)
            return value;
        result = (value->BinOp.op == AST_Add ? PyNumber_Add : PyNumber_Subtract)(real->Constant.value,
                                                                                 value->BinOp.right->Constant.value);
    } else {
        return value;
    }
    return AST_NEW(job, Constant, value->at, job_keep(job, result));
}

/* Whole trees. When compiling, the walk that collects scopes does this work in passing. */

static void drop_docstring(job *job, node_list *body)
{
    if (job->optimize < 2 || !ast_docstring(*body))
        return;
    span at = body->items[0]->at;
    if (body->count == 1) {
        body->items[0] = ast_new(job, AST_Pass, (span){at.line, at.column, at.line, at.column + 4});
        return;
    }
    body->items++, body->count--;
    /* The next statement must not pass for the docstring. */
    if (ast_docstring(*body)) {
        node **text = &body->items[0]->Expr.value,
             **only = memcpy(JOB_ARRAY(job, memory, node *, 1), text, sizeof *text);
        *text = AST_NEW(job, JoinedStr, (*text)->at, {only, 1});
    }
}

static node **annotation_of(node *self)
{
    switch (self->kind) {
    case AST_arg: return &self->arg.annotation;
    case AST_AnnAssign: return &self->AnnAssign.annotation;
    case AST_FunctionDef:
    case AST_AsyncFunctionDef: return &self->FunctionDef.returns;
    default: return NULL;
    }
}

static void simplify(job *job, node **slot)
{
    node *self = *slot, **annotation = job->flags & CO_FUTURE_ANNOTATIONS ? annotation_of(self) : NULL;
    node *kept_as_written = annotation ? *annotation : NULL;
    if (annotation)
        *annotation = NULL;
    ast_each_child(job, self, simplify);
    if (annotation)
        *annotation = kept_as_written;

    if (self->kind == AST_Module)
        drop_docstring(job, &self->Module.body);
    else if (self->kind == AST_FunctionDef || self->kind == AST_AsyncFunctionDef)
        drop_docstring(job, &self->FunctionDef.body);
    else if (self->kind == AST_ClassDef)
        drop_docstring(job, &self->ClassDef.body);
    else if ((job->flags & PyCF_OPTIMIZED_AST) != PyCF_OPTIMIZED_AST)
        return;
    else if (self->kind == AST_BinOp && self->BinOp.op == AST_Mod)
        *slot = ast_simplify_format(job, self);
    else if (self->kind == AST_Name && self->Name.id == NAME(__debug__) && self->Name.ctx == AST_Load)
        *slot = AST_NEW(job, Constant, self->at, bool_from(!job->optimize));
    else if (self->kind == AST_MatchValue)
        self->MatchValue.value = ast_simplify_pattern_value(job, self->MatchValue.value);
    else if (self->kind == AST_MatchMapping)
        for (int i = 0; i < self->MatchMapping.keys.count; i++)
            self->MatchMapping.keys.items[i] = ast_simplify_pattern_value(job, self->MatchMapping.keys.items[i]);
}

void ast_simplify_tree(job *job, node *module)
{
    if (job->optimize >= 2 || (job->flags & PyCF_OPTIMIZED_AST) == PyCF_OPTIMIZED_AST)
        simplify(job, &module);
}
