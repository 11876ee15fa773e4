/* vm/ops/appending.c: grows a str in place when its only holder is the place that the sum goes to.
 *
 * That place is written one instruction early, so the store that follows must be sure to succeed and to run no code.
 */
#include "vm/ops/appending.h"

#include "model/shape.h"
#include "types/dict/dict.h"
#include "types/str/str.h"
#include "vm/ops/plans.h"

static PyObject **place_in_dict(PyObject *object, PyObject *key)
{
    PyDictObject *dict = (PyDictObject *)object;
    if (!PyDict_Check(dict) || dict->ma_watch || dict->ma_table->kind == DICT_KEYS_ANY ||
        !(PyUnicode_CheckExact(key) || int_is_exact_compact(key)))
        return NULL;
    Py_ssize_t position = dict_find(dict, key, dict_hash(key));
    return position < 0 ? NULL : dict_value_cell(dict, position);
}

static PyObject **place_of_item(PyObject *container, PyObject *key)
{
    const PyMappingMethods *methods = Py_TYPE(container)->tp_as_mapping;
    if (methods && methods->mp_ass_subscript == PyDict_Type.tp_as_mapping->mp_ass_subscript)
        return place_in_dict(container, key);
    if (!PyList_CheckExact(container) || !int_is_exact_compact(key))
        return NULL;
    size_t index = int_compact_value(key) + (int_is_negative(key) ? Py_SIZE(container) : 0);
    return index < (size_t)Py_SIZE(container) ? &((PyListObject *)container)->ob_item[index] : NULL;
}

static PyObject **place_of_attribute(PyObject *object, PyObject *name)
{
    plan made = plan_load(object, name);
    if (Py_TYPE(object)->tp_setattro != PyObject_GenericSetAttr || made.kind < PLAN_SLOT ||
        made.kind > PLAN_OFFSET_DICT || plan_store(object, name).kind != made.kind)
        return NULL;
    if (made.kind == PLAN_SLOT || made.kind == PLAN_MEMBER)
        return (PyObject **)((char *)object + made.site.number);
    return place_in_dict(*_PyObject_GetDictPtr(object), name);
}

/* Where the result of `ip` will be stored, or NULL. */
static PyObject **destination(const vm_instruction *ip, vm_frame *frame)
{
    if (ip->form & FORM_TO_VARIABLE)
        return &frame->slots[ip->a];
    const vm_instruction *store = ip + 1;
    bool stores_a = store->a == ip->a, stores_b = store->b == ip->a;
    switch (store->op) {
    case VM_STORE_CELL: {
        PyObject *cell = frame->slots[store->a];
        return stores_b && cell && PyCell_Check(cell) ? &PyCell_GET(cell) : NULL;
    }
    case VM_STORE_GLOBAL:
        return stores_b ? place_in_dict(frame->function->func_globals, operand_name(store, frame)) : NULL;
    case VM_STORE_NAME:
        return stores_b && frame->locals ? place_of_item(frame->locals, operand_name(store, frame)) : NULL;
    case VM_STORE_ATTRIBUTE:
        return stores_a && !stores_b ? place_of_attribute(operand_b(store, frame), operand_name(store, frame)) : NULL;
    case VM_SET_ITEM:
        return stores_a && !stores_b && ((store->form & FORM_CONSTANT) || store->c != ip->a)
                   ? place_of_item(operand_b(store, frame), operand_c(store, frame, store->form))
                   : NULL;
    default: return NULL;
    }
}

HANDLER(vm_append_to_long_text)
{
    PyObject *left = operand_b(ip, frame), *right = operand_c(ip, frame, ip->form), *sum;
    bool is_owned = ip->form & FORM_B_OWNED;
    frame->ip = ip;
    PyObject **place = left == right                      ? NULL
                       : is_owned && Py_REFCNT(left) == 1 ? &frame->slots[ip->b]
                       : Py_REFCNT(left) == 1 + is_owned  ? destination(ip, frame)
                                                          : NULL;
    if (!place || *place != left) {
        sum = str_concat(left, right);
        release_operands(ip, frame, ip->form);
    } else {
        unsigned early = place == &frame->slots[ip->b] ? 0 : ip->form & FORM_B_OWNED;
        release_operands(ip, frame, early);
        sum = str_append(place, right) < 0 ? NULL : Py_NewRef(*place);
        release_operands(ip, frame, ip->form & ~early);
    }
    return deliver_checked(ip, frame, ip->form, sum);
}
