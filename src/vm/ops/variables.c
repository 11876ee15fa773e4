/* vm/ops/variables.c: handlers that move values among slots, cells and namespaces. */
#include "types/dict/dict.h"
#include "vm/ops/handler.h"
#include "vm/routines/routines.h"

OPERATION(move) { return deliver(ip, frame, form, take_b(ip, frame, form)); }
VARIANTS(FORMS_SOURCE, moves, move);

HANDLER(op_move) { return vm_become(ip, frame, variant_for(moves, ip)); }

HANDLER(op_hold)
{
    frame->slots[ip->a] = ip->constant;
    return vm_go(ip + 1, frame);
}

HANDLER(op_swap)
{
    PyObject *first = frame->slots[ip->a];
    frame->slots[ip->a] = frame->slots[ip->b];
    frame->slots[ip->b] = first;
    return vm_go(ip + 1, frame);
}

HANDLER(op_release) { return release_and_go(ip, frame, operand_b(ip, frame), ip + 1); }

HANDLER(op_end_send) { return deliver_after_b(ip, frame, ip->form, frame->slots[ip->c]); }

COLD static vm_instruction *raise_unbound(vm_instruction *ip, vm_frame *frame, int variable)
{
    frame->ip = ip;
    error_unbound_variable(frame, variable);
    return vm_raise(ip, frame);
}

HANDLER(op_check_bound)
{
    return LIKELY(operand_b(ip, frame)) ? vm_go(ip + 1, frame) : raise_unbound(ip, frame, ip->b);
}

HANDLER(op_take_variable)
{
    frame->slots[ip->a] = ref_take(&frame->slots[ip->b]);
    return vm_go(ip + 1, frame);
}

/* Cells. */

HANDLER(op_make_cell)
{
    PyObject *cell = cell_new(operand_b(ip, frame));
    if (UNLIKELY(!cell))
        return vm_raise(ip, frame);
    frame->slots[ip->b] = cell;
    return vm_go(ip + 1, frame);
}

COLD static HANDLER(raise_bad_closure)
{
    PyErr_Format(PyExc_SystemError, "the closure of %U does not match its code", frame_code(frame)->co_name);
    return vm_raise(ip, frame);
}

HANDLER(op_copy_closure)
{
    PyObject *closure = frame->function->func_closure;
    if (UNLIKELY(!closure || PyTuple_GET_SIZE(closure) != ip->c))
        return raise_bad_closure(ip, frame);
    for (size_t i = 0; i < ip->c; i++)
        frame->slots[ip->b + i] = Py_NewRef(PyTuple_GET_ITEM(closure, i));
    return vm_go(ip + 1, frame);
}

ALWAYS_INLINE bool is_cell(PyObject *object) { return LIKELY(object && PyCell_Check(object)); }

OPERATION(load_cell)
{
    PyObject *cell = operand_b(ip, frame);
    if (!is_cell(cell) || UNLIKELY(!PyCell_GET(cell)))
        return raise_unbound(ip, frame, ip->b);
    return deliver(ip, frame, form, Py_NewRef(PyCell_GET(cell)));
}
VARIANTS(FORMS_RESULT, cell_loads, load_cell);

HANDLER(op_load_cell) { return vm_become(ip, frame, variant_for(cell_loads, ip)); }

/* Replaces what a variable outside the frame holds with b. */
OPERATION(store_through, PyObject **variable)
{
    PyObject *old = *variable;
    *variable = take_b(ip, frame, form);
    return release_and_go(ip, frame, old, ip + 1);
}

COLD static HANDLER(raise_no_cell)
{
    release_operands(ip, frame, ip->form);
    return raise_bad_closure(ip, frame);
}

HANDLER(op_store_cell)
{
    PyObject *cell = frame->slots[ip->a];
    return is_cell(cell) ? store_through(ip, frame, ip->form, &PyCell_GET(cell)) : raise_no_cell(ip, frame);
}

/* Globals. A site remembers where the value is kept, for as long as the stamps of the dicts stand. */

ALWAYS_INLINE bool globals_are_as_known(const vm_instruction *ip, const vm_frame *frame, bool by_name)
{
    PyObject *globals = frame->function->func_globals;
    return LIKELY(((PyDictObject *)globals)->ma_layout == ip->globals_stamp && (!by_name || frame->locals == globals));
}

OPERATION(load_known, bool by_name, bool is_builtin)
{
    PyDictObject *builtins = (PyDictObject *)frame->function->func_builtins;
    if (!globals_are_as_known(ip, frame, by_name) ||
        (is_builtin && UNLIKELY(!PyDict_CheckExact(builtins) || builtins->ma_layout != ip->builtins_stamp)))
        return (by_name ? op_load_name : op_load_global)(ip, frame);
    return deliver(ip, frame, form, Py_NewRef(*ip->cell));
}
VARIANTS(FORMS_RESULT, global_loads, load_known, false, false);
VARIANTS(FORMS_RESULT, builtin_loads, load_known, false, true);
VARIANTS(FORMS_RESULT, global_name_loads, load_known, true, false);
VARIANTS(FORMS_RESULT, builtin_name_loads, load_known, true, true);

/* Notes the dict's stamp, and where it keeps the name if it has it. False if the dict cannot be relied on. */
static bool learn(vm_instruction *ip, PyObject *object, PyObject *name, uint32_t *stamp)
{
    PyDictObject *dict = (PyDictObject *)object;
    if (!PyDict_CheckExact(dict) || !dict_has_only_str_keys(dict) || dict_layout_stamp(dict) > UINT32_MAX)
        return false;
    Py_ssize_t position = dict_find_str(dict, name);
    *stamp = (uint32_t)dict->ma_layout;
    ip->cell = position < 0 ? NULL : dict_value_cell(dict, position);
    return true;
}

static vm_instruction *load_from_namespaces(vm_instruction *ip, vm_frame *frame, bool by_name)
{
    const PyFunctionObject *function = frame->function;
    PyObject *name = operand_name(ip, frame);
    *own_handler(ip, frame) = by_name ? op_load_name : op_load_global;
    if ((!by_name || frame->locals == function->func_globals) &&
        learn(ip, function->func_globals, name, &ip->globals_stamp)) {
        if (ip->cell)
            return vm_become(ip, frame, variant_for(by_name ? global_name_loads : global_loads, ip));
        if (learn(ip, function->func_builtins, name, &ip->builtins_stamp) && ip->cell)
            return vm_become(ip, frame, variant_for(by_name ? builtin_name_loads : builtin_loads, ip));
    }
    frame->ip = ip;
    return deliver_checked(ip, frame, ip->form,
                           by_name ? namespace_load_name(frame, name) : namespace_load_global(frame, name));
}

HANDLER(op_load_global) { return load_from_namespaces(ip, frame, false); }

HANDLER(op_load_name) { return load_from_namespaces(ip, frame, true); }

OPERATION(store_known, bool by_name)
{
    if (!globals_are_as_known(ip, frame, by_name) ||
        UNLIKELY(((PyDictObject *)frame->function->func_globals)->ma_watch))
        return (by_name ? op_store_name : op_store_global)(ip, frame);
    return store_through(ip, frame, form, ip->cell);
}
VARIANTS(FORMS_OPERAND, global_stores, store_known, false);
VARIANTS(FORMS_OPERAND, name_stores, store_known, true);

static vm_instruction *store_in_namespace(vm_instruction *ip, vm_frame *frame, bool by_name)
{
    PyObject *globals = frame->function->func_globals, *name = operand_name(ip, frame);
    bool seen_before = ip->form >= FORM_MISS; /* most stores at the top level run once */
    ip->form |= FORM_MISS;
    *own_handler(ip, frame) = by_name ? op_store_name : op_store_global;
    if (seen_before && (!by_name || frame->locals == globals) && !((PyDictObject *)globals)->ma_watch &&
        learn(ip, globals, name, &ip->globals_stamp) && ip->cell)
        return vm_become(ip, frame, variant_for(by_name ? name_stores : global_stores, ip));
    frame->ip = ip;
    PyObject *value = take_b(ip, frame, ip->form);
    int status =
        by_name ? namespace_store_name(frame, name, value) : dict_set_steal((PyDictObject *)globals, name, value);
    return status < 0 ? vm_raise(ip, frame) : vm_go(ip + 1, frame);
}

HANDLER(op_store_global) { return store_in_namespace(ip, frame, false); }

HANDLER(op_store_name) { return store_in_namespace(ip, frame, true); }
