/* vm/ops/operands.h: where instructions of each kind have their operands. */
#pragma once

#include "vm/unit.h"

enum { CALLABLE, SELF, FIRST_ARGUMENT };
enum { SPREAD_ARGUMENTS = FIRST_ARGUMENT, SPREAD_KEYWORDS };

ALWAYS_INLINE bool instruction_is_call(const vm_instruction *ip)
{
    return ip->op == VM_CALL || ip->op == VM_CALL_KEYWORDS;
}

ALWAYS_INLINE bool instruction_is_test(const vm_instruction *ip)
{
    return ip->op >= VM_TEST_COMPARE && ip->op <= VM_TEST_MEMBER;
}

ALWAYS_INLINE bool instruction_is_store(const vm_instruction *ip)
{
    return ip->op == VM_SET_ITEM || ip->op == VM_STORE_ATTRIBUTE;
}

ALWAYS_INLINE bool instruction_has_list(const vm_instruction *ip)
{
    return instruction_is_call(ip) || ip->op == VM_LOAD_SUPER || ip->op == VM_BUILD_TUPLE || ip->op == VM_BUILD_LIST ||
           ip->op == VM_CALL_SPREAD || ip->op >= VM_ROUTINE;
}

ALWAYS_INLINE int instruction_listed_slot(const vm_instruction *ip, int index)
{
    return index < VM_LISTED_OPERANDS && (ip->borrowed >> index & 1) ? ip->source[index] : ip->b + index;
}

/* Where the generator is, for an instruction that has resumed one. */
ALWAYS_INLINE int instruction_resumed_slot(const vm_instruction *ip)
{
    return ip->op == VM_CALL ? instruction_listed_slot(ip, FIRST_ARGUMENT) : ip->b;
}

/* Whether the operand is in its own temporary, as a reference or NULL. */
ALWAYS_INLINE bool instruction_owns_listed(const vm_instruction *ip, int index)
{
    return !(index < VM_LISTED_OPERANDS && (ip->borrowed >> index & 1)) &&
           !(index == SELF && instruction_is_call(ip) && (ip->form & FORM_NO_SELF));
}
