/* compiler/codegen/displays.c: code that builds containers and strings, or takes a sequence apart. */
#include "compiler/codegen/codegen.h"

static bool are_constants(node_list items)
{
    EACH(item, items)
        if (item->kind != AST_Constant)
            return false;
    return true;
}

/* A long display of plain constants needs no instruction for each item. */
static void emit_constant_sequence(unit *u, span at, ast_kind kind, node_list items)
{
    PyObject *values = job_keep(u->job, PyTuple_New(items.count));
    for (int i = 0; i < items.count; i++)
        PyTuple_SET_ITEM(values, i, Py_NewRef(items.items[i]->Constant.value));
    if (kind == AST_Tuple)
        return emit_constant(u, at, values);
    emit(u, at, kind == AST_Set ? OP_BUILD_SET : OP_BUILD_LIST, 0);
    emit_constant(u, at, values);
    emit(u, at, kind == AST_Set ? OP_SET_UPDATE : OP_LIST_EXTEND, 1);
}

/* Builds a list, tuple or set of `pushed` values that are on the stack, the items, and a local if one is named. */
void emit_sequence(unit *u, span at, ast_kind kind, node_list items, int pushed, PyObject *extra_local)
{
    bool is_set = kind == AST_Set, is_long = items.count + pushed + !!extra_local > STACK_GUIDELINE, built = false;
    int build = is_set ? OP_BUILD_SET : OP_BUILD_LIST, add = is_set ? OP_SET_ADD : OP_LIST_APPEND;
    if (is_long && !pushed && !extra_local && are_constants(items))
        return emit_constant_sequence(u, at, kind, items);
    EACH(item, items) {
        bool starred = item->kind == AST_Starred;
        if (!built && (starred || is_long)) {
            emit(u, at, build, pushed);
            built = true;
        }
        emit_expression(u, starred ? item->Starred.value : item);
        if (built)
            emit(u, at, !starred ? add : is_set ? OP_SET_UPDATE : OP_LIST_EXTEND, 1);
        pushed++;
    }
    if (extra_local) {
        emit_variable(u, at, extra_local, AST_Load);
        if (built)
            emit(u, at, add, 1);
        pushed++;
    }
    if (!built)
        emit(u, at, kind == AST_Tuple ? OP_BUILD_TUPLE : build, pushed);
    else if (kind == AST_Tuple)
        emit(u, at, OP_CALL_INTRINSIC_1, INTRINSIC_LIST_TO_TUPLE);
}

/* Spreads the sequence on the stack into one value for each target, the first on top. */
void emit_unpack(unit *u, span at, node_list targets, ast_kind star_kind, const char *what)
{
    int star = -1;
    for (int i = 0; i < targets.count; i++) {
        if (targets.items[i]->kind != star_kind)
            continue;
        if (star >= 0)
            job_syntax_error(u->job, at, "multiple starred expressions in %s", what);
        if (i > UINT8_MAX || targets.count - i - 1 >= INT_MAX >> 8)
            job_syntax_error(u->job, at, "too many expressions in star-unpacking %s", what);
        star = i;
    }
    if (star < 0)
        emit(u, at, OP_UNPACK_SEQUENCE, targets.count);
    else
        emit(u, at, OP_UNPACK_EX, star | (targets.count - star - 1) << 8);
}

/* Dicts */

static void emit_pairs(unit *u, node *dict, int start, int end)
{
    bool is_long = 2 * (end - start) > STACK_GUIDELINE;
    if (is_long)
        emit(u, dict->at, OP_BUILD_MAP, 0);
    for (int i = start; i < end; i++) {
        emit_expression(u, dict->Dict.keys.items[i]);
        emit_expression(u, dict->Dict.values.items[i]);
        if (is_long)
            emit(u, dict->at, OP_MAP_ADD, 1);
    }
    if (!is_long)
        emit(u, dict->at, OP_BUILD_MAP, end - start);
}

void emit_dict(unit *u, node *dict)
{
    node_list keys = dict->Dict.keys;
    int start = 0;
    do {
        int end = start;
        while (end < keys.count && keys.items[end])
            end++;
        if (end > start || !start)
            emit_pairs(u, dict, start, end);
        if (end > start && start)
            emit(u, dict->at, OP_DICT_UPDATE, 1);
        if (end < keys.count) {
            emit_expression(u, dict->Dict.values.items[end]);
            emit(u, dict->at, OP_DICT_UPDATE, 1);
        }
        start = end + 1;
    } while (start < keys.count);
}

/* f-strings and t-strings */

static int conversion_code(unit *u, int letter)
{
    switch (letter) {
    case -1: return CONVERT_NONE;
    case 's': return CONVERT_STR;
    case 'r': return CONVERT_REPR;
    case 'a': return CONVERT_ASCII;
    }
    job_raise(u->job, PyExc_SystemError, "Unrecognized conversion character %d", letter);
}

static void emit_formatted_value(unit *u, node *e)
{
    emit_expression(u, e->FormattedValue.value);
    int conversion = conversion_code(u, e->FormattedValue.conversion);
    if (conversion)
        emit(u, e->at, OP_CONVERT_VALUE, conversion);
    if (e->FormattedValue.format_spec)
        emit_expression(u, e->FormattedValue.format_spec);
    emit0(u, e->at, e->FormattedValue.format_spec ? OP_FORMAT_WITH_SPEC : OP_FORMAT_SIMPLE);
}

/* Only a tree that was built by hand has other parts. */
static bool are_all_text(node_list parts)
{
    EACH(part, parts)
        if (part->kind == AST_Constant ? !PyUnicode_Check(part->Constant.value) : part->kind != AST_FormattedValue)
            return false;
    return true;
}

static void emit_joined(unit *u, node *e)
{
    node_list parts = e->JoinedStr.values;
    if (parts.count > STACK_GUIDELINE || (parts.count > 1 && !are_all_text(parts))) {
        emit_constant(u, e->at, str_empty());
        emit(u, e->at, OP_LOAD_ATTR, name_index(u, NAME(join)) << 1 | 1);
        emit_sequence(u, e->at, AST_List, parts, 0, NULL);
        return emit(u, e->at, OP_CALL, 1);
    }
    EACH(part, parts)
        emit_expression(u, part);
    if (parts.count > 1)
        emit(u, e->at, OP_BUILD_STRING, parts.count);
    else if (!parts.count)
        emit_constant(u, e->at, str_empty());
}

static void emit_interpolation(unit *u, node *e)
{
    emit_expression(u, e->Interpolation.value);
    emit_constant(u, e->at, e->Interpolation.str);
    if (e->Interpolation.format_spec)
        emit_expression(u, e->Interpolation.format_spec);
    emit(u, e->at, OP_BUILD_INTERPOLATION,
         conversion_code(u, e->Interpolation.conversion) << 2 | 2 | !!e->Interpolation.format_spec);
}

/* Strings and interpolations alternate, starting and ending with a string. */
static void emit_template(unit *u, node *e)
{
    int strings = 0, interpolations = 0;
    EACH(part, e->TemplateStr.values) {
        if (part->kind != AST_Interpolation)
            emit_expression(u, part), strings++;
        else if (strings == interpolations++)
            emit_constant(u, e->at, str_empty()), strings++;
    }
    if (strings == interpolations)
        emit_constant(u, e->at, str_empty()), strings++;
    emit(u, e->at, OP_BUILD_TUPLE, strings);
    EACH(part, e->TemplateStr.values)
        if (part->kind == AST_Interpolation)
            emit_expression(u, part);
    emit(u, e->at, OP_BUILD_TUPLE, interpolations);
    emit0(u, e->at, OP_BUILD_TEMPLATE);
}

void emit_formatted(unit *u, node *e)
{
    switch (e->kind) {
    case AST_JoinedStr: return emit_joined(u, e);
    case AST_FormattedValue: return emit_formatted_value(u, e);
    case AST_TemplateStr: return emit_template(u, e);
    default: return emit_interpolation(u, e);
    }
}
