/* jit/region.h: compiled code for the part of a function that can be reached from one instruction.
 *
 * A region is a handler like any other: it is entered by a jump and ends with one, and it runs no Python code in
 * between, so no region is ever on a stack when anything else happens. That is why nothing it has checked can change
 * under it, and why it can be freed at any time.
 */
#pragma once

#include "base/vector.h"
#include "jit/ir.h"

typedef enum { FOUND_IN_REGISTER, FOUND_ON_STACK, FOUND_CONSTANT } value_home;

/* Where an exit finds the value of one slot. */
typedef struct {
    uint16_t slot;
    uint8_t hold : 4, representation : 2, home : 2;
    uint32_t index; /* of the register, the word of the stack, or the constant */
} exit_value;

typedef struct {
    vm_instruction *resume, *blamed;
    uint32_t first_value;
    uint16_t value_count;
    uint8_t frame, kind;
    uint32_t taken;
    uint32_t last_tick; /* when `taken` was last a round number */
} region_exit;

typedef struct jit_region {
    struct jit_region *next, **link;
    vm_handler code;
    size_t code_size;
    uint32_t entry; /* the index of its first instruction */
    int frame_count;
    ir_frame *frames;
    VECTOR(region_exit) exits;
    VECTOR(exit_value) values;
    VECTOR(int64_t) constants;
} jit_region;

/* The machine's half of the work. */

/* Turns the analysed graph into code, and fills in the region's exits. False if memory ran out. */
bool machine_compile(jit_region *region);

/* A count that rises by about one for each thousand instructions run. */
uint32_t machine_ticks(void);

/* What compiled code calls. */

/* Rebuilds the interpreter's frames, and returns the instruction to go on at. */
vm_instruction *region_leave(jit_region *region, uint32_t exit, const int64_t *registers, const int64_t *stack);

/* Each of these gives NULL, with no exception, when memory runs out. */
PyObject *region_box_int(int64_t value);
void *region_spare_box(void);

/* Frees an object whose count is zero, and says whether that has left finalizers to run. */
uintptr_t region_free_object(PyObject *object);

/* The VM's hook, for the instruction that region_leave returns. */
vm_handler region_resume(vm_frame *frame);

/* Executable memory. */

/* Copies code to where it can run. NULL if the system refuses. */
void *code_install(const void *code, size_t size);
void code_release(void *code, size_t size);
