/* modules/builtins/code.c: the built-ins that compile and run code: compile, eval, exec, __import__, __build_class__.
 */
#include "compiler/compiler.h"
#include "model/call.h"
#include "modules/builtins/builtins.h"
#include "state/config.h"
#include "types/exception/exception.h"
#include "types/list/list.h"
#include "vm/vm.h"

/* __build_class__ */

/* Puts what __mro_entries__ gives in the place of each base that is not a class. */
static PyObject *resolve_bases(PyObject *bases)
{
    OWNED PyObject *resolved = NULL;
    for (Py_ssize_t at = 0; at < Py_SIZE(bases); at++) {
        PyObject *base = PyTuple_GET_ITEM(bases, at);
        OWNED PyObject *method = NULL;
        if (!PyType_Check(base) && PyObject_GetOptionalAttr(base, NAME(__mro_entries__), &method) < 0)
            return NULL;
        if (!method) {
            if (resolved && PyList_Append(resolved, base) < 0)
                return NULL;
            continue;
        }
        OWNED PyObject *entries = PyObject_CallOneArg(method, bases);
        if (!entries || !PyTuple_Check(entries))
            return entries ? PyErr_Format(PyExc_TypeError, "__mro_entries__ must return a tuple") : NULL;
        if ((!resolved && !(resolved = list_from_array(_PyTuple_ITEMS(bases), at))) ||
            list_extend(resolved, entries) < 0)
            return NULL;
    }
    return resolved ? list_move_to_tuple(resolved) : Py_NewRef(bases);
}

/* Takes any metaclass out of `keywords`, which may be NULL. */
static PyObject *choose_metaclass(PyObject *keywords, PyObject *bases)
{
    OWNED PyObject *given = NULL;
    if (keywords && PyDict_Pop(keywords, NAME(metaclass), &given) < 0)
        return NULL;
    if (given && !PyType_Check(given))
        return ref_take(&given);
    PyTypeObject *first = given            ? (PyTypeObject *)given
                          : Py_SIZE(bases) ? Py_TYPE(PyTuple_GET_ITEM(bases, 0))
                                           : &PyType_Type;
    return Py_XNewRef(type_calculate_metaclass(first, bases));
}

static PyObject *prepare_namespace(PyObject *metaclass, PyObject *name, PyObject *bases, PyObject *keywords)
{
    OWNED PyObject *prepare = NULL;
    int found =
        metaclass == (PyObject *)&PyType_Type ? 0 : PyObject_GetOptionalAttr(metaclass, NAME(__prepare__), &prepare);
    if (found <= 0)
        return found < 0 ? NULL : PyDict_New();
    OWNED PyObject *namespace = PyObject_VectorcallDict(prepare, (PyObject *[]){name, bases}, 2, keywords);
    if (!namespace || PyMapping_Check(namespace))
        return ref_take(&namespace);
    return PyErr_Format(PyExc_TypeError, "%.200s.__prepare__() must return a mapping, not %.200s",
                        PyType_Check(metaclass) ? ((PyTypeObject *)metaclass)->tp_name : "<metaclass>",
                        Py_TYPE(namespace)->tp_name);
}

BUILTIN_FUNCTION_RAW(builtins, __build_class__, "func, name, /, *bases, **keywords",
                     "Run a class body and make the class.")
{
    if (argc < 2)
        return PyErr_Format(PyExc_TypeError, "__build_class__: not enough arguments");
    PyObject *body = argv[0], *name = argv[1];
    if (!PyFunction_Check(body))
        return PyErr_Format(PyExc_TypeError, "__build_class__: func must be a function");
    if (!PyUnicode_Check(name))
        return PyErr_Format(PyExc_TypeError, "__build_class__: name is not a string");
    OWNED PyObject *written_bases = tuple_from_array(argv + 2, argc - 2);
    OWNED PyObject *bases = written_bases ? resolve_bases(written_bases) : NULL;
    OWNED PyObject *keywords = bases && kwnames ? _PyStack_AsDict(argv + argc, kwnames) : NULL;
    OWNED PyObject *metaclass = bases && (keywords || !kwnames) ? choose_metaclass(keywords, bases) : NULL;
    OWNED PyObject *namespace = metaclass ? prepare_namespace(metaclass, name, bases, keywords) : NULL;
    OWNED PyObject *cell = namespace ? vm_run_class_body(body, namespace) : NULL;
    if (!cell || (bases != written_bases && PyObject_SetItem(namespace, NAME(__orig_bases__), written_bases) < 0))
        return NULL;
    OWNED PyObject *class = PyObject_VectorcallDict(metaclass, (PyObject *[]){name, bases, namespace}, 3, keywords);
    if (!class || !PyType_Check(class) || !PyCell_Check(cell) || PyCell_GET(cell) == class)
        return ref_take(&class);
    OWNED PyObject *in_cell = Py_XNewRef(PyCell_GET(cell));
    if (in_cell)
        return PyErr_Format(PyExc_TypeError, "__class__ set to %.200R defining %.200R as %.200R", in_cell, name, class);
    return PyErr_Format(PyExc_RuntimeError,
                        "__class__ not set defining %.200R as %.200R. Was __classcell__ propagated to type.__new__?",
                        name, class);
}

#define builtins___import___signature(PARAM, MARK) \
    MARK(/)                                        \
    PARAM(object, name)                            \
    PARAM(object, globals, None, NULL)             \
    PARAM(object, locals, None, NULL) PARAM(object, fromlist, (), NULL) PARAM(int, level, 0)
BUILTIN_FUNCTION(builtins, __import__, "Import a module, as the import statement does.")
{
    return PyImport_ImportModuleLevelObject(args.name, args.globals, args.locals, args.fromlist, args.level);
}

/* compile */

static int compile_mode(const char *name, int flags)
{
    static const struct {
        const char *name;
        int mode;
    } modes[] = {{"exec", Py_file_input},
                 {"eval", Py_eval_input},
                 {"single", Py_single_input},
                 {"func_type", Py_func_type_input}};
    bool only_ast = flags & PyCF_ONLY_AST;
    for (size_t at = 0; at < COUNT_OF(modes); at++) {
        if (strcmp(name, modes[at].name) != 0)
            continue;
        if (modes[at].mode == Py_func_type_input && !only_ast)
            return error_format(PyExc_ValueError, "compile() mode 'func_type' requires flag PyCF_ONLY_AST");
        return modes[at].mode;
    }
    return error_format(PyExc_ValueError, "compile() mode must be 'exec', 'eval'%s",
                        only_ast ? ", 'single' or 'func_type'" : " or 'single'");
}

#define builtins_compile_signature(PARAM, MARK) \
    MARK(/)                                     \
    PARAM(object, source)                       \
    PARAM(object, filename)                     \
    PARAM(utf8, mode)                           \
    PARAM(int, flags, 0)                        \
    PARAM(truth, dont_inherit, False) PARAM(int, optimize, -1) MARK(*) PARAM(int, _feature_version, -1)
BUILTIN_FUNCTION(builtins, compile, "Turn source text or a syntax tree into a code object or a syntax tree.")
{
    OWNED PyObject *filename = NULL;
    if (!PyUnicode_FSDecoder(args.filename, &filename))
        return NULL;
    // NOLINTNEXTLINE(misc-redundant-expression): the public masks overlap.
    if (args.flags & ~(PyCF_MASK | PyCF_MASK_OBSOLETE | PyCF_COMPILE_MASK))
        return PyErr_Format(PyExc_ValueError, "compile(): unrecognised flags");
    if (args.optimize < -1 || args.optimize > 2)
        return PyErr_Format(PyExc_ValueError, "compile(): invalid optimize value");
    int mode = compile_mode(args.mode, args.flags);
    PyCompilerFlags flags = {args.flags | PyCF_SOURCE_IS_UTF8 | (args.dont_inherit ? 0 : vm_future_flags()),
                             args._feature_version >= 0 && args.flags & PyCF_ONLY_AST ? args._feature_version
                                                                                      : PY_MINOR_VERSION};
    int optimize = args.optimize < 0 ? config.optimize : args.optimize;
    return mode < 0 ? NULL
                    : compile_object(args.source, filename, mode, &flags, optimize, COMPILE_ACCEPT_AST, "compile",
                                     "string, bytes or AST");
}

/* eval and exec */

/* The namespaces have been checked, and may be None. */
static PyObject *run(PyObject *source, PyObject *given_globals, PyObject *given_locals, PyObject *closure, int mode)
{
    const char *name = mode == Py_eval_input ? "eval" : "exec";
    OWNED PyObject *globals = given_globals != Py_None ? Py_NewRef(given_globals) : PyEval_GetFrameGlobals();
    if (!globals)
        return PyErr_Format(PyExc_SystemError, "%s must be given globals and locals when called without a frame", name);
    OWNED PyObject *locals = given_locals != Py_None    ? Py_NewRef(given_locals)
                             : given_globals != Py_None ? Py_NewRef(globals)
                                                        : PyEval_GetFrameLocals();
    if (!locals || PyDict_SetDefaultRef(globals, NAME(__builtins__), PyEval_GetBuiltins(), NULL) < 0)
        return NULL;
    PyCompilerFlags flags = {PyCF_SOURCE_IS_UTF8 | vm_future_flags(), PY_MINOR_VERSION};
    OWNED PyObject *code =
        PyCode_Check(source)
            ? Py_NewRef(source)
            : compile_object(source, STRING("<string>"), mode, &flags, config.optimize,
                             mode == Py_eval_input ? COMPILE_STRIP_INDENT : 0, name, "string, bytes or code");
    return code && PySys_Audit("exec", "O", code) == 0 ? vm_eval_code(code, globals, locals, closure) : NULL;
}

#define builtins_eval_signature(PARAM, MARK) \
    PARAM(object, source) MARK(/) PARAM(object, globals, None) PARAM(object, locals, None)
BUILTIN_FUNCTION(builtins, eval, "Return the value of an expression, by default in the caller's namespaces.")
{
    if (args.locals != Py_None && !PyMapping_Check(args.locals))
        return PyErr_Format(PyExc_TypeError, "locals must be a mapping");
    if (args.globals != Py_None && !PyDict_Check(args.globals))
        return PyErr_Format(PyExc_TypeError, PyMapping_Check(args.globals)
                                                 ? "globals must be a real dict; try eval(expr, {}, mapping)"
                                                 : "globals must be a dict");
    if (PyCode_Check(args.source) && PyCode_GetNumFree((PyCodeObject *)args.source))
        return PyErr_Format(PyExc_TypeError, "code object passed to eval() may not contain free variables");
    return run(args.source, args.globals, args.locals, NULL, Py_eval_input);
}

static int check_closure(PyObject *source, PyObject *closure)
{
    Py_ssize_t needed = PyCode_Check(source) ? PyCode_GetNumFree((PyCodeObject *)source) : 0;
    if (!needed && closure)
        return error_format(PyExc_TypeError, PyCode_Check(source)
                                                 ? "cannot use a closure with this code object"
                                                 : "closure can only be used when source is a code object");
    bool fits = !needed || (closure && PyTuple_CheckExact(closure) && Py_SIZE(closure) == needed);
    for (Py_ssize_t at = 0; fits && at < needed; at++)
        fits = PyCell_Check(PyTuple_GET_ITEM(closure, at));
    return fits ? 0 : error_format(PyExc_TypeError, "code object requires a closure of exactly length %zd", needed);
}

#define builtins_exec_signature(PARAM, MARK) builtins_eval_signature(PARAM, MARK) MARK(*) PARAM(object, closure, None)
BUILTIN_FUNCTION(builtins, exec, "Run statements, by default in the caller's namespaces.")
{
    if (args.globals != Py_None && !PyDict_Check(args.globals))
        return PyErr_Format(PyExc_TypeError, "exec() globals must be a dict, not %.100s",
                            Py_TYPE(args.globals)->tp_name);
    if (args.locals != Py_None && !PyMapping_Check(args.locals))
        return PyErr_Format(PyExc_TypeError, "locals must be a mapping or None, not %.100s",
                            Py_TYPE(args.locals)->tp_name);
    PyObject *closure = args.closure == Py_None ? NULL : args.closure;
    OWNED PyObject *result = check_closure(args.source, closure) < 0
                                 ? NULL
                                 : run(args.source, args.globals, args.locals, closure, Py_file_input);
    return result ? Py_None : NULL;
}

PyMethodDef builtins_code_functions[] = {
    BUILTIN_ROW(builtins, __build_class__),
    BUILTIN_ROW(builtins, __import__),
    BUILTIN_ROW(builtins, compile),
    BUILTIN_ROW(builtins, eval),
    BUILTIN_ROW(builtins, exec),
    {0},
};
