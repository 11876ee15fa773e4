/* compiler/ast/unparse.c: writes an expression as source, for `from __future__ import annotations`. */
#include "compiler/ast/nodes.h"

/* How tightly a form binds. An operand is put in parentheses if it binds less tightly than its place requires. */
// clang-format off
typedef enum {
    BIND_TUPLE, BIND_TEST, BIND_OR, BIND_AND, BIND_NOT, BIND_COMPARE, BIND_BIT_OR, BIND_BIT_XOR, BIND_BIT_AND,
    BIND_SHIFT, BIND_SUM, BIND_PRODUCT, BIND_UNARY, BIND_POWER, BIND_AWAIT, BIND_ATOM,
} binding;

static const struct {
    const char *text;
    binding binding;
} operators[AST_KIND_COUNT] = {
    [AST_Or] = {" or ", BIND_OR}, [AST_And] = {" and ", BIND_AND}, [AST_Not] = {"not ", BIND_NOT},
    [AST_Add] = {" + ", BIND_SUM}, [AST_Sub] = {" - ", BIND_SUM}, [AST_Mult] = {" * ", BIND_PRODUCT},
    [AST_MatMult] = {" @ ", BIND_PRODUCT}, [AST_Div] = {" / ", BIND_PRODUCT}, [AST_Mod] = {" % ", BIND_PRODUCT},
    [AST_FloorDiv] = {" // ", BIND_PRODUCT}, [AST_Pow] = {" ** ", BIND_POWER}, [AST_LShift] = {" << ", BIND_SHIFT},
    [AST_RShift] = {" >> ", BIND_SHIFT}, [AST_BitOr] = {" | ", BIND_BIT_OR}, [AST_BitXor] = {" ^ ", BIND_BIT_XOR},
    [AST_BitAnd] = {" & ", BIND_BIT_AND}, [AST_Invert] = {"~", BIND_UNARY}, [AST_UAdd] = {"+", BIND_UNARY},
    [AST_USub] = {"-", BIND_UNARY}, [AST_Eq] = {" == "}, [AST_NotEq] = {" != "}, [AST_Lt] = {" < "},
    [AST_LtE] = {" <= "}, [AST_Gt] = {" > "}, [AST_GtE] = {" >= "}, [AST_Is] = {" is "}, [AST_IsNot] = {" is not "},
    [AST_In] = {" in "}, [AST_NotIn] = {" not in "},
};
// clang-format on

typedef struct {
    job *job;
    job_text text;
} writer;

static void write_expression(writer *w, node *e, binding required);

static void put(writer *w, const char *text) { job_text_add(w->job, &w->text, text, strlen(text)); }
static void put_str(writer *w, PyObject *text) { job_text_add_str(w->job, &w->text, text); }

static PyObject *render(job *job, node *e, binding required)
{
    writer w = {job};
    write_expression(&w, e, required);
    return job_text_finish(job, &w.text);
}

static void write_after(writer *w, const char *before, node *e, binding required)
{
    if (!e)
        return;
    put(w, before);
    write_expression(w, e, required);
}

static void write_list(writer *w, node_list items, const char *separator, binding required)
{
    for (int i = 0; i < items.count; i++)
        write_after(w, i ? separator : "", items.items[i], required);
}

static void write_constant(writer *w, PyObject *value)
{
    job_check_stack(w->job);
    if (PyTuple_CheckExact(value)) {
        put(w, "(");
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(value); i++) {
            put(w, i ? ", " : "");
            write_constant(w, PyTuple_GET_ITEM(value, i));
        }
        return put(w, PyTuple_GET_SIZE(value) == 1 ? ",)" : ")");
    }
    PyObject *text = value == Py_Ellipsis ? STRING("...") : job_keep(w->job, PyObject_Repr(value));
    if (PyFloat_CheckExact(value) || PyComplex_CheckExact(value))
        text = job_keep(w->job, PyUnicode_Replace(text, NAME(inf), STRING("1e309"), -1));
    put_str(w, text);
}

static void write_parameter(writer *w, const char **separator, const char *stars, node *parameter, node *fallback)
{
    put(w, *separator);
    put(w, stars);
    *separator = ", ";
    if (parameter)
        put_str(w, parameter->arg.arg);
    write_after(w, "=", fallback, BIND_TEST);
}

static void write_lambda(writer *w, node *e)
{
    typeof(e->arguments) *a = &e->Lambda.args->arguments;
    int only = a->posonlyargs.count, positional = only + a->args.count, required = positional - a->defaults.count;
    const char *separator = positional ? " " : "";
    put(w, "lambda");
    for (int i = 0; i < positional; i++) {
        write_parameter(w, &separator, "", i < only ? a->posonlyargs.items[i] : a->args.items[i - only],
                        i < required ? NULL : a->defaults.items[i - required]);
        if (i + 1 == only)
            put(w, ", /");
    }
    if (a->vararg || a->kwonlyargs.count)
        write_parameter(w, &separator, "*", a->vararg, NULL);
    for (int i = 0; i < a->kwonlyargs.count; i++)
        write_parameter(w, &separator, "", a->kwonlyargs.items[i], a->kw_defaults.items[i]);
    if (a->kwarg)
        write_parameter(w, &separator, "**", a->kwarg, NULL);
    write_after(w, ": ", e->Lambda.body, BIND_TEST);
}

static void write_comprehension(writer *w, node *e, const char *open, const char *close)
{
    write_after(w, open, e->ListComp.elt, BIND_TEST);
    if (e->kind == AST_DictComp)
        write_after(w, ": ", e->DictComp.value, BIND_TEST);
    EACH(clause, e->kind == AST_DictComp ? e->DictComp.generators : e->ListComp.generators) {
        write_after(w, clause->comprehension.is_async ? " async for " : " for ", clause->comprehension.target,
                    BIND_TUPLE);
        write_after(w, " in ", clause->comprehension.iter, BIND_OR);
        EACH(condition, clause->comprehension.ifs)
            write_after(w, " if ", condition, BIND_OR);
    }
    put(w, close);
}

static void write_call(writer *w, node *e)
{
    node_list positional = e->Call.args, keywords = e->Call.keywords;
    write_expression(w, e->Call.func, BIND_ATOM);
    if (positional.count == 1 && !keywords.count && positional.items[0]->kind == AST_GeneratorExp)
        return write_expression(w, positional.items[0], BIND_TEST);
    put(w, "(");
    write_list(w, positional, ", ", BIND_TEST);
    for (int i = 0; i < keywords.count; i++) {
        PyObject *name = keywords.items[i]->keyword.arg;
        put(w, i + positional.count ? ", " : "");
        if (name)
            put_str(w, name);
        write_after(w, name ? "=" : "**", keywords.items[i]->keyword.value, BIND_TEST);
    }
    put(w, ")");
}

static void write_dict(writer *w, node *e)
{
    put(w, "{");
    for (int i = 0; i < e->Dict.keys.count; i++) {
        node *key = e->Dict.keys.items[i];
        put(w, i ? ", " : "");
        write_after(w, "", key, BIND_TEST);
        write_after(w, key ? ": " : "**", e->Dict.values.items[i], key ? BIND_TEST : BIND_BIT_OR);
    }
    put(w, "}");
}

/* Writes what stands between the quotes of an f-string or t-string. */
static void write_string_part(writer *w, node *e)
{
    job *job = w->job;
    job_check_stack(job);
    if (e->kind == AST_JoinedStr || e->kind == AST_TemplateStr) {
        EACH(part, e->JoinedStr.values)
            write_string_part(w, part);
        return;
    }
    if (ast_is_str(e)) {
        PyObject *text = job_keep(job, PyUnicode_Replace(e->Constant.value, STRING("{"), STRING("{{"), -1));
        return put_str(w, job_keep(job, PyUnicode_Replace(text, STRING("}"), STRING("}}"), -1)));
    }
    bool formatted = e->kind == AST_FormattedValue;
    if (!formatted && (e->kind != AST_Interpolation || !PyUnicode_Check(e->Interpolation.str)))
        job_raise(job, PyExc_SystemError, "unknown expression kind inside f-string or t-string");
    PyObject *source = formatted ? render(job, e->FormattedValue.value, BIND_OR) : e->Interpolation.str;
    int conversion = formatted ? e->FormattedValue.conversion : e->Interpolation.conversion;
    node *spec = formatted ? e->FormattedValue.format_spec : e->Interpolation.format_spec;
    put(w, PyUnicode_GET_LENGTH(source) && PyUnicode_READ_CHAR(source, 0) == '{' ? "{ " : "{");
    put_str(w, source);
    if (conversion > 0)
        put(w, (char[]){'!', conversion, 0});
    if (spec) {
        put(w, ":");
        write_string_part(w, spec);
    }
    put(w, "}");
}

static void write_string(writer *w, node *e)
{
    writer body = {w->job};
    write_string_part(&body, e);
    put(w, e->kind == AST_JoinedStr ? "f" : "t");
    write_constant(w, job_text_finish(w->job, &body.text));
}

static binding binding_of(node *e)
{
    switch (e->kind) {
    case AST_BoolOp: return operators[e->BoolOp.op].binding;
    case AST_BinOp: return operators[e->BinOp.op].binding;
    case AST_UnaryOp: return operators[e->UnaryOp.op].binding;
    case AST_Compare: return BIND_COMPARE;
    case AST_Lambda:
    case AST_IfExp: return BIND_TEST;
    case AST_Await: return BIND_AWAIT;
    case AST_NamedExpr: return BIND_TUPLE;
    case AST_Tuple: return e->Tuple.elts.count ? BIND_TUPLE : BIND_ATOM;
    default: return BIND_ATOM;
    }
}

static void write_bare(writer *w, node *e, binding own)
{
    switch (e->kind) {
    case AST_Name: return put_str(w, e->Name.id);
    case AST_Constant:
        if (e->Constant.kind && PyUnicode_Check(e->Constant.kind))
            put_str(w, e->Constant.kind);
        return write_constant(w, e->Constant.value);
    case AST_Attribute:
        write_expression(w, e->Attribute.value, BIND_ATOM);
        put(w, e->Attribute.value->kind == AST_Constant && PyLong_CheckExact(e->Attribute.value->Constant.value) ? " ."
                                                                                                                 : ".");
        return put_str(w, e->Attribute.attr);
    case AST_Subscript:
        write_expression(w, e->Subscript.value, BIND_ATOM);
        write_after(w, "[", e->Subscript.slice, BIND_TUPLE);
        return put(w, "]");
    case AST_Slice:
        write_after(w, "", e->Slice.lower, BIND_TEST);
        put(w, ":");
        write_after(w, "", e->Slice.upper, BIND_TEST);
        return write_after(w, ":", e->Slice.step, BIND_TEST);
    case AST_BoolOp: return write_list(w, e->BoolOp.values, operators[e->BoolOp.op].text, own + 1);
    case AST_BinOp:
        write_expression(w, e->BinOp.left, own + (own == BIND_POWER));
        return write_after(w, operators[e->BinOp.op].text, e->BinOp.right, own + (own != BIND_POWER));
    case AST_UnaryOp: return write_after(w, operators[e->UnaryOp.op].text, e->UnaryOp.operand, own);
    case AST_Compare:
        write_expression(w, e->Compare.left, own + 1);
        for (int i = 0; i < e->Compare.ops.count; i++)
            write_after(w, operators[e->Compare.ops.items[i]].text, e->Compare.comparators.items[i], own + 1);
        return;
    case AST_IfExp:
        write_expression(w, e->IfExp.body, BIND_OR);
        write_after(w, " if ", e->IfExp.test, BIND_OR);
        return write_after(w, " else ", e->IfExp.orelse, BIND_TEST);
    case AST_NamedExpr:
        write_expression(w, e->NamedExpr.target, BIND_ATOM);
        return write_after(w, " := ", e->NamedExpr.value, BIND_ATOM);
    case AST_Tuple:
        write_list(w, e->Tuple.elts, ", ", BIND_TEST);
        return put(w, e->Tuple.elts.count == 1 ? "," : e->Tuple.elts.count ? "" : "()");
    case AST_List:
    case AST_Set:
        put(w, e->kind == AST_List ? "[" : e->Set.elts.count ? "{" : "{*()");
        write_list(w, e->Set.elts, ", ", BIND_TEST);
        return put(w, e->kind == AST_List ? "]" : "}");
    case AST_Yield:
    case AST_YieldFrom:
        put(w, "(yield");
        write_after(w, e->kind == AST_Yield ? " " : " from ", e->Yield.value, BIND_TEST);
        return put(w, ")");
    case AST_Await: return write_after(w, "await ", e->Await.value, BIND_ATOM);
    case AST_Starred: return write_after(w, "*", e->Starred.value, BIND_BIT_OR);
    case AST_Lambda: return write_lambda(w, e);
    case AST_Call: return write_call(w, e);
    case AST_Dict: return write_dict(w, e);
    case AST_GeneratorExp: return write_comprehension(w, e, "(", ")");
    case AST_ListComp: return write_comprehension(w, e, "[", "]");
    case AST_SetComp:
    case AST_DictComp: return write_comprehension(w, e, "{", "}");
    case AST_JoinedStr:
    case AST_TemplateStr: return write_string(w, e);
    default: return write_string_part(w, e);
    }
}

static void write_expression(writer *w, node *e, binding required)
{
    job_check_stack(w->job);
    binding own = binding_of(e);
    put(w, own < required ? "(" : "");
    write_bare(w, e, own);
    put(w, own < required ? ")" : "");
}

PyObject *ast_unparse(job *job, node *expression)
{
    return expression->kind == AST_Name ? expression->Name.id : render(job, expression, BIND_TEST);
}
