/* modules/fcntl.c: control of descriptors and devices, and file locks. */
#include "modules/posix/posix.h"

#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>

enum { ARGUMENT_ROOM = 1024 };

static int control(bool is_ioctl, int fd, unsigned long request, void *argument)
{
    return WAITING(is_ioctl ? ioctl(fd, request, argument) : fcntl(fd, (int)request, argument));
}

/* The kernel works on a copy with room to spare, since nothing says how much a request writes. */
static PyObject *control_with_buffer(bool is_ioctl, int fd, unsigned long request, Py_buffer *view, bool in_place)
{
    char copy[2 * ARGUMENT_ROOM] = {0};
    if (view->len > ARGUMENT_ROOM)
        return in_place ? os_int(control(is_ioctl, fd, request, view->buf))
                        : PyErr_Format(PyExc_ValueError, "%s argument 3 is too long", is_ioctl ? "ioctl" : "fcntl");
    memcpy(copy, view->buf, (size_t)view->len);
    int result = control(is_ioctl, fd, request, copy);
    if (result < 0 || !in_place)
        return result < 0 ? os_error() : PyBytes_FromStringAndSize(copy, view->len);
    memcpy(view->buf, copy, (size_t)view->len);
    return PyLong_FromLong(result);
}

static PyObject *control_with(bool is_ioctl, int fd, unsigned long request, PyObject *argument, bool may_mutate)
{
    if (AUDIT(is_ioctl ? "fcntl.ioctl" : "fcntl.fcntl", "ikO", fd, request, argument ?: Py_None) < 0)
        return NULL;
    if (!argument || PyIndex_Check(argument)) {
        unsigned long number = argument ? PyLong_AsUnsignedLongMask(argument) : 0;
        return error_occurred() ? NULL : os_int(control(is_ioctl, fd, request, (void *)number));
    }
    if (!PyUnicode_Check(argument) && !PyObject_CheckBuffer(argument))
        return PyErr_Format(PyExc_TypeError,
                            "%s() argument 3 must be an integer, a bytes-like object, or a string, not %T",
                            is_ioctl ? "ioctl" : "fcntl", argument);
    Py_buffer view;
    if (!PyArg_Parse(argument, "s*", &view))
        return NULL;
    PyObject *result = control_with_buffer(is_ioctl, fd, request, &view, may_mutate && !view.readonly);
    PyBuffer_Release(&view);
    return result;
}

#define fcntl_fcntl_signature(PARAM, MARK) PARAM(file, fd) PARAM(int, cmd) PARAM(object, arg, 0, NULL) MARK(/)
BUILTIN_FUNCTION(fcntl, fcntl, "Apply a command to a descriptor.")
{
    return control_with(false, args.fd, (unsigned long)args.cmd, args.arg, false);
}

#define fcntl_ioctl_signature(PARAM, MARK) \
    PARAM(file, fd)                        \
    PARAM(long, request)                   \
    PARAM(object, arg, 0, NULL)            \
    PARAM(truth, mutate_flag, True)        \
    MARK(/)
BUILTIN_FUNCTION(fcntl, ioctl, "Send a request to a device.")
{
    return control_with(true, args.fd, (unsigned long)args.request, args.arg, args.mutate_flag);
}

#define fcntl_flock_signature(PARAM, MARK) PARAM(file, fd) PARAM(int, operation) MARK(/)
BUILTIN_FUNCTION(fcntl, flock, "Take or release a lock on a whole file.")
{
    return AUDIT("fcntl.flock", "ii", args.fd, args.operation) < 0 ? NULL
                                                                   : os_none(WAITING(flock(args.fd, args.operation)));
}

#define fcntl_lockf_signature(PARAM, MARK) \
    PARAM(file, fd)                        \
    PARAM(int, cmd)                        \
    PARAM(long, len, 0)                    \
    PARAM(long, start, 0)                  \
    PARAM(int, whence, 0)                  \
    MARK(/)
BUILTIN_FUNCTION(fcntl, lockf, "Take or release a lock on part of a file.")
{
    if (AUDIT("fcntl.lockf", "iilli", args.fd, args.cmd, args.len, args.start, args.whence) < 0)
        return NULL;
    if (args.cmd != LOCK_UN && !(args.cmd & (LOCK_SH | LOCK_EX)))
        return PyErr_Format(PyExc_ValueError, "unrecognized lockf argument");
    struct flock lock = {args.cmd == LOCK_UN  ? F_UNLCK
                         : args.cmd & LOCK_SH ? F_RDLCK
                                              : F_WRLCK,
                         (short)args.whence, args.start, args.len};
    return os_none(WAITING(fcntl(args.fd, args.cmd & LOCK_NB ? F_SETLK : F_SETLKW, &lock)));
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(fcntl, fcntl), BUILTIN_ROW(fcntl, ioctl), BUILTIN_ROW(fcntl, flock), BUILTIN_ROW(fcntl, lockf), {0},
};

static int fcntl_exec(PyObject *module)
{
    static const int_constant constants[] = {
        CONSTANT(DN_ACCESS),    CONSTANT(DN_ATTRIB),    CONSTANT(DN_CREATE),       CONSTANT(DN_DELETE),
        CONSTANT(DN_MODIFY),    CONSTANT(DN_MULTISHOT), CONSTANT(DN_RENAME),       CONSTANT(FASYNC),
        CONSTANT(FD_CLOEXEC),   CONSTANT(F_DUPFD),      CONSTANT(F_DUPFD_CLOEXEC), CONSTANT(F_EXLCK),
        CONSTANT(F_GETFD),      CONSTANT(F_GETFL),      CONSTANT(F_GETLEASE),      CONSTANT(F_GETLK),
        CONSTANT(F_GETLK64),    CONSTANT(F_GETOWN),     CONSTANT(F_GETOWN_EX),     CONSTANT(F_GETPIPE_SZ),
        CONSTANT(F_GETSIG),     CONSTANT(F_NOTIFY),     CONSTANT(F_OFD_GETLK),     CONSTANT(F_OFD_SETLK),
        CONSTANT(F_OFD_SETLKW), CONSTANT(F_OWNER_PGRP), CONSTANT(F_OWNER_PID),     CONSTANT(F_OWNER_TID),
        CONSTANT(F_RDLCK),      CONSTANT(F_SETFD),      CONSTANT(F_SETFL),         CONSTANT(F_SETLEASE),
        CONSTANT(F_SETLK),      CONSTANT(F_SETLK64),    CONSTANT(F_SETLKW),        CONSTANT(F_SETLKW64),
        CONSTANT(F_SETOWN),     CONSTANT(F_SETOWN_EX),  CONSTANT(F_SETPIPE_SZ),    CONSTANT(F_SETSIG),
        CONSTANT(F_SHLCK),      CONSTANT(F_UNLCK),      CONSTANT(F_WRLCK),         CONSTANT(LOCK_EX),
        CONSTANT(LOCK_MAND),    CONSTANT(LOCK_NB),      CONSTANT(LOCK_READ),       CONSTANT(LOCK_RW),
        CONSTANT(LOCK_SH),      CONSTANT(LOCK_UN),      CONSTANT(LOCK_WRITE),      CONSTANT(F_ADD_SEALS),
        CONSTANT(F_GET_SEALS),  CONSTANT(F_SEAL_SEAL),  CONSTANT(F_SEAL_SHRINK),   CONSTANT(F_SEAL_GROW),
        CONSTANT(F_SEAL_WRITE), CONSTANT(FICLONE),      CONSTANT(FICLONERANGE),
    };
    return module_add_constants(module, constants);
}

DEFINE_MODULE(fcntl, "Control of descriptors and devices, and file locks.", functions, fcntl_exec);
