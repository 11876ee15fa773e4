/* vm/ops/items.c: handlers that read, write, build and unpack containers. */
#include "model/type.h"
#include "types/array.h"
#include "types/dict/dict.h"
#include "types/list/list.h"
#include "types/str/str.h"
#include "types/tuple.h"
#include "vm/ops/handler.h"
#include "vm/routines/routines.h"

/* The position that `key` names in a sequence of `size` items. False if it is no compact int or is out of range. */
ALWAYS_INLINE bool find_position(PyObject *key, Py_ssize_t size, unsigned form, size_t *position)
{
    if (!(form & FORM_CONSTANT) && UNLIKELY(!PyLong_CheckExact(key)))
        return false;
    if (LIKELY(int_tag(key) < INT_TAG_DIGIT + INT_TAG_NEGATIVE))
        *position = int_digits(key)[0];
    else if (int_tag(key) == INT_TAG_DIGIT + INT_TAG_NEGATIVE)
        *position = size - int_digits(key)[0];
    else
        return false;
    return LIKELY(*position < (size_t)size);
}

ALWAYS_INLINE void release_index(PyObject *key, unsigned form)
{
    if (form & FORM_C_OWNED)
        number_release(key);
}

typedef enum {
    ITEMS_OF_LIST,
    ITEMS_OF_TUPLE,
    ITEMS_OF_STR,
    ITEMS_OF_BYTES,
    ITEMS_OF_BYTEARRAY,
    ITEMS_OF_DOUBLES,
    ITEMS_OF_OTHER
} sequence_kind;

ALWAYS_INLINE bool is_sequence_of(sequence_kind kind, PyObject *object)
{
    switch (kind) {
    case ITEMS_OF_LIST: return PyList_CheckExact(object);
    case ITEMS_OF_TUPLE: return PyTuple_CheckExact(object);
    case ITEMS_OF_STR: return PyUnicode_CheckExact(object) && PyUnicode_IS_COMPACT_ASCII(object);
    case ITEMS_OF_BYTES: return PyBytes_CheckExact(object);
    case ITEMS_OF_BYTEARRAY: return PyByteArray_CheckExact(object);
    case ITEMS_OF_DOUBLES: return Py_IS_TYPE(object, array_type) && ((array_object *)object)->typecode == 'd';
    default: return true;
    }
}

static sequence_kind kind_of_sequence(PyObject *object, PyObject *key)
{
    sequence_kind kind = PyLong_CheckExact(key) ? ITEMS_OF_LIST : ITEMS_OF_OTHER;
    while (!is_sequence_of(kind, object))
        kind++;
    return kind;
}

ALWAYS_INLINE double *doubles_of(PyObject *array) { return (double *)((array_object *)array)->items; }

/* Reading. */

NOINLINE static HANDLER(get_by_protocol)
{
    PyObject *container = operand_b(ip, frame), *key = operand_c(ip, frame, ip->form);
    const PyMappingMethods *methods = Py_TYPE(container)->tp_as_mapping;
    frame->ip = ip;
    PyObject *item = (methods && methods->mp_subscript ? methods->mp_subscript : PyObject_GetItem)(container, key);
    release_operands(ip, frame, ip->form);
    return deliver_checked(ip, frame, ip->form, item);
}

OPERATION(get_by_position, sequence_kind kind)
{
    PyObject *sequence = operand_b(ip, frame), *key = operand_c(ip, frame, form);
    size_t at;
    if (UNLIKELY(!is_sequence_of(kind, sequence)))
        return op_get_item(ip, frame);
    if (!find_position(key, Py_SIZE(sequence), form, &at) ||
        (kind == ITEMS_OF_DOUBLES && (form & FORM_B_OWNED) && sequence->ob_refcnt == 1))
        return get_by_protocol(ip, frame);
    release_index(key, form);
    PyObject *item;
    switch (kind) {
    case ITEMS_OF_LIST: item = Py_NewRef(PyList_GET_ITEM(sequence, at)); break;
    case ITEMS_OF_TUPLE: item = Py_NewRef(PyTuple_GET_ITEM(sequence, at)); break;
    case ITEMS_OF_STR: item = str_latin1(str_ascii_data(sequence)[at]); break;
    case ITEMS_OF_BYTES: item = int_small((uint8_t)PyBytes_AS_STRING(sequence)[at]); break;
    case ITEMS_OF_BYTEARRAY: item = int_small((uint8_t)((PyByteArrayObject *)sequence)->ob_start[at]); break;
    default:
        if (form & FORM_B_OWNED)
            ref_drop(sequence);
        return deliver_float(ip, frame, form, doubles_of(sequence)[at]);
    }
    return deliver_after_b(ip, frame, form, item);
}
VARIANTS(FORMS_BINARY, list_gets, get_by_position, ITEMS_OF_LIST);
VARIANTS(FORMS_BINARY, tuple_gets, get_by_position, ITEMS_OF_TUPLE);
VARIANTS(FORMS_BINARY, str_gets, get_by_position, ITEMS_OF_STR);
VARIANTS(FORMS_BINARY, bytes_gets, get_by_position, ITEMS_OF_BYTES);
VARIANTS(FORMS_BINARY, bytearray_gets, get_by_position, ITEMS_OF_BYTEARRAY);
VARIANTS(FORMS_BINARY, double_gets, get_by_position, ITEMS_OF_DOUBLES);

/* A frame for a special method written in Python, with the container and the key filled in; or NULL. */
ALWAYS_INLINE vm_frame *try_item_method(vm_instruction *ip, vm_frame *frame, PyObject *name, size_t count)
{
    PyObject *function = type_special_function(Py_TYPE(operand_b(ip, frame)), name);
    vm_frame *callee = function ? vm_try_frame(function, count) : NULL;
    if (callee) {
        Py_INCREF(function);
        PyObject *key = operand_c(ip, frame, ip->form);
        callee->slots[0] = take_b(ip, frame, ip->form & FORM_B_OWNED);
        callee->slots[1] = ip->form & FORM_C_OWNED ? key : Py_NewRef(key);
    }
    return callee;
}

static HANDLER(get_by_method)
{
    vm_frame *callee = try_item_method(ip, frame, NAME(__getitem__), 2);
    return callee ? vm_enter(ip, frame, callee) : get_by_protocol(ip, frame);
}

static HANDLER(get_any)
{
    PyObject *container = operand_b(ip, frame);
    unsigned form = ip->form % FORM_VARIANTS;
    bool by_int = PyLong_CheckExact(operand_c(ip, frame, form));
    if (by_int && PyList_CheckExact(container))
        return list_gets[form](ip, frame);
    if (by_int && PyTuple_CheckExact(container))
        return tuple_gets[form](ip, frame);
    return Py_TYPE(container)->_tp_traits & TYPE_IS_CLASS ? get_by_method(ip, frame) : get_by_protocol(ip, frame);
}

HANDLER(op_get_item)
{
    static const vm_handler *const tables[] = {list_gets,  tuple_gets,     str_gets,
                                               bytes_gets, bytearray_gets, double_gets};
    PyObject *container = operand_b(ip, frame);
    if (site_is_restless(ip))
        return vm_become(ip, frame, get_any);
    sequence_kind kind = kind_of_sequence(container, operand_c(ip, frame, ip->form));
    if (kind != ITEMS_OF_OTHER)
        return vm_become(ip, frame, variant_for(tables[kind], ip));
    if (type_special_function(Py_TYPE(container), NAME(__getitem__)))
        return vm_become(ip, frame, get_by_method);
    return vm_become(ip, frame, PyDict_Check(container) ? get_by_protocol : get_any);
}

/* Writing. */

NOINLINE static HANDLER(set_by_protocol)
{
    PyObject *container = operand_b(ip, frame), *key = operand_c(ip, frame, ip->form);
    frame->ip = ip;
    int status;
    if (PyDict_CheckExact(container)) {
        status = dict_set_steal((PyDictObject *)container, key, take_a(ip, frame, ip->form));
    } else {
        status = PyObject_SetItem(container, key, frame->slots[ip->a]);
        if (ip->form & FORM_A_OWNED)
            vm_release(frame->slots[ip->a]);
    }
    release_operands(ip, frame, ip->form);
    return status < 0 ? vm_raise(ip, frame) : vm_go(ip + 1, frame);
}

OPERATION(set_by_position, sequence_kind kind)
{
    PyObject *sequence = operand_b(ip, frame), *key = operand_c(ip, frame, form), *value = frame->slots[ip->a];
    size_t at;
    if (UNLIKELY(!is_sequence_of(kind, sequence)))
        return op_set_item(ip, frame);
    bool fits = kind == ITEMS_OF_LIST ? true
                : kind == ITEMS_OF_DOUBLES
                    ? PyFloat_CheckExact(value)
                    : int_is_exact_compact(value) && (uint64_t)int_compact_value(value) <= UINT8_MAX;
    if (!find_position(key, Py_SIZE(sequence), form, &at) ||
        UNLIKELY(!fits || ((form & FORM_B_OWNED) && sequence->ob_refcnt == 1)))
        return set_by_protocol(ip, frame);
    release_index(key, form);
    if (form & FORM_B_OWNED)
        ref_drop(sequence);
    if (kind == ITEMS_OF_LIST) {
        PyObject *old = PyList_GET_ITEM(sequence, at);
        PyList_SET_ITEM(sequence, at, take_a(ip, frame, form));
        return release_and_go(ip, frame, old, ip + 1);
    }
    if (kind == ITEMS_OF_DOUBLES)
        doubles_of(sequence)[at] = PyFloat_AS_DOUBLE(value);
    else
        ((PyByteArrayObject *)sequence)->ob_start[at] = (char)int_compact_value(value);
    if (form & FORM_A_OWNED)
        number_release(value);
    return vm_go(ip + 1, frame);
}
VARIANTS(FORMS_BINARY, list_sets, set_by_position, ITEMS_OF_LIST);
VARIANTS(FORMS_BINARY, bytearray_sets, set_by_position, ITEMS_OF_BYTEARRAY);
VARIANTS(FORMS_BINARY, double_sets, set_by_position, ITEMS_OF_DOUBLES);

static HANDLER(set_by_method)
{
    vm_frame *callee = try_item_method(ip, frame, NAME(__setitem__), 3);
    if (!callee)
        return set_by_protocol(ip, frame);
    callee->slots[2] = take_a(ip, frame, ip->form);
    return vm_enter(ip, frame, callee);
}

HANDLER(op_set_item)
{
    static const vm_handler *const tables[ITEMS_OF_OTHER + 1] = {
        [ITEMS_OF_LIST] = list_sets, [ITEMS_OF_BYTEARRAY] = bytearray_sets, [ITEMS_OF_DOUBLES] = double_sets};
    PyObject *container = operand_b(ip, frame);
    const vm_handler *table = tables[kind_of_sequence(container, operand_c(ip, frame, ip->form))];
    if (table && !site_is_restless(ip))
        return vm_become(ip, frame, variant_for(table, ip));
    return vm_become(ip, frame,
                     type_special_function(Py_TYPE(container), NAME(__setitem__)) ? set_by_method : set_by_protocol);
}

/* Building. */

COLD static HANDLER(abandon_operands)
{
    frame->ip = ip;
    list_release_from(ip, frame, 0);
    return vm_raise(ip, frame);
}

ALWAYS_INLINE vm_instruction *build_tuple(vm_instruction *ip, vm_frame *frame, size_t count)
{
    PyObject *tuple = tuple_alloc((Py_ssize_t)count);
    if (UNLIKELY(!tuple))
        return abandon_operands(ip, frame);
    for (size_t i = 0; i < count; i++)
        PyTuple_SET_ITEM(tuple, i, listed_take(ip, frame, i));
    return deliver(ip, frame, ip->form & FORM_TO_VARIABLE, tuple);
}

static HANDLER(build_pair) { return build_tuple(ip, frame, 2); }
static HANDLER(build_any_tuple) { return build_tuple(ip, frame, ip->c); }

HANDLER(op_build_tuple) { return vm_become(ip, frame, ip->c == 2 ? build_pair : build_any_tuple); }

HANDLER(op_build_list)
{
    PyListObject *list = list_with_capacity(ip->c);
    if (UNLIKELY(!list))
        return abandon_operands(ip, frame);
    for (size_t i = 0; i < ip->c; i++)
        list->ob_item[i] = listed_take(ip, frame, i);
    Py_SET_SIZE(list, ip->c);
    return deliver(ip, frame, ip->form & FORM_TO_VARIABLE, (PyObject *)list);
}

NOINLINE static vm_instruction *append_growing(vm_instruction *ip, vm_frame *frame, PyObject *list, PyObject *item)
{
    frame->ip = ip;
    int status = PyList_Append(list, item);
    Py_DECREF(item);
    return status < 0 ? vm_raise(ip, frame) : vm_go(ip + 1, frame);
}

HANDLER(op_append)
{
    PyListObject *list = (PyListObject *)frame->slots[ip->a];
    PyObject *item = take_b(ip, frame, ip->form & FORM_B_OWNED);
    if (UNLIKELY(!PyList_CheckExact(list) || Py_SIZE(list) >= list->allocated))
        return append_growing(ip, frame, (PyObject *)list, item);
    list->ob_item[list->ob_base.ob_size++] = item;
    return vm_go(ip + 1, frame);
}

/* Unpacking. */

/* The items of an exact tuple or list of the right length, or NULL. */
ALWAYS_INLINE PyObject **items_to_unpack(PyObject *sequence, size_t count)
{
    if (PyTuple_CheckExact(sequence))
        return LIKELY((size_t)Py_SIZE(sequence) == count) ? _PyTuple_ITEMS(sequence) : NULL;
    return LIKELY(PyList_CheckExact(sequence) && (size_t)Py_SIZE(sequence) == count)
               ? ((PyListObject *)sequence)->ob_item
               : NULL;
}

/* The items from `first` on wait in the temporaries, as UNPACK leaves them. */
static vm_instruction *store_unpacked(vm_instruction *ip, vm_frame *frame, size_t first)
{
    for (size_t i = first; ip->op == VM_UNPACK_TO_VARIABLES && i < ip->c; i++)
        Py_XSETREF(frame->slots[ip->targets[i]], frame->slots[ip->a + ip->c - 1 - i]);
    return ip + 1;
}

vm_instruction *vm_end_unpacking(vm_instruction *ip, vm_frame *frame, PyObject *items)
{
    release_operands(ip, frame, ip->form & FORM_B_OWNED);
    for (size_t i = 0; i < ip->c; i++)
        frame->slots[ip->a + ip->c - 1 - i] = Py_NewRef(PyTuple_GET_ITEM(items, i));
    Py_DECREF(items);
    return store_unpacked(ip, frame, 0);
}

NOINLINE static HANDLER(unpack_by_iteration)
{
    frame->ip = ip;
    PyObject *iterable = take_b(ip, frame, ip->form & FORM_B_OWNED);
    int status = unpack_iterable(iterable, ip->c, -1, &frame->slots[ip->a]);
    Py_DECREF(iterable);
    return status < 0 ? vm_raise(ip, frame) : store_unpacked(ip, frame, 0);
}

HANDLER(op_unpack)
{
    PyObject *sequence = operand_b(ip, frame), **items = items_to_unpack(sequence, ip->c);
    if (UNLIKELY(!items))
        return unpack_by_iteration(ip, frame);
    for (PyObject **slot = &frame->slots[ip->a + ip->c]; slot > &frame->slots[ip->a];)
        *--slot = Py_NewRef(*items++);
    return release_and_go(ip, frame, ip->form & FORM_B_OWNED ? sequence : NULL, ip + 1);
}

/* A variable's old value has died, and its finalizer might change the sequence: take the other items out first. */
NOINLINE static vm_instruction *unpack_rest(vm_instruction *ip, vm_frame *frame, PyObject *sequence, PyObject *dead,
                                            size_t next)
{
    PyObject **items = items_to_unpack(sequence, ip->c);
    for (size_t i = next; i < ip->c; i++)
        frame->slots[ip->a + ip->c - 1 - i] = Py_NewRef(items[i]);
    frame->ip = ip;
    if (ip->form & FORM_B_OWNED)
        Py_DECREF(sequence);
    _Py_Dealloc(dead);
    return store_unpacked(ip, frame, next);
}

OPERATION(unpack_to_variables, size_t count)
{
    PyObject *sequence = operand_b(ip, frame), **items = items_to_unpack(sequence, count);
    if (UNLIKELY(!items))
        return unpack_by_iteration(ip, frame);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        PyObject **variable = &frame->slots[ip->targets[i]], *old = *variable;
        *variable = Py_NewRef(items[i]);
        if (old && UNLIKELY(ref_drop(old))) {
            if (!is_boxed_number(old))
                return unpack_rest(ip, frame, sequence, old, i + 1);
            number_free(old);
        }
    }
    return release_and_go(ip, frame, form & FORM_B_OWNED ? sequence : NULL, ip + 1);
}
VARIANTS(FORMS_OPERAND, unpack_twos, unpack_to_variables, 2);
VARIANTS(FORMS_OPERAND, unpack_threes, unpack_to_variables, 3);
VARIANTS(FORMS_OPERAND, unpack_manys, unpack_to_variables, ip->c);

HANDLER(op_unpack_to_variables)
{
    return vm_become(ip, frame, variant_for(ip->c == 2 ? unpack_twos : ip->c == 3 ? unpack_threes : unpack_manys, ip));
}
