/* compiler/compiler.c: runs the stages of a compilation in order. */
#include "compiler/compiler.h"

#include "compiler/codegen/codegen.h"
#include "compiler/syntax/parser.h"
#include "state/config.h"

typedef struct {
    const char *text;
    size_t length;
    bool is_script;
    PyObject *tree; /* an AST object, instead of the text */
    bool wants_scopes;
} request;

/* Future statements */

static void enable_future(job *job, node *alias)
{
    static const char *const always_on[] = {"nested_scopes",  "generators",     "division",         "absolute_import",
                                            "with_statement", "print_function", "unicode_literals", "generator_stop"};
    PyObject *name = alias->alias.name;
    for (size_t i = 0; i < COUNT_OF(always_on); i++)
        if (str_equals_ascii(name, always_on[i]))
            return;
    if (name == NAME(annotations))
        job->flags |= CO_FUTURE_ANNOTATIONS;
    else if (name == NAME(barry_as_FLUFL))
        job->flags |= CO_FUTURE_BARRY_AS_BDFL;
    else
        job_syntax_error(job, alias->at, name == NAME(braces) ? "not a chance" : "future feature %.100U is not defined",
                         name);
}

static void read_futures(job *job, node *module)
{
    job->last_future = NO_SPAN;
    if (module->kind != AST_Module && module->kind != AST_Interactive)
        return;
    node_list body = module->Module.body;
    for (int i = ast_docstring(body) != NULL; i < body.count && ast_is_future_import(body.items[i]); i++) {
        EACH(alias, body.items[i]->ImportFrom.names)
            enable_future(job, alias);
        job->last_future = body.items[i]->at;
    }
}

/* The stages */

static PyObject *run_stages(job *job, void *input)
{
    request *request = input;
    node *module;
    if (request->tree) {
        module = ast_from_object(job, request->tree);
        ast_validate(job, module);
    } else {
        size_t length = request->length;
        job->text = source_decode(job, request->text, &length, request->is_script);
        module = parse_module(job, job->text, length, request->is_script);
    }
    read_futures(job, module);
    if (job->flags & PyCF_ONLY_AST) {
        ast_simplify_tree(job, module);
        return ast_to_object(job, module);
    }
    scope_tree scopes = {0};
    scopes_collect(job, &scopes, module, request->wants_scopes);
    scopes_resolve(job, &scopes);
    return request->wants_scopes ? scopes_to_object(job, scopes.module) : codegen_module(job, &scopes, module);
}

static PyObject *run(request *request, PyObject *filename, int mode, PyCompilerFlags *flags, int added_flags,
                     int optimize)
{
    if ((mode < Py_single_input || mode > Py_eval_input) && mode != Py_func_type_input)
        return PyErr_Format(PyExc_ValueError, "invalid start argument");
    if (request->tree ? PySys_Audit("compile", "OO", request->tree, Py_None) < 0
                      : PySys_Audit("compile", "y#O", request->text, (Py_ssize_t)request->length, filename) < 0)
        return NULL;
    job job = {.filename = filename,
               .mode = mode,
               .flags = (flags ? flags->cf_flags : 0) | added_flags,
               .optimize = optimize < 0 ? config.optimize : optimize};
    job.feature_version = job.flags & PyCF_ONLY_AST ? flags->cf_feature_version : PY_MINOR_VERSION;
    PyObject *result = job_run(&job, run_stages, request);
    if (flags)
        flags->cf_flags |= job.flags & PyCF_MASK;
    return result;
}

/* Entry points */

PyObject *compile_bytes(const char *source, Py_ssize_t length, PyObject *filename, int mode, PyCompilerFlags *flags,
                        int optimize)
{
    return run(&(request){source, length}, filename, mode, flags, 0, optimize);
}

PyObject *compile_script(const char *source, Py_ssize_t length, PyObject *filename, int mode, PyCompilerFlags *flags,
                         int optimize)
{
    return run(&(request){source, length, .is_script = true}, filename, mode, flags, 0, optimize);
}

/* Returns the str or bytes that holds the text of source, and points the request at that text. */
static PyObject *hold_text(request *request, PyObject *source, const char *caller, const char *expected)
{
    if (!PyUnicode_Check(source) && !PyObject_CheckBuffer(source))
        return PyErr_Format(PyExc_TypeError, "%s() arg 1 must be a %s object", caller, expected);
    OWNED PyObject *holder = PyUnicode_Check(source) ? Py_NewRef(source) : PyBytes_FromObject(source);
    if (!holder)
        return NULL;
    Py_ssize_t length = PyBytes_Check(holder) ? PyBytes_GET_SIZE(holder) : 0;
    request->text = PyBytes_Check(holder) ? PyBytes_AS_STRING(holder) : PyUnicode_AsUTF8AndSize(holder, &length);
    request->length = length;
    return request->text ? ref_take(&holder) : NULL;
}

PyObject *compile_object(PyObject *source, PyObject *filename, int mode, PyCompilerFlags *flags, int optimize,
                         int options, const char *caller, const char *expected)
{
    if (options & COMPILE_ACCEPT_AST && ast_is_object(source))
        return run(&(request){.tree = source}, filename, mode, flags, 0, optimize);
    request request = {0};
    OWNED PyObject *holder = hold_text(&request, source, caller, expected);
    if (!holder)
        return NULL;
    size_t indent = options & COMPILE_STRIP_INDENT ? strspn(request.text, " \t") : 0;
    request.text += indent;
    request.length -= indent;
    return run(&request, filename, mode, flags, PyUnicode_Check(source) ? PyCF_IGNORE_COOKIE : 0, optimize);
}

PyObject *compile_symbol_table(PyObject *source, PyObject *filename, int mode)
{
    request request = {.wants_scopes = true};
    OWNED PyObject *holder = hold_text(&request, source, "symtable", "string or bytes");
    return holder ? run(&request, filename, mode, NULL, PyUnicode_Check(source) ? PyCF_IGNORE_COOKIE : 0, 0) : NULL;
}

PyObject *Py_CompileStringObject(const char *source, PyObject *filename, int mode, PyCompilerFlags *flags, int optimize)
{
    return compile_bytes(source, strlen(source), filename, mode, flags, optimize);
}

PyObject *Py_CompileStringExFlags(const char *source, const char *filename, int mode, PyCompilerFlags *flags,
                                  int optimize)
{
    OWNED PyObject *name = PyUnicode_DecodeFSDefault(filename);
    return name ? Py_CompileStringObject(source, name, mode, flags, optimize) : NULL;
}

PyObject *Py_CompileStringFlags(const char *source, const char *filename, int mode, PyCompilerFlags *flags)
{
    return Py_CompileStringExFlags(source, filename, mode, flags, -1);
}

PyObject *Py_CompileString(const char *source, const char *filename, int mode)
{
    return Py_CompileStringFlags(source, filename, mode, NULL);
}

int PyCompile_OpcodeStackEffectWithJump(int op, int arg, int jump)
{
    if (op < 0 || op >= OPCODE_LIMIT || !opcode_table[op].name)
        return PY_INVALID_STACK_EFFECT;
    return op_has(op, OPF_HANDLER) && !jump ? 0 : opcode_pushes(op, arg) - opcode_pops(op, arg);
}

int PyCompile_OpcodeStackEffect(int op, int arg) { return PyCompile_OpcodeStackEffectWithJump(op, arg, -1); }
