/* modules/pickle/load.c: the stack machine that runs a pickle.
 *
 * Input is read from a window, `at` to `end`: the whole pickle if it is in memory, else what the file last gave. A
 * file with peek() is looked ahead in, and only what was used is then read, so it ends up just past the pickle.
 */
#include "modules/pickle/pickle.h"
#include "runtime/runtime.h"
#include "types/dict/table.h"

#define REFUSE(...) error_format(pickle.unpickling_error, __VA_ARGS__)

static int refuse_truncated(void) { return REFUSE("pickle data was truncated"); }

/* Input. */

static PyObject *call_with_size(PyObject *function, Py_ssize_t size)
{
    OWNED PyObject *argument = int_from_int64(size);
    return argument ? call_vector(function, &argument, 1, NULL) : NULL;
}

/* Reads what has been used of a window that was only peeked at. */
static int settle(unpickler *self)
{
    Py_ssize_t used = self->peeked ? self->at - self->peeked : 0;
    if (self->peeked)
        self->peeked = self->at = self->end = NULL;
    OWNED PyObject *skipped = used ? call_with_size(self->read, used) : Py_None;
    return skipped ? 0 : -1;
}

/* Consumes `data`, which may be NULL. */
static int set_window(unpickler *self, PyObject *data)
{
    OWNED PyObject *given = data;
    PyObject *chunk =
        !given ? NULL
        : PyObject_CheckBuffer(given)
            ? PyBytes_FromObject(given)
            : PyErr_Format(PyExc_TypeError, "a bytes-like object is required, not '%.100s'", Py_TYPE(given)->tp_name);
    if (!chunk)
        return -1;
    Py_XSETREF(self->chunk, chunk);
    self->at = PyBytes_AS_STRING(chunk);
    self->end = self->at + Py_SIZE(chunk);
    return poll_signals();
}

/* Returns 1 once the window holds `size` bytes, 0 if the input is too short, or -1. */
NOINLINE static int refill(unpickler *self, size_t size)
{
    enum { LOOK_AHEAD = 128 * 1024 };
    if (!self->read || (!self->peeked && self->at != self->end))
        return 0;
    if (settle(self) < 0)
        return -1;
    if (self->peek && size < LOOK_AHEAD) {
        if (set_window(self, call_with_size(self->peek, LOOK_AHEAD)) < 0 && !error_discard(PyExc_NotImplementedError))
            return -1;
        if ((size_t)(self->end - self->at) >= size) {
            self->peeked = self->at;
            return 1;
        }
    }
    return set_window(self, call_with_size(self->read, (Py_ssize_t)size)) < 0 ? -1
                                                                              : (size_t)(self->end - self->at) >= size;
}

/* The next `size` bytes, or NULL. */
ALWAYS_INLINE const char *take(unpickler *self, size_t size)
{
    if (UNLIKELY((size_t)(self->end - self->at) < size)) {
        int status = size > PY_SSIZE_T_MAX
                         ? error_format(PyExc_OverflowError, "pickle data exceeds system's maximum size of %zd bytes",
                                        PY_SSIZE_T_MAX)
                         : refill(self, size);
        if (status <= 0)
            return status ? NULL : (refuse_truncated(), NULL);
    }
    self->at += size;
    return self->at - size;
}

ALWAYS_INLINE int take_number(unpickler *self, int size, uint64_t *number)
{
    const char *bytes = take(self, size);
    uint64_t value = 0;
    if (LIKELY(bytes))
        memcpy(&value, bytes, size);
    *number = value;
    return bytes ? 0 : -1;
}

/* Reads a size in `width` bytes and then that many more. `signed_name` names an opcode whose size can be negative. */
ALWAYS_INLINE int take_sized(unpickler *self, int width, const char *signed_name, text_view *out)
{
    uint64_t size;
    if (take_number(self, width, &size) < 0)
        return -1;
    if (signed_name && size > INT32_MAX)
        return REFUSE("%s pickle has negative byte count", signed_name);
    *out = bytes_view(take(self, size), (Py_ssize_t)size);
    return out->data ? 0 : -1;
}

/* The next line without its end, as a bytes. It must hold `least` bytes. */
static PyObject *take_line(unpickler *self, Py_ssize_t least)
{
    const char *end = self->at == self->end ? NULL : memchr(self->at, '\n', self->end - self->at);
    if (!end && self->read) {
        if (settle(self) < 0 || set_window(self, PyObject_CallNoArgs(self->read_line)) < 0)
            return NULL;
        end = memchr(self->at, '\n', self->end - self->at);
    }
    if (!end || end - self->at < least)
        return refuse_truncated(), NULL;
    const char *start = self->at;
    self->at = end + 1;
    return PyBytes_FromStringAndSize(start, end - start);
}

static PyObject *take_line_as_str(unpickler *self, const char *encoding, Py_ssize_t least)
{
    OWNED PyObject *line = take_line(self, least);
    return line ? PyUnicode_Decode(PyBytes_AS_STRING(line), Py_SIZE(line), encoding, NULL) : NULL;
}

/* The stack. */

/* Consumes `object`, which is NULL if making it failed. */
ALWAYS_INLINE int push(unpickler *self, PyObject *object)
{
    if (LIKELY(object && vector_push(&self->stack, object)))
        return 0;
    if (object) {
        Py_DECREF(object);
        PyErr_NoMemory();
    }
    return -1;
}

/* The address of the top `count` objects, or NULL if there are not so many since the latest mark. */
ALWAYS_INLINE PyObject **top(unpickler *self, size_t count)
{
    if (LIKELY(self->stack.count - self->floor >= count))
        return self->stack.items + self->stack.count - count;
    REFUSE(self->marks.count ? "unexpected MARK found" : "unpickling stack underflow");
    return NULL;
}

ALWAYS_INLINE void drop(unpickler *self, size_t count)
{
    while (count--)
        Py_DECREF(vector_pop(&self->stack));
}

/* Puts `result`, which may be NULL, in place of the top `count` objects. */
static int replace_top(unpickler *self, size_t count, PyObject *result)
{
    drop(self, count);
    return push(self, result);
}

/* Removes the latest mark, and returns how many objects came after it, or -1. */
static Py_ssize_t pop_mark(unpickler *self)
{
    if (!self->marks.count)
        return REFUSE("could not find MARK");
    size_t count = self->stack.count - vector_pop(&self->marks);
    self->floor = self->marks.count ? vector_last(&self->marks) : 0;
    return (Py_ssize_t)count;
}

/* Moves the top `count` objects, which may be -1 after a failure, into a tuple. */
static PyObject *pop_tuple(unpickler *self, Py_ssize_t count)
{
    PyObject **items = count < 0 ? NULL : top(self, count);
    self->stack.count -= items ? count : 0;
    return items ? tuple_from_array_steal(items, count) : NULL;
}

/* The memo. */

int unpickler_remember(unpickler *self, size_t index, PyObject *object)
{
    enum { LARGEST_GAP = 1024 };
    if (UNLIKELY(self->sparse_memo || index > self->memo_count * 2 + LARGEST_GAP) && index >= self->memo.count) {
        OWNED PyObject *key = PyLong_FromSize_t(index);
        if (!key || (!self->sparse_memo && !(self->sparse_memo = PyDict_New())))
            return -1;
        self->memo_count += !PyDict_Contains(self->sparse_memo, key);
        return PyDict_SetItem(self->sparse_memo, key, object);
    }
    while (self->memo.count <= index) {
        if (!vector_push(&self->memo, NULL))
            return PyErr_NoMemory(), -1;
    }
    self->memo_count += !self->memo.items[index];
    Py_XSETREF(self->memo.items[index], Py_NewRef(object));
    return 0;
}

void unpickler_forget_all(unpickler *self)
{
    object_vector old = self->memo;
    self->memo = (object_vector){0};
    self->memo_count = 0;
    Py_CLEAR(self->sparse_memo);
    refs_release(old.items, (Py_ssize_t)old.count);
    vector_free(&old);
}

ALWAYS_INLINE int put_memo(unpickler *self, size_t index)
{
    PyObject **item = top(self, 1);
    if (LIKELY(item && index == self->memo.count && index < self->memo.capacity && !self->sparse_memo)) {
        self->memo.items[self->memo.count++] = Py_NewRef(*item);
        self->memo_count++;
        return 0;
    }
    return item ? unpickler_remember(self, index, *item) : -1;
}

ALWAYS_INLINE PyObject *get_memo(unpickler *self, size_t index)
{
    if (LIKELY(index < self->memo.count && self->memo.items[index]))
        return Py_NewRef(self->memo.items[index]);
    OWNED PyObject *key = PyLong_FromSize_t(index);
    PyObject *found = NULL;
    if (key && (!self->sparse_memo || PyDict_GetItemRef(self->sparse_memo, key, &found) == 0))
        REFUSE("Memo value not found at index %zd", index);
    return found;
}

/* Values written as text. */

static PyObject *load_text_int(unpickler *self, uint8_t opcode)
{
    OWNED PyObject *line = take_line(self, 1);
    if (!line)
        return NULL;
    const char *text = PyBytes_AS_STRING(line);
    Py_ssize_t size = Py_SIZE(line) - (opcode == OP_LONG && text[Py_SIZE(line) - 1] == 'L');
    if (opcode == OP_INT && size == 2 && text[0] == '0' && (text[1] == '0' || text[1] == '1'))
        return bool_from(text[1] == '1');
    OWNED PyObject *digits = PyUnicode_DecodeLatin1(text, size, NULL);
    return digits ? PyLong_FromUnicodeObject(digits, 10) : NULL;
}

static int load_text_memo(unpickler *self, uint8_t opcode)
{
    OWNED PyObject *number = load_text_int(self, opcode);
    Py_ssize_t index = number ? PyLong_AsSsize_t(number) : -1;
    if (error_occurred())
        return -1;
    if (opcode == OP_GET)
        return push(self, get_memo(self, index));
    return index < 0 ? error_format(PyExc_ValueError, "negative PUT argument") : put_memo(self, index);
}

static PyObject *load_text_float(unpickler *self)
{
    OWNED PyObject *line = take_line(self, 1);
    char *end;
    double value = line ? PyOS_string_to_double(PyBytes_AS_STRING(line), &end, PyExc_OverflowError) : 0;
    if (!line || error_occurred())
        return NULL;
    return end == PyBytes_AS_STRING(line) + Py_SIZE(line)
               ? float_new(value)
               : PyErr_Format(PyExc_ValueError, "could not convert string to float");
}

/* A str of Python 2. */
static PyObject *decode_old_string(unpickler *self, text_view bytes)
{
    if (str_equals_ascii(self->encoding, "bytes"))
        return PyBytes_FromStringAndSize(bytes.data, bytes.length);
    return PyUnicode_Decode(bytes.data, bytes.length, PyUnicode_AsUTF8(self->encoding), PyUnicode_AsUTF8(self->errors));
}

static PyObject *load_quoted_string(unpickler *self)
{
    OWNED PyObject *line = take_line(self, 0);
    if (!line)
        return NULL;
    const char *text = PyBytes_AS_STRING(line);
    if (Py_SIZE(line) < 2 || (*text != '\'' && *text != '"') || text[Py_SIZE(line) - 1] != *text)
        return REFUSE("the STRING opcode argument must be quoted"), NULL;
    OWNED PyObject *bytes = PyBytes_DecodeEscape(text + 1, Py_SIZE(line) - 2, NULL, 0, NULL);
    return bytes ? decode_old_string(self, text_of(bytes)) : NULL;
}

static PyObject *load_text_str(unpickler *self)
{
    OWNED PyObject *line = take_line(self, 0);
    return line ? PyUnicode_DecodeRawUnicodeEscape(PyBytes_AS_STRING(line), Py_SIZE(line), NULL) : NULL;
}

/* Bytes, which are the file's own object if they were read in one piece. */
static PyObject *make_bytes(unpickler *self, text_view data)
{
    if (self->chunk && data.data == PyBytes_AS_STRING(self->chunk) && data.length == Py_SIZE(self->chunk))
        return Py_NewRef(self->chunk);
    return PyBytes_FromStringAndSize(data.data, data.length);
}

/* Containers. */

/* Calls the method `name` of the container with each item. */
static int add_each(PyObject *container, PyObject *name, PyObject *const *items, Py_ssize_t count)
{
    OWNED PyObject *method = PyObject_GetAttr(container, name);
    for (Py_ssize_t i = 0; method && i < count; i++) {
        OWNED PyObject *result = call_vector(method, items + i, 1, NULL);
        if (!result)
            return -1;
    }
    return method ? 0 : -1;
}

static int add_to_list(PyObject *list, PyObject *const *items, Py_ssize_t count)
{
    if (PyList_CheckExact(list) && count == 1)
        return PyList_Append(list, items[0]);
    OWNED PyObject *extend = NULL;
    if (!PyList_CheckExact(list) && PyObject_GetOptionalAttr(list, NAME(extend), &extend) <= 0)
        return error_occurred() ? -1 : add_each(list, NAME(append), items, count);
    OWNED PyObject *added = list_from_array(items, count);
    if (!added || !extend)
        return added ? list_extend(list, added) : -1;
    OWNED PyObject *result = call_vector(extend, &added, 1, NULL);
    return result ? 0 : -1;
}

static int add_to_dict(PyObject *dict, PyObject *const *items, Py_ssize_t count)
{
    if (count % 2)
        return REFUSE("odd number of items for SETITEMS");
    bool is_exact = PyDict_CheckExact(dict);
    if (is_exact && PyUnicode_CheckExact(items[0]) && dict_reserve((PyDictObject *)dict, count / 2, DICT_KEYS_STR) < 0)
        return -1;
    for (Py_ssize_t i = 0; i < count; i += 2) {
        if ((is_exact ? dict_set_steal((PyDictObject *)dict, items[i], Py_NewRef(items[i + 1]))
                      : PyObject_SetItem(dict, items[i], items[i + 1])) < 0)
            return -1;
    }
    return 0;
}

static int add_to_set(PyObject *set, PyObject *const *items, Py_ssize_t count)
{
    if (!PySet_Check(set))
        return add_each(set, NAME(add), items, count);
    for (Py_ssize_t i = 0; i < count; i++) {
        if (PySet_Add(set, items[i]) < 0)
            return -1;
    }
    return 0;
}

/* Moves the top `count` objects, which may be -1 after a failure, into the container below them. */
ALWAYS_INLINE int fill(unpickler *self, Py_ssize_t count, int (*add)(PyObject *, PyObject *const *, Py_ssize_t))
{
    PyObject **items = count < 0 ? NULL : top(self, count + 1);
    if (!items || (count && add(items[0], items + 1, count) < 0))
        return -1;
    drop(self, count);
    return 0;
}

static PyObject *load_marked(unpickler *self, uint8_t opcode)
{
    OWNED PyObject *items = pop_tuple(self, pop_mark(self));
    if (!items || opcode != OP_DICT)
        return !items ? NULL : opcode == OP_LIST ? PySequence_List(items) : PyFrozenSet_New(items);
    if (Py_SIZE(items) % 2)
        return REFUSE("odd number of items for DICT"), NULL;
    return dict_from_pairs(_PyTuple_ITEMS(items), Py_SIZE(items) / 2);
}

/* Objects. */

PyObject *unpickler_find_class(unpickler *self, PyObject *given_module, PyObject *given_name)
{
    OWNED PyObject *module = Py_NewRef(given_module);
    OWNED PyObject *name = Py_NewRef(given_name);
    if (AUDIT("pickle.find_class", "OO", module, name) < 0 ||
        (self->protocol < 3 && self->fixes_imports && pickle_rename(&module, &name, false) < 0))
        return NULL;
    return pickle_find_global(module, name, self->protocol >= 4);
}

static PyObject *find_class(unpickler *self, PyObject *module, PyObject *name)
{
    if (Py_IS_TYPE(self, &unpickler_type) && !self->dict)
        return unpickler_find_class(self, module, name);
    return PyObject_CallMethodObjArgs((PyObject *)self, NAME(find_class), module, name, NULL);
}

static PyObject *load_global(unpickler *self, const char *encoding)
{
    OWNED PyObject *module = take_line_as_str(self, encoding, 1);
    OWNED PyObject *name = module ? take_line_as_str(self, encoding, 1) : NULL;
    return name ? find_class(self, module, name) : NULL;
}

static PyObject *load_extension(unpickler *self, int32_t code)
{
    if (code <= 0)
        return REFUSE("EXT specifies code <= 0"), NULL;
    OWNED PyObject *key = int_from_int64(code);
    OWNED PyObject *found = NULL;
    if (!key || PyDict_GetItemRef(pickle.extension_cache, key, &found))
        return ref_take(&found);
    OWNED PyObject *pair = NULL;
    if (PyDict_GetItemRef(pickle.inverted_registry, key, &pair) <= 0)
        return error_occurred() ? NULL : PyErr_Format(PyExc_ValueError, "unregistered extension code %d", code);
    if (!PyTuple_Check(pair) || Py_SIZE(pair) != 2 || !PyUnicode_Check(PyTuple_GET_ITEM(pair, 0)) ||
        !PyUnicode_Check(PyTuple_GET_ITEM(pair, 1)))
        return PyErr_Format(PyExc_ValueError, "_inverted_registry[%d] isn't a 2-tuple of strings", code);
    found = find_class(self, PyTuple_GET_ITEM(pair, 0), PyTuple_GET_ITEM(pair, 1));
    return !found || PyDict_SetItem(pickle.extension_cache, key, found) < 0 ? NULL : ref_take(&found);
}

/* INST and OBJ, from the days of classic classes. */
static PyObject *load_old_instance(unpickler *self, uint8_t opcode)
{
    Py_ssize_t count = pop_mark(self);
    if (count < 0 || (opcode == OP_OBJ && !count-- &&
                      REFUSE(self->marks.count ? "unexpected MARK found" : "unpickling stack underflow")))
        return NULL;
    OWNED PyObject *arguments = pop_tuple(self, count);
    OWNED PyObject *class = !arguments         ? NULL
                            : opcode == OP_OBJ ? vector_pop(&self->stack)
                                               : load_global(self, "ascii");
    int takes_arguments = !class                          ? -1
                          : count || !PyType_Check(class) ? true
                                                          : PyObject_HasAttrWithError(class, NAME(__getinitargs__));
    if (takes_arguments < 0)
        return NULL;
    return takes_arguments ? PyObject_Call(class, arguments, NULL)
                           : PyObject_CallMethodOneArg(class, NAME(__new__), class);
}

/* `parts` are the class, the arguments and, if `has_keywords`, the keywords. */
static PyObject *new_object(PyObject *const *parts, bool has_keywords)
{
    const char *opcode = has_keywords ? "NEWOBJ_EX" : "NEWOBJ";
    PyTypeObject *class = (PyTypeObject *)parts[0];
    if (!PyType_Check(parts[0]))
        REFUSE("%s class argument must be a type, not %.200s", opcode, Py_TYPE(class)->tp_name);
    else if (!class->tp_new)
        REFUSE("%s class argument '%.200s' doesn't have __new__", opcode, class->tp_name);
    else if (!PyTuple_Check(parts[1]))
        REFUSE("%s args argument must be a tuple, not %.200s", opcode, Py_TYPE(parts[1])->tp_name);
    else if (has_keywords && !PyDict_Check(parts[2]))
        REFUSE("%s kwargs argument must be a dict, not %.200s", opcode, Py_TYPE(parts[2])->tp_name);
    else
        return class->tp_new(class, parts[1], has_keywords ? parts[2] : NULL);
    return NULL;
}

/* Stores attributes as writing to __dict__ would, but without making that dict where it makes no difference. */
static int store_attributes(PyObject *object, PyObject *state)
{
    PyTypeObject *type = Py_TYPE(object);
    PyObject *descriptor = type_lookup(type, NAME(__dict__)), *key, *value;
    bool is_plain = (type->_tp_traits & TYPE_IS_PLAIN) && descriptor && Py_IS_TYPE(descriptor, &PyGetSetDescr_Type);
    OWNED PyObject *dict = NULL;
    if (!is_plain && !(dict = PyObject_GetAttr(object, NAME(__dict__))))
        return -1;
    for (Py_ssize_t position = 0; PyDict_Next(state, &position, &key, &value);) {
        OWNED PyObject *name = Py_NewRef(key);
        OWNED PyObject *held = Py_NewRef(value);
        if (PyUnicode_CheckExact(name) && !str_is_interned(name))
            PyUnicode_InternInPlace(&name);
        if (is_plain && PyUnicode_CheckExact(name) && !type_lookup(Py_TYPE(object), name)) {
            if (PyObject_GenericSetAttr(object, name, held) < 0)
                return -1;
        } else if ((!dict && !(dict = PyObject_GetAttr(object, NAME(__dict__)))) ||
                   PyObject_SetItem(dict, name, held) < 0) {
            return -1;
        }
    }
    return 0;
}

static int build(PyObject *object, PyObject *state)
{
    OWNED PyObject *setter = NULL;
    if (PyObject_GetOptionalAttr(object, NAME(__setstate__), &setter)) {
        OWNED PyObject *result = setter ? call_vector(setter, &state, 1, NULL) : NULL;
        return result ? 0 : -1;
    }
    bool has_slots = PyTuple_Check(state) && Py_SIZE(state) == 2;
    PyObject *attributes = has_slots ? PyTuple_GET_ITEM(state, 0) : state,
             *slots = has_slots ? PyTuple_GET_ITEM(state, 1) : NULL, *key, *value;
    if (attributes != Py_None &&
        (PyDict_Check(attributes) ? store_attributes(object, attributes) : REFUSE("state is not a dictionary")) < 0)
        return -1;
    if (slots && !PyDict_Check(slots))
        return REFUSE("slot state is not a dictionary");
    for (Py_ssize_t position = 0; slots && PyDict_Next(slots, &position, &key, &value);) {
        OWNED PyObject *name = Py_NewRef(key);
        OWNED PyObject *held = Py_NewRef(value);
        if (PyObject_SetAttr(object, name, held) < 0)
            return -1;
    }
    return 0;
}

static PyObject *load_persistent(unpickler *self, PyObject *id)
{
    return PyObject_CallMethodOneArg((PyObject *)self, NAME(persistent_load), id);
}

static PyObject *load_text_persistent(unpickler *self)
{
    OWNED PyObject *id = take_line_as_str(self, "ascii", 0);
    if (!id && error_discard(PyExc_UnicodeDecodeError))
        REFUSE("persistent IDs in protocol 0 must be ASCII strings");
    return id ? load_persistent(self, id) : NULL;
}

static PyObject *next_buffer(unpickler *self)
{
    PyObject *buffer = self->buffers ? PyIter_Next(self->buffers) : NULL;
    if (!buffer && !error_occurred())
        REFUSE(self->buffers ? "not enough out-of-band buffers"
                             : "pickle stream refers to out-of-band data but no *buffers* argument was given");
    return buffer;
}

static PyObject *read_only(PyObject *buffer)
{
    OWNED PyObject *view = PyMemoryView_FromObject(buffer);
    return !view                                     ? NULL
           : PyMemoryView_GET_BUFFER(view)->readonly ? Py_NewRef(buffer)
                                                     : PyObject_CallMethodNoArgs(view, NAME(toreadonly));
}

ALWAYS_INLINE PyObject *decode_short(text_view data)
{
    uint32_t bits = UINT32_MAX;
    const char *text = data.data;
    if (data.length >= 4 && data.length <= 16) {
        uint32_t words[4];
        Py_ssize_t middle = data.length >= 8 ? 4 : 0;
        memcpy(&words[0], text, 4);
        memcpy(&words[1], text + middle, 4);
        memcpy(&words[2], text + data.length - 4 - middle, 4);
        memcpy(&words[3], text + data.length - 4, 4);
        bits = words[0] | words[1] | words[2] | words[3];
    }
    if (bits & 0x80808080)
        return PyUnicode_DecodeUTF8(text, data.length, "surrogatepass");
    PyObject *str = str_alloc_ascii(data.length);
    if (LIKELY(str))
        text_copy_bytes(str_ascii_data(str), text, data.length);
    return str;
}

/* Saves a turn of the loop, after a value that is nearly always memoized. */
ALWAYS_INLINE int memoize_if_next(unpickler *self)
{
    if (self->at == self->end || (uint8_t)*self->at != OP_MEMOIZE)
        return 0;
    self->at++;
    return put_memo(self, self->memo_count);
}

/* Runs any opcode but STOP. */
ALWAYS_INLINE int step(unpickler *self, uint8_t opcode)
{
#define WITH_NUMBER(size, action) (take_number(self, size, &number) < 0 ? -1 : (action))
#define PUSH_SIZED(width, signed_name, value) (take_sized(self, width, signed_name, &data) < 0 ? -1 : push(self, value))
#define COMBINE(count, value) ((items = top(self, count)) ? replace_top(self, count, value) : -1)
#define AS_STR PyUnicode_DecodeUTF8(data.data, data.length, "surrogatepass")
#define AS_INT _PyLong_FromByteArray(data.data, data.length, true, true)
    uint64_t number;
    text_view data = {0};
    PyObject **items;
    switch (opcode) {
    case OP_NONE: return push(self, Py_None);
    case OP_NEWTRUE: return push(self, Py_True);
    case OP_NEWFALSE: return push(self, Py_False);
    case OP_BININT1: return WITH_NUMBER(1, push(self, int_small((int64_t)number)));
    case OP_BININT2: return WITH_NUMBER(2, push(self, int_from_int64((int64_t)number)));
    case OP_BININT: return WITH_NUMBER(4, push(self, int_from_int64((int32_t)number)));
    case OP_LONG1: return PUSH_SIZED(1, NULL, AS_INT);
    case OP_LONG4: return PUSH_SIZED(4, "LONG", AS_INT);
    case OP_INT:
    case OP_LONG: return push(self, load_text_int(self, opcode));
    case OP_FLOAT: return push(self, load_text_float(self));
    case OP_BINFLOAT:
        return WITH_NUMBER(8, push(self, float_new((union {
                                                       uint64_t bits;
                                                       double value;
                                                   }){__builtin_bswap64(number)}
                                                       .value)));
    case OP_SHORT_BINUNICODE: return PUSH_SIZED(1, NULL, decode_short(data)) < 0 ? -1 : memoize_if_next(self);
    case OP_BINUNICODE: return PUSH_SIZED(4, NULL, AS_STR);
    case OP_BINUNICODE8: return PUSH_SIZED(8, NULL, AS_STR);
    case OP_UNICODE: return push(self, load_text_str(self));
    case OP_SHORT_BINBYTES: return PUSH_SIZED(1, NULL, make_bytes(self, data));
    case OP_BINBYTES: return PUSH_SIZED(4, NULL, make_bytes(self, data));
    case OP_BINBYTES8: return PUSH_SIZED(8, NULL, make_bytes(self, data));
    case OP_BYTEARRAY8: return PUSH_SIZED(8, NULL, PyByteArray_FromStringAndSize(data.data, data.length));
    case OP_SHORT_BINSTRING: return PUSH_SIZED(1, NULL, decode_old_string(self, data));
    case OP_BINSTRING: return PUSH_SIZED(4, "BINSTRING", decode_old_string(self, data));
    case OP_STRING: return push(self, load_quoted_string(self));
    case OP_NEXT_BUFFER: return push(self, next_buffer(self));
    case OP_READONLY_BUFFER: return COMBINE(1, read_only(items[0]));

    case OP_EMPTY_TUPLE: return push(self, tuple_empty());
    case OP_TUPLE1 ... OP_TUPLE3: return push(self, pop_tuple(self, opcode - OP_TUPLE1 + 1));
    case OP_TUPLE: return push(self, pop_tuple(self, pop_mark(self)));
    case OP_EMPTY_LIST: return push(self, (PyObject *)list_with_capacity(0));
    case OP_EMPTY_DICT: return push(self, PyDict_New()) < 0 ? -1 : memoize_if_next(self);
    case OP_EMPTY_SET: return push(self, PySet_New(NULL));
    case OP_LIST:
    case OP_DICT:
    case OP_FROZENSET: return push(self, load_marked(self, opcode));
    case OP_APPEND: return fill(self, 1, add_to_list);
    case OP_APPENDS: return fill(self, pop_mark(self), add_to_list);
    case OP_SETITEM: return fill(self, 2, add_to_dict);
    case OP_SETITEMS: return fill(self, pop_mark(self), add_to_dict);
    case OP_ADDITEMS: return fill(self, pop_mark(self), add_to_set);

    case OP_MARK: return vector_push(&self->marks, self->floor = self->stack.count) ? 0 : (PyErr_NoMemory(), -1);
    case OP_DUP: return (items = top(self, 1)) ? push(self, Py_NewRef(items[0])) : -1;
    case OP_POP:
    case OP_POP_MARK: {
        Py_ssize_t count = opcode == OP_POP_MARK || (self->marks.count && self->floor == self->stack.count)
                               ? pop_mark(self)
                           : top(self, 1) ? 1
                                          : -1;
        drop(self, Py_MAX(count, 0));
        return count < 0 ? -1 : 0;
    }
    case OP_MEMOIZE: return put_memo(self, self->memo_count);
    case OP_BINPUT: return WITH_NUMBER(1, put_memo(self, number));
    case OP_LONG_BINPUT: return WITH_NUMBER(4, put_memo(self, number));
    case OP_BINGET: return WITH_NUMBER(1, push(self, get_memo(self, number)));
    case OP_LONG_BINGET: return WITH_NUMBER(4, push(self, get_memo(self, number)));
    case OP_GET:
    case OP_PUT: return load_text_memo(self, opcode);

    case OP_GLOBAL: return push(self, load_global(self, NULL));
    case OP_STACK_GLOBAL:
        return COMBINE(2, PyUnicode_CheckExact(items[0]) && PyUnicode_CheckExact(items[1])
                              ? find_class(self, items[0], items[1])
                              : PyErr_Format(pickle.unpickling_error, "STACK_GLOBAL requires str"));
    case OP_EXT1: return WITH_NUMBER(1, push(self, load_extension(self, (int32_t)number)));
    case OP_EXT2: return WITH_NUMBER(2, push(self, load_extension(self, (int32_t)number)));
    case OP_EXT4: return WITH_NUMBER(4, push(self, load_extension(self, (int32_t)number)));
    case OP_REDUCE: return COMBINE(2, PyObject_CallObject(items[0], items[1]));
    case OP_NEWOBJ: return COMBINE(2, new_object(items, false));
    case OP_NEWOBJ_EX: return COMBINE(3, new_object(items, true));
    case OP_INST:
    case OP_OBJ: return push(self, load_old_instance(self, opcode));
    case OP_BUILD: return COMBINE(2, build(items[0], items[1]) < 0 ? NULL : Py_NewRef(items[0]));
    case OP_BINPERSID: return COMBINE(1, load_persistent(self, items[0]));
    case OP_PERSID: return push(self, load_text_persistent(self));

    case OP_PROTO:
        return WITH_NUMBER(1, (self->protocol = (int)number) > HIGHEST_PROTOCOL
                                  ? error_format(PyExc_ValueError, "unsupported pickle protocol: %d", (int)number)
                                  : 0);
    case OP_FRAME:
        if (take_sized(self, 8, NULL, &data) < 0)
            return -1;
        self->at = data.data;
        return poll_signals();
    }
    bool is_plain = opcode >= ' ' && opcode <= '~' && opcode != '\'' && opcode != '\\';
    return REFUSE(is_plain ? "invalid load key, '%c'." : "invalid load key, '\\x%02x'.", opcode);
}

static PyObject *run(unpickler *self)
{
    for (;;) {
        int status = LIKELY(self->at != self->end) ? 1 : refill(self, 1);
        if (UNLIKELY(status <= 0))
            return status < 0 ? NULL : PyErr_Format(PyExc_EOFError, "Ran out of input");
        uint8_t opcode = (uint8_t)*self->at++;
        if (opcode == OP_STOP)
            return settle(self) == 0 && top(self, 1) ? vector_pop(&self->stack) : NULL;
        if (UNLIKELY(step(self, opcode) < 0))
            return NULL;
    }
}

PyObject *unpickler_load(unpickler *self)
{
    self->protocol = 0;
    self->floor = 0;
    PyObject *result =
        vector_reserve(&self->stack, 32) && vector_reserve(&self->memo, 32) ? run(self) : PyErr_NoMemory();
    drop(self, self->stack.count);
    vector_free(&self->stack);
    vector_free(&self->marks);
    return result;
}
