/* compiler/ast/classes.c: makes a Python class for each type and kind of node. */
#include "compiler/ast/classes.h"

struct ast_classes ast_classes;

bool ast_is_object(PyObject *object) { return ast_classes.ready && PyObject_TypeCheck(object, ast_classes.root); }

/* Docstrings show the grammar. */

static void add_signature(job *job, job_text *doc, ast_kind kind)
{
    char piece[64];
    const ast_field *fields = ast_kinds[kind].fields;
    job_text_add(job, doc, ast_kinds[kind].name, strlen(ast_kinds[kind].name));
    for (const ast_field *field = fields; field->name; field++) {
        const char *mark = field->shape == AST_SHAPE_nodes_opt   ? "?*"
                           : ast_is_shape_list(field->shape)     ? "*"
                           : ast_is_shape_optional(field->shape) ? "?"
                                                                 : "";
        job_text_add(job, doc, piece,
                     snprintf(piece, sizeof piece, "%s%s%s %s%s", field == fields ? "(" : ", ",
                              ast_types[field->type].name, mark, field->name, field[1].name ? "" : ")"));
    }
}

static void add_variants(job *job, job_text *doc, ast_type type)
{
    char piece[64];
    const char *name = ast_types[type].name;
    int length = snprintf(piece, sizeof piece, "%s = ", name);
    for (int kind = AST_NONE + 1; kind < AST_KIND_COUNT; kind++) {
        if (ast_kinds[kind].type != type)
            continue;
        job_text_add(job, doc, piece, length);
        add_signature(job, doc, kind);
        length = ast_types[type].form == AST_FORM_ENUM
                     ? snprintf(piece, sizeof piece, " | ")
                     : snprintf(piece, sizeof piece, "\n%*s| ", (int)strlen(name) + 1, "");
    }
}

/* Classes */

static void set_item(job *job, PyObject *dict, PyObject *key, PyObject *value)
{
    job_check(job, PyDict_SetItem(dict, key, value));
}

static PyObject *new_namespace(job *job, PyObject *fields, job_text *doc)
{
    return job_keep(job, Py_BuildValue("{OOOOOOOO}", NAME(_fields), fields, NAME(__match_args__), fields,
                                       NAME(__module__), NAME(ast), NAME(__doc__), job_text_finish(job, doc)));
}

static void add_span_attributes(job *job, PyObject *namespace, ast_span_rule rule)
{
    set_item(job, namespace, NAME(_attributes), rule == AST_NO_SPAN ? job_tuple(job, NULL, 0) : ast_classes.span_names);
    if (rule == AST_OPEN_SPAN) {
        set_item(job, namespace, NAME(end_lineno), Py_None);
        set_item(job, namespace, NAME(end_col_offset), Py_None);
    }
}

static PyObject *lasting(job *job, PyObject *object) { return Py_NewRef(job_keep(job, object)); }

static PyTypeObject *new_class(job *job, const char *name, PyTypeObject *base, PyObject *namespace)
{
    return (PyTypeObject *)lasting(job,
                                   PyObject_CallFunction((PyObject *)&PyType_Type, "s(O)O", name, base, namespace));
}

static void make_type_class(job *job, ast_type type)
{
    job_text doc = {0};
    add_variants(job, &doc, type);
    PyObject *namespace = new_namespace(job, job_tuple(job, NULL, 0), &doc);
    add_span_attributes(job, namespace, ast_types[type].span);
    ast_classes.of_type[type] = new_class(job, ast_types[type].name, ast_classes.root, namespace);
}

static void make_kind_class(job *job, ast_kind kind)
{
    const ast_kind_info *info = &ast_kinds[kind];
    const ast_type_info *type = &ast_types[info->type];
    PyObject *names[AST_MOST_FIELDS];
    int count = 0;
    for (; info->fields[count].name; count++)
        names[count] = job_keep(job, PyUnicode_InternFromString(info->fields[count].name));
    job_text doc = {0};
    add_signature(job, &doc, kind);
    PyObject *namespace =
        new_namespace(job, ast_classes.field_names[kind] = Py_NewRef(job_tuple(job, names, count)), &doc);
    for (int i = 0; i < count; i++)
        if (ast_is_shape_optional(info->fields[i].shape))
            set_item(job, namespace, names[i], Py_None);
    bool is_record = type->form == AST_FORM_RECORD;
    if (is_record)
        add_span_attributes(job, namespace, type->span);
    PyTypeObject *class = ast_classes.of_kind[kind] =
        new_class(job, info->name, is_record ? ast_classes.root : ast_classes.of_type[info->type], namespace);
    if (is_record)
        ast_classes.of_type[info->type] = class;
    if (type->form == AST_FORM_ENUM)
        ast_classes.singletons[kind] = lasting(job, PyType_GenericAlloc(class, 0));
}

static void add_field_types(job *job, ast_kind kind)
{
    PyObject *types = job_keep(job, PyDict_New()), *class = (PyObject *)ast_classes.of_kind[kind];
    for (int i = 0; ast_kinds[kind].fields[i].name; i++) {
        const ast_field *field = &ast_kinds[kind].fields[i];
        PyObject *type = (PyObject *)ast_classes.of_type[field->type];
        if (ast_is_shape_list(field->shape))
            type = job_keep(job, Py_GenericAlias((PyObject *)&PyList_Type, type));
        else if (ast_is_shape_optional(field->shape))
            type = job_keep(job, PyNumber_Or(type, Py_None));
        set_item(job, types, PyTuple_GET_ITEM(ast_classes.field_names[kind], i), type);
    }
    job_check(job, PyObject_SetAttr(class, NAME(_field_types), types));
    job_check(job, PyObject_SetAttr(class, NAME(__annotations__), types));
}

static PyObject *make_classes(job *job, void *unused)
{
    PyObject *root = lasting(job, PyType_FromSpec(&ast_root_spec));
    PyObject *empty_attributes[] = {NAME(_fields), NAME(__match_args__), NAME(_attributes)};
    for (size_t i = 0; i < COUNT_OF(empty_attributes); i++)
        job_check(job, PyObject_SetAttr(root, empty_attributes[i], job_tuple(job, NULL, 0)));
    ast_classes.root = (PyTypeObject *)root;
    ast_classes.span_names = lasting(
        job, PyTuple_Pack(AST_SPAN_FIELDS, NAME(lineno), NAME(col_offset), NAME(end_lineno), NAME(end_col_offset)));
    ast_classes.of_type[AST_TYPE_identifier] = ast_classes.of_type[AST_TYPE_string] = &PyUnicode_Type;
    ast_classes.of_type[AST_TYPE_constant] = &PyBaseObject_Type;
    ast_classes.of_type[AST_TYPE_int] = &PyLong_Type;
    for (int type = 0; type < AST_TYPE_COUNT; type++)
        if (ast_types[type].form == AST_FORM_CHOICE || ast_types[type].form == AST_FORM_ENUM)
            make_type_class(job, type);
    for (int kind = AST_NONE + 1; kind < AST_KIND_COUNT; kind++)
        make_kind_class(job, kind);
    for (int kind = AST_NONE + 1; kind < AST_KIND_COUNT; kind++)
        add_field_types(job, kind);
    ast_classes.ready = true;
    return Py_None;
}

int ast_make_classes(void) { return ast_classes.ready || job_run(&(job){0}, make_classes, NULL) ? 0 : -1; }
