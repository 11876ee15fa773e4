/* modules/ctypes/module.c: assembles _ctypes, and holds its plain functions. */
#include "modules/ctypes/ctypes.h"
#include "modules/library.h"

#include <dlfcn.h>
#include <link.h>

#define ffi_functions(X) X(ffi_call) X(ffi_closure_alloc) X(ffi_closure_free) X(ffi_prep_cif) X(ffi_prep_closure_loc)
DELAYED_LIBRARY(ffi, "libffi.so.8");

PyObject *ctypes_argument_error;

ARG_KIND_CHECKED(cdata, is_cdata, "_ctypes._CData")

ARG_KIND(address, void *)
static int arg_convert_address(PyObject *value, void **out, arg_place place)
{
    return (*out = PyLong_AsVoidPtr(value)) || !error_occurred() ? 0 : -1;
}

/* Libraries. */

static void *loader_error(PyObject *type, const char *reason)
{
    OWNED PyObject *message = PyUnicode_DecodeLocale(reason ?: "the loader gave no reason", "surrogateescape");
    if (message)
        PyErr_SetObject(type, message);
    return NULL;
}

/* A symbol whose address is zero is no error to the loader. */
static void *find_symbol(void *handle, const char *name, PyObject *error_type)
{
    dlerror();
    void *address = dlsym(handle, name);
    const char *reason = address ? NULL : dlerror();
    if (!address && !reason)
        return PyErr_Format(error_type, "%s '%s' not found", error_type == PyExc_AttributeError ? "function" : "symbol",
                            name);
    return address ?: loader_error(error_type, reason);
}

void *library_symbol(PyObject *library, const char *name, PyObject *error_type)
{
    OWNED PyObject *number =
        AUDIT("ctypes.dlsym", "Os", library, name) < 0 ? NULL : PyObject_GetAttr(library, NAME(_handle));
    if (number && !PyLong_Check(number))
        return PyErr_Format(PyExc_TypeError, "the _handle attribute of the DLL object must be an integer");
    void *handle;
    return !number || arg_convert_address(number, &handle, (arg_place){0}) < 0 ? NULL
                                                                               : find_symbol(handle, name, error_type);
}

#define ctypes_dlopen_signature(PARAM, MARK) PARAM(path_or_none, name) PARAM(int, flag, 0) MARK(/)
BUILTIN_FUNCTION(ctypes, dlopen, "Load a shared library, and return its handle.")
{
    void *handle = AUDIT("ctypes.dlopen", "O", args.name.object ?: Py_None) < 0 ? NULL : dlopen(args.name.text, args.flag | RTLD_NOW) ?: loader_error(PyExc_OSError, dlerror());
    return handle ? PyLong_FromVoidPtr(handle) : NULL;
}

#define ctypes_dlclose_signature(PARAM, MARK) PARAM(address, handle) MARK(/)
BUILTIN_FUNCTION(ctypes, dlclose, "Unload a shared library.")
{
    return dlclose(args.handle) ? loader_error(PyExc_OSError, dlerror()) : Py_None;
}

#define ctypes_dlsym_signature(PARAM, MARK) PARAM(address, handle) PARAM(utf8, name) MARK(/)
BUILTIN_FUNCTION(ctypes, dlsym, "Return the address of a symbol in a shared library.")
{
    void *address = AUDIT("ctypes.dlsym/handle", "ns", args.handle, args.name) < 0
                        ? NULL
                        : find_symbol(args.handle, args.name, PyExc_OSError);
    return address ? PyLong_FromVoidPtr(address) : NULL;
}

static int list_library(struct dl_phdr_info *library, size_t size, void *list)
{
    OWNED PyObject *name = PyUnicode_DecodeFSDefault(library->dlpi_name);
    return name ? PyList_Append(list, name) : -1;
}

BUILTIN_FUNCTION_NOARGS(ctypes, dllist, "List the shared libraries that are loaded.")
{
    OWNED PyObject *list = PyList_New(0);
    return list && dl_iterate_phdr(list_library, list) == 0 ? ref_take(&list) : NULL;
}

#define ctypes_call_function_signature(PARAM, MARK) PARAM(address, func) PARAM(tuple, arguments) MARK(/)
BUILTIN_FUNCTION(ctypes, call_function, "Call the function at an address, and return its int.")
{
    if (AUDIT("ctypes.call_function", "nO", args.func, args.arguments) < 0)
        return NULL;
    return foreign_call(args.func, FUNCFLAG_CDECL, &(prototype){0}, _PyTuple_ITEMS(args.arguments),
                        PyTuple_GET_SIZE(args.arguments));
}

BUILTIN_FUNCTION_NOARGS(ctypes, get_errno, "Return this thread's saved errno.")
{
    return AUDIT("ctypes.get_errno", NULL) < 0 ? NULL : PyLong_FromLong(ctypes_errno);
}

#define ctypes_set_errno_signature(PARAM, MARK) PARAM(int, value) MARK(/)
BUILTIN_FUNCTION(ctypes, set_errno, "Set this thread's saved errno, and return the previous one.")
{
    PyObject *previous = AUDIT("ctypes.set_errno", "i", args.value) < 0 ? NULL : PyLong_FromLong(ctypes_errno);
    ctypes_errno = previous ? args.value : ctypes_errno;
    return previous;
}

/* Types and instances. */

static ctype *type_or_type_of(PyObject *object, const char *complaint)
{
    return as_ctype(object)
               ?: is_cdata(object) ? CTYPE_OF(object)
                                   : CTYPE(PyErr_Format(PyExc_TypeError, "%s", complaint));
}

BUILTIN_FUNCTION_O(ctypes, sizeof, obj, "Return the size in bytes of a C type or instance.")
{
    ctype *type = type_or_type_of(obj, "this type has no size");
    return type ? PyLong_FromSsize_t(is_cdata(obj) ? CDATA(obj)->size : type->size) : NULL;
}

BUILTIN_FUNCTION_O(ctypes, alignment, obj, "Return the alignment of a C type or instance.")
{
    ctype *type = type_or_type_of(obj, "no alignment info");
    return type ? PyLong_FromSsize_t(type->alignment) : NULL;
}

BUILTIN_FUNCTION_O(ctypes, buffer_info, obj, "Return the (format, dimensions, shape) of a C type or instance.")
{
    ctype *type = type_or_type_of(obj, "not a ctypes type or object");
    OWNED PyObject *shape =
        type ? PyTuple_New(type->shape ? PyBytes_GET_SIZE(type->shape) / (Py_ssize_t)sizeof(Py_ssize_t) : 0) : NULL;
    for (Py_ssize_t i = 0; shape && i < PyTuple_GET_SIZE(shape); i++)
        PyTuple_SET_ITEM(shape, i, PyLong_FromSsize_t(((Py_ssize_t *)PyBytes_AS_STRING(type->shape))[i]));
    return error_occurred() ? NULL
                            : Py_BuildValue("(snO)", PyBytes_AS_STRING(type->format), PyTuple_GET_SIZE(shape), shape);
}

#define ctypes_byref_signature(PARAM, MARK) PARAM(cdata, obj) PARAM(ssize, offset, 0) MARK(/)
BUILTIN_FUNCTION(ctypes, byref, "Return a light pointer to an instance, good only as an argument.")
{
    return argument_new('P', (scalar){.pointer = CDATA(args.obj)->data + args.offset}, Py_NewRef(args.obj));
}

#define ctypes_addressof_signature(PARAM, MARK) PARAM(cdata, obj) MARK(/)
BUILTIN_FUNCTION(ctypes, addressof, "Return the address of an instance's memory.")
{
    return AUDIT("ctypes.addressof", "(O)", args.obj) < 0 ? NULL : PyLong_FromVoidPtr(CDATA(args.obj)->data);
}

#define ctypes_resize_signature(PARAM, MARK) PARAM(cdata, obj) PARAM(ssize, size) MARK(/)
BUILTIN_FUNCTION(ctypes, resize, "Give an instance more memory than its type needs.")
{
    cdata *object = CDATA(args.obj);
    if (args.size < CTYPE_OF(object)->size)
        return PyErr_Format(PyExc_ValueError, "minimum size is %zd", CTYPE_OF(object)->size);
    if (!object->owns_data)
        return PyErr_Format(PyExc_ValueError, "Memory cannot be resized because this object doesn't own it");
    return cdata_resize(object, args.size) < 0 ? NULL : Py_None;
}

#define ctypes__unpickle_signature(PARAM, MARK) PARAM(object, type) PARAM(tuple, state) MARK(/)
BUILTIN_FUNCTION(ctypes, _unpickle, "Rebuild an instance.")
{
    OWNED PyObject *object = PyObject_CallMethodOneArg(args.type, NAME(__new__), args.type);
    OWNED PyObject *result = object ? PyObject_CallMethod(object, "__setstate__", "O", args.state) : NULL;
    return result ? ref_take(&object) : NULL;
}

#define ctypes_PyObj_FromPtr_signature(PARAM, MARK) PARAM(address, address) MARK(/)
BUILTIN_FUNCTION(ctypes, PyObj_FromPtr, "Return the object at an address.")
{
    return AUDIT("ctypes.PyObj_FromPtr", "(O)", args.address) < 0 ? NULL : Py_NewRef(args.address);
}
BUILTIN_FUNCTION_O(ctypes, Py_INCREF, object, "Add a reference to the object, and return it.")
{
    return Py_NewRef(Py_NewRef(object));
}
BUILTIN_FUNCTION_O(ctypes, Py_DECREF, object, "Take a reference from the object, and return it.") { return object; }

/* The ctypes package calls these through their addresses. */

static PyObject *string_at(const char *text, int size)
{
    return AUDIT("ctypes.string_at", "ni", text, size) < 0 ? NULL
           : size == -1                                    ? PyBytes_FromString(text)
                                                           : PyBytes_FromStringAndSize(text, size);
}

static PyObject *wide_string_at(const wchar_t *text, int size)
{
    return AUDIT("ctypes.wstring_at", "ni", text, size) < 0 ? NULL
           : size < -1                                      ? PyErr_NoMemory()
                                                            : PyUnicode_FromWideChar(text, size);
}

static PyObject *memoryview_at(char *data, Py_ssize_t size, int readonly)
{
    if (AUDIT("ctypes.memoryview_at", "nni", data, size, readonly) < 0)
        return NULL;
    return size < 0 ? PyErr_Format(PyExc_ValueError, "size must be non-negative")
                    : PyMemoryView_FromMemory(data, size, readonly ? PyBUF_READ : PyBUF_WRITE);
}

/* The result shares what the source keeps alive, and keeps the source too. */
static PyObject *cast(void *address, PyObject *source, PyObject *type)
{
    if (!as_ctype(type) || CTYPE(type)->kind == CTYPE_ARRAY || CTYPE(type)->ffi.type != FFI_TYPE_POINTER)
        return PyErr_Format(PyExc_TypeError, "cast() argument 2 must be a pointer type, not %s",
                            name_of(PyType_Check(type) ? type : (PyObject *)Py_TYPE(type)));
    OWNED cdata *result = cdata_new(CTYPE(type), NULL);
    if (!result)
        return NULL;
    *(void **)result->data = address;
    if (!is_cdata(source))
        return ref_take(&result);
    OWNED PyObject *kept = cdata_kept(CDATA(source));
    OWNED PyObject *key = kept ? PyLong_FromVoidPtr(source) : NULL;
    result->objects = !key ? NULL : PyDict_CheckExact(kept) ? Py_NewRef(kept) : PyDict_New();
    return result->objects && PyDict_SetItem(result->objects, key, source) == 0 ? ref_take(&result) : NULL;
}

static PyMethodDef functions[] = {
    BUILTIN_ALIAS(call_cdeclfunction, ctypes, call_function),
    BUILTIN_ROW(ctypes, dlopen),
    BUILTIN_ROW(ctypes, dlclose),
    BUILTIN_ROW(ctypes, dlsym),
    BUILTIN_ROW(ctypes, dllist),
    BUILTIN_ROW(ctypes, call_function),
    BUILTIN_ROW(ctypes, get_errno),
    BUILTIN_ROW(ctypes, set_errno),
    BUILTIN_ROW(ctypes, sizeof),
    BUILTIN_ROW(ctypes, alignment),
    BUILTIN_ROW(ctypes, buffer_info),
    BUILTIN_ROW(ctypes, byref),
    BUILTIN_ROW(ctypes, addressof),
    BUILTIN_ROW(ctypes, resize),
    BUILTIN_ROW(ctypes, _unpickle),
    BUILTIN_ROW(ctypes, PyObj_FromPtr),
    BUILTIN_ROW(ctypes, Py_INCREF),
    BUILTIN_ROW(ctypes, Py_DECREF),
    {0},
};

static int ctypes_exec(PyObject *module)
{
    PyTypeObject *hidden[] = {&ctype_metatype, &simple_metatype,   &array_metatype, &pointer_metatype, &struct_metatype,
                              &union_metatype, &function_metatype, &argument_type,  &thunk_type};
    void *shown[] = {&simple_base, &array_base, &pointer_base, &struct_base, &union_base, &function_base, &field_type};
    const int_constant constants[] = {
        CONSTANT(FUNCFLAG_CDECL),
        CONSTANT(FUNCFLAG_PYTHONAPI),
        CONSTANT(FUNCFLAG_USE_ERRNO),
        CONSTANT(FUNCFLAG_USE_LASTERROR),
        CONSTANT(RTLD_LOCAL),
        CONSTANT(RTLD_GLOBAL),
        CONSTANT(CTYPES_MAX_ARGCOUNT),
        CONSTANT(SIZEOF_TIME_T),
        {"_memmove_addr", (long)memmove},
        {"_memset_addr", (long)memset},
        {"_string_at_addr", (long)string_at},
        {"_wstring_at_addr", (long)wide_string_at},
        {"_memoryview_at_addr", (long)memoryview_at},
        {"_cast_addr", (long)cast},
    };
    if (library_load(&ffi_library) < 0 ||
        (!ctypes_argument_error && !(ctypes_argument_error = PyErr_NewException("ctypes.ArgumentError", NULL, NULL))))
        return -1;
    for (size_t i = 0; i < COUNT_OF(hidden); i++) {
        if (PyType_Ready(hidden[i]) < 0)
            return -1;
    }
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        if (PyModule_AddType(module, shown[i]) < 0)
            return -1;
    }
    if (module_add_constants(module, constants) < 0 ||
        PyModule_AddObjectRef(module, "ArgumentError", ctypes_argument_error) < 0)
        return -1;
    return PyModule_AddStringConstant(module, "__version__", "1.1.0");
}

DEFINE_MODULE(_ctypes, "The native side of the ctypes package.", functions, ctypes_exec);
