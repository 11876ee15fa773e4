/* modules/opcode.c: the _opcode module, which tells `opcode` and `dis` about the stack bytecode. */
#include "base/opcodes.h"
#include "modules/define.h"

static bool is_opcode(int op) { return op >= 0 && op < OPCODE_LIMIT && opcode_table[op].name; }

#define opcode_signature(PARAM, MARK) PARAM(int, opcode)

#define opcode_is_valid_signature opcode_signature
BUILTIN_FUNCTION(opcode, is_valid, "Return whether a number is an opcode.")
{
    return bool_from(is_opcode(args.opcode));
}

#define opcode_has_arg_signature opcode_signature
#define opcode_has_const_signature opcode_signature
#define opcode_has_name_signature opcode_signature
#define opcode_has_jump_signature opcode_signature
#define opcode_has_free_signature opcode_signature
#define opcode_has_local_signature opcode_signature
#define opcode_has_exc_signature opcode_signature

#define PREDICATES(X)                                  \
    X(has_arg, OPF_ARG, "takes an argument")           \
    X(has_const, OPF_CONST, "loads a constant")        \
    X(has_name, OPF_NAME, "uses a name")               \
    X(has_jump, OPF_JUMP, "has a jump target")         \
    X(has_free, OPF_FREE, "uses a closure's variable") \
    X(has_local, OPF_LOCAL, "uses a local variable")   \
    X(has_exc, OPF_HANDLER, "sets up an exception handler")

#define X(name, flag, what)                                                                 \
    BUILTIN_FUNCTION(opcode, name, "Return whether an opcode " what ".")                    \
    {                                                                                       \
        return bool_from(is_opcode(args.opcode) && opcode_table[args.opcode].flags & flag); \
    }
PREDICATES(X)
#undef X

#define opcode_stack_effect_signature(PARAM, MARK) \
    PARAM(int, opcode) PARAM(object, oparg, None) MARK(/) MARK(*) PARAM(object, jump, None)
BUILTIN_FUNCTION(opcode, stack_effect, "Return by how much an instruction changes the depth of the stack.")
{
    int arg = args.oparg == Py_None ? 0 : PyLong_AsInt(args.oparg);
    if (arg == -1 && PyErr_Occurred())
        return NULL;
    if (args.jump != Py_None && !PyBool_Check(args.jump))
        return PyErr_Format(PyExc_ValueError, "stack_effect: jump must be False, True or None");
    int effect = PyCompile_OpcodeStackEffectWithJump(args.opcode, arg, args.jump != Py_False);
    return effect == PY_INVALID_STACK_EFFECT ? PyErr_Format(PyExc_ValueError, "invalid opcode or oparg")
                                             : PyLong_FromLong(effect);
}

BUILTIN_FUNCTION_NOARGS(opcode, get_nb_ops, "Return the name and symbol of each operator of BINARY_OP.")
{
#define FORMAT(name, symbol) "(ss)"
#define VALUES(name, symbol) , #name, symbol
    return Py_BuildValue("[" BINARY_OPERATOR_LIST(FORMAT) "]" BINARY_OPERATOR_LIST(VALUES));
#undef FORMAT
#undef VALUES
}

#define FORMAT(name) "s"
#define VALUES(name) , #name

BUILTIN_FUNCTION_NOARGS(opcode, get_intrinsic1_descs, "Return the names of the intrinsics with one operand.")
{
    return Py_BuildValue("[" INTRINSIC_1_LIST(FORMAT) "]" INTRINSIC_1_LIST(VALUES));
}

BUILTIN_FUNCTION_NOARGS(opcode, get_intrinsic2_descs, "Return the names of the intrinsics with two operands.")
{
    return Py_BuildValue("[" INTRINSIC_2_LIST(FORMAT) "]" INTRINSIC_2_LIST(VALUES));
}

BUILTIN_FUNCTION_NOARGS(opcode, get_special_method_names, "Return the names that LOAD_SPECIAL loads.")
{
    return Py_BuildValue("[ssss]", "__enter__", "__exit__", "__aenter__", "__aexit__");
}

BUILTIN_FUNCTION_NOARGS(opcode, get_specialization_stats, "Return None: stack bytecode is never specialised.")
{
    return Py_None;
}

#define opcode_get_executor_signature(PARAM, MARK) PARAM(object, code) PARAM(int, offset)
BUILTIN_FUNCTION(opcode, get_executor, "Raise RuntimeError: stack bytecode has no executors.")
{
    return PyErr_Format(PyExc_RuntimeError, "Executors not available in this build");
}

static int opcode_exec(PyObject *module)
{
    return PyModule_AddIntConstant(module, "ENABLE_SPECIALIZATION", 0) < 0
               ? -1
               : PyModule_AddIntConstant(module, "ENABLE_SPECIALIZATION_FT", 0);
}

#define X(name, ...) BUILTIN_ROW(opcode, name),
static PyMethodDef functions[] = {PREDICATES(X) X(is_valid) X(stack_effect) X(get_nb_ops) X(get_intrinsic1_descs) X(
    get_intrinsic2_descs) X(get_special_method_names) X(get_specialization_stats) X(get_executor){0}};
#undef X

DEFINE_MODULE(_opcode, NULL, functions, opcode_exec);
