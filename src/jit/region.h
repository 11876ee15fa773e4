/* jit/region.h: compiled code for the part of a function that can be reached from one instruction.
 *
 * A region is a handler like any other: it is entered by a jump and ends with one. A subroutine is a region for a whole
 * call, which other regions call natively and which has no frame. A callback is a subroutine that C calls.
 *
 * Only subroutines run above a region. When the C that one has called is about to run other Python code, or to look at
 * frames, the frames are rebuilt and the C is made to return past all the regions under it. That is why nothing that a
 * region has checked can change under it, and why it can be freed at any time.
 */
#pragma once

#include "base/vector.h"
#include "jit/ir.h"

typedef enum { FOUND_IN_REGISTER, FOUND_ON_STACK, FOUND_CONSTANT } value_home;

/* Where an exit finds the value of one slot. */
typedef struct {
    uint16_t slot;
    uint8_t hold : 3, has_box : 1, representation : 2, home : 2;
    uint8_t unused;
    uint32_t index; /* of the register, the word of the stack, the constant or the layout */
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
    uint32_t entry;                    /* the index of its first instruction */
    uint32_t stack_bytes;              /* that it takes below its return address */
    struct jit_subroutine *subroutine; /* or NULL */
    uint32_t built_at;                 /* by profile_clock */
    bool is_outdated;                  /* it is about to be compiled again */
    int frame_count;
    ir_frame *frames; /* after the first, one for each function that it relies on */
    ir_layout *layouts;
    VECTOR(region_exit) exits;
    VECTOR(exit_value) values;
    VECTOR(int64_t) constants;
} jit_region;

bool region_is_callback(const jit_region *region);

/* How far the frames have been rebuilt. Only a lack of memory keeps them from being whole. */
typedef enum {
    REBUILT_IN_PART,
    REBUILT_WHOLE,
    REBUILT_NOTHING, /* a callback has got no frame, so there is none to raise in */
} rebuilding;

/* The machine's half of the work. */

/* Turns the analysed graph into code, and fills in the region's exits. False if memory ran out. */
bool machine_compile(jit_region *region);

/* A count that rises by about one for each thousand instructions run. */
uint32_t machine_ticks(void);

/* A region that is running, and the exit that tells its state. One that is in a call has all its values on the stack,
 * whose first word is free. */
typedef struct {
    jit_region *region;
    region_exit *exit;
    int64_t *stack;
} activation;

/* The region whose stack pointer is `stack`, and which is in a call. */
activation machine_caller_at(void *stack);

/* How many inlined calls it is in, or -1 if it does not allow for a callback. */
int machine_callback_depth(void *stack);

/* Makes the C that such a region has called return to region_finish, past every region. */
void machine_abandon(int64_t *stack, rebuilding outcome);

/* What compiled code calls. */

/* Rebuilds the interpreter's frames, and returns the instruction to go on at. */
vm_instruction *region_leave(jit_region *region, uint32_t exit, const int64_t *registers, int64_t *stack);

/* Ends the current frame's instruction with what its call out gave, and returns the next. */
vm_instruction *region_finish(intptr_t result, rebuilding frames);

/* The virtual function or generator with these fields, which it takes over unless it fails. */
PyObject *region_make_function(PyCodeObject *code, PyObject **fields);
PyObject *region_make_generator(vm_unit *unit, PyObject **fields);
PyObject *region_make_long_int(const uint64_t *words);

/* Each of these gives NULL, with no exception, when memory runs out. */
void *region_allocate(size_t size);
PyObject *region_box_int(int64_t value);
void *region_spare_box(void);

/* The VM's hooks: for the instruction that region_leave returns, and for frames_settle. */
vm_handler region_resume(vm_frame *frame);
void region_settle(void);

/* Rebuilds the frames of the region whose stack pointer is `stack`, and has the C that it has called return past it. */
void region_abandon(void *stack);

/* Executable memory. */

/* Copies code to where it can run. NULL if the system refuses. */
void *code_install(const void *code, size_t size);
void code_release(void *code, size_t size);
