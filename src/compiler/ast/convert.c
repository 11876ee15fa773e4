/* compiler/ast/convert.c: copies a syntax tree into Python objects, and back. */
#include "compiler/ast/classes.h"

static bool holds_nodes(const ast_field *field)
{
    return ast_types[field->type].form == AST_FORM_RECORD || ast_types[field->type].form == AST_FORM_CHOICE;
}
static bool holds_ints(const ast_field *field)
{
    return field->type == AST_TYPE_int || ast_types[field->type].form == AST_FORM_ENUM;
}
static size_t item_size(const ast_field *field) { return holds_ints(field) ? sizeof(int) : sizeof(void *); }

static int *span_member(span *at, int index)
{
    return (int *[]){&at->line, &at->column, &at->end_line, &at->end_column}[index];
}

/* To Python. These return new references, since each object is at once given to its parent. */

static PyObject *export_node(node *self);

static PyObject *export_item(const ast_field *field, const void *item)
{
    if (holds_ints(field))
        return field->type == AST_TYPE_int ? PyLong_FromLong(*(int *)item)
                                           : Py_NewRef(ast_classes.singletons[*(int *)item]);
    if (!*(void **)item)
        return Py_None;
    return holds_nodes(field) ? export_node(*(node **)item) : Py_NewRef(*(PyObject **)item);
}

/* The three kinds of list differ only in the type of their items. */
typedef struct {
    char *items;
    int count;
} any_list;

static PyObject *export_field(ast_cursor at)
{
    if (!ast_is_shape_list(at.field->shape))
        return export_item(at.field, at.value);
    any_list list;
    memcpy(&list, at.value, sizeof list);
    OWNED PyObject *result = PyList_New(list.count);
    for (int i = 0; result && i < list.count; i++) {
        PyObject *item = export_item(at.field, list.items + i * item_size(at.field));
        if (!item)
            return NULL;
        PyList_SET_ITEM(result, i, item);
    }
    return ref_take(&result);
}

static PyObject *export_node(node *self)
{
    if (stack_check(" during ast construction") < 0)
        return NULL;
    OWNED PyObject *result = PyType_GenericAlloc(ast_classes.of_kind[self->kind], 0);
    if (!result)
        return NULL;
    PyObject **name = &PyTuple_GET_ITEM(ast_classes.field_names[self->kind], 0);
    for (ast_cursor at = ast_first_field(self); at.field->name; ast_next_field(&at)) {
        OWNED PyObject *value = export_field(at);
        if (!value || PyObject_SetAttr(result, *name++, value) < 0)
            return NULL;
    }
    for (int i = 0; ast_types[ast_kinds[self->kind].type].span && i < AST_SPAN_FIELDS; i++) {
        OWNED PyObject *value = PyLong_FromLong(*span_member(&self->at, i));
        if (!value || PyObject_SetAttr(result, PyTuple_GET_ITEM(ast_classes.span_names, i), value) < 0)
            return NULL;
    }
    return ref_take(&result);
}

PyObject *ast_to_object(job *job, node *module)
{
    job_check(job, ast_make_classes());
    return job_keep(job, export_node(module));
}

/* From Python */

static node *import_node(job *job, PyObject *object, ast_type type);

static ast_kind kind_of(job *job, PyObject *object, ast_type type)
{
    for (int kind = AST_NONE + 1; kind < AST_KIND_COUNT; kind++)
        if (ast_classes.of_kind[kind] == Py_TYPE(object) && ast_kinds[kind].type == type)
            return kind;
    for (int kind = AST_NONE + 1; kind < AST_KIND_COUNT; kind++)
        if (ast_kinds[kind].type == type &&
            (ast_types[type].form == AST_FORM_RECORD ||
             job_check(job, PyObject_IsInstance(object, (PyObject *)ast_classes.of_kind[kind]))))
            return kind;
    job_raise(job, PyExc_TypeError, "expected some sort of %s, but got %R", ast_types[type].name, object);
}

static int import_int(job *job, PyObject *object)
{
    if (!PyLong_Check(object))
        job_raise(job, PyExc_ValueError, "invalid integer value: %R", object);
    int value = PyLong_AsInt(object);
    if (value == -1 && PyErr_Occurred())
        job_fail(job);
    return value;
}

static PyObject *import_value(job *job, PyObject *object, ast_type type)
{
    if (type == AST_TYPE_constant)
        return object;
    if (object == Py_None)
        return NULL;
    if (!PyUnicode_CheckExact(object) && !(type == AST_TYPE_string && PyBytes_CheckExact(object)))
        job_raise(job, PyExc_TypeError, "AST %s must be of type str", ast_types[type].name);
    return type == AST_TYPE_identifier ? job_intern(job, Py_NewRef(object)) : object;
}

static void import_item(job *job, const ast_field *field, PyObject *object, void *item)
{
    if (holds_ints(field))
        *(int *)item = field->type == AST_TYPE_int ? import_int(job, object) : (int)kind_of(job, object, field->type);
    else if (holds_nodes(field))
        *(node **)item = import_node(job, object, field->type);
    else
        *(PyObject **)item = import_value(job, object, field->type);
}

static void import_list(job *job, const char *owner, ast_cursor at, PyObject *object)
{
    if (!PyList_Check(object))
        job_raise(job, PyExc_TypeError, "%s field \"%s\" must be a list, not a %T", owner, at.field->name, object);
    if (PyList_GET_SIZE(object) > INT_MAX)
        job_out_of_memory(job);
    any_list list = {JOB_ARRAY(job, memory, char, PyList_GET_SIZE(object) * item_size(at.field)),
                     PyList_GET_SIZE(object)};
    for (int i = 0; i < list.count; i++) {
        PyObject *item = job_keep(job, Py_NewRef(PyList_GET_ITEM(object, i)));
        if (item == Py_None && at.field->shape != AST_SHAPE_nodes_opt && !holds_ints(at.field) &&
            ast_types[at.field->type].form != AST_FORM_RECORD) {
            if (holds_nodes(at.field))
                job_raise(job, PyExc_ValueError, "None disallowed in %s list",
                          at.field->type == AST_TYPE_stmt   ? "statement"
                          : at.field->type == AST_TYPE_expr ? "expression"
                                                            : ast_types[at.field->type].name);
            job_raise(job, PyExc_TypeError, "AST identifier must be of type str");
        }
        import_item(job, at.field, item, list.items + i * item_size(at.field));
        if (PyList_GET_SIZE(object) != list.count)
            job_raise(job, PyExc_RuntimeError, "%s field \"%s\" changed size during iteration", owner, at.field->name);
    }
    memcpy(at.value, &list, sizeof list);
}

/* Returns NULL for an optional attribute that is missing or None. */
static PyObject *get_attribute(job *job, PyObject *object, PyObject *name, bool optional, const char *owner)
{
    PyObject *value;
    if (job_check(job, PyObject_GetOptionalAttr(object, name, &value)))
        return optional && value == Py_None ? NULL : job_keep(job, value);
    if (!optional)
        job_raise(job, PyExc_TypeError, "required field \"%U\" missing from %s", name, owner);
    return NULL;
}

static span import_span(job *job, PyObject *object, ast_type type)
{
    span at = NO_SPAN;
    for (int i = 0; ast_types[type].span && i < AST_SPAN_FIELDS; i++) {
        bool optional = i >= 2 && ast_types[type].span == AST_OPEN_SPAN;
        PyObject *value =
            get_attribute(job, object, PyTuple_GET_ITEM(ast_classes.span_names, i), optional, ast_types[type].name);
        *span_member(&at, i) = value ? import_int(job, value) : *span_member(&at, i - 2);
    }
    return at;
}

static void import_fields(job *job, node *self, PyObject *object)
{
    const char *owner = ast_kinds[self->kind].name;
    PyObject **name = &PyTuple_GET_ITEM(ast_classes.field_names[self->kind], 0);
    for (ast_cursor at = ast_first_field(self); at.field->name; ast_next_field(&at), name++) {
        PyObject *value;
        if (!ast_is_shape_list(at.field->shape)) {
            if ((value = get_attribute(job, object, *name, ast_is_shape_optional(at.field->shape), owner)))
                import_item(job, at.field, value, at.value);
        } else if (job_check(job, PyObject_GetOptionalAttr(object, *name, &value))) {
            import_list(job, owner, at, job_keep(job, value));
        }
    }
    for (ast_cursor at = ast_first_field(self); at.field->name; ast_next_field(&at))
        if ((at.field->shape == AST_SHAPE_node || at.field->shape == AST_SHAPE_object) && !*(void **)at.value)
            job_raise(job, PyExc_ValueError, "field '%s' is required for %s", at.field->name, owner);
}

static node *import_node(job *job, PyObject *object, ast_type type)
{
    job_check(job, stack_check(" while traversing a syntax tree"));
    bool is_record = ast_types[type].form == AST_FORM_RECORD;
    if (object == Py_None && !is_record)
        return NULL;
    span at = is_record ? NO_SPAN : import_span(job, object, type);
    node *self = ast_new(job, kind_of(job, object, type), at);
    import_fields(job, self, object);
    if (is_record)
        self->at = import_span(job, object, type);
    return self;
}

node *ast_from_object(job *job, PyObject *object)
{
    ast_kind wanted = job->mode == Py_file_input     ? AST_Module
                      : job->mode == Py_eval_input   ? AST_Expression
                      : job->mode == Py_single_input ? AST_Interactive
                                                     : AST_FunctionType;
    if (!job_check(job, PyObject_IsInstance(object, (PyObject *)ast_classes.of_kind[wanted])))
        job_raise(job, PyExc_TypeError, "expected %s node, got %.400s", ast_kinds[wanted].name,
                  Py_TYPE(object)->tp_name);
    return import_node(job, object, AST_TYPE_mod);
}
