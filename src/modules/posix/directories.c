/* modules/posix/directories.c: listing folders, with listdir and scandir. */
#include "modules/posix/posix.h"

#include <dirent.h>

static DIR *open_folder(const char *event, const os_path *path)
{
    if (AUDIT(event, "O", path->object ?: Py_None) < 0)
        return NULL;
    int copy = path->is_fd ? fcntl(path->fd, F_DUPFD_CLOEXEC, 0) : -1;
    DIR *folder = path->is_fd && copy < 0 ? NULL : BLOCKING(path->is_fd ? fdopendir(copy) : opendir(path->text ?: "."));
    if (!folder) {
        path_error(path);
        if (copy >= 0)
            close(copy);
    }
    return folder;
}

/* A copied descriptor shares its position with the caller's, which must be left at the start. */
static void close_folder(DIR *folder, bool is_shared)
{
    if (is_shared)
        rewinddir(folder);
    closedir(folder);
}

/* Returns NULL at the end, with errno set if reading failed. */
static struct dirent *next_entry(DIR *folder)
{
    for (;;) {
        errno = 0;
        struct dirent *entry = readdir(folder);
        if (!entry || (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0))
            return entry;
    }
}

#define FOLDER_SIGNATURE(PARAM, MARK) MARK(/) PARAM(path_fd_or_none, path, None, 0)

#define posix_listdir_signature FOLDER_SIGNATURE
BUILTIN_FUNCTION(posix, listdir, "List the names in a folder, in no particular order.")
{
    DIR *folder = open_folder("os.listdir", &args.path);
    if (!folder)
        return NULL;
    OWNED PyObject *names = PyList_New(0);
    for (struct dirent *entry; names && (entry = BLOCKING(next_entry(folder)));) {
        OWNED PyObject *name = path_result(path_is_bytes(&args.path), entry->d_name, -1);
        if (!name || PyList_Append(names, name) < 0 || poll_signals() < 0)
            Py_CLEAR(names);
    }
    if (names && errno)
        Py_SETREF(names, path_error(&args.path));
    close_folder(folder, args.path.is_fd);
    return ref_take(&names);
}

typedef struct {
    PyObject_HEAD
    PyObject *name, *path;
    PyObject *status[2]; /* of the entry itself, and of what it links to; NULL until asked for */
    ino_t inode;
    int dir_fd;
    unsigned char type;
} entry_object;

static void entry_dealloc(PyObject *object)
{
    entry_object *self = (entry_object *)object;
    Py_XDECREF(self->name);
    Py_XDECREF(self->path);
    Py_XDECREF(self->status[0]);
    Py_XDECREF(self->status[1]);
    PyObject_Free(self);
}

static int entry_has_type(entry_object *self, bool follow_symlinks, unsigned char type);

static PyObject *entry_status(entry_object *self, bool follow_symlinks)
{
    int is_link = follow_symlinks ? entry_has_type(self, false, DT_LNK) : 0;
    if (is_link < 0)
        return NULL;
    if (!self->status[is_link]) {
        OWNED PyObject *path = NULL;
        struct stat status;
        if (!PyUnicode_FSConverter(self->path, &path))
            return NULL;
        if (BLOCKING(fstatat(self->dir_fd, PyBytes_AS_STRING(path), &status, link_flags(is_link))) < 0)
            return PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, self->path);
        Py_XSETREF(self->status[is_link], stat_result_from(&status));
    }
    return Py_XNewRef(self->status[is_link]);
}

static int entry_has_type(entry_object *self, bool follow_symlinks, unsigned char type)
{
    if (self->type != DT_UNKNOWN && (self->type != DT_LNK || !follow_symlinks))
        return self->type == type;
    OWNED PyObject *status = entry_status(self, follow_symlinks);
    if (!status)
        return error_discard(PyExc_FileNotFoundError) ? 0 : -1;
    return IFTODT(PyLong_AsLong(PyTuple_GET_ITEM(status, 0))) == type;
}

static PyObject *entry_test(PyObject *self, bool follow_symlinks, unsigned char type)
{
    int result = entry_has_type((entry_object *)self, follow_symlinks, type);
    return result < 0 ? NULL : bool_from(result);
}

#define FOLLOW_SIGNATURE(PARAM, MARK) MARK(/) MARK(*) PARAM(truth, follow_symlinks, True)
#define DirEntry_is_dir_signature FOLLOW_SIGNATURE
BUILTIN_METHOD(DirEntry, is_dir, "Tell whether the entry is a folder.")
{
    return entry_test(self, args.follow_symlinks, DT_DIR);
}
#define DirEntry_is_file_signature FOLLOW_SIGNATURE
BUILTIN_METHOD(DirEntry, is_file, "Tell whether the entry is a regular file.")
{
    return entry_test(self, args.follow_symlinks, DT_REG);
}
#define DirEntry_stat_signature FOLLOW_SIGNATURE
BUILTIN_METHOD(DirEntry, stat, "Return the entry's status, which is read only once.")
{
    return entry_status((entry_object *)self, args.follow_symlinks);
}
BUILTIN_METHOD_NOARGS(DirEntry, is_symlink, "Tell whether the entry is a symbolic link.")
{
    return entry_test(self, false, DT_LNK);
}
BUILTIN_METHOD_NOARGS(DirEntry, is_junction, "Return False: only Windows has junctions.") { return Py_False; }
BUILTIN_METHOD_NOARGS(DirEntry, inode, "Return the entry's inode number.")
{
    return PyLong_FromUnsignedLong(((entry_object *)self)->inode);
}
BUILTIN_METHOD_NOARGS(DirEntry, __fspath__, "Return the entry's path.")
{
    return Py_NewRef(((entry_object *)self)->path);
}

static PyObject *entry_repr(PyObject *self)
{
    return PyUnicode_FromFormat("<DirEntry %R>", ((entry_object *)self)->name);
}

static PyMethodDef entry_methods[] = {
    BUILTIN_ROW(DirEntry, is_dir),
    BUILTIN_ROW(DirEntry, is_file),
    BUILTIN_ROW(DirEntry, stat),
    BUILTIN_ROW(DirEntry, is_symlink),
    BUILTIN_ROW(DirEntry, is_junction),
    BUILTIN_ROW(DirEntry, inode),
    BUILTIN_ROW(DirEntry, __fspath__),
    CLASS_GETITEM_ROW,
    {0},
};
static PyMemberDef entry_members[] = {
    {"name", Py_T_OBJECT_EX, offsetof(entry_object, name), Py_READONLY},
    {"path", Py_T_OBJECT_EX, offsetof(entry_object, path), Py_READONLY},
    {0},
};

static PyTypeObject entry_type = {
    TYPE_HEAD("posix.DirEntry", entry_object),
    .tp_dealloc = entry_dealloc,
    .tp_repr = entry_repr,
    .tp_methods = entry_methods,
    .tp_members = entry_members,
};

typedef struct {
    PyObject_HEAD
    DIR *folder;
    PyObject *path;   /* as given, for errors; NULL for the default */
    PyObject *prefix; /* what goes before each name; NULL if the folder came as a descriptor */
    int dir_fd;
    bool is_reading; /* another thread must not close the folder meanwhile */
    bool is_closed;
} scanner_object;

static void scanner_close(scanner_object *self)
{
    self->is_closed = true;
    if (self->folder && !self->is_reading) {
        close_folder(self->folder, !self->prefix);
        self->folder = NULL;
    }
}

static PyObject *entry_new(scanner_object *scanner, const struct dirent *found)
{
    OWNED entry_object *entry = (entry_object *)PyType_GenericAlloc(&entry_type, 0);
    if (!entry || !(entry->name = path_result(scanner->prefix && PyBytes_Check(scanner->prefix), found->d_name, -1)))
        return NULL;
    entry->inode = found->d_ino;
    entry->type = found->d_type;
    entry->dir_fd = scanner->dir_fd;
    entry->path = scanner->prefix ? PySequence_Concat(scanner->prefix, entry->name) : Py_NewRef(entry->name);
    return entry->path ? ref_take(&entry) : NULL;
}

static PyObject *scanner_next(PyObject *object)
{
    scanner_object *self = (scanner_object *)object;
    while (self->is_reading)
        BLOCKING(sched_yield());
    if (self->is_closed)
        return NULL;
    self->is_reading = true;
    struct dirent *found = BLOCKING(next_entry(self->folder));
    self->is_reading = false;
    PyObject *entry = found   ? entry_new(self, found)
                      : errno ? PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, self->path)
                              : NULL;
    if (!entry || self->is_closed)
        scanner_close(self);
    return entry;
}

static void scanner_finalize(PyObject *self)
{
    if (!((scanner_object *)self)->folder)
        return;
    PyObject *pending = PyErr_GetRaisedException();
    scanner_close((scanner_object *)self);
    if (PyErr_ResourceWarning(self, 1, "unclosed scandir iterator %R", self) < 0)
        PyErr_FormatUnraisable("Exception ignored while finalizing scandir iterator %R", self);
    PyErr_SetRaisedException(pending);
}

static void scanner_dealloc(PyObject *self)
{
    if (PyObject_CallFinalizerFromDealloc(self) < 0)
        return;
    Py_XDECREF(((scanner_object *)self)->path);
    Py_XDECREF(((scanner_object *)self)->prefix);
    PyObject_Free(self);
}

BUILTIN_METHOD_NOARGS(ScandirIterator, __enter__, "Return the iterator.") { return Py_NewRef(self); }

BUILTIN_METHOD_NOARGS(ScandirIterator, close, "Close the folder.")
{
    scanner_close((scanner_object *)self);
    return Py_None;
}

BUILTIN_METHOD_RAW(ScandirIterator, __exit__, "*exc_info", "Close the folder.")
{
    return builtin_ScandirIterator_close_entry(self, NULL);
}

static PyMethodDef scanner_methods[] = {
    BUILTIN_ROW(ScandirIterator, __enter__),
    BUILTIN_ROW(ScandirIterator, close),
    BUILTIN_ROW(ScandirIterator, __exit__),
    {0},
};

static PyTypeObject scanner_type = {
    TYPE_HEAD("posix.ScandirIterator", scanner_object),
    .tp_dealloc = scanner_dealloc,
    .tp_finalize = scanner_finalize,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = scanner_next,
    .tp_methods = scanner_methods,
};

#define posix_scandir_signature FOLDER_SIGNATURE
BUILTIN_FUNCTION(posix, scandir, "Return an iterator over the entries of a folder.")
{
    OWNED scanner_object *scanner =
        PyType_Ready(&scanner_type) < 0 ? NULL : (scanner_object *)PyType_GenericAlloc(&scanner_type, 0);
    if (!scanner)
        return NULL;
    scanner->path = Py_XNewRef(args.path.object);
    scanner->dir_fd = args.path.is_fd ? args.path.fd : AT_FDCWD;
    if (!args.path.is_fd) {
        const char *text = args.path.text ?: ".";
        OWNED PyObject *prefix = PyBytes_FromFormat("%s%s", text, *text && text[strlen(text) - 1] == '/' ? "" : "/");
        if (!prefix || !(scanner->prefix = path_result(path_is_bytes(&args.path), PyBytes_AS_STRING(prefix), -1)))
            return NULL;
    }
    return (scanner->folder = open_folder("os.scandir", &args.path)) ? ref_take(&scanner) : NULL;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(posix, listdir),
    BUILTIN_ROW(posix, scandir),
    {0},
};

int posix_add_directories(PyObject *module)
{
    return PyModule_AddType(module, &entry_type) < 0 ? -1 : PyModule_AddFunctions(module, functions);
}
