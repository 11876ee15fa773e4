/* modules/types.c: _types, which names the built-in types that `builtins` does not. */
#include "model/descriptor.h"
#include "modules/define.h"
#include "types/namespace.h"
#include "types/singletons.h"
#include "types/typing/typing.h"

static const struct {
    const char *name;
    PyTypeObject *type;
} named_types[] = {
    {"AsyncGeneratorType", &PyAsyncGen_Type},
    {"BuiltinFunctionType", &PyCFunction_Type},
    {"BuiltinMethodType", &PyCFunction_Type},
    {"CapsuleType", &PyCapsule_Type},
    {"CellType", &PyCell_Type},
    {"ClassMethodDescriptorType", &PyClassMethodDescr_Type},
    {"CodeType", &PyCode_Type},
    {"CoroutineType", &PyCoro_Type},
    {"EllipsisType", &PyEllipsis_Type},
    {"FrameType", &PyFrame_Type},
    {"FunctionType", &PyFunction_Type},
    {"GeneratorType", &PyGen_Type},
    {"GenericAlias", &Py_GenericAliasType},
    {"GetSetDescriptorType", &PyGetSetDescr_Type},
    {"LambdaType", &PyFunction_Type},
    {"MappingProxyType", &PyDictProxy_Type},
    {"MemberDescriptorType", &PyMemberDescr_Type},
    {"MethodDescriptorType", &PyMethodDescr_Type},
    {"MethodType", &PyMethod_Type},
    {"MethodWrapperType", &method_wrapper_type},
    {"ModuleType", &PyModule_Type},
    {"NoneType", &none_type},
    {"NotImplementedType", &not_implemented_type},
    {"SimpleNamespace", &namespace_type},
    {"TracebackType", &PyTraceBack_Type},
    {"UnionType", &typing_union_type},
    {"WrapperDescriptorType", &PyWrapperDescr_Type},
};

static int populate(PyObject *module)
{
    for (size_t i = 0; i < COUNT_OF(named_types); i++) {
        PyTypeObject *type = named_types[i].type;
        if (PyType_Ready(type) < 0 || PyModule_AddObjectRef(module, named_types[i].name, (PyObject *)type) < 0)
            return -1;
    }
    return 0;
}

DEFINE_MODULE(_types, "Names for the built-in types.", NULL, populate);
