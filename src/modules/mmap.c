/* modules/mmap.c: files and anonymous memory, mapped so that they read like both a bytearray and a file.
 *
 * Converting an argument can close or resize the map, so it is checked only once all arguments are C values.
 */
#include "modules/posix/posix.h"
#include "types/text/view.h"

#include <sys/mman.h>

enum { ACCESS_DEFAULT, ACCESS_READ, ACCESS_WRITE, ACCESS_COPY };

typedef struct {
    PyObject_HEAD
    char *data; /* NULL once closed */
    Py_ssize_t size, position, exports;
    off_t offset;
    int fd, access, flags;
    bool tracks_fd;
    PyObject *weak_list;
} map_object;

#define MAP(object) ((map_object *)(object))

static map_object *readable(PyObject *self)
{
    return MAP(self)->data ? MAP(self) : MAP(PyErr_Format(PyExc_ValueError, "mmap closed or invalid"));
}

static map_object *writable(PyObject *self)
{
    return MAP(self)->data && MAP(self)->access == ACCESS_READ
               ? MAP(PyErr_Format(PyExc_TypeError, "mmap can't modify a readonly memory map."))
               : readable(self);
}

static void unmap(map_object *self)
{
    if (self->fd >= 0)
        close(self->fd);
    if (self->data)
        munmap(self->data, (size_t)self->size);
    self->fd = -1;
    self->data = NULL;
}

static void map_dealloc(PyObject *self)
{
    PyObject_ClearWeakRefs(self);
    unmap(MAP(self));
    Py_TYPE(self)->tp_free(self);
}

static int fit_to_file(int fd, off_t offset, Py_ssize_t *length)
{
    struct stat status;
    if (fd == -1 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return 0;
    if (*length)
        return status.st_size - offset < *length
                   ? error_format(PyExc_ValueError, "mmap length is greater than file size")
                   : 0;
    if (offset >= status.st_size)
        return error_format(PyExc_ValueError,
                            status.st_size ? "mmap offset is greater than file size" : "cannot mmap an empty file");
    *length = status.st_size - offset;
    return 0;
}

#define mmap_new_signature(PARAM, MARK) \
    PARAM(int, fileno)                  \
    PARAM(ssize, length)                \
    PARAM(int, flags, MAP_SHARED)       \
    PARAM(int, prot, 3)                 \
    PARAM(int, access, ACCESS_DEFAULT)  \
    PARAM(long, offset, 0)              \
    MARK(*)                             \
    PARAM(truth, trackfd, True)
BUILTIN_NEW(mmap, "Map length bytes of a file, or all of it if that is 0, or fresh memory if fileno is -1.")
{
    const int both = PROT_READ | PROT_WRITE;
    if (args.length < 0 || args.offset < 0)
        return PyErr_Format(PyExc_OverflowError, "memory mapped %s must be positive",
                            args.length < 0 ? "length" : "offset");
    if (args.access != ACCESS_DEFAULT && (args.flags != MAP_SHARED || args.prot != both))
        return PyErr_Format(PyExc_ValueError, "mmap can't specify both access and flags, prot.");
    if (args.access < ACCESS_DEFAULT || args.access > ACCESS_COPY)
        return PyErr_Format(PyExc_ValueError, "mmap invalid access parameter.");
    args.flags = (args.access == ACCESS_COPY ? MAP_PRIVATE : args.flags) | (args.fileno == -1 ? MAP_ANONYMOUS : 0);
    args.prot = args.access == ACCESS_READ ? PROT_READ : args.prot;
    if ((args.prot & both) != both)
        args.access = args.prot & PROT_WRITE ? ACCESS_WRITE : ACCESS_READ;
    if (AUDIT("mmap.__new__", "inil", args.fileno, args.length, args.access, args.offset) < 0 ||
        fit_to_file(args.fileno, args.offset, &args.length) < 0)
        return NULL;
    OWNED map_object *self = MAP(type->tp_alloc(type, 0));
    if (!self)
        return NULL;
    *self = (map_object){self->ob_base,         .size = args.length, .offset = args.offset,    .fd = -1,
                         .access = args.access, .flags = args.flags, .tracks_fd = args.trackfd};
    if (args.fileno != -1 && args.trackfd && (self->fd = fcntl(args.fileno, F_DUPFD_CLOEXEC, 0)) < 0)
        return os_error();
    void *data = BLOCKING(mmap(NULL, (size_t)args.length, args.prot, args.flags, args.fileno, args.offset));
    if (data == MAP_FAILED)
        return os_error();
    self->data = data;
    return ref_take(&self);
}

BUILTIN_METHOD_NOARGS(mmap, close, "Unmap the memory.")
{
    if (MAP(self)->exports)
        return PyErr_Format(PyExc_BufferError, "cannot close exported pointers exist");
    unmap(MAP(self));
    return Py_None;
}

BUILTIN_METHOD_NOARGS(mmap, __enter__, "Return the map.") { return Py_XNewRef(readable(self)); }
BUILTIN_METHOD_VARIADIC(mmap, __exit__, "*exc_info", "Unmap the memory.")
{
    return builtin_mmap_close_entry(self, NULL);
}

/* As a file. */

static Py_ssize_t remaining(const map_object *map) { return Py_MAX(map->size - map->position, 0); }

static PyObject *take(map_object *map, Py_ssize_t count)
{
    map->position += count;
    return PyBytes_FromStringAndSize(map->data + map->position - count, count);
}

#define mmap_read_signature(PARAM, MARK) PARAM(ssize_or_none, n, None, -1) MARK(/)
BUILTIN_METHOD(mmap, read, "Read up to n bytes, by default all that are left.")
{
    map_object *map = readable(self);
    return map ? take(map, args.n < 0 ? remaining(map) : Py_MIN(args.n, remaining(map))) : NULL;
}

BUILTIN_METHOD_NOARGS(mmap, read_byte, "Read one byte, as an int.")
{
    map_object *map = readable(self);
    return !map             ? NULL
           : remaining(map) ? PyLong_FromLong((uint8_t)map->data[map->position++])
                            : PyErr_Format(PyExc_ValueError, "read byte out of range");
}

BUILTIN_METHOD_NOARGS(mmap, readline, "Read through the next newline.")
{
    map_object *map = readable(self);
    if (!map)
        return NULL;
    const char *start = map->data + map->position, *newline = memchr(start, '\n', (size_t)remaining(map));
    return take(map, newline ? newline - start + 1 : remaining(map));
}

#define mmap_write_signature(PARAM, MARK) PARAM(buffer, bytes) MARK(/)
BUILTIN_METHOD(mmap, write, "Write bytes at the position, and return how many.")
{
    map_object *map = writable(self);
    if (!map || args.bytes.len > map->size - map->position)
        return map ? PyErr_Format(PyExc_ValueError, "data out of range") : NULL;
    memmove(map->data + map->position, args.bytes.buf, (size_t)args.bytes.len);
    map->position += args.bytes.len;
    return PyLong_FromSsize_t(args.bytes.len);
}

BUILTIN_METHOD_O(mmap, write_byte, byte, "Write one byte, given as an int.")
{
    char value;
    map_object *map = PyArg_Parse(byte, "b", &value) ? writable(self) : NULL;
    if (!map || !remaining(map))
        return map ? PyErr_Format(PyExc_ValueError, "write byte out of range") : NULL;
    map->data[map->position++] = value;
    return Py_None;
}

#define mmap_seek_signature(PARAM, MARK) PARAM(ssize, pos) PARAM(int, whence, 0) MARK(/)
BUILTIN_METHOD(mmap, seek, "Move the position, and return it.")
{
    map_object *map = readable(self);
    if (!map || args.whence < SEEK_SET || args.whence > SEEK_END)
        return map ? PyErr_Format(PyExc_ValueError, "unknown seek type") : NULL;
    Py_ssize_t position = args.pos + (args.whence == SEEK_SET   ? 0
                                      : args.whence == SEEK_CUR ? map->position
                                                                : map->size);
    return position < 0 || position > map->size ? PyErr_Format(PyExc_ValueError, "seek out of range")
                                                : PyLong_FromSsize_t(map->position = position);
}

BUILTIN_METHOD_NOARGS(mmap, seekable, "Return True.") { return Py_True; }
BUILTIN_METHOD_NOARGS(mmap, tell, "Return the position.")
{
    return readable(self) ? PyLong_FromSsize_t(MAP(self)->position) : NULL;
}

BUILTIN_METHOD_NOARGS(mmap, size, "Return the size of the file, which may exceed that of the map.")
{
    struct stat status;
    return !readable(self) || fstat(MAP(self)->fd, &status) < 0 ? os_error() : PyLong_FromLong(status.st_size);
}

/* As memory. */

static bool holds(const map_object *map, Py_ssize_t start, Py_ssize_t count)
{
    return start >= 0 && count >= 0 && map->size - start >= count;
}

static PyObject *search(PyObject *self, const Py_buffer *needle, PyObject *from, Py_ssize_t end, bool backwards)
{
    Py_ssize_t start = from == Py_None ? MAP(self)->position : PyNumber_AsSsize_t(from, PyExc_OverflowError);
    map_object *map = error_occurred() ? NULL : readable(self);
    if (!map)
        return NULL;
    Py_ssize_t length = PySlice_AdjustIndices(map->size, &start, &end, 1);
    if (end - start < needle->len)
        return PyLong_FromLong(-1);
    Py_ssize_t found = (backwards ? text_rfind : text_find)(bytes_view(map->data + start, length),
                                                            bytes_view(needle->buf, needle->len));
    return PyLong_FromSsize_t(found < 0 ? -1 : start + found);
}

#define mmap_find_signature(PARAM, MARK)            \
    PARAM(buffer, view)                             \
    PARAM(object, start, None)                      \
    PARAM(ssize_or_none, end, None, PY_SSIZE_T_MAX) \
    MARK(/)
BUILTIN_METHOD(mmap, find, "Return where the bytes first occur, by default from the position on, or -1.")
{
    return search(self, &args.view, args.start, args.end, false);
}
#define mmap_rfind_signature mmap_find_signature
BUILTIN_METHOD(mmap, rfind, "Return where the bytes last occur, or -1.")
{
    return search(self, &args.view, args.start, args.end, true);
}

#define mmap_move_signature(PARAM, MARK) PARAM(ssize, dest) PARAM(ssize, src) PARAM(ssize, count) MARK(/)
BUILTIN_METHOD(mmap, move, "Copy bytes within the map.")
{
    map_object *map = writable(self);
    if (!map || !holds(map, args.dest, args.count) || !holds(map, args.src, args.count))
        return map ? PyErr_Format(PyExc_ValueError, "source, destination, or count out of range") : NULL;
    memmove(map->data + args.dest, map->data + args.src, (size_t)args.count);
    return Py_None;
}

#define mmap_flush_signature(PARAM, MARK)            \
    PARAM(ssize, offset, 0)                          \
    PARAM(ssize_or_none, size, None, PY_SSIZE_T_MIN) \
    MARK(/)
BUILTIN_METHOD(mmap, flush, "Write changes through to the file.")
{
    map_object *map = readable(self);
    Py_ssize_t size = args.size == PY_SSIZE_T_MIN ? MAP(self)->size : args.size;
    if (!map || !holds(map, args.offset, size))
        return map ? PyErr_Format(PyExc_ValueError, "flush values out of range") : NULL;
    return map->access == ACCESS_READ || map->access == ACCESS_COPY
               ? Py_None
               : os_none(msync(map->data + args.offset, (size_t)size, MS_SYNC));
}

#define mmap_madvise_signature(PARAM, MARK)                     \
    PARAM(int, option)                                          \
    PARAM(ssize, start, 0)                                      \
    PARAM(ssize, length, <unrepresentable>, PY_SSIZE_T_MAX / 2) \
    MARK(/)
BUILTIN_METHOD(mmap, madvise, "Tell the kernel how part of the map will be used.")
{
    map_object *map = readable(self);
    if (!map || !holds(map, args.start, 1) || args.length < 0)
        return map ? PyErr_Format(PyExc_ValueError,
                                  args.length < 0 ? "madvise length invalid" : "madvise start out of bounds")
                   : NULL;
    if (args.length > PY_SSIZE_T_MAX - args.start)
        return PyErr_Format(PyExc_OverflowError, "madvise length too large");
    return os_none(madvise(map->data + args.start, (size_t)Py_MIN(args.length, map->size - args.start), args.option));
}

#define mmap_resize_signature(PARAM, MARK) PARAM(ssize, newsize) MARK(/)
BUILTIN_METHOD(mmap, resize, "Change the size of the map, and of its file.")
{
    map_object *map = readable(self);
    if (!map || map->exports)
        return map ? PyErr_Format(PyExc_BufferError, "mmap can't resize with extant buffers exported.") : NULL;
    if (!map->tracks_fd)
        return PyErr_Format(PyExc_ValueError, "mmap can't resize with trackfd=False.");
    if (map->access == ACCESS_READ || map->access == ACCESS_COPY)
        return PyErr_Format(PyExc_TypeError, "mmap can't resize a readonly or copy-on-write memory map.");
    if (args.newsize < 0 || args.newsize > PY_SSIZE_T_MAX - map->offset)
        return PyErr_Format(PyExc_ValueError, "new size out of range");
    if (map->fd < 0 && !(map->flags & MAP_PRIVATE) && args.newsize > map->size)
        return PyErr_Format(PyExc_ValueError, "mmap: can't expand a shared anonymous mapping on Linux");
    /* Mapping comes first: if it fails, the file must still be as long as the old map. */
    void *data = mremap(map->data, (size_t)map->size, (size_t)args.newsize, MREMAP_MAYMOVE);
    if (data == MAP_FAILED)
        return os_error();
    map->data = data;
    if (map->fd >= 0 && ftruncate(map->fd, map->offset + args.newsize) < 0) {
        os_error();
        args.newsize = Py_MIN(args.newsize, map->size);
    }
    map->size = args.newsize;
    return error_occurred() ? NULL : Py_None;
}

static Py_ssize_t map_length(PyObject *self) { return readable(self) ? MAP(self)->size : -1; }

static char *byte_at(map_object *map, Py_ssize_t index)
{
    if (map && !holds(map, index, 1))
        return (char *)PyErr_Format(PyExc_IndexError, "mmap index out of range");
    return map ? map->data + index : NULL;
}

static PyObject *map_item(PyObject *self, Py_ssize_t index)
{
    const char *byte = byte_at(readable(self), index);
    return byte ? PyBytes_FromStringAndSize(byte, 1) : NULL;
}

static PyObject *map_subscript(PyObject *self, PyObject *key)
{
    Py_ssize_t start, stop, step;
    if (PyIndex_Check(key)) {
        start = PyNumber_AsSsize_t(key, PyExc_IndexError);
        const char *byte =
            error_occurred() ? NULL : byte_at(readable(self), start < 0 ? start + MAP(self)->size : start);
        return byte ? PyLong_FromLong((uint8_t)*byte) : NULL;
    }
    if (!PySlice_Check(key))
        return PyErr_Format(PyExc_TypeError, "mmap indices must be integers");
    if (PySlice_Unpack(key, &start, &stop, &step) < 0 || !readable(self))
        return NULL;
    Py_ssize_t count = PySlice_AdjustIndices(MAP(self)->size, &start, &stop, step);
    PyObject *bytes = PyBytes_FromStringAndSize(step == 1 ? MAP(self)->data + start : NULL, count);
    for (Py_ssize_t i = 0; bytes && step != 1 && i < count; i++)
        PyBytes_AS_STRING(bytes)[i] = MAP(self)->data[start + i * step];
    return bytes;
}

static int assign_byte(PyObject *self, PyObject *key, PyObject *value)
{
    Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
    if (error_occurred() || !byte_at(writable(self), index < 0 ? index + MAP(self)->size : index))
        return -1;
    if (!PyIndex_Check(value))
        return error_format(PyExc_TypeError, "mmap item value must be an int");
    Py_ssize_t number = PyNumber_AsSsize_t(value, PyExc_TypeError);
    char *byte = error_occurred() ? NULL : byte_at(writable(self), index < 0 ? index + MAP(self)->size : index);
    if (!byte || number < 0 || number > 255)
        return byte ? error_format(PyExc_ValueError, "mmap item value must be in range(0, 256)") : -1;
    *byte = (char)number;
    return 0;
}

static int map_assign(PyObject *self, PyObject *key, PyObject *value)
{
    if (!writable(self))
        return -1;
    if (!value)
        return error_format(PyExc_TypeError, "mmap doesn't support item deletion");
    if (!PySlice_Check(key))
        return PyIndex_Check(key) ? assign_byte(self, key, value)
                                  : error_format(PyExc_TypeError, "mmap indices must be integer");
    Py_ssize_t start, stop, step;
    Py_buffer view;
    if (PySlice_Unpack(key, &start, &stop, &step) < 0 || PyObject_GetBuffer(value, &view, PyBUF_SIMPLE) < 0)
        return -1;
    if (writable(self) && PySlice_AdjustIndices(MAP(self)->size, &start, &stop, step) != view.len)
        error_format(PyExc_IndexError, "mmap slice assignment is wrong size");
    if (!error_occurred() && step == 1)
        memmove(MAP(self)->data + start, view.buf, (size_t)view.len);
    for (Py_ssize_t i = 0; !error_occurred() && step != 1 && i < view.len; i++)
        MAP(self)->data[start + i * step] = ((char *)view.buf)[i];
    PyBuffer_Release(&view);
    return error_occurred() ? -1 : 0;
}

static int map_export(PyObject *self, Py_buffer *view, int flags)
{
    if (!readable(self) ||
        PyBuffer_FillInfo(view, self, MAP(self)->data, MAP(self)->size, MAP(self)->access == ACCESS_READ, flags) < 0)
        return -1;
    MAP(self)->exports++;
    return 0;
}

static void map_release(PyObject *self, Py_buffer *view) { MAP(self)->exports--; }
static PyObject *map_is_closed(PyObject *self, void *unused) { return bool_from(!MAP(self)->data); }

static PyObject *map_repr(PyObject *self)
{
    static const char *const modes[] = {"DEFAULT", "READ", "WRITE", "COPY"};
    const map_object *map = MAP(self);
    return PyUnicode_FromFormat(map->data ? "<%s closed=False, access=ACCESS_%s, length=%zd, pos=%zd, offset=%ld>"
                                          : "<%s closed=True>",
                                Py_TYPE(self)->tp_name, modes[map->access], map->size, map->position, map->offset);
}

static PyMethodDef methods[] = {
    BUILTIN_ROW(mmap, close),
    BUILTIN_ROW(mmap, __enter__),
    BUILTIN_ROW(mmap, __exit__),
    BUILTIN_ROW(mmap, read),
    BUILTIN_ROW(mmap, read_byte),
    BUILTIN_ROW(mmap, readline),
    BUILTIN_ROW(mmap, write),
    BUILTIN_ROW(mmap, write_byte),
    BUILTIN_ROW(mmap, seek),
    BUILTIN_ROW(mmap, seekable),
    BUILTIN_ROW(mmap, tell),
    BUILTIN_ROW(mmap, size),
    BUILTIN_ROW(mmap, find),
    BUILTIN_ROW(mmap, rfind),
    BUILTIN_ROW(mmap, move),
    BUILTIN_ROW(mmap, flush),
    BUILTIN_ROW(mmap, madvise),
    BUILTIN_ROW(mmap, resize),
    {0},
};

static PyTypeObject map_type = {
    TYPE_HEAD("mmap.mmap", map_object),
    .tp_doc = mmap_doc,
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_weaklistoffset = offsetof(map_object, weak_list),
    .tp_new = mmap_new,
    .tp_dealloc = map_dealloc,
    .tp_repr = map_repr,
    .tp_as_sequence = &(PySequenceMethods){.sq_length = map_length, .sq_item = map_item},
    .tp_as_mapping = &(PyMappingMethods){map_length, map_subscript, map_assign},
    .tp_as_buffer = &(PyBufferProcs){map_export, map_release},
    .tp_methods = methods,
    .tp_getset = (PyGetSetDef[]){{"closed", map_is_closed}, {0}},
};

static int mmap_exec(PyObject *module)
{
    const int_constant constants[] = {
        CONSTANT(ACCESS_COPY),
        CONSTANT(ACCESS_DEFAULT),
        CONSTANT(ACCESS_READ),
        CONSTANT(ACCESS_WRITE),
        CONSTANT(MADV_DODUMP),
        CONSTANT(MADV_DOFORK),
        CONSTANT(MADV_DONTDUMP),
        CONSTANT(MADV_DONTFORK),
        CONSTANT(MADV_DONTNEED),
        CONSTANT(MADV_HUGEPAGE),
        CONSTANT(MADV_HWPOISON),
        CONSTANT(MADV_MERGEABLE),
        CONSTANT(MADV_NOHUGEPAGE),
        CONSTANT(MADV_NORMAL),
        CONSTANT(MADV_RANDOM),
        CONSTANT(MADV_REMOVE),
        CONSTANT(MADV_SEQUENTIAL),
        CONSTANT(MADV_UNMERGEABLE),
        CONSTANT(MADV_WILLNEED),
        CONSTANT(MAP_32BIT),
        CONSTANT(MAP_ANON),
        CONSTANT(MAP_ANONYMOUS),
        CONSTANT(MAP_DENYWRITE),
        CONSTANT(MAP_EXECUTABLE),
        CONSTANT(MAP_NORESERVE),
        CONSTANT(MAP_POPULATE),
        CONSTANT(MAP_PRIVATE),
        CONSTANT(MAP_SHARED),
        CONSTANT(MAP_STACK),
        CONSTANT(PROT_EXEC),
        CONSTANT(PROT_READ),
        CONSTANT(PROT_WRITE),
        CONSTANT(MADV_FREE),
        {"PAGESIZE", getpagesize()},
        {"ALLOCATIONGRANULARITY", getpagesize()},
    };
    return PyModule_AddType(module, &map_type) < 0 || module_add_constants(module, constants) < 0
               ? -1
               : PyModule_AddObjectRef(module, "error", PyExc_OSError);
}

DEFINE_MODULE(mmap, "Files mapped into memory.", NULL, mmap_exec);
