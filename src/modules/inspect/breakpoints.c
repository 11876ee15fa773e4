/* modules/inspect/breakpoints.c: plants traps, and steps over them.
 *
 * At a trap, the original byte goes back for one instruction, after which the processor's trap flag stops the thread
 * again. Breakpoints are only for code that runs under the GIL, which guards the tables. A page with one is writable.
 */
#include "modules/inspect/breakpoints.h"

#include "base/word_map.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#ifdef __x86_64__

enum { TRAP_OPCODE = 0xCC, TRAP_FLAG = 0x100, PAGE_SIZE = 4096 };

static word_map originals; /* from an address to its byte */
static void (*listener)(const trap_state *state);
static struct sigaction earlier_action;
static _Thread_local uint8_t *stepping_over;

static bool protect(uintptr_t address, int writable)
{
    return mprotect((void *)(address - address % PAGE_SIZE), PAGE_SIZE, PROT_READ | PROT_EXEC | writable) == 0;
}

bool breakpoint_add(const void *address)
{
    if (word_map_find(&originals, (uintptr_t)address, 0))
        return true;
    word_entry *entry =
        protect((uintptr_t)address, PROT_WRITE) ? word_map_add(&originals, (uintptr_t)address, 0) : NULL;
    if (!entry)
        return false;
    entry->number = *(uint8_t *)address;
    *(volatile uint8_t *)address = TRAP_OPCODE;
    return true;
}

static void handle_trap(int number, siginfo_t *cause, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (stepping_over) {
        if (word_map_find(&originals, (uintptr_t)stepping_over, 0))
            *stepping_over = TRAP_OPCODE;
        stepping_over = NULL;
        registers[REG_EFL] &= ~TRAP_FLAG;
        return;
    }
    uintptr_t pc = registers[REG_RIP] - 1;
    const word_entry *entry = word_map_find(&originals, pc, 0);
    if (!entry)
        return;
    int error = errno;
    stepping_over = (uint8_t *)pc;
    *stepping_over = (uint8_t)entry->number;
    registers[REG_RIP] = (greg_t)pc;
    registers[REG_EFL] |= TRAP_FLAG;
    listener(&(trap_state){pc,
                           registers[REG_RSP],
                           registers[REG_RAX],
                           {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX], registers[REG_RCX]}});
    errno = error;
}

bool breakpoints_start(void (*on_trap)(const trap_state *state))
{
    listener = on_trap;
    return sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = handle_trap, .sa_flags = SA_SIGINFO},
                     &earlier_action) == 0;
}

void breakpoints_clear(void)
{
    WORD_MAP_EACH(entry, &originals)
        *(volatile uint8_t *)entry->key = (uint8_t)entry->number;
    WORD_MAP_EACH(entry, &originals)
        protect(entry->key, 0);
    word_map_free(&originals);
}

void breakpoints_stop(void)
{
    breakpoints_clear();
    sigaction(SIGTRAP, &earlier_action, NULL);
}

#else

bool breakpoints_start(void (*on_trap)(const trap_state *state)) { return !(errno = ENOTSUP); }
bool breakpoint_add(const void *address) { return !(errno = ENOTSUP); }
void breakpoints_clear(void) {}
void breakpoints_stop(void) {}

#endif
