/* fuzzer.c: the module _fuzzer, which has libFuzzer call a Python function. It is linked into krait-fuzz alone. */
#include "modules/define.h"

#include <signal.h>
#include <sys/time.h>

int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*callback)(const uint8_t *data, size_t size));

/* Time is the processor's, where libFuzzer's own limits go by the clock: a busy machine must not look like a hang. */
enum { HANG_SECONDS = 30 };

static PyObject *target;
static clock_t end;

static void report_hang(int number) { abort(); }

static int try_input(const uint8_t *data, size_t size)
{
    static unsigned inputs;
    if (++inputs % 64 == 0 && clock() > end)
        raise(SIGUSR1); /* which asks libFuzzer to finish */
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = HANG_SECONDS}, NULL);
    OWNED PyObject *result = PyObject_CallFunction(target, "y#", data, (Py_ssize_t)size);
    if (!result) {
        PyErr_Print();
        abort();
    }
    return 0;
}

static void ignore_block(uintptr_t freed, void *allocated, size_t size) {}

#define fuzzer_run_signature(PARAM, MARK) PARAM(object, target) PARAM(int, seconds) PARAM(list, arguments)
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
    end = clock() + args.seconds * CLOCKS_PER_SEC;
    signal(SIGPROF, report_hang);
    heap_observe(ignore_block); /* every block is then malloc's, which the sanitizer guards */
    exit(LLVMFuzzerRunDriver(&argc, &argv, try_input));
}

static PyMethodDef functions[] = {BUILTIN_ROW(fuzzer, run), {0}};

DEFINE_MODULE(_fuzzer, "The way into libFuzzer.", functions, NULL);
