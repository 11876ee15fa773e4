/* vm/translate/builder.h: emits register code while keeping a model of the bytecode's stack.
 *
 * Pushing a variable or a constant emits nothing: the model remembers where the value is, and the instruction that
 * pops it reads it from there. An entry is settled when it is made an owned reference in its own temporary.
 *
 * Invariants:
 *  - Every entry is settled at a label, at a yield, and below the depth of the exception handler in force.
 *  - An alias is settled before the slot that it reads changes. An alias of a temporary lies above it.
 *  - Entries from position VM_LOOSE_TEMPORARIES up are always settled.
 */
#pragma once

#include "vm/translate/steps.h"

typedef enum {
    ENTRY_SETTLED,
    ENTRY_ALIAS,    /* of `slot` */
    ENTRY_CONSTANT, /* which may be NULL */
} entry_kind;

typedef struct {
    entry_kind kind;
    bool counted; /* the bytecode takes a reference, which a callee could see */
    uint16_t slot;
    PyObject *constant;
} stack_entry;

typedef struct {
    step_list list;
    step *step; /* being translated */
    bool traced, failed;
    int variables, depth;
    stack_entry loose[VM_LOOSE_TEMPORARIES];
    unsigned unsettled; /* a bit for each of those; the ones from `depth` up mean nothing */
    uint32_t resume;    /* for the place of the next instruction */
    VECTOR(vm_instruction) instructions;
    VECTOR(vm_place) places;
    vm_instruction discarded; /* what is emitted into once memory has run out */
} builder;

/* Appends an instruction. Its operands must have been popped, and its results not yet pushed. The pointer is good
 * until the next one is emitted. */
vm_instruction *builder_emit(builder *self, vm_instruction instruction);

static inline uint16_t builder_slot(const builder *self, int position)
{
    return (uint16_t)(self->variables + position);
}

stack_entry builder_entry(const builder *self, int position);
void builder_push(builder *self, stack_entry entry);
void builder_push_settled(builder *self, int count);

void builder_settle(builder *self, int position);
void builder_settle_range(builder *self, int start, int end);
void builder_settle_aliases_of(builder *self, int slot);
bool builder_has_alias_of(const builder *self, int slot);
bool builder_is_settled(const builder *self);

/* Where an instruction finds one operand. */
typedef struct {
    uint16_t slot;
    bool owned;
    PyObject *constant; /* if not NULL, `slot` means nothing */
} operand;

/* Describes the entry at `position` without popping it. A constant that is not allowed is put into its temporary. */
operand builder_operand(builder *self, int position, bool constant_allowed);

/* Pops `count` entries into the operand list of `instruction`. */
void builder_pop_list(builder *self, vm_instruction *instruction, int count);

/* The step after the present one, if it may be translated together with it; otherwise NULL. */
step *builder_peek(const builder *self, int distance);

/* Emits an instruction with one result, which goes to a variable or nowhere if the next step would put it there. */
vm_instruction *builder_emit_result(builder *self, vm_instruction instruction, bool may_discard);

/* Translates the present step, and any that it merges with. */
void builder_translate_step(builder *self);
