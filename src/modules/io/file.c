/* modules/io/file.c: FileIO, the raw stream on a file descriptor. */
#include "modules/io/io.h"
#include "runtime/os.h"
#include "runtime/runtime.h"

#include <fcntl.h>
#include <sys/stat.h>

static io_file *as_file(PyObject *self) { return (io_file *)self; }

static int check_open(PyObject *self)
{
    return as_file(self)->fd < 0 ? error_format(PyExc_ValueError, "I/O operation on closed file") : 0;
}

static int check_able(PyObject *self, bool to_write)
{
    if (check_open(self) < 0)
        return -1;
    if (!(to_write ? as_file(self)->writable : as_file(self)->readable))
        return error_format(io_unsupported_operation, "File not open for %s", to_write ? "writing" : "reading");
    return 0;
}

static Py_ssize_t transferred(ssize_t count)
{
    return count >= 0 ? count : errno == EAGAIN && !error_occurred() ? IO_WOULD_BLOCK : (os_error(), -1);
}

Py_ssize_t io_file_read(PyObject *self, void *data, Py_ssize_t size)
{
    int fd = as_file(self)->fd;
    return check_able(self, false) < 0 ? -1 : transferred(WAITING(read(fd, data, size)));
}

Py_ssize_t io_file_write(PyObject *self, const void *data, Py_ssize_t size)
{
    int fd = as_file(self)->fd;
    return check_able(self, true) < 0 ? -1 : transferred(RETRYING(write(fd, data, size)));
}

/* Seeking does not wait, so it keeps the GIL. */
static off_t seek_quietly(io_file *self, off_t offset, int whence)
{
    off_t position = lseek(self->fd, offset, whence);
    if (self->seekable < 0)
        self->seekable = position >= 0;
    return position;
}

off_t io_file_seek(PyObject *self, off_t offset, int whence)
{
    if (check_open(self) < 0)
        return -1;
    off_t position = seek_quietly(as_file(self), offset, whence);
    return position < 0 ? (os_error(), -1) : position;
}

static int close_descriptor(io_file *self)
{
    int fd = self->fd;
    self->fd = -1;
    return fd >= 0 && self->owns_fd && BLOCKING(close(fd)) < 0 ? (os_error(), -1) : 0;
}

/* Returns the flags for open(2), or -1. */
static int parse_mode(io_file *self, const char *mode)
{
    int ways = 0, pluses = 0, flags = O_CLOEXEC;
    self->created = self->readable = self->writable = self->appending = false;
    for (const char *letter = mode; *letter; letter++) {
        if (!strchr("rwxa+b", *letter))
            return error_format(PyExc_ValueError, "invalid mode: %.200s", mode);
        ways += *letter != '+' && *letter != 'b';
        pluses += *letter == '+';
        self->readable |= *letter == 'r' || *letter == '+';
        self->writable |= *letter != 'r' && *letter != 'b';
        self->created |= *letter == 'x';
        self->appending |= *letter == 'a';
        flags |= *letter == 'w'   ? O_CREAT | O_TRUNC
                 : *letter == 'x' ? O_CREAT | O_EXCL
                 : *letter == 'a' ? O_CREAT | O_APPEND
                                  : 0;
    }
    if (ways != 1 || pluses > 1)
        return error_format(PyExc_ValueError,
                            "Must have exactly one of create/read/write/append mode and at most one plus");
    return flags | (!self->writable ? O_RDONLY : self->readable ? O_RDWR : O_WRONLY);
}

static int open_by_opener(PyObject *opener, PyObject *name, int flags)
{
    OWNED PyObject *answer = PyObject_CallFunction(opener, "Oi", name, flags);
    if (!answer || !PyLong_Check(answer))
        return answer ? error_format(PyExc_TypeError, "expected integer from opener") : -1;
    int fd = PyLong_AsInt(answer);
    if (fd < 0)
        return error_occurred() ? -1 : error_format(PyExc_ValueError, "opener returned %d", fd);
    return os_set_inheritable(fd, false) < 0 ? (os_error(), -1) : fd;
}

static int refuse_path(PyObject *name)
{
    if (!error_occurred())
        PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, name);
    return -1;
}

static int examine(io_file *self, PyObject *name)
{
    struct stat status;
    int fd = self->fd;
    bool known = BLOCKING(fstat(fd, &status)) == 0;
    if (!known && errno == EBADF)
        return os_error(), -1;
    if (known && S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return refuse_path(name);
    }
    self->block_size = known && status.st_blksize > 1 ? (int)status.st_blksize : IO_DEFAULT_BUFFER_SIZE;
    self->size_at_open = known ? status.st_size : -1;
    self->may_be_terminal = !known || S_ISCHR(status.st_mode);
    if (PyObject_SetAttr((PyObject *)self, NAME(name), name) < 0)
        return -1;
    return self->appending && seek_quietly(self, 0, SEEK_END) < 0 && errno != ESPIPE ? (os_error(), -1) : 0;
}

static int set_up(io_file *self, PyObject *name, const char *mode, bool owns_fd, PyObject *opener)
{
    if (close_descriptor(self) < 0 ||
        (PyBool_Check(name) && PyErr_WarnEx(PyExc_RuntimeWarning, "bool is used as a file descriptor", 1) < 0))
        return -1;
    int fd = PyIndex_Check(name) ? PyLong_AsInt(name) : -1;
    if (fd < 0 && PyIndex_Check(name) && !error_occurred())
        return error_format(PyExc_ValueError, "negative file descriptor");
    PyErr_Clear();
    OWNED PyObject *path = NULL;
    if (fd < 0 && !PyUnicode_FSConverter(name, &path))
        return -1;
    int flags = parse_mode(self, mode);
    if (flags < 0 || AUDIT("open", "Osi", name, mode, flags) < 0)
        return -1;
    if (path && !owns_fd)
        return error_format(PyExc_ValueError, "Cannot use closefd=False with file name");
    if (path)
        fd = opener != Py_None ? open_by_opener(opener, name, flags)
                               : RETRYING(open(PyBytes_AS_STRING(path), flags, 0666));
    if (fd < 0)
        return refuse_path(name);
    self->fd = fd;
    self->owns_fd = owns_fd;
    self->seekable = -1;
    if (examine(self, name) == 0)
        return 0;
    self->fd = -1;
    if (path)
        close(fd);
    return -1;
}

static PyObject *file_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    io_file *self = (io_file *)type->tp_alloc(type, 0);
    if (self) {
        self->fd = self->seekable = -1;
        self->owns_fd = true;
    }
    return (PyObject *)self;
}

#define FileIO_init_signature(PARAM, MARK) \
    PARAM(object, file) PARAM(utf8, mode, "r") PARAM(truth, closefd, True) PARAM(object, opener, None)
BUILTIN_INIT(FileIO, "An unbuffered binary stream on a path or a file descriptor.")
{
    return set_up(as_file(self), args.file, args.mode, args.closefd, args.opener);
}

PyObject *io_file_open(PyObject *name, const char *mode, bool owns_fd, PyObject *opener)
{
    OWNED PyObject *self = file_new(&io_file_type, NULL, NULL);
    return self && set_up(as_file(self), name, mode, owns_fd, opener) == 0 ? ref_take(&self) : NULL;
}

static PyObject *count_or_none(Py_ssize_t count)
{
    return count == IO_WOULD_BLOCK ? Py_None : count < 0 ? NULL : int_from_int64(count);
}

BUILTIN_METHOD_NOARGS(FileIO, readall, "Read to the end. Gives None if that would block before any byte.")
{
    enum { SMALL_FILE = 65536, LEAST_ROOM = 8192 };
    if (check_open(self) < 0)
        return NULL;
    off_t expected = as_file(self)->size_at_open;
    if (expected > SMALL_FILE)
        expected -= Py_MAX(lseek(as_file(self)->fd, 0, SEEK_CUR), 0);
    BYTES_BUILDER(out);
    /* One byte more than expected lets the second read see the end without growing the buffer. */
    for (Py_ssize_t room = expected > 0 ? expected + 1 : LEAST_ROOM; builder_reserve(&out, room, 0);) {
        Py_ssize_t count = poll_signals() < 0 ? -1 : io_file_read(self, builder_end(&out), out.capacity - out.length);
        if (count == -1 || (count == IO_WOULD_BLOCK && !out.length))
            return count_or_none(count);
        if (count <= 0)
            break;
        out.length += count;
        room = out.length < out.capacity ? 1 : LEAST_ROOM;
    }
    return builder_finish(&out);
}

#define FileIO_read_signature(PARAM, MARK) PARAM(ssize_or_none, size, -1) MARK(/)
BUILTIN_METHOD(FileIO, read, "Read up to size bytes with one system call, or all of them if it is negative.")
{
    if (check_able(self, false) < 0)
        return NULL;
    if (args.size < 0)
        return builtin_FileIO_readall_entry(self, NULL);
    OWNED PyObject *data = PyBytes_FromStringAndSize(NULL, args.size);
    Py_ssize_t count = data ? io_file_read(self, PyBytes_AS_STRING(data), args.size) : -1;
    return count < 0 ? count_or_none(count) : _PyBytes_Resize(&data, count) < 0 ? NULL : ref_take(&data);
}

#define FileIO_readinto_signature(PARAM, MARK) PARAM(writable_buffer, buffer) MARK(/)
BUILTIN_METHOD(FileIO, readinto, "Read into a buffer with one system call, and give the count.")
{
    return count_or_none(io_file_read(self, args.buffer.buf, args.buffer.len));
}

#define FileIO_write_signature(PARAM, MARK) PARAM(buffer, b) MARK(/)
BUILTIN_METHOD(FileIO, write, "Write with one system call, and give the count, which may fall short.")
{
    Py_ssize_t count = io_file_write(self, args.b.buf, args.b.len);
    /* A signal cuts a write short, and its handler belongs to this call. */
    return count >= 0 && count < args.b.len && poll_signals() < 0 ? NULL : count_or_none(count);
}

#define FileIO_seek_signature(PARAM, MARK) PARAM(long, pos) PARAM(int, whence, 0) MARK(/)
BUILTIN_METHOD(FileIO, seek, "Move the position, and give it.")
{
    return count_or_none(io_file_seek(self, args.pos, args.whence));
}
BUILTIN_METHOD_NOARGS(FileIO, tell, "Give the position.") { return count_or_none(io_file_seek(self, 0, SEEK_CUR)); }

#define FileIO_truncate_signature(PARAM, MARK) PARAM(object, size, None) MARK(/)
BUILTIN_METHOD(FileIO, truncate, "Set the size of the file, by default to the position.")
{
    if (check_able(self, true) < 0)
        return NULL;
    off_t size = args.size == Py_None ? io_file_seek(self, 0, SEEK_CUR) : PyLong_AsLong(args.size);
    int fd = as_file(self)->fd;
    if ((size == -1 && error_occurred()) || RETRYING(ftruncate(fd, size)) < 0)
        return os_error();
    as_file(self)->size_at_open = -1;
    return int_from_int64(size);
}

BUILTIN_METHOD_O(FileIO, _dealloc_warn, source, "Warn that the file was left open.")
{
    if (as_file(self)->fd >= 0 && as_file(self)->owns_fd &&
        PyErr_ResourceWarning(source, 1, "unclosed file %R", source) < 0) {
        if (PyErr_ExceptionMatches(PyExc_Warning))
            PyErr_FormatUnraisable("Exception ignored while finalizing file %R", self);
        PyErr_Clear();
    }
    Py_RETURN_NONE;
}

BUILTIN_METHOD_NOARGS(FileIO, close, "Close the file. Closing again does nothing.")
{
    io_status(io_base_close(self));
    PyObject *failure = PyErr_GetRaisedException();
    if (as_file(self)->finalizing)
        builtin_FileIO__dealloc_warn_entry(self, self);
    close_descriptor(as_file(self));
    _PyErr_ChainExceptions1(failure);
    return error_occurred() ? NULL : Py_None;
}

static bool is_seekable(io_file *self)
{
    return self->seekable < 0 ? seek_quietly(self, 0, SEEK_CUR) >= 0 : self->seekable;
}

#define QUERY(name, answer, doc)                       \
    BUILTIN_METHOD_NOARGS(FileIO, name, doc)           \
    {                                                  \
        io_file *file = as_file(self);                 \
        return check_open(self) < 0 ? NULL : (answer); \
    }
QUERY(fileno, int_from_int64(file->fd), "Give the file descriptor.")
QUERY(readable, bool_from(file->readable), "Tell whether the file is open for reading.")
QUERY(writable, bool_from(file->writable), "Tell whether the file is open for writing.")
QUERY(seekable, bool_from(is_seekable(file)), "Tell whether the position can be moved.")
QUERY(isatty, bool_from(isatty(file->fd)), "Tell whether the file is a terminal.")
QUERY(_isatty_open_only, bool_from(file->may_be_terminal &&isatty(file->fd)),
      "As isatty(), by what was seen at opening.")

static const char *mode_of(const io_file *self)
{
    static const char *const modes[][2] = {{"xb", "xb+"}, {"ab", "ab+"}, {"rb", "rb+"}, {"wb", "rb+"}};
    return modes[self->created ? 0 : self->appending ? 1 : self->readable ? 2 : 3][self->readable && self->writable];
}

static PyObject *get_closed(PyObject *self, void *closure) { return bool_from(as_file(self)->fd < 0); }
static PyObject *get_mode(PyObject *self, void *closure) { return PyUnicode_FromString(mode_of(as_file(self))); }

static int describe(text_builder *out, PyObject *self)
{
    io_file *file = as_file(self);
    if (file->fd < 0)
        return builder_add_format(out, " [closed]");
    Py_ssize_t before = out->length;
    if (io_add_attribute(out, self, NAME(name)) < 0 ||
        (out->length == before && builder_add_format(out, " fd=%d", file->fd) < 0))
        return -1;
    return builder_add_format(out, " mode='%s' closefd=%s", mode_of(file), file->owns_fd ? "True" : "False");
}

static PyObject *file_repr(PyObject *self) { return io_repr(self, describe); }
static void file_dealloc(PyObject *self) { io_dealloc(self, io_clear, as_file(self)->fd >= 0); }

PyTypeObject io_file_type = {
    IO_TYPE("FileIO", io_file, &io_raw_base_type),
    .tp_doc = FileIO_doc,
    .tp_dealloc = file_dealloc,
    .tp_repr = file_repr,
    .tp_traverse = io_traverse,
    .tp_clear = io_clear,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(FileIO, read),
                                  BUILTIN_ROW(FileIO, readall),
                                  BUILTIN_ROW(FileIO, readinto),
                                  BUILTIN_ROW(FileIO, write),
                                  BUILTIN_ROW(FileIO, seek),
                                  BUILTIN_ROW(FileIO, tell),
                                  BUILTIN_ROW(FileIO, truncate),
                                  BUILTIN_ROW(FileIO, close),
                                  BUILTIN_ROW(FileIO, seekable),
                                  BUILTIN_ROW(FileIO, readable),
                                  BUILTIN_ROW(FileIO, writable),
                                  BUILTIN_ROW(FileIO, fileno),
                                  BUILTIN_ROW(FileIO, isatty),
                                  BUILTIN_ROW(FileIO, _isatty_open_only),
                                  BUILTIN_ROW(FileIO, _dealloc_warn),
                                  {"__getstate__", io_refuse_pickle, METH_NOARGS},
                                  {0}},
    .tp_members = (PyMemberDef[]){{"closefd", Py_T_BOOL, offsetof(io_file, owns_fd), Py_READONLY},
                                  {"_blksize", Py_T_INT, offsetof(io_file, block_size), Py_READONLY},
                                  {"_finalizing", Py_T_BOOL, offsetof(io_file, finalizing)},
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{"closed", get_closed}, {"mode", get_mode}, {0}},
    .tp_init = FileIO_init,
    .tp_new = file_new,
};
