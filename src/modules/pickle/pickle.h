/* modules/pickle/pickle.h: the pickle format, and what the parts of the _pickle module share. */
#pragma once

#include "base/vector.h"
#include "model/call.h"
#include "model/memo.h"
#include "model/signature.h"
#include "types/codecs/codecs.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/float/float.h"
#include "types/int/int.h"
#include "types/iterator/iterator.h"
#include "types/list/list.h"

enum { HIGHEST_PROTOCOL = 5, DEFAULT_PROTOCOL = 5 };

/* The opcodes, by the names that pickletools documents. */
// clang-format off
enum {
    OP_MARK = '(', OP_STOP = '.', OP_POP = '0', OP_POP_MARK = '1', OP_DUP = '2', OP_FLOAT = 'F', OP_INT = 'I',
    OP_BININT = 'J', OP_BININT1 = 'K', OP_LONG = 'L', OP_BININT2 = 'M', OP_NONE = 'N', OP_PERSID = 'P',
    OP_BINPERSID = 'Q', OP_REDUCE = 'R', OP_STRING = 'S', OP_BINSTRING = 'T', OP_SHORT_BINSTRING = 'U',
    OP_UNICODE = 'V', OP_BINUNICODE = 'X', OP_APPEND = 'a', OP_BUILD = 'b', OP_GLOBAL = 'c', OP_DICT = 'd',
    OP_EMPTY_DICT = '}', OP_APPENDS = 'e', OP_GET = 'g', OP_BINGET = 'h', OP_INST = 'i', OP_LONG_BINGET = 'j',
    OP_LIST = 'l', OP_EMPTY_LIST = ']', OP_OBJ = 'o', OP_PUT = 'p', OP_BINPUT = 'q', OP_LONG_BINPUT = 'r',
    OP_SETITEM = 's', OP_TUPLE = 't', OP_EMPTY_TUPLE = ')', OP_SETITEMS = 'u', OP_BINFLOAT = 'G',
    OP_BINBYTES = 'B', OP_SHORT_BINBYTES = 'C',
    OP_PROTO = 0x80, OP_NEWOBJ, OP_EXT1, OP_EXT2, OP_EXT4, OP_TUPLE1, OP_TUPLE2, OP_TUPLE3, OP_NEWTRUE, OP_NEWFALSE,
    OP_LONG1, OP_LONG4, OP_SHORT_BINUNICODE, OP_BINUNICODE8, OP_BINBYTES8, OP_EMPTY_SET, OP_ADDITEMS, OP_FROZENSET,
    OP_NEWOBJ_EX, OP_STACK_GLOBAL, OP_MEMOIZE, OP_FRAME, OP_BYTEARRAY8, OP_NEXT_BUFFER, OP_READONLY_BUFFER,
};
// clang-format on

/* The exceptions, and the dicts of copyreg. */
typedef struct {
    PyObject *error, *pickling_error, *unpickling_error;
    PyObject *dispatch_table, *extension_registry, *inverted_registry, *extension_cache;
} pickle_globals;
extern pickle_globals pickle;

/* names.c */

/* The name of the module in which `name` is this very object. */
PyObject *pickle_module_of(PyObject *object, PyObject *name);
/* Imports and follows a name, which may have dots if `nested`. */
PyObject *pickle_find_global(PyObject *module_name, PyObject *name, bool nested);
/* Replaces the two names by those of Python 2, or by those of Python 3. */
int pickle_rename(PyObject **module_name, PyObject **name, bool to_python2);

/* Pickling. */

typedef struct {
    PyObject_HEAD
    PyObject *dict, *write, *buffer_callback, *dispatch_table;
    PyObject *persistent_id, *reducer_override; /* only while running */
    int protocol, binary, fast;
    bool fixes_imports, running;
    object_memo memo;
    Py_ssize_t frame_start; /* where the open frame's header is, or -1 */
    text_builder out;
} pickler;

/* Writes a whole pickle. What has not gone to the file, if there is one, stays in self->out. */
int pickler_dump(pickler *self, PyObject *object);

/* Unpickling. */

typedef VECTOR(PyObject *) object_vector;

typedef struct {
    PyObject_HEAD
    PyObject *dict, *read, *read_line, *peek, *buffers, *encoding, *errors;
    PyObject *sparse_memo; /* a dict for indices far past the array, or NULL */
    PyObject *chunk;       /* what `at` points into, when reading a file */
    const char *at, *end;
    const char *peeked; /* if the chunk was only peeked at, its start */
    object_vector stack, memo;
    VECTOR(size_t) marks;
    size_t memo_count, floor; /* the stack below the floor belongs to an outer mark */
    int protocol;
    bool fixes_imports, running;
} unpickler;

PyObject *unpickler_load(unpickler *self);
int unpickler_remember(unpickler *self, size_t index, PyObject *object);
void unpickler_forget_all(unpickler *self);
PyObject *unpickler_find_class(unpickler *self, PyObject *module_name, PyObject *name);
extern PyTypeObject unpickler_type;
