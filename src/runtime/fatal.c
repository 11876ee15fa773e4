/* runtime/fatal.c: ends the process on an error that it cannot survive, and shows where its threads were.
 *
 * Invariant: nothing that dumps frames allocates, so a fault handler may call it.
 */
#include "runtime/runtime.h"
#include "runtime/threads/threads.h"
#include "vm/vm.h"

#include <signal.h>

typedef struct {
    int fd, count;
} frame_dump;

static void dump_format(int fd, const char *format, ...)
{
    char text[128];
    va_list values;
    va_start(values, format);
    int length = vsnprintf(text, sizeof text, format, values);
    va_end(values);
    while (write(fd, text, Py_MIN((size_t)length, sizeof text - 1)) < 0 && errno == EINTR)
        continue;
}

static void dump_text(int fd, PyObject *text)
{
    enum { LONGEST = 500 };
    char run[100]; /* of plain characters, which are written together */
    int count = 0;
    for (Py_ssize_t i = 0; i < Py_MIN(PyUnicode_GET_LENGTH(text), LONGEST); i++) {
        Py_UCS4 c = PyUnicode_READ_CHAR(text, i);
        if (c >= ' ' && c < 0x7f && count < (int)sizeof run) {
            run[count++] = (char)c;
            continue;
        }
        dump_format(fd,
                    c >= ' ' && c < 0x7f ? "%.*s%c"
                    : c <= 0xff          ? "%.*s\\x%02x"
                    : c <= 0xffff        ? "%.*s\\u%04x"
                                         : "%.*s\\U%08x",
                    count, run, c);
        count = 0;
    }
    dump_format(fd, "%.*s%s", count, run, PyUnicode_GET_LENGTH(text) > LONGEST ? "..." : "");
}

static void dump_frame(PyCodeObject *code, int line, void *context)
{
    enum { DEEPEST = 100 };
    frame_dump *dump = context;
    if (++dump->count > DEEPEST) {
        if (dump->count == DEEPEST + 1)
            dump_format(dump->fd, "  ...\n");
        return;
    }
    dump_format(dump->fd, "  File \"");
    dump_text(dump->fd, code->co_filename);
    dump_format(dump->fd, line < 0 ? "\", line ??? in " : "\", line %d in ", line);
    dump_text(dump->fd, code->co_name);
    dump_format(dump->fd, "\n");
}

static void dump_thread(int fd, PyThreadState *thread)
{
    frame_dump dump = {fd, 0};
    vm_walk_frames(thread, dump_frame, &dump);
    if (!dump.count)
        dump_format(fd, "  <no Python frame>\n");
}

void report_dump_frames(int fd, PyThreadState *current, bool all_threads)
{
    if (!all_threads && current) {
        dump_format(fd, "Stack (most recent call first):\n");
        dump_thread(fd, current);
    }
    PyInterpreterState *interpreter = current && current->interp ? current->interp : &main_interpreter;
    for (PyThreadState *thread = interpreter->threads; all_threads && thread; thread = thread->next) {
        dump_format(fd, "%s%s 0x%016lx (most recent call first):\n", thread->prev ? "\n" : "",
                    thread == current ? "Current thread" : "Thread", thread->thread_id);
        dump_thread(fd, thread);
    }
}

void _Py_FatalErrorFunc(const char *function, const char *message)
{
    static bool dying;
    if (!dying) {
        dying = true;
        fprintf(stderr, "Fatal Python error: %s%s%s\nPython runtime state: %s\n\n", function ? function : "",
                function ? ": " : "", message,
                runtime.finalizer     ? "finalizing"
                : runtime.initialized ? "initialized"
                                      : "preinitialized");
        PyObject *exception = thread_attached ? PyErr_GetRaisedException() : NULL;
        if (exception)
            report_exception(NULL, exception);
        else
            report_dump_frames(STDERR_FILENO, PyGILState_GetThisThreadState(), true);
        if (thread_attached)
            streams_flush_quietly();
    }
    signal(SIGABRT, SIG_DFL);
    abort();
}

void(Py_FatalError)(const char *message) { _Py_FatalErrorFunc(NULL, message); }
