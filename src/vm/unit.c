/* vm/unit.c: the life of a unit of register code, and searches in its tables. */
#include "vm/unit.h"

#include "state/upcalls.h"
#include "vm/ops/handler.h"
#include "vm/tracing/tracing.h"

vm_handler vm_first_handler(int op)
{
    static const vm_handler handlers[] = {
#define X(NAME, name) op_##name,
        VM_OP_LIST(X)
#undef X
    };
    return op < VM_ROUTINE ? handlers[op] : op_routine;
}

const vm_compiler *vm_jit;
int32_t vm_first_heat = INT32_MAX;

void vm_settle_frames(void) { vm_jit->settle(); }
void vm_widen_caller(void) { vm_jit->widen(); }

void vm_unit_warm(vm_unit *unit)
{
    unit->heat = INT32_MAX;
    if (vm_jit)
        vm_jit->warm(unit);
}

void vm_unit_cool(vm_unit *unit)
{
    if (unit->profile)
        vm_jit->forget(unit);
}

vm_unit *vm_unit_make(PyCodeObject *code)
{
    vm_unit *unit = code_load(code) < 0 ? NULL : vm_translate(code, false);
    if (unit) {
        ((code_object *)code)->unit = unit;
        tracing_adopt(unit);
    }
    return unit;
}

void vm_unit_free(vm_unit *unit)
{
    vm_unit_cool(unit);
    tracing_forget(unit);
    heap_free(unit->twin);
    heap_free(unit);
}

const vm_catch *vm_find_catch(const vm_unit *unit, uint32_t offset)
{
    for (uint32_t low = 0, high = unit->catch_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (offset < unit->catches[middle].start)
            high = middle;
        else if (offset >= unit->catches[middle].end)
            low = middle + 1;
        else
            return &unit->catches[middle];
    }
    return NULL;
}

vm_instruction *vm_find_resume(vm_unit *unit, uint32_t offset)
{
    for (uint32_t i = 0; i < unit->count; i++) {
        if (unit->places[i].resume == offset)
            return &unit->instructions[i];
    }
    return NULL;
}

static const uint8_t *bytes_at(const PyCodeObject *code, uint32_t offset)
{
    return (const uint8_t *)PyBytes_AS_STRING(((const code_object *)code)->bytecode) + (size_t)offset * 2;
}

int vm_opcode_at(const PyCodeObject *code, uint32_t offset) { return bytes_at(code, offset)[0]; }

uint32_t vm_argument_at(const PyCodeObject *code, uint32_t offset)
{
    uint32_t argument = bytes_at(code, offset)[1];
    for (int shift = 8; shift < 32 && offset > 0 && vm_opcode_at(code, offset - 1) == OP_EXTENDED_ARG; shift += 8)
        argument |= (uint32_t)bytes_at(code, --offset)[1] << shift;
    return argument;
}
