/* modules/posix/paths.c: making, moving and removing names in the file system, and the arithmetic of paths. */
#include "modules/posix/posix.h"

#include <sys/sysmacros.h>

#define PATH_SIGNATURE(PARAM, MARK) MARK(/) PARAM(path, path)
#define PATH_AT_SIGNATURE(PARAM, MARK) MARK(/) PARAM(path, path) MARK(*) DIR_FD(PARAM, dir_fd)
#define TWO_PATHS_SIGNATURE(PARAM, MARK) \
    MARK(/)                              \
    PARAM(path, src)                     \
    PARAM(path, dst)                     \
    MARK(*)                              \
    DIR_FD(PARAM, src_dir_fd)            \
    DIR_FD(PARAM, dst_dir_fd)

static PyObject *two_paths_none(int result, const os_path *source, const os_path *target)
{
    return result < 0 ? PyErr_SetFromErrnoWithFilenameObjects(PyExc_OSError, source->object, target->object) : Py_None;
}

#define posix_chdir_signature(PARAM, MARK) MARK(/) PARAM(path_or_fd, path)
BUILTIN_FUNCTION(posix, chdir, "Change the current folder.")
{
    if (AUDIT("os.chdir", "(O)", args.path.object) < 0)
        return NULL;
    return path_none(BLOCKING(args.path.is_fd ? fchdir(args.path.fd) : chdir(args.path.text)), &args.path);
}

#define posix_fchdir_signature(PARAM, MARK) MARK(/) PARAM(file, fd)
BUILTIN_FUNCTION(posix, fchdir, "Change the current folder to an open one.")
{
    return AUDIT("os.chdir", "(i)", args.fd) < 0 ? NULL : os_none(RETRYING(fchdir(args.fd)));
}

#define posix_chroot_signature PATH_SIGNATURE
BUILTIN_FUNCTION(posix, chroot, "Change the root folder of this process.")
{
    return path_none(BLOCKING(chroot(args.path.text)), &args.path);
}

static PyObject *current_folder(bool as_bytes)
{
    char room[PATH_MAX], *path = BLOCKING(getcwd(room, sizeof room) ?: getcwd(NULL, 0));
    PyObject *result = path ? path_result(as_bytes, path, -1) : os_error();
    if (path != room)
        free(path);
    return result;
}

BUILTIN_FUNCTION_NOARGS(posix, getcwd, "Return the current folder.") { return current_folder(false); }
BUILTIN_FUNCTION_NOARGS(posix, getcwdb, "Return the current folder as bytes.") { return current_folder(true); }

#define posix_mkdir_signature(PARAM, MARK) MARK(/) PARAM(path, path) PARAM(int, mode, 511) MARK(*) DIR_FD(PARAM, dir_fd)
BUILTIN_FUNCTION(posix, mkdir, "Make a folder.")
{
    if (AUDIT("os.mkdir", "Oii", args.path.object, args.mode, audited_dir_fd(args.dir_fd)) < 0)
        return NULL;
    return path_none(BLOCKING(mkdirat(args.dir_fd, args.path.text, (mode_t)args.mode)), &args.path);
}

static PyObject *remove_name(const char *event, const os_path *path, int dir_fd, int flags)
{
    return AUDIT(event, "Oi", path->object, audited_dir_fd(dir_fd)) < 0
               ? NULL
               : path_none(BLOCKING(unlinkat(dir_fd, path->text, flags)), path);
}

#define posix_rmdir_signature PATH_AT_SIGNATURE
BUILTIN_FUNCTION(posix, rmdir, "Remove an empty folder.")
{
    return remove_name("os.rmdir", &args.path, args.dir_fd, AT_REMOVEDIR);
}
#define posix_unlink_signature PATH_AT_SIGNATURE
BUILTIN_FUNCTION(posix, unlink, "Remove a file.") { return remove_name("os.remove", &args.path, args.dir_fd, 0); }
#define posix_remove_signature PATH_AT_SIGNATURE
BUILTIN_FUNCTION(posix, remove, "Remove a file.") { return remove_name("os.remove", &args.path, args.dir_fd, 0); }

static PyObject *move(const os_path *source, const os_path *target, int source_dir, int target_dir)
{
    if (AUDIT("os.rename", "OOii", source->object, target->object, audited_dir_fd(source_dir),
              audited_dir_fd(target_dir)) < 0)
        return NULL;
    return two_paths_none(BLOCKING(renameat(source_dir, source->text, target_dir, target->text)), source, target);
}

#define posix_rename_signature TWO_PATHS_SIGNATURE
BUILTIN_FUNCTION(posix, rename, "Give a file or folder another name.")
{
    return move(&args.src, &args.dst, args.src_dir_fd, args.dst_dir_fd);
}
#define posix_replace_signature TWO_PATHS_SIGNATURE
BUILTIN_FUNCTION(posix, replace, "Give a file or folder another name, replacing whatever has it.")
{
    return move(&args.src, &args.dst, args.src_dir_fd, args.dst_dir_fd);
}

#define posix_link_signature(PARAM, MARK) TWO_PATHS_SIGNATURE(PARAM, MARK) PARAM(truth, follow_symlinks, True)
BUILTIN_FUNCTION(posix, link, "Make a hard link.")
{
    if (AUDIT("os.link", "OOii", args.src.object, args.dst.object, audited_dir_fd(args.src_dir_fd),
              audited_dir_fd(args.dst_dir_fd)) < 0)
        return NULL;
    int flags = args.follow_symlinks ? AT_SYMLINK_FOLLOW : 0;
    return two_paths_none(BLOCKING(linkat(args.src_dir_fd, args.src.text, args.dst_dir_fd, args.dst.text, flags)),
                          &args.src, &args.dst);
}

#define posix_symlink_signature(PARAM, MARK) \
    MARK(/)                                  \
    PARAM(path, src)                         \
    PARAM(path, dst)                         \
    PARAM(truth, target_is_directory, False) \
    MARK(*)                                  \
    DIR_FD(PARAM, dir_fd)
BUILTIN_FUNCTION(posix, symlink, "Make a symbolic link named dst that points to src.")
{
    if (AUDIT("os.symlink", "OOi", args.src.object, args.dst.object, audited_dir_fd(args.dir_fd)) < 0)
        return NULL;
    return two_paths_none(BLOCKING(symlinkat(args.src.text, args.dir_fd, args.dst.text)), &args.src, &args.dst);
}

#define posix_readlink_signature PATH_AT_SIGNATURE
BUILTIN_FUNCTION(posix, readlink, "Return what a symbolic link points to.")
{
    char target[PATH_MAX];
    ssize_t length = BLOCKING(readlinkat(args.dir_fd, args.path.text, target, sizeof target));
    return length < 0 ? path_error(&args.path) : path_result(path_is_bytes(&args.path), target, length);
}

#define posix_truncate_signature(PARAM, MARK) MARK(/) PARAM(path_or_fd, path) PARAM(long, length)
BUILTIN_FUNCTION(posix, truncate, "Cut or extend a file to the given length.")
{
    if (AUDIT("os.truncate", "Ol", args.path.object, args.length) < 0)
        return NULL;
    return path_none(
        RETRYING(args.path.is_fd ? ftruncate(args.path.fd, args.length) : truncate(args.path.text, args.length)),
        &args.path);
}

#define posix_mkfifo_signature(PARAM, MARK) \
    MARK(/)                                 \
    PARAM(path, path)                       \
    PARAM(int, mode, 438)                   \
    MARK(*)                                 \
    DIR_FD(PARAM, dir_fd)
BUILTIN_FUNCTION(posix, mkfifo, "Make a named pipe.")
{
    return os_none(RETRYING(mkfifoat(args.dir_fd, args.path.text, (mode_t)args.mode)));
}

#define posix_mknod_signature(PARAM, MARK) \
    MARK(/)                                \
    PARAM(path, path)                      \
    PARAM(int, mode, 384)                  \
    PARAM(device, device, 0)               \
    MARK(*)                                \
    DIR_FD(PARAM, dir_fd)
BUILTIN_FUNCTION(posix, mknod, "Make a file, device file or named pipe.")
{
    return os_none(RETRYING(mknodat(args.dir_fd, args.path.text, (mode_t)args.mode, args.device)));
}

#define DEVICE_SIGNATURE(PARAM, MARK) PARAM(device, device) MARK(/)
#define posix_major_signature DEVICE_SIGNATURE
BUILTIN_FUNCTION(posix, major, "Return the major part of a device number.")
{
    return PyLong_FromLong(id_value(major(args.device)));
}
#define posix_minor_signature DEVICE_SIGNATURE
BUILTIN_FUNCTION(posix, minor, "Return the minor part of a device number.")
{
    return PyLong_FromLong(id_value(minor(args.device)));
}

#define posix_makedev_signature(PARAM, MARK) PARAM(device, major) PARAM(device, minor) MARK(/)
BUILTIN_FUNCTION(posix, makedev, "Make a device number from its two parts.")
{
    if (args.major + 1 > (dev_t)UINT_MAX + 1 || args.minor + 1 > (dev_t)UINT_MAX + 1)
        return PyErr_Format(PyExc_OverflowError, "Python int too large to convert to C unsigned int");
    dev_t device = makedev((unsigned)args.major, (unsigned)args.minor);
    return device == (dev_t)-1 ? PyLong_FromLong(-1) : PyLong_FromUnsignedLong(device);
}

#define posix_fspath_signature(PARAM, MARK) MARK(/) PARAM(object, path)
BUILTIN_FUNCTION(posix, fspath, "Return the str or bytes that a path object stands for.")
{
    return PyOS_FSPath(args.path);
}

/* Path arithmetic works on the code units of either type. */

typedef struct {
    const void *data;
    Py_ssize_t length;
    int kind;
} path_units;

static path_units units_of(PyObject *path)
{
    return PyBytes_Check(path) ? (path_units){PyBytes_AS_STRING(path), PyBytes_GET_SIZE(path), 1}
                               : (path_units){PyUnicode_DATA(path), PyUnicode_GET_LENGTH(path), PyUnicode_KIND(path)};
}

/* Past the end, a path reads as slashes. */
static Py_UCS4 unit_at(path_units units, Py_ssize_t at)
{
    return at < units.length ? PyUnicode_READ(units.kind, units.data, at) : '/';
}

static PyObject *same_type(PyObject *path, int kind, const void *data, Py_ssize_t length)
{
    return PyBytes_Check(path) ? PyBytes_FromStringAndSize(data, length)
                               : PyUnicode_FromKindAndData(kind, data, length);
}

/* Exactly two leading slashes are a root of their own; more count as one. */
static Py_ssize_t root_length(path_units units)
{
    Py_ssize_t slashes = 0;
    while (slashes < Py_MIN(units.length, 3) && unit_at(units, slashes) == '/')
        slashes++;
    return slashes == 3 ? 1 : slashes;
}

#define posix__path_splitroot_ex_signature(PARAM, MARK) MARK(/) PARAM(object, p)
BUILTIN_FUNCTION(posix, _path_splitroot_ex, "Split a path into its drive, which is empty, its root and the rest.")
{
    OWNED PyObject *path = PyOS_FSPath(args.p);
    if (!path)
        return NULL;
    path_units units = units_of(path);
    Py_ssize_t root = root_length(units);
    return Py_BuildValue(
        "(NNN)", same_type(path, 1, "", 0), same_type(path, 1, "//", root),
        same_type(path, units.kind, (const char *)units.data + root * units.kind, units.length - root));
}

#define posix__path_normpath_signature(PARAM, MARK) MARK(/) PARAM(object, path)
BUILTIN_FUNCTION(posix, _path_normpath, "Remove the repeated slashes, and the . and .. parts, of a path.")
{
    OWNED PyObject *path = PyOS_FSPath(args.path);
    if (!path)
        return NULL;
    path_units in = units_of(path);
    char *out = PyMem_Malloc((size_t)(in.length + 1) * (size_t)in.kind);
    if (!out)
        return PyErr_NoMemory();
    /* Nothing before `fixed` can be taken back: it is the root, or leading .. parts. */
    Py_ssize_t root = root_length(in), fixed = root, length = root;
    memcpy(out, in.data, (size_t)(root * in.kind));
    for (Py_ssize_t start = root, end; start < in.length; start = end + 1) {
        for (end = start; unit_at(in, end) != '/';)
            end++;
        Py_ssize_t size = end - start;
        bool all_dots = size <= 2 && (size == 0 || (unit_at(in, start) == '.' && unit_at(in, end - 1) == '.'));
        if (all_dots && size == 2 && length > fixed) {
            while (--length > fixed && PyUnicode_READ(in.kind, out, length) != '/')
                continue;
        } else if (!all_dots || (size == 2 && !root)) {
            if (length > root)
                PyUnicode_WRITE(in.kind, out, length++, '/');
            memcpy(out + length * in.kind, (const char *)in.data + start * in.kind, (size_t)(size * in.kind));
            length += size;
            fixed = all_dots ? length : fixed;
        }
    }
    PyObject *result = !length                                             ? same_type(path, 1, ".", 1)
                       : length == in.length && PyUnicode_CheckExact(path) ? Py_NewRef(path)
                                                                           : same_type(path, in.kind, out, length);
    PyMem_Free(out);
    return result;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(posix, chdir),          BUILTIN_ROW(posix, fchdir),
    BUILTIN_ROW(posix, chroot),         BUILTIN_ROW(posix, getcwd),
    BUILTIN_ROW(posix, getcwdb),        BUILTIN_ROW(posix, mkdir),
    BUILTIN_ROW(posix, rmdir),          BUILTIN_ROW(posix, unlink),
    BUILTIN_ROW(posix, remove),         BUILTIN_ROW(posix, rename),
    BUILTIN_ROW(posix, replace),        BUILTIN_ROW(posix, link),
    BUILTIN_ROW(posix, symlink),        BUILTIN_ROW(posix, readlink),
    BUILTIN_ROW(posix, truncate),       BUILTIN_ROW(posix, mkfifo),
    BUILTIN_ROW(posix, mknod),          BUILTIN_ROW(posix, major),
    BUILTIN_ROW(posix, minor),          BUILTIN_ROW(posix, makedev),
    BUILTIN_ROW(posix, fspath),         BUILTIN_ROW(posix, _path_splitroot_ex),
    BUILTIN_ROW(posix, _path_normpath), {0},
};

int posix_add_paths(PyObject *module) { return PyModule_AddFunctions(module, functions); }
