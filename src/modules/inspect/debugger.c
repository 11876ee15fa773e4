/* modules/inspect/debugger.c: the offsets and addresses that lib/krait/gdb_support.py reads, since an optimised build
 * has no types in its debugging information. Nothing in the process uses them. */
#include "jit/report.h"
#include "model/shape.h"
#include "state/settle.h"
#include "types/dict/dict.h"
#include "vm/frames/frame.h"

#pragma weak report_regions

// clang-format off
#define AT(type, field) {#type "." #field, offsetof(type, field)}
#define SIZE(type) {#type, sizeof(type)}
#define ADDRESS(name) {#name, (intptr_t)&name}
__attribute__((used)) Py_EXPORTED_SYMBOL const struct {
    const char *name;
    intptr_t value;
} krait_debug_layout[] = {
    ADDRESS(thread_current), ADDRESS(compiled_caller), ADDRESS(report_regions), ADDRESS(_Py_TrueStruct),
    AT(PyObject, ob_type), AT(PyVarObject, ob_size), AT(PyTypeObject, tp_name), AT(PyTypeObject, tp_flags),
    AT(PyTypeObject, tp_basicsize), AT(PyLongObject, long_value.lv_tag), AT(PyLongObject, long_value.ob_digit),
    AT(PyFloatObject, ob_fval), AT(PyBytesObject, ob_sval), AT(PyTupleObject, ob_item), AT(PyListObject, ob_item),
    AT(PyASCIIObject, length), AT(PyASCIIObject, state), SIZE(PyASCIIObject), SIZE(PyCompactUnicodeObject),
    AT(PyDictObject, ma_used), AT(PyDictObject, ma_table), AT(dict_table, first), AT(dict_table, end),
    AT(dict_table, entries), AT(shape, count), AT(shape, names), AT(PyFunctionObject, func_qualname),
    AT(PyCodeObject, co_qualname), AT(PyCodeObject, co_filename), AT(PyCodeObject, co_firstlineno),
    AT(PyCodeObject, co_linetable), AT(PyBaseExceptionObject, args),
    AT(PyThreadState, prev), AT(PyThreadState, next), AT(PyThreadState, native_thread_id),
    AT(PyThreadState, current_frame), AT(PyThreadState, holds_gil),
    AT(vm_frame, previous), AT(vm_frame, ip), AT(vm_frame, unit),
    AT(vm_unit, code), AT(vm_unit, places), AT(vm_unit, instructions), SIZE(vm_instruction),
    SIZE(vm_place), AT(vm_place, offset),
    AT(jit_region, next), AT(jit_region, code), AT(jit_region, code_size), AT(jit_region, stack_bytes),
    AT(jit_region, subroutine), AT(jit_region, frames), AT(jit_region, exits.items),
    SIZE(region_exit), AT(region_exit, blamed), AT(region_exit, frame),
    SIZE(ir_frame), AT(ir_frame, profile), AT(ir_frame, call), AT(ir_frame, parent), AT(jit_profile, unit),
    {0},
};
// clang-format on
