/* fuzzer.c: the module _fuzzer, which has libFuzzer call a Python function. It is linked into krait-fuzz alone. */
#include "modules/define.h"

int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*callback)(const uint8_t *data, size_t size));

static PyObject *target;

static int try_input(const uint8_t *data, size_t size)
{
    OWNED PyObject *result = PyObject_CallFunction(target, "y#", data, (Py_ssize_t)size);
    if (!result) {
        PyErr_Print();
        abort();
    }
    return 0;
}

static void ignore_block(uintptr_t freed, void *allocated, size_t size) {}

#define fuzzer_run_signature(PARAM, MARK) PARAM(object, target) PARAM(list, arguments)
BUILTIN_FUNCTION(fuzzer, run, "Call target(data) as libFuzzer's command line says, given as a list of bytes, and exit.")
{
    int argc = (int)PyList_GET_SIZE(args.arguments);
    char *words[argc + 1], **argv = words;
    for (int i = 0; i < argc; i++) {
        if (!(words[i] = PyBytes_AsString(PyList_GET_ITEM(args.arguments, i))))
            return NULL;
    }
    words[argc] = NULL;
    target = args.target;
    heap_observe(ignore_block); /* every block is then malloc's, which the sanitizer guards */
    exit(LLVMFuzzerRunDriver(&argc, &argv, try_input));
}

static PyMethodDef functions[] = {BUILTIN_ROW(fuzzer, run), {0}};

DEFINE_MODULE(_fuzzer, "The way into libFuzzer.", functions, NULL);
