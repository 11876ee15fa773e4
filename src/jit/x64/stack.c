/* jit/x64/stack.c: finds the compiled calls on the native stack of a thread that a signal has interrupted.
 *
 * The thread may be at any instruction, so a word counts as a return address only if it points into a region.
 * lib/krait/gdb_support.py makes the same walk from outside.
 */
#include "jit/report.h"
#include "jit/x64/thunks.h"
#include "state/settle.h"

#include <execinfo.h>
#include <ucontext.h>

enum { DEEPEST_C = 32, LONGEST_SEARCH = 8192, RETURN_OPCODE = 0xC3 };

#define READS_ANY_STACK_WORD __attribute__((no_sanitize("address")))

static jit_region *region_at(uintptr_t pc)
{
    jit_region *region = *report_regions;
    while (region && pc - (uintptr_t)region->code >= region->code_size)
        region = region->next;
    return region;
}

static bool is_followed_by_record(uintptr_t pc) { return memcmp((void *)pc, "\x0F\x1F\x05", 3) == 0; }

/* Where the return address into the region that has called the running C is, or NULL. */
READS_ANY_STACK_WORD static uintptr_t *find_return_to_region(uintptr_t pc, uintptr_t *stack)
{
    if ((uintptr_t)compiled_caller > (uintptr_t)CALLER_IS_OBSERVED)
        return (uintptr_t *)compiled_caller - 1;
    /* Unwinding stops at the first code that has no tables. */
    void *callers[DEEPEST_C];
    int count = backtrace(callers, DEEPEST_C);
    uintptr_t last = count ? (uintptr_t)callers[count - 1] : 0, *end = stack + LONGEST_SEARCH;
    /* Under the later thunks, the frames are real again. */
    bool is_thunk = last >= (uintptr_t)thunks[0] && last < (uintptr_t)thunks[THUNK_LEAVE];
    if (!is_thunk && !region_at(last))
        return NULL;
    while (last != pc && stack < end && *stack != last)
        stack++;
    while (stack < end && !region_at(*stack))
        stack++;
    return stack < end ? stack : NULL;
}

READS_ANY_STACK_WORD int machine_find_calls(const void *context, const vm_unit **units, int room)
{
    if (!report_regions)
        return -1;
    const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
    uintptr_t pc = registers[REG_RIP], *stack = (uintptr_t *)registers[REG_RSP], *link = NULL;
    const jit_region *region = region_at(pc);
    if (!region && !((link = find_return_to_region(pc, stack)) && (region = region_at(*link))))
        return -1;
    int count = 0;
    while (region && count < room) {
        int frame = link && is_followed_by_record(*link) ? machine_caller_at(link + 1).exit->frame : 0;
        for (; frame && count < room; frame = region->frames[frame].parent)
            units[count++] = region->frames[frame].profile->unit;
        if (!region->subroutine || count == room)
            break;
        units[count++] = region->frames[0].profile->unit;
        if (region_is_callback(region))
            break;
        bool has_no_room_yet = !link && (pc == (uintptr_t)region->code || *(uint8_t *)pc == RETURN_OPCODE);
        link = (link ? link + 1 : stack) + (has_no_room_yet ? 0 : region->stack_bytes / sizeof *stack);
        region = region_at(*link);
    }
    return count;
}
