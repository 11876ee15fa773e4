/* modules/posix/descriptors.c: opening, reading, writing and closing file descriptors. New ones are not inherited. */
#include "modules/posix/posix.h"
#include "runtime/clock.h"

#include <langinfo.h>
#include <pty.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <utmp.h>

#define NAMED_FD_SIGNATURE(PARAM, MARK) MARK(/) PARAM(int, fd)
#define FILE_SIGNATURE(PARAM, MARK) MARK(/) PARAM(file, fd)
#define FILE_ONLY_SIGNATURE(PARAM, MARK) PARAM(file, fd) MARK(/)

static PyTypeObject *terminal_size_type;

#define posix_open_signature(PARAM, MARK) \
    MARK(/)                               \
    PARAM(path, path)                     \
    PARAM(int, flags)                     \
    PARAM(int, mode, 511)                 \
    MARK(*)                               \
    DIR_FD(PARAM, dir_fd)
BUILTIN_FUNCTION(posix, open, "Open a file, and return its descriptor.")
{
    if (AUDIT("open", "OOi", args.path.object, Py_None, args.flags | O_CLOEXEC) < 0)
        return NULL;
    int fd = WAITING(openat(args.dir_fd, args.path.text, args.flags | O_CLOEXEC, args.mode));
    return fd < 0 ? path_error(&args.path) : PyLong_FromLong(fd);
}

#define posix_close_signature NAMED_FD_SIGNATURE
BUILTIN_FUNCTION(posix, close, "Close a descriptor.") { return os_none(BLOCKING(close(args.fd))); }

#define posix_closerange_signature(PARAM, MARK) PARAM(int, fd_low) PARAM(int, fd_high) MARK(/)
BUILTIN_FUNCTION(posix, closerange, "Close the descriptors from fd_low up to fd_high, ignoring errors.")
{
    BLOCKING(os_close_range(Py_MAX(args.fd_low, 0), args.fd_high));
    return Py_None;
}

#define posix_dup_signature FD_SIGNATURE
BUILTIN_FUNCTION(posix, dup, "Return a copy of a descriptor.") { return os_int(fcntl(args.fd, F_DUPFD_CLOEXEC, 0)); }

#define posix_dup2_signature(PARAM, MARK) MARK(/) PARAM(int, fd) PARAM(int, fd2) PARAM(truth, inheritable, True)
BUILTIN_FUNCTION(posix, dup2, "Make fd2 a copy of fd, and return it.")
{
    return os_int(BLOCKING(args.inheritable ? dup2(args.fd, args.fd2) : dup3(args.fd, args.fd2, O_CLOEXEC)));
}

static PyObject *make_pipe(int flags)
{
    int ends[2];
    return pipe2(ends, flags) < 0 ? os_error() : Py_BuildValue("(ii)", ends[0], ends[1]);
}

BUILTIN_FUNCTION_NOARGS(posix, pipe, "Make a pipe, and return its reading and writing ends.")
{
    return make_pipe(O_CLOEXEC);
}
#define posix_pipe2_signature(PARAM, MARK) PARAM(int, flags) MARK(/)
BUILTIN_FUNCTION(posix, pipe2, "Make a pipe with the given flags.") { return make_pipe(args.flags); }

#define posix_get_inheritable_signature FD_SIGNATURE
BUILTIN_FUNCTION(posix, get_inheritable, "Tell whether a descriptor stays open across exec.")
{
    int flags = fcntl(args.fd, F_GETFD);
    return flags < 0 ? os_error() : bool_from(!(flags & FD_CLOEXEC));
}

#define posix_set_inheritable_signature(PARAM, MARK) PARAM(int, fd) PARAM(int, inheritable) MARK(/)
BUILTIN_FUNCTION(posix, set_inheritable, "Choose whether a descriptor stays open across exec.")
{
    return os_none(os_set_inheritable(args.fd, args.inheritable));
}

#define posix_get_blocking_signature FD_SIGNATURE
BUILTIN_FUNCTION(posix, get_blocking, "Tell whether calls on a descriptor may wait.")
{
    int flags = fcntl(args.fd, F_GETFL);
    return flags < 0 ? os_error() : bool_from(!(flags & O_NONBLOCK));
}

#define posix_set_blocking_signature(PARAM, MARK) PARAM(int, fd) PARAM(truth, blocking) MARK(/)
BUILTIN_FUNCTION(posix, set_blocking, "Choose whether calls on a descriptor may wait.")
{
    return os_none(os_set_blocking(args.fd, args.blocking));
}

/* Reading and writing. */

static PyObject *read_bytes(int fd, Py_ssize_t length, const off_t *offset)
{
    OWNED PyObject *data = length < 0 ? os_error_code(EINVAL) : PyBytes_FromStringAndSize(NULL, length);
    if (!data)
        return NULL;
    char *buffer = PyBytes_AS_STRING(data);
    ssize_t got = WAITING(offset ? pread(fd, buffer, (size_t)length, *offset) : read(fd, buffer, (size_t)length));
    return got < 0 ? os_error() : _PyBytes_Resize(&data, got) < 0 ? NULL : ref_take(&data);
}

#define posix_read_signature(PARAM, MARK) PARAM(int, fd) PARAM(ssize, length) MARK(/)
BUILTIN_FUNCTION(posix, read, "Read up to length bytes.") { return read_bytes(args.fd, args.length, NULL); }
#define posix_pread_signature(PARAM, MARK) PARAM(int, fd) PARAM(ssize, length) PARAM(long, offset) MARK(/)
BUILTIN_FUNCTION(posix, pread, "Read up to length bytes at an offset.")
{
    return read_bytes(args.fd, args.length, &args.offset);
}
#define posix_readinto_signature(PARAM, MARK) PARAM(int, fd) PARAM(writable_buffer, buffer) MARK(/)
BUILTIN_FUNCTION(posix, readinto, "Read into a buffer, and return the number of bytes.")
{
    return os_int(WAITING(read(args.fd, args.buffer.buf, (size_t)args.buffer.len)));
}
#define posix_write_signature(PARAM, MARK) PARAM(int, fd) PARAM(buffer, data) MARK(/)
BUILTIN_FUNCTION(posix, write, "Write bytes, and return how many were taken.")
{
    ssize_t count = WAITING(write(args.fd, args.data.buf, (size_t)args.data.len));
    /* A signal cuts a write short, and its handler belongs to this call. */
    return count >= 0 && count < args.data.len && poll_signals() < 0 ? NULL : os_int(count);
}
#define posix_pwrite_signature(PARAM, MARK) PARAM(int, fd) PARAM(buffer, buffer) PARAM(long, offset) MARK(/)
BUILTIN_FUNCTION(posix, pwrite, "Write bytes at an offset, and return how many were taken.")
{
    return os_int(RETRYING(pwrite(args.fd, args.buffer.buf, (size_t)args.buffer.len, args.offset)));
}

/* An offset of -1 means the file's own position. */
static PyObject *transfer_many(const char *function, int fd, PyObject *buffers, off_t offset, int flags, bool reads)
{
    if (!PySequence_Check(buffers))
        return PyErr_Format(PyExc_TypeError, "%s() arg 2 must be a sequence", function);
    IO_VECTORS vectors = {0};
    if (io_vectors_from(&vectors, buffers, reads) < 0)
        return NULL;
    return os_int(WAITING((reads ? preadv2 : pwritev2)(fd, vectors.parts, vectors.count, offset, flags)));
}

#define BUFFERS_SIGNATURE(PARAM, MARK) PARAM(int, fd) PARAM(object, buffers) MARK(/)
#define BUFFERS_AT_SIGNATURE(PARAM, MARK) \
    PARAM(int, fd)                        \
    PARAM(object, buffers)                \
    PARAM(long, offset)                   \
    PARAM(int, flags, 0)                  \
    MARK(/)
#define posix_readv_signature BUFFERS_SIGNATURE
BUILTIN_FUNCTION(posix, readv, "Read into several buffers.")
{
    return transfer_many("readv", args.fd, args.buffers, -1, 0, true);
}
#define posix_writev_signature BUFFERS_SIGNATURE
BUILTIN_FUNCTION(posix, writev, "Write several buffers.")
{
    return transfer_many("writev", args.fd, args.buffers, -1, 0, false);
}
#define posix_preadv_signature BUFFERS_AT_SIGNATURE
BUILTIN_FUNCTION(posix, preadv, "Read into several buffers at an offset.")
{
    return transfer_many("preadv2", args.fd, args.buffers, args.offset, args.flags, true);
}
#define posix_pwritev_signature BUFFERS_AT_SIGNATURE
BUILTIN_FUNCTION(posix, pwritev, "Write several buffers at an offset.")
{
    return transfer_many("pwritev", args.fd, args.buffers, args.offset, args.flags, false);
}

typedef struct {
    off_t value;
    bool is_given;
} optional_offset;

ARG_KIND(offset, optional_offset)
static int arg_convert_offset(PyObject *value, optional_offset *out, arg_place place)
{
    out->is_given = value != Py_None;
    return out->is_given ? arg_convert_long(value, &out->value, place) : 0;
}
static off_t *offset_pointer(optional_offset *offset) { return offset->is_given ? &offset->value : NULL; }

#define posix_sendfile_signature(PARAM, MARK) \
    MARK(/)                                   \
    PARAM(int, out_fd)                        \
    PARAM(int, in_fd)                         \
    PARAM(offset, offset)                     \
    PARAM(ssize, count)
BUILTIN_FUNCTION(posix, sendfile, "Copy bytes from one descriptor to another inside the kernel.")
{
    return os_int(WAITING(sendfile(args.out_fd, args.in_fd, offset_pointer(&args.offset), (size_t)args.count)));
}

#define posix_copy_file_range_signature(PARAM, MARK) \
    MARK(/)                                          \
    PARAM(int, src)                                  \
    PARAM(int, dst)                                  \
    PARAM(ssize, count)                              \
    PARAM(offset, offset_src, None, 0)               \
    PARAM(offset, offset_dst, None, 0)
BUILTIN_FUNCTION(posix, copy_file_range, "Copy bytes from one file to another inside the kernel.")
{
    if (args.count < 0)
        return PyErr_Format(PyExc_ValueError, "negative value for 'count' parameter");
    return os_int(RETRYING(copy_file_range(args.src, offset_pointer(&args.offset_src), args.dst,
                                           offset_pointer(&args.offset_dst), (size_t)args.count, 0)));
}

#define posix_splice_signature(PARAM, MARK) posix_copy_file_range_signature(PARAM, MARK) PARAM(int, flags, 0)
BUILTIN_FUNCTION(posix, splice, "Move bytes to or from a pipe inside the kernel.")
{
    if (args.count < 0)
        return PyErr_Format(PyExc_ValueError, "negative value for 'count' parameter");
    return os_int(WAITING(splice(args.src, offset_pointer(&args.offset_src), args.dst, offset_pointer(&args.offset_dst),
                                 (size_t)args.count, (unsigned)args.flags)));
}

#define posix_lseek_signature(PARAM, MARK) PARAM(int, fd) PARAM(long, position) PARAM(int, whence) MARK(/)
BUILTIN_FUNCTION(posix, lseek, "Move a file's position, and return it.")
{
    return os_int(BLOCKING(lseek(args.fd, args.position, args.whence)));
}

#define posix_lockf_signature(PARAM, MARK) PARAM(int, fd) PARAM(int, command) PARAM(long, length) MARK(/)
BUILTIN_FUNCTION(posix, lockf, "Take, test or release a lock on part of a file.")
{
    return AUDIT("os.lockf", "iil", args.fd, args.command, args.length) < 0 || poll_signals() < 0
               ? NULL
               : os_none(BLOCKING(lockf(args.fd, args.command, args.length)));
}

#define posix_ftruncate_signature(PARAM, MARK) PARAM(int, fd) PARAM(long, length) MARK(/)
BUILTIN_FUNCTION(posix, ftruncate, "Cut or extend an open file to the given length.")
{
    return AUDIT("os.truncate", "il", args.fd, args.length) < 0 ? NULL
                                                                : os_none(RETRYING(ftruncate(args.fd, args.length)));
}

#define posix_posix_fallocate_signature(PARAM, MARK) PARAM(int, fd) PARAM(long, offset) PARAM(long, length) MARK(/)
BUILTIN_FUNCTION(posix, posix_fallocate, "Reserve room on disk for part of a file.")
{
    return os_none(RETRYING((errno = posix_fallocate(args.fd, args.offset, args.length)) ? -1 : 0));
}
#define posix_posix_fadvise_signature(PARAM, MARK) \
    PARAM(int, fd)                                 \
    PARAM(long, offset)                            \
    PARAM(long, length)                            \
    PARAM(int, advice)                             \
    MARK(/)
BUILTIN_FUNCTION(posix, posix_fadvise, "Tell the kernel how part of a file will be used.")
{
    return os_none(RETRYING((errno = posix_fadvise(args.fd, args.offset, args.length, args.advice)) ? -1 : 0));
}
#define posix_fsync_signature FILE_SIGNATURE
BUILTIN_FUNCTION(posix, fsync, "Write a file through to disk.") { return os_none(RETRYING(fsync(args.fd))); }
#define posix_fdatasync_signature FILE_SIGNATURE
BUILTIN_FUNCTION(posix, fdatasync, "Write a file's data through to disk.")
{
    return os_none(RETRYING(fdatasync(args.fd)));
}
BUILTIN_FUNCTION_NOARGS(posix, sync, "Write all files through to disk.") { return os_none(BLOCKING((sync(), 0))); }

/* Terminals. */

#define posix_isatty_signature FD_SIGNATURE
BUILTIN_FUNCTION(posix, isatty, "Tell whether a descriptor is a terminal.") { return bool_from(isatty(args.fd)); }

#define posix_device_encoding_signature NAMED_FD_SIGNATURE
BUILTIN_FUNCTION(posix, device_encoding, "Return the encoding of a terminal, or None for anything else.")
{
    return isatty(args.fd) ? PyUnicode_FromString(config.utf8_mode ? "utf-8" : nl_langinfo(CODESET)) : Py_None;
}

static PyObject *terminal_name(int (*find)(int, char *, size_t), int fd)
{
    char name[PATH_MAX];
    int error = find(fd, name, sizeof name);
    return error ? os_error_code(error) : PyUnicode_DecodeFSDefault(name);
}

#define posix_ttyname_signature FD_SIGNATURE
BUILTIN_FUNCTION(posix, ttyname, "Return the path of a terminal.") { return terminal_name(ttyname_r, args.fd); }
#define posix_ptsname_signature FILE_ONLY_SIGNATURE
BUILTIN_FUNCTION(posix, ptsname, "Return the path of a pseudo-terminal's other end.")
{
    return terminal_name(ptsname_r, args.fd);
}
BUILTIN_FUNCTION_NOARGS(posix, ctermid, "Return the path of the controlling terminal.")
{
    return PyUnicode_DecodeFSDefault(ctermid(NULL));
}
#define posix_posix_openpt_signature(PARAM, MARK) PARAM(int, oflag) MARK(/)
BUILTIN_FUNCTION(posix, posix_openpt, "Open a new pseudo-terminal.")
{
    return os_int(posix_openpt(args.oflag | O_CLOEXEC));
}
#define posix_grantpt_signature FILE_ONLY_SIGNATURE
BUILTIN_FUNCTION(posix, grantpt, "Grant access to a pseudo-terminal's other end.") { return os_none(grantpt(args.fd)); }
#define posix_unlockpt_signature FILE_ONLY_SIGNATURE
BUILTIN_FUNCTION(posix, unlockpt, "Unlock a pseudo-terminal's other end.") { return os_none(unlockpt(args.fd)); }
#define posix_login_tty_signature FILE_ONLY_SIGNATURE
BUILTIN_FUNCTION(posix, login_tty, "Start a session on a terminal, which becomes the three standard streams.")
{
    return os_none(login_tty(args.fd));
}
#define posix_tcgetpgrp_signature FD_SIGNATURE
BUILTIN_FUNCTION(posix, tcgetpgrp, "Return a terminal's foreground process group.")
{
    return os_int(tcgetpgrp(args.fd));
}
#define posix_tcsetpgrp_signature(PARAM, MARK) PARAM(int, fd) PARAM(int, pgid) MARK(/)
BUILTIN_FUNCTION(posix, tcsetpgrp, "Set a terminal's foreground process group.")
{
    return os_none(tcsetpgrp(args.fd, args.pgid));
}

BUILTIN_FUNCTION_NOARGS(posix, openpty, "Open a pseudo-terminal, and return its two ends.")
{
    int master, slave;
    if (openpty(&master, &slave, NULL, NULL, NULL) < 0)
        return os_error();
    os_set_inheritable(master, false);
    os_set_inheritable(slave, false);
    return Py_BuildValue("(ii)", master, slave);
}

#define posix_get_terminal_size_signature(PARAM, MARK) PARAM(int, fd, 1) MARK(/)
BUILTIN_FUNCTION(posix, get_terminal_size, "Return the columns and lines of a terminal.")
{
    struct winsize size;
    return ioctl(args.fd, TIOCGWINSZ, &size) < 0 ? os_error()
                                                 : record_new(terminal_size_type, "(ii)", size.ws_col, size.ws_row);
}

/* Descriptors that stand for no file. */

#define posix_memfd_create_signature(PARAM, MARK) MARK(/) PARAM(path, name) PARAM(long, flags, 1, MFD_CLOEXEC)
BUILTIN_FUNCTION(posix, memfd_create, "Make a file that lives in memory.")
{
    return os_int(memfd_create(args.name.text, (unsigned)args.flags));
}

#define posix_eventfd_signature(PARAM, MARK) MARK(/) PARAM(object, initval) PARAM(int, flags, EFD_CLOEXEC)
BUILTIN_FUNCTION(posix, eventfd, "Make a descriptor that holds a counter.")
{
    uint32_t start;
    return PyLong_AsUInt32(args.initval, &start) < 0 ? NULL : os_int(eventfd(start, args.flags));
}

#define posix_eventfd_read_signature FILE_SIGNATURE
BUILTIN_FUNCTION(posix, eventfd_read, "Take from an eventfd's counter.")
{
    eventfd_t value;
    return WAITING(eventfd_read(args.fd, &value)) < 0 ? os_error() : PyLong_FromUnsignedLong(value);
}

#define posix_eventfd_write_signature(PARAM, MARK) MARK(/) PARAM(file, fd) PARAM(object, value)
BUILTIN_FUNCTION(posix, eventfd_write, "Add to an eventfd's counter.")
{
    uint64_t value;
    return PyLong_AsUInt64(args.value, &value) < 0 ? NULL : os_none(WAITING(eventfd_write(args.fd, value)));
}

#define posix_timerfd_create_signature(PARAM, MARK) PARAM(int, clockid) MARK(/) MARK(*) PARAM(int, flags, 0)
BUILTIN_FUNCTION(posix, timerfd_create, "Make a descriptor that a timer makes readable.")
{
    return os_int(timerfd_create(args.clockid, args.flags | TFD_CLOEXEC));
}

static PyObject *timer_state(int result, const struct itimerspec *timer, bool in_nanoseconds)
{
    if (result < 0)
        return os_error();
    return in_nanoseconds
               ? Py_BuildValue("(ll)", time_from_timespec(timer->it_value), time_from_timespec(timer->it_interval))
               : Py_BuildValue("(dd)", timespec_seconds(timer->it_value), timespec_seconds(timer->it_interval));
}

static PyObject *get_timer(int fd, bool in_nanoseconds)
{
    struct itimerspec timer;
    return timer_state(timerfd_gettime(fd, &timer), &timer, in_nanoseconds);
}

#define posix_timerfd_gettime_signature FILE_ONLY_SIGNATURE
BUILTIN_FUNCTION(posix, timerfd_gettime, "Return a timer's (delay, interval) in seconds.")
{
    return get_timer(args.fd, false);
}
#define posix_timerfd_gettime_ns_signature FILE_ONLY_SIGNATURE
BUILTIN_FUNCTION(posix, timerfd_gettime_ns, "Return a timer's (delay, interval) in nanoseconds.")
{
    return get_timer(args.fd, true);
}

#define posix_timerfd_settime_signature(PARAM, MARK) \
    PARAM(file, fd)                                  \
    MARK(/)                                          \
    MARK(*)                                          \
    PARAM(int, flags, 0)                             \
    PARAM(object, initial, 0.0, NULL)                \
    PARAM(object, interval, 0.0, NULL)
BUILTIN_FUNCTION(posix, timerfd_settime, "Set a timer in seconds, and return its previous state.")
{
    struct itimerspec timer = {0}, previous;
    if ((args.initial && timespec_from_object(args.initial, &timer.it_value) < 0) ||
        (args.interval && timespec_from_object(args.interval, &timer.it_interval) < 0))
        return NULL;
    return timer_state(timerfd_settime(args.fd, args.flags, &timer, &previous), &previous, false);
}

#define posix_timerfd_settime_ns_signature(PARAM, MARK) \
    PARAM(file, fd)                                     \
    MARK(/)                                             \
    MARK(*)                                             \
    PARAM(int, flags, 0)                                \
    PARAM(long, initial, 0)                             \
    PARAM(long, interval, 0)
BUILTIN_FUNCTION(posix, timerfd_settime_ns, "Set a timer in nanoseconds, and return its previous state.")
{
    struct itimerspec timer = {time_to_timespec(args.interval), time_to_timespec(args.initial)}, previous;
    return timer_state(timerfd_settime(args.fd, args.flags, &timer, &previous), &previous, true);
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(posix, open),
    BUILTIN_ROW(posix, close),
    BUILTIN_ROW(posix, closerange),
    BUILTIN_ROW(posix, dup),
    BUILTIN_ROW(posix, dup2),
    BUILTIN_ROW(posix, pipe),
    BUILTIN_ROW(posix, pipe2),
    BUILTIN_ROW(posix, get_inheritable),
    BUILTIN_ROW(posix, set_inheritable),
    BUILTIN_ROW(posix, get_blocking),
    BUILTIN_ROW(posix, set_blocking),
    BUILTIN_ROW(posix, read),
    BUILTIN_ROW(posix, pread),
    BUILTIN_ROW(posix, readinto),
    BUILTIN_ROW(posix, write),
    BUILTIN_ROW(posix, pwrite),
    BUILTIN_ROW(posix, readv),
    BUILTIN_ROW(posix, writev),
    BUILTIN_ROW(posix, preadv),
    BUILTIN_ROW(posix, pwritev),
    BUILTIN_ROW(posix, sendfile),
    BUILTIN_ROW(posix, copy_file_range),
    BUILTIN_ROW(posix, splice),
    BUILTIN_ROW(posix, lseek),
    BUILTIN_ROW(posix, lockf),
    BUILTIN_ROW(posix, ftruncate),
    BUILTIN_ROW(posix, posix_fallocate),
    BUILTIN_ROW(posix, posix_fadvise),
    BUILTIN_ROW(posix, fsync),
    BUILTIN_ROW(posix, fdatasync),
    BUILTIN_ROW(posix, sync),
    BUILTIN_ROW(posix, isatty),
    BUILTIN_ROW(posix, device_encoding),
    BUILTIN_ROW(posix, ttyname),
    BUILTIN_ROW(posix, ptsname),
    BUILTIN_ROW(posix, ctermid),
    BUILTIN_ROW(posix, posix_openpt),
    BUILTIN_ROW(posix, grantpt),
    BUILTIN_ROW(posix, unlockpt),
    BUILTIN_ROW(posix, login_tty),
    BUILTIN_ROW(posix, tcgetpgrp),
    BUILTIN_ROW(posix, tcsetpgrp),
    BUILTIN_ROW(posix, openpty),
    BUILTIN_ROW(posix, get_terminal_size),
    BUILTIN_ROW(posix, memfd_create),
    BUILTIN_ROW(posix, eventfd),
    BUILTIN_ROW(posix, eventfd_read),
    BUILTIN_ROW(posix, eventfd_write),
    BUILTIN_ROW(posix, timerfd_create),
    BUILTIN_ROW(posix, timerfd_gettime),
    BUILTIN_ROW(posix, timerfd_gettime_ns),
    BUILTIN_ROW(posix, timerfd_settime),
    BUILTIN_ROW(posix, timerfd_settime_ns),
    {0},
};

int posix_add_descriptors(PyObject *module)
{
    if (record_add_type(module, &terminal_size_type, "os.terminal_size", "columns lines", 0,
                        "The size of a terminal.") < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
