/* modules/pickle/dump.c: writes objects as pickles.
 *
 * From protocol 4 on, a frame is always open: it starts with room for its header, which is filled in, or taken out
 * again, when the frame ends between two objects.
 */
#include "modules/pickle/pickle.h"

enum { BATCH = 1000, FRAME_HEADER = 9, FRAME_LEAST = 4, FRAME_TARGET = 64 * 1024 };

static int save(pickler *self, PyObject *object);

#define REFUSE(...) error_format(pickle.pickling_error, __VA_ARGS__)
/* Gives -1, after saying where in the data the failure was. */
#define FAILED_AT(...) (error_add_note("when serializing " __VA_ARGS__), -1)

/* Output. */

/* An opcode, then `size` bytes of a little-endian operand. */
ALWAYS_INLINE void put_with(pickler *self, uint8_t opcode, uint64_t operand, int size)
{
    if (builder_reserve(&self->out, 1 + sizeof operand, 0)) {
        uint8_t *out = (uint8_t *)self->out.data + self->out.length;
        out[0] = opcode;
        memcpy(out + 1, &operand, sizeof operand);
        self->out.length += 1 + size;
    }
}

ALWAYS_INLINE void put(pickler *self, uint8_t opcode) { builder_add_character(&self->out, opcode); }

static void open_frame(pickler *self)
{
    if (self->protocol >= 4) {
        self->frame_start = self->out.length;
        put_with(self, OP_FRAME, 0, FRAME_HEADER - 1);
    }
}

static void close_frame(pickler *self)
{
    if (self->frame_start >= 0 && !self->out.failed) {
        char *header = (char *)self->out.data + self->frame_start;
        uint64_t size = self->out.length - self->frame_start - FRAME_HEADER;
        if (size >= FRAME_LEAST) {
            memcpy(header + 1, &size, sizeof size);
        } else {
            memmove(header, header + FRAME_HEADER, size);
            self->out.length -= FRAME_HEADER;
        }
    }
    self->frame_start = -1;
}

/* Consumes `data`, which may be NULL. */
static int write_to_file(pickler *self, PyObject *data)
{
    OWNED PyObject *held = data;
    OWNED PyObject *result = held ? call_vector(self->write, &held, 1, NULL) : NULL;
    return result ? 0 : -1;
}

static int flush(pickler *self) { return self->write ? write_to_file(self, builder_finish(&self->out)) : 0; }

NOINLINE static int next_frame(pickler *self)
{
    close_frame(self);
    int status = flush(self);
    open_frame(self);
    return status < 0 ? -1 : poll_signals();
}

static int write_payload(pickler *self, const char *data, Py_ssize_t size, PyObject *whole)
{
    OWNED PyObject *payload = whole ? Py_NewRef(whole) : PyBytes_FromStringAndSize(data, size);
    return !payload || flush(self) < 0 ? -1 : write_to_file(self, ref_take(&payload));
}

/* The opcodes for a size in 1, 4 or 8 bytes; zero where the protocol has none. */
typedef struct {
    uint8_t tiny, normal, huge;
    const char *what;
} sized_opcodes;

/* A large payload goes outside any frame, and straight to the file, as `whole` if that is not NULL. */
ALWAYS_INLINE int put_sized(pickler *self, sized_opcodes opcodes, const char *data, Py_ssize_t size, PyObject *whole)
{
    bool is_large = size >= FRAME_TARGET;
    if (size > UINT32_MAX && self->protocol < 4)
        return error_format(PyExc_OverflowError,
                            "serializing a %s larger than 4 GiB requires pickle protocol 4 or higher", opcodes.what);
    if (is_large)
        close_frame(self);
    if (size <= UINT8_MAX && opcodes.tiny)
        put_with(self, opcodes.tiny, size, 1);
    else if (size <= UINT32_MAX && opcodes.normal)
        put_with(self, opcodes.normal, size, 4);
    else
        put_with(self, opcodes.huge, size, 8);
    if (!is_large || !self->write)
        builder_add_bytes(&self->out, data, size);
    else if (write_payload(self, data, size, whole) < 0)
        return -1;
    if (is_large)
        open_frame(self);
    return 0;
}

/* The memo. */

static int put_index(pickler *self, size_t index, uint8_t as_text, uint8_t as_byte, uint8_t as_word)
{
    if (index > UINT32_MAX && self->binary)
        return REFUSE("memo id too large for LONG_BIN%s", as_text == OP_GET ? "GET" : "PUT");
    if (self->binary)
        put_with(self, index <= UINT8_MAX ? as_byte : as_word, index, index <= UINT8_MAX ? 1 : 4);
    return self->binary ? 0 : builder_add_format(&self->out, "%c%zu\n", as_text, index);
}

static int put_reference(pickler *self, const memo_entry *entry)
{
    return put_index(self, entry->index, OP_GET, OP_BINGET, OP_LONG_BINGET);
}

/* Has the reader remember its latest object. */
ALWAYS_INLINE int memoize(pickler *self, PyObject *object)
{
    if (self->fast)
        return 0;
    size_t index = self->memo.used;
    if (memo_set(&self->memo, object, index) < 0)
        return -1;
    if (self->protocol < 4)
        return put_index(self, index, OP_PUT, OP_BINPUT, OP_LONG_BINPUT);
    put(self, OP_MEMOIZE);
    return 0;
}

/* For an immutable container that turned out to hold itself: drops its `count` parts, and the mark before them if
 * `marked`, in favour of the copy that is in the memo by now. */
static int replace_by_reference(pickler *self, const memo_entry *entry, Py_ssize_t count, bool marked)
{
    builder_add_repeated(&self->out, marked && self->binary ? OP_POP_MARK : OP_POP,
                         marked && self->binary ? 1 : count + marked);
    return put_reference(self, entry);
}

/* Values that hold no others. */

NOINLINE static int save_long_int(pickler *self, PyObject *value)
{
    if (self->protocol < 2) {
        OWNED PyObject *digits = int_format(value, 10, false);
        return digits ? builder_add_format(&self->out, "%c%sL\n", OP_LONG, str_ascii_data(digits)) : -1;
    }
    Py_ssize_t size = _PyLong_NumBits(value) / 8 + 1;
    if (size > INT32_MAX)
        return error_format(PyExc_OverflowError, "int too large to pickle");
    OWNED PyObject *bytes = PyBytes_FromStringAndSize(NULL, size);
    uint8_t *data = bytes ? (uint8_t *)PyBytes_AS_STRING(bytes) : NULL;
    if (!bytes || _PyLong_AsByteArray((PyLongObject *)value, data, size, true, true, true) < 0)
        return -1;
    size -= data[size - 1] == 0xff && data[size - 2] >= 0x80;
    put_with(self, size <= UINT8_MAX ? OP_LONG1 : OP_LONG4, size, size <= UINT8_MAX ? 1 : 4);
    builder_add_bytes(&self->out, data, size);
    return 0;
}

ALWAYS_INLINE int save_int(pickler *self, PyObject *value)
{
    int64_t number;
    if (UNLIKELY(!int_to_int64(value, &number) || number != (int32_t)number))
        return save_long_int(self, value);
    if (!self->binary)
        return builder_add_format(&self->out, "%c%d\n", OP_INT, (int)number);
    int size = (uint64_t)number <= UINT8_MAX ? 1 : (uint64_t)number <= UINT16_MAX ? 2 : 4;
    put_with(self, size == 1 ? OP_BININT1 : size == 2 ? OP_BININT2 : OP_BININT, number, size);
    return 0;
}

static void save_float(pickler *self, double value)
{
    if (self->binary) {
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        put_with(self, OP_BINFLOAT, __builtin_bswap64(bits), sizeof bits);
        return;
    }
    char text[DOUBLE_REPR_SIZE];
    put(self, OP_FLOAT);
    builder_add_bytes(&self->out, text, double_write_repr(text, value));
    put(self, '\n');
}

static int put_str(pickler *self, PyObject *str)
{
    text_view text = str_view(str);
    if (self->binary) {
        OWNED PyObject *encoded = text.ascii ? NULL : utf8_encode(str, "surrogatepass");
        if (!text.ascii && !encoded)
            return -1;
        text = encoded ? text_of(encoded) : text;
        sized_opcodes opcodes = {self->protocol >= 4 ? OP_SHORT_BINUNICODE : 0, OP_BINUNICODE, OP_BINUNICODE8,
                                 "string"};
        return put_sized(self, opcodes, text.data, text.length, encoded);
    }
    put(self, OP_UNICODE);
    for (Py_ssize_t at = 0; at < text.length; at++) {
        Py_UCS4 c = text_at(text, at);
        if (c > 0xff || memchr("\\\n\r\x1a", (int)c, 5))
            builder_add_hex(&self->out, c > 0xffff ? "\\U" : "\\u", c, c > 0xffff ? 8 : 4);
        else
            put(self, (uint8_t)c);
    }
    put(self, '\n');
    return 0;
}

static int save_reduction(pickler *self, PyObject *reduction, PyObject *object);

/* Consumes `reduction`, which is NULL if making it failed. */
static int save_as(pickler *self, PyObject *reduction, PyObject *object)
{
    OWNED PyObject *held = reduction;
    return held ? save_reduction(self, held, object) : -1;
}

/* Saves `object` as a bytes, or as a bytearray, that holds the data. */
static int save_data(pickler *self, PyObject *object, const char *data, Py_ssize_t size, bool is_mutable)
{
    if (self->protocol >= (is_mutable ? 5 : 3)) {
        sized_opcodes opcodes = is_mutable
                                    ? (sized_opcodes){.huge = OP_BYTEARRAY8}
                                    : (sized_opcodes){OP_SHORT_BINBYTES, OP_BINBYTES, OP_BINBYTES8, "bytes object"};
        return put_sized(self, opcodes, data, size, object) < 0 ? -1 : memoize(self, object);
    }
    if (!size || is_mutable)
        return save_as(self, Py_BuildValue(size ? "O(y#)" : "O()", Py_TYPE(object), data, size), object);
    return save_as(self,
                   Py_BuildValue("N(NO)", PyImport_ImportModuleAttrString("codecs", "encode"),
                                 PyUnicode_DecodeLatin1(data, size, NULL), NAME(latin1)),
                   object);
}

static int save_pickle_buffer(pickler *self, PyObject *object)
{
    if (self->protocol < 5)
        return REFUSE("PickleBuffer can only be pickled with protocol >= 5");
    /* The callback may release the PickleBuffer, so this holds the memory too. */
    OWNED PyObject *held = PyMemoryView_FromObject(object);
    const Py_buffer *view = held ? PyMemoryView_GET_BUFFER(held) : NULL;
    if (view && (view->suboffsets || !PyBuffer_IsContiguous(view, 'A')))
        return REFUSE("PickleBuffer can not be pickled when pointing to a non-contiguous buffer");
    OWNED PyObject *answer = !view                   ? NULL
                             : self->buffer_callback ? call_vector(self->buffer_callback, &object, 1, NULL)
                                                     : Py_True;
    int is_in_band = answer ? PyObject_IsTrue(answer) : -1;
    if (is_in_band < 0)
        return -1;
    if (is_in_band)
        return save_data(self, object, view->buf, view->len, !view->readonly);
    put(self, OP_NEXT_BUFFER);
    builder_add_repeated(&self->out, OP_READONLY_BUFFER, view->readonly);
    return 0;
}

/* Containers. */

static int save_tuple(pickler *self, PyObject *tuple)
{
    Py_ssize_t count = Py_SIZE(tuple);
    bool marked = count ? count > 3 || self->protocol < 2 : !self->binary;
    if (marked)
        put(self, OP_MARK);
    for (Py_ssize_t i = 0; i < count; i++) {
        if (save(self, PyTuple_GET_ITEM(tuple, i)) < 0)
            return FAILED_AT("%T item %zd", tuple, i);
    }
    const memo_entry *entry = memo_find(&self->memo, tuple);
    if (entry)
        return replace_by_reference(self, entry, count, marked);
    put(self, marked ? OP_TUPLE : count ? OP_TUPLE1 + (uint8_t)count - 1 : OP_EMPTY_TUPLE);
    return count ? memoize(self, tuple) : 0;
}

ALWAYS_INLINE int save_pair(pickler *self, PyObject *owner, PyObject *borrowed_key, PyObject *borrowed_value)
{
    OWNED PyObject *key = Py_NewRef(borrowed_key);
    OWNED PyObject *value = Py_NewRef(borrowed_value);
    return save(self, key) < 0 ? -1 : save(self, value) < 0 ? FAILED_AT("%T item %R", owner, key) : 0;
}

static int save_item(pickler *self, PyObject *owner, PyObject *item, Py_ssize_t index, bool is_pair)
{
    if (!is_pair)
        return save(self, item) < 0 ? FAILED_AT("%T item %zd", owner, index) : 0;
    if (!PyTuple_Check(item) || Py_SIZE(item) != 2)
        return error_format(PyExc_TypeError, "dict items iterator must return 2-tuples");
    return save_pair(self, owner, PyTuple_GET_ITEM(item, 0), PyTuple_GET_ITEM(item, 1));
}

/* Adds what an iterator yields to the container just written, in batches. A batch of one needs no mark. */
static int save_iterated(pickler *self, PyObject *owner, PyObject *iterator, bool are_pairs)
{
    OWNED PyObject *ahead = NULL;
    for (Py_ssize_t index = 0, in_batch = 0;; index++) {
        OWNED PyObject *item = ref_take(&ahead);
        if (!item && iterator_next(iterator, &item) < 0)
            return -1;
        if (item && !in_batch && self->binary && iterator_next(iterator, &ahead) < 0)
            return -1;
        if (ahead)
            put(self, OP_MARK);
        if (item && save_item(self, owner, item, index, are_pairs) < 0)
            return -1;
        if (item && !in_batch && !ahead) {
            put(self, are_pairs ? OP_SETITEM : OP_APPEND);
            if (self->binary)
                return 0;
        } else if (item ? ++in_batch == BATCH : in_batch) {
            put(self, are_pairs ? OP_SETITEMS : OP_APPENDS);
            in_batch = 0;
        }
        if (!item)
            return 0;
    }
}

/* Around the item at `index` of `count`. */
ALWAYS_INLINE void start_batch(pickler *self, Py_ssize_t index, bool is_batched)
{
    if (is_batched && index % BATCH == 0)
        put(self, OP_MARK);
}

ALWAYS_INLINE void end_batch(pickler *self, Py_ssize_t index, Py_ssize_t count, bool is_batched, uint8_t one,
                             uint8_t many)
{
    if (!is_batched || index % BATCH == BATCH - 1 || index + 1 >= count)
        put(self, is_batched ? many : one);
}

/* CPython follows the last batch of a dict or a set with an empty one if it is full. Equal data gives equal bytes. */
static void end_table(pickler *self, Py_ssize_t count, uint8_t many)
{
    if (self->binary && count && count % BATCH == 0)
        put_with(self, OP_MARK, many, 1);
}

static int start_container(pickler *self, PyObject *object, uint8_t empty, uint8_t from_mark)
{
    if (!self->binary)
        put(self, OP_MARK);
    put(self, self->binary ? empty : from_mark);
    return memoize(self, object);
}

static int save_list(pickler *self, PyObject *list)
{
    if (start_container(self, list, OP_EMPTY_LIST, OP_LIST) < 0)
        return -1;
    bool is_batched = self->binary && Py_SIZE(list) > 1;
    for (Py_ssize_t i = 0; i < Py_SIZE(list); i++) {
        OWNED PyObject *item = Py_NewRef(PyList_GET_ITEM(list, i));
        start_batch(self, i, is_batched);
        if (save(self, item) < 0)
            return FAILED_AT("%T item %zd", list, i);
        end_batch(self, i, Py_SIZE(list), is_batched, OP_APPEND, OP_APPENDS);
    }
    return 0;
}

static int save_dict(pickler *self, PyObject *dict)
{
    if (start_container(self, dict, OP_EMPTY_DICT, OP_DICT) < 0)
        return -1;
    Py_ssize_t count = PyDict_GET_SIZE(dict), position = 0;
    bool is_batched = self->binary && count > 1;
    for (Py_ssize_t i = 0; i < count; i++) {
        start_batch(self, i, is_batched);
        const dict_entry *found = dict_next(dict, &position);
        if (found && save_pair(self, dict, found->key, found->value) < 0)
            return -1;
        if (!found || PyDict_GET_SIZE(dict) != count)
            return error_format(PyExc_RuntimeError, "dictionary changed size during iteration");
        end_batch(self, i, count, is_batched, OP_SETITEM, OP_SETITEMS);
    }
    end_table(self, count, OP_SETITEMS);
    return 0;
}

static int save_set(pickler *self, PyObject *set)
{
    if (self->protocol < 4)
        return save_as(self, Py_BuildValue("O(N)", Py_TYPE(set), PySequence_List(set)), set);
    bool is_frozen = PyFrozenSet_CheckExact(set);
    put(self, is_frozen ? OP_MARK : OP_EMPTY_SET);
    OWNED PyObject *iterator = !is_frozen && memoize(self, set) < 0 ? NULL : PyObject_GetIter(set);
    if (!iterator)
        return -1;
    for (Py_ssize_t i = 0, count = PySet_GET_SIZE(set);; i++) {
        OWNED PyObject *item;
        int status = iterator_next(iterator, &item);
        if (!status)
            break;
        start_batch(self, i, !is_frozen);
        if (status < 0 || save(self, item) < 0)
            return status < 0 ? -1 : FAILED_AT("%T element", set);
        if (!is_frozen)
            end_batch(self, i, count, true, 0, OP_ADDITEMS);
    }
    if (!is_frozen)
        end_table(self, PySet_GET_SIZE(set), OP_ADDITEMS);
    const memo_entry *entry = is_frozen ? memo_find(&self->memo, set) : NULL;
    if (!is_frozen || entry)
        return entry ? replace_by_reference(self, entry, 0, true) : 0;
    put(self, OP_FROZENSET);
    return memoize(self, set);
}

/* Classes and functions. */

static int put_identifier(pickler *self, PyObject *name, const char *sort)
{
    OWNED PyObject *encoded = PyUnicode_AsEncodedString(name, self->protocol == 3 ? "utf-8" : "ascii", NULL);
    if (!encoded && PyErr_ExceptionMatches(PyExc_UnicodeEncodeError)) {
        PyObject *original = PyErr_GetRaisedException();
        REFUSE("can't pickle %s identifier %R using pickle protocol %i", sort, name, self->protocol);
        _PyErr_ChainExceptions1(original);
    }
    if (!encoded)
        return -1;
    builder_add_text(&self->out, text_of(encoded));
    put(self, '\n');
    return 0;
}

/* Before protocol 4, a name with dots becomes calls of getattr. */
static int put_global_as_text(pickler *self, PyObject *module, PyObject *dotted_name)
{
    OWNED PyObject *path = PyUnicode_Split(dotted_name, str_latin1('.'), -1);
    if (!path)
        return -1;
    for (Py_ssize_t i = 1; i < Py_SIZE(path); i++) {
        OWNED PyObject *getattr = PyImport_ImportModuleAttrString("builtins", "getattr");
        if (!getattr || save(self, getattr) < 0)
            return -1;
        builder_add_repeated(&self->out, OP_MARK, self->protocol < 2);
    }
    OWNED PyObject *module_name = Py_NewRef(module);
    OWNED PyObject *name = Py_NewRef(PyList_GET_ITEM(path, 0));
    put(self, OP_GLOBAL);
    if ((self->fixes_imports && pickle_rename(&module_name, &name, true) < 0) ||
        put_identifier(self, module_name, "module") < 0 || put_identifier(self, name, "global") < 0)
        return -1;
    for (Py_ssize_t i = 1; i < Py_SIZE(path); i++) {
        if (save(self, PyList_GET_ITEM(path, i)) < 0)
            return -1;
        put(self, self->protocol < 2 ? OP_TUPLE : OP_TUPLE2);
        put(self, OP_REDUCE);
    }
    return 0;
}

static int put_extension_code(pickler *self, PyObject *code_object)
{
    long code = PyLong_AsLong(code_object);
    if (code <= 0 || code > INT32_MAX)
        return error_occurred() ? -1 : error_format(PyExc_RuntimeError, "extension code %ld is out of range", code);
    int size = code <= UINT8_MAX ? 1 : code <= UINT16_MAX ? 2 : 4;
    put_with(self, OP_EXT1 + (uint8_t)(size / 2), code, size);
    return 0;
}

/* `given_name` may be NULL. */
static int save_global(pickler *self, PyObject *object, PyObject *given_name)
{
    OWNED PyObject *name = Py_XNewRef(given_name);
    if (!name && PyObject_GetOptionalAttr(object, NAME(__qualname__), &name) == 0)
        name = PyObject_GetAttr(object, NAME(__name__));
    OWNED PyObject *module = name ? pickle_module_of(object, name) : NULL;
    if (!module)
        return -1;
    if (self->protocol >= 2 && PyDict_GET_SIZE(pickle.extension_registry)) {
        OWNED PyObject *key = PyTuple_Pack(2, module, name);
        OWNED PyObject *code = NULL;
        if (!key || PyDict_GetItemRef(pickle.extension_registry, key, &code))
            return code ? put_extension_code(self, code) : -1;
    }
    if (self->protocol < 4 ? put_global_as_text(self, module, name) < 0
                           : save(self, module) < 0 || save(self, name) < 0)
        return -1;
    builder_add_repeated(&self->out, OP_STACK_GLOBAL, self->protocol >= 4);
    return memoize(self, object);
}

static int save_type(pickler *self, PyObject *type)
{
    PyObject *const singletons[] = {Py_None, Py_Ellipsis, Py_NotImplemented};
    for (size_t i = 0; i < COUNT_OF(singletons); i++) {
        if (type == (PyObject *)Py_TYPE(singletons[i]))
            return save_as(self, Py_BuildValue("O(O)", &PyType_Type, singletons[i]), type);
    }
    return save_global(self, type, NULL);
}

/* Objects that say how to rebuild them. */

static int check_class(const char *function, PyObject *class, PyObject *object)
{
    if (!PyType_Check(class))
        return REFUSE("first argument to %s() must be a class, not %T", function, class);
    OWNED PyObject *actual = NULL;
    if (PyObject_GetOptionalAttr(object, NAME(__class__), &actual) < 0)
        return -1;
    PyObject *expected = actual ?: (PyObject *)Py_TYPE(object);
    return expected == class ? 0 : REFUSE("first argument to %s() must be %R, not %R", function, expected, class);
}

/* `keywords` may be NULL. */
static int put_new(pickler *self, PyObject *object, PyObject *class, PyObject *arguments, PyObject *keywords)
{
    if (save(self, class) < 0)
        return FAILED_AT("%T class", object);
    if (save(self, arguments) < 0 || (keywords && save(self, keywords) < 0))
        return FAILED_AT("%T __new__ arguments", object);
    put(self, keywords ? OP_NEWOBJ_EX : OP_NEWOBJ);
    return 0;
}

static int put_call(pickler *self, PyObject *object, PyObject *callable, PyObject *arguments)
{
    if (save(self, callable) < 0)
        return FAILED_AT("%T reconstructor", object);
    if (save(self, arguments) < 0)
        return FAILED_AT("%T reconstructor arguments", object);
    put(self, OP_REDUCE);
    return 0;
}

static int put_new_with_keywords(pickler *self, PyObject *object, PyObject *triple)
{
    if (Py_SIZE(triple) != 3)
        return REFUSE("__newobj_ex__ expected 3 arguments, got %zd", Py_SIZE(triple));
    PyObject *class = PyTuple_GET_ITEM(triple, 0), *arguments = PyTuple_GET_ITEM(triple, 1),
             *keywords = PyTuple_GET_ITEM(triple, 2);
    if (check_class("__newobj_ex__", class, object) < 0)
        return -1;
    if (!PyTuple_Check(arguments))
        return REFUSE("second argument to __newobj_ex__() must be a tuple, not %T", arguments);
    if (!PyDict_Check(keywords))
        return REFUSE("third argument to __newobj_ex__() must be a dict, not %T", keywords);
    if (self->protocol >= 4)
        return put_new(self, object, class, arguments, keywords);
    OWNED PyObject *partial = PyImport_ImportModuleAttrString("functools", "partial");
    OWNED PyObject *front = partial ? Py_BuildValue("NO", PyObject_GetAttr(class, NAME(__new__)), class) : NULL;
    OWNED PyObject *all = front ? PySequence_Concat(front, arguments) : NULL;
    OWNED PyObject *callable = all ? PyObject_Call(partial, all, keywords) : NULL;
    return callable ? put_call(self, object, callable, tuple_empty()) : -1;
}

static int put_construction(pickler *self, PyObject *object, PyObject *callable, PyObject *arguments)
{
    OWNED PyObject *name = NULL;
    if (self->protocol >= 2 && PyObject_GetOptionalAttr(callable, NAME(__name__), &name) < 0)
        return -1;
    if (name && PyUnicode_Check(name) && str_equals_ascii(name, "__newobj_ex__"))
        return put_new_with_keywords(self, object, arguments);
    if (!name || !PyUnicode_Check(name) || !str_equals_ascii(name, "__newobj__"))
        return put_call(self, object, callable, arguments);
    if (!Py_SIZE(arguments))
        return REFUSE("__newobj__ expected at least 1 argument, got 0");
    PyObject *class = PyTuple_GET_ITEM(arguments, 0);
    OWNED PyObject *rest = check_class("__newobj__", class, object) < 0
                               ? NULL
                               : tuple_from_array(_PyTuple_ITEMS(arguments) + 1, Py_SIZE(arguments) - 1);
    return rest ? put_new(self, object, class, rest, NULL) : -1;
}

/* `setter` may be NULL. */
static int put_state(pickler *self, PyObject *object, PyObject *state, PyObject *setter)
{
    if (setter && save(self, setter) < 0)
        return FAILED_AT("%T state setter", object);
    if (setter && save(self, object) < 0)
        return -1;
    if (save(self, state) < 0)
        return FAILED_AT("%T state", object);
    if (setter)
        builder_add_bytes(&self->out, (uint8_t[]){OP_TUPLE2, OP_REDUCE, OP_POP}, 3);
    else
        put(self, OP_BUILD);
    return 0;
}

static int save_reduction(pickler *self, PyObject *reduction, PyObject *object)
{
    enum { CALLABLE, ARGUMENTS, STATE, ITEMS, PAIRS, SETTER, PART_COUNT };
#define OF_THE_TUPLE " item of the tuple returned by __reduce__ must be "
    if (!PyTuple_Check(reduction))
        return REFUSE("__reduce__ must return a string or tuple, not %T", reduction);
    if (Py_SIZE(reduction) < 2 || Py_SIZE(reduction) > PART_COUNT)
        return REFUSE("tuple returned by __reduce__ must contain 2 through 6 elements");
    PyObject *parts[PART_COUNT] = {0};
    for (Py_ssize_t i = 0; i < Py_SIZE(reduction); i++)
        parts[i] = i >= STATE && PyTuple_GET_ITEM(reduction, i) == Py_None ? NULL : PyTuple_GET_ITEM(reduction, i);
    if (!PyCallable_Check(parts[CALLABLE]))
        return REFUSE("first" OF_THE_TUPLE "callable, not %T", parts[CALLABLE]);
    if (!PyTuple_Check(parts[ARGUMENTS]))
        return REFUSE("second" OF_THE_TUPLE "a tuple, not %T", parts[ARGUMENTS]);
    for (int i = ITEMS; i <= PAIRS; i++) {
        if (parts[i] && !PyIter_Check(parts[i]))
            return REFUSE("%s" OF_THE_TUPLE "an iterator, not %T", i == ITEMS ? "fourth" : "fifth", parts[i]);
    }
    if (parts[SETTER] && !PyCallable_Check(parts[SETTER]))
        return REFUSE("sixth" OF_THE_TUPLE "callable, not %T", parts[SETTER]);
    if (put_construction(self, object, parts[CALLABLE], parts[ARGUMENTS]) < 0)
        return -1;
    const memo_entry *entry = memo_find(&self->memo, object);
    if ((entry ? replace_by_reference(self, entry, 1, false) : memoize(self, object)) < 0 ||
        (parts[ITEMS] && save_iterated(self, object, parts[ITEMS], false) < 0) ||
        (parts[PAIRS] && save_iterated(self, object, parts[PAIRS], true) < 0))
        return -1;
    return parts[STATE] ? put_state(self, object, parts[STATE], parts[SETTER]) : 0;
}

/* Py_NotImplemented for a class that is to be saved by name. */
static PyObject *reduce(pickler *self, PyObject *object)
{
    OWNED PyObject *reducer = NULL;
    OWNED PyObject *table = Py_NewRef(self->dispatch_table ?: pickle.dispatch_table);
    if (PyMapping_GetOptionalItem(table, (PyObject *)Py_TYPE(object), &reducer))
        return reducer ? call_vector(reducer, &object, 1, NULL) : NULL;
    if (PyType_Check(object))
        return Py_NotImplemented;
    if (PyObject_GetOptionalAttr(object, NAME(__reduce_ex__), &reducer))
        return reducer ? PyObject_CallOneArg(reducer, int_small(self->protocol)) : NULL;
    if (PyObject_GetOptionalAttr(object, NAME(__reduce__), &reducer))
        return reducer ? PyObject_CallNoArgs(reducer) : NULL;
    return PyErr_Format(pickle.pickling_error, "Can't pickle %T object", object);
}

NOINLINE static int save_instance(pickler *self, PyObject *object)
{
    OWNED PyObject *reduction =
        self->reducer_override ? call_vector(self->reducer_override, &object, 1, NULL) : Py_NotImplemented;
    if (reduction == Py_NotImplemented) {
        if (PyType_CheckExact(object) || PyFunction_Check(object))
            return PyFunction_Check(object) ? save_global(self, object, NULL) : save_type(self, object);
        if ((reduction = reduce(self, object)) == Py_NotImplemented && PyType_Check(object))
            return save_global(self, object, NULL);
    }
    if (!reduction || PyUnicode_Check(reduction))
        return reduction ? save_global(self, object, reduction) : -1;
    return save_reduction(self, reduction, object) < 0 ? FAILED_AT("%T object", object) : 0;
}

static int save_by_type(pickler *self, PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    if (type == &PyLong_Type)
        return save_int(self, object);
    if (type == &PyFloat_Type || object == Py_None || type == &PyBool_Type) {
        if (type == &PyFloat_Type)
            save_float(self, PyFloat_AS_DOUBLE(object));
        else if (object == Py_None || self->protocol >= 2)
            put(self, object == Py_None ? OP_NONE : object == Py_True ? OP_NEWTRUE : OP_NEWFALSE);
        else
            builder_add_ascii(&self->out, object == Py_True ? "I01\n" : "I00\n");
        return 0;
    }
    const memo_entry *entry = memo_find(&self->memo, object);
    if (entry)
        return put_reference(self, entry);
    if (type == &PyUnicode_Type)
        return put_str(self, object) < 0 ? -1 : memoize(self, object);
    if (stack_check(" while pickling an object") < 0)
        return -1;
    if (type == &PyDict_Type)
        return save_dict(self, object);
    if (type == &PyList_Type)
        return save_list(self, object);
    if (type == &PyTuple_Type)
        return save_tuple(self, object);
    if (type == &PyBytes_Type || type == &PyByteArray_Type)
        return save_data(self, object, text_of(object).data, Py_SIZE(object), type == &PyByteArray_Type);
    if (type == &PySet_Type || type == &PyFrozenSet_Type)
        return save_set(self, object);
    return type == &PyPickleBuffer_Type ? save_pickle_buffer(self, object) : save_instance(self, object);
}

NOINLINE static int save_unless_persistent(pickler *self, PyObject *object)
{
    OWNED PyObject *id = call_vector(self->persistent_id, &object, 1, NULL);
    if (!id || id == Py_None)
        return id ? save_by_type(self, object) : -1;
    if (self->binary) {
        int status = save_by_type(self, id);
        put(self, OP_BINPERSID);
        return status;
    }
    OWNED PyObject *text = PyObject_Str(id);
    if (!text || !PyUnicode_IS_ASCII(text))
        return text ? REFUSE("persistent IDs in protocol 0 must be ASCII strings") : -1;
    put(self, OP_PERSID);
    builder_add_str(&self->out, text);
    put(self, '\n');
    return 0;
}

NOINLINE static int save_anything(pickler *self, PyObject *object)
{
    if (UNLIKELY(self->frame_start >= 0 && self->out.length - self->frame_start - FRAME_HEADER >= FRAME_TARGET) &&
        next_frame(self) < 0)
        return -1;
    return UNLIKELY(self->persistent_id) ? save_unless_persistent(self, object) : save_by_type(self, object);
}

/* Writes the commonest values, ints and short strs, at once if they fit in the buffer and the frame. */
static int save(pickler *self, PyObject *object)
{
    text_builder *out = &self->out;
    if (self->frame_start < 0 || out->length - self->frame_start >= FRAME_TARGET || self->persistent_id)
        return save_anything(self, object);
    if (PyLong_CheckExact(object))
        return save_int(self, object);
    Py_ssize_t length = PyUnicode_CheckExact(object) && PyUnicode_IS_COMPACT_ASCII(object)
                            ? PyUnicode_GET_LENGTH(object)
                            : PY_SSIZE_T_MAX;
    if (length > UINT8_MAX || out->capacity - out->length < length + 3 || !memo_has_room(&self->memo) || self->fast)
        return save_anything(self, object);
    uint8_t *at = (uint8_t *)out->data + out->length;
    memo_entry *entry = memo_slot(&self->memo, object);
    if (entry->object)
        return put_reference(self, entry);
    *entry = (memo_entry){Py_NewRef(object), self->memo.used++};
    out->length += length + 3;
    at[0] = OP_SHORT_BINUNICODE;
    at[1] = (uint8_t)length;
    at[2 + length] = OP_MEMOIZE;
    text_copy_bytes(at + 2, str_ascii_data(object), length);
    return 0;
}

int pickler_dump(pickler *self, PyObject *object)
{
    builder_release(&self->out);
    builder_init(&self->out, true);
    self->frame_start = -1;
    if (self->protocol >= 2)
        put_with(self, OP_PROTO, self->protocol, 1);
    open_frame(self);
    if (save(self, object) < 0)
        return -1;
    put(self, OP_STOP);
    close_frame(self);
    return flush(self);
}
