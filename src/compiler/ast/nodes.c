/* compiler/ast/nodes.c: the tables that describe the syntax tree, and the walks that they drive. */
#include "compiler/ast/nodes.h"

const ast_type_info ast_types[AST_TYPE_COUNT] = {
#define X(name, form, span) {#name, AST_FORM_##form, AST_##span},
    AST_TYPES(X)
#undef X
};

const ast_kind_info ast_kinds[AST_KIND_COUNT] = {
#define F(shape, type, name) {#name, AST_SHAPE_##shape, AST_TYPE_##type},
#define N(name, type, fields) [AST_##name] = {#name, AST_TYPE_##type, {fields}},
    AST_NODES(N, F)
#undef N
#undef F
};

void ast_next_field(ast_cursor *cursor)
{
    static const struct {
        uint8_t size, alignment;
    } layouts[] = {
#define X(name, type) {sizeof(type), _Alignof(type)},
        AST_SHAPES(X)
#undef X
    };
    uintptr_t end = (uintptr_t)cursor->value + layouts[cursor->field->shape].size;
    uintptr_t alignment = layouts[(++cursor->field)->shape].alignment;
    cursor->value = (void *)((end + alignment - 1) & -alignment);
}

void ast_each_child(job *job, node *self, void (*visit)(struct job *, node **child))
{
    job_check_stack(job);
    for (ast_cursor at = ast_first_field(self); at.field->name; ast_next_field(&at)) {
        node_list children = {0};
        if (at.field->shape == AST_SHAPE_node || at.field->shape == AST_SHAPE_node_opt)
            children = (node_list){at.value, 1};
        else if (at.field->shape == AST_SHAPE_nodes || at.field->shape == AST_SHAPE_nodes_opt)
            children = *(node_list *)at.value;
        for (int i = 0; i < children.count; i++)
            if (children.items[i])
                visit(job, &children.items[i]);
    }
}

PyObject *ast_docstring(node_list body)
{
    if (!body.count || body.items[0]->kind != AST_Expr || !ast_is_str(body.items[0]->Expr.value))
        return NULL;
    return body.items[0]->Expr.value->Constant.value;
}

void ast_parameter_groups(node *arguments, node_list parts[AST_PARAMETER_GROUPS])
{
    parts[0] = arguments->arguments.posonlyargs;
    parts[1] = arguments->arguments.args;
    parts[2] = arguments->arguments.kwonlyargs;
    parts[3] = (node_list){&arguments->arguments.vararg, arguments->arguments.vararg != NULL};
    parts[4] = (node_list){&arguments->arguments.kwarg, arguments->arguments.kwarg != NULL};
}

bool ast_has_keyword_defaults(node *arguments)
{
    EACH(value, arguments->arguments.kw_defaults)
        if (value)
            return true;
    return false;
}
