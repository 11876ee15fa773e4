/* modules/sre/match.c: the backtracking matcher.
 *
 * One stack holds both the ways not yet tried and the old values of registers, each as a frame whose node says what it
 * means. Failing pops it, undoing writes, until it reaches a way to try; so an attempt that fails leaves the registers
 * as it found them. There is no recursion, and nothing is allocated unless the stack outgrows its inline room.
 */
#include "modules/sre/code.h"
#include "modules/sre/program.h"

enum { WORTH_SIEVING = 2048 }; /* characters searched */

int re_matcher_init(re_matcher *self, const re_program *program)
{
    self->stack = self->inline_stack;
    self->stack_end = self->stack + COUNT_OF(self->inline_stack);
    self->must_advance = false;
    self->registers = program->register_count <= COUNT_OF(self->inline_registers)
                          ? self->inline_registers
                          : heap_alloc_zeroed(program->register_count * sizeof(Py_ssize_t));
    return self->registers ? 0 : (PyErr_NoMemory(), -1);
}

void re_matcher_release(re_matcher *self)
{
    if (UNLIKELY(self->stack != self->inline_stack))
        heap_free(self->stack);
    if (UNLIKELY(self->registers != self->inline_registers))
        heap_free(self->registers);
}

/* For a full stack. Returns the new top, or NULL. */
COLD static re_frame *grow_stack(re_matcher *self)
{
    size_t count = self->stack_end - self->stack;
    bool is_inline = self->stack == self->inline_stack;
    re_frame *stack =
        is_inline ? heap_alloc(2 * count * sizeof *stack) : heap_realloc(self->stack, 2 * count * sizeof *stack);
    if (!stack)
        return (re_frame *)PyErr_NoMemory();
    if (is_inline)
        memcpy(stack, self->inline_stack, sizeof self->inline_stack);
    self->stack = stack;
    self->stack_end = stack + 2 * count;
    return stack + count;
}

/* True if the frame holds old values rather than a way to try. */
ALWAYS_INLINE bool is_undo(const re_frame *frame)
{
    re_operation operation = frame->node->operation;
    return operation == RE_MARK || operation == RE_LOOP_START;
}

ALWAYS_INLINE void undo(re_matcher *self, const re_frame *frame)
{
    self->registers[frame->node->slot] = frame->first;
    *(frame->node->operation == RE_MARK ? &self->last_group : &self->registers[frame->node->slot + 1]) = frame->second;
}

/* Forgets the ways not yet tried from `entry` up, and returns the new top. */
static re_frame *cut(re_frame *entry, re_frame *top)
{
    for (re_frame *frame = entry + 1; frame < top; frame++) {
        if (is_undo(frame))
            *entry++ = *frame;
    }
    return entry;
}

TEXT_GENERIC bool can_follow(text_kind kind, text_view text, Py_ssize_t at, const re_node *node)
{
    if (UNLIKELY(at >= text.length))
        return node->ahead.at_end;
    Py_UCS4 c = text_read(kind, text.data, at);
    return c > 0xff ? node->ahead.may_be_wide : re_set_has(&node->ahead, c);
}

TEXT_GENERIC bool in_set(text_kind kind, text_view text, Py_ssize_t at, const re_node *node)
{
    Py_UCS4 c = text_read(kind, text.data, at);
    return c > 0xff ? node->set.may_be_wide && sre_unit_matches(node->code, c) : re_set_has(&node->set, c);
}

/* Where the run of the node's characters that starts at `at` ends, going no further than `stop`. */
TEXT_GENERIC Py_ssize_t end_of_run(text_kind kind, text_view text, Py_ssize_t at, Py_ssize_t stop, const re_node *node)
{
    uint32_t opcode = *node->code;
    if (opcode == SRE_ANY_ALL)
        return stop;
    if (opcode == SRE_ANY || opcode == SRE_NOT_LITERAL) {
        Py_ssize_t found = text_find_character(text_slice(text, at, stop), opcode == SRE_ANY ? '\n' : node->code[1]);
        return found < 0 ? stop : at + found;
    }
    while (at < stop && in_set(kind, text, at, node))
        at++;
    return at;
}

ALWAYS_INLINE Py_ssize_t furthest(text_view text, Py_ssize_t at, const re_node *node)
{
    return node->max == RE_MAX_REPEAT ? text.length : Py_MIN(text.length, at + node->max);
}

TEXT_GENERIC bool is_boundary(text_kind kind, text_view text, Py_ssize_t at, uint32_t word)
{
    return (at > 0 && sre_in_category(word, text_read(kind, text.data, at - 1))) !=
           (at < text.length && sre_in_category(word, text_read(kind, text.data, at)));
}

TEXT_GENERIC bool anchor_holds(text_kind kind, text_view text, Py_ssize_t at, int anchor)
{
    switch (anchor) {
    case SRE_AT_BEGINNING:
    case SRE_AT_BEGINNING_STRING: return at == 0;
    case SRE_AT_BEGINNING_LINE: return at == 0 || text_read(kind, text.data, at - 1) == '\n';
    case SRE_AT_END: return at == text.length || (at + 1 == text.length && text_read(kind, text.data, at) == '\n');
    case SRE_AT_END_LINE: return at == text.length || text_read(kind, text.data, at) == '\n';
    case SRE_AT_END_STRING: return at == text.length;
    case SRE_AT_BOUNDARY:
    case SRE_AT_NON_BOUNDARY: return is_boundary(kind, text, at, SRE_WORD) == (anchor == SRE_AT_BOUNDARY);
    case SRE_AT_LOC_BOUNDARY:
    case SRE_AT_LOC_NON_BOUNDARY: return is_boundary(kind, text, at, SRE_LOC_WORD) == (anchor == SRE_AT_LOC_BOUNDARY);
    default: return is_boundary(kind, text, at, SRE_UNI_WORD) == (anchor == SRE_AT_UNI_BOUNDARY);
    }
}

ALWAYS_INLINE bool has_matched(const Py_ssize_t *marks) { return marks[0] >= 0 && marks[1] >= marks[0]; }

/* The position after a repetition of the group's text, or -1. */
NOINLINE static Py_ssize_t repeat_group(const re_matcher *self, Py_ssize_t at, const re_node *node)
{
    const Py_ssize_t *marks = self->registers + node->slot;
    if (!has_matched(marks) || marks[1] - marks[0] > self->text.length - at)
        return -1;
    for (Py_ssize_t from = marks[0]; from < marks[1]; from++, at++) {
        if (sre_fold(node->variant, text_at(self->text, from)) != sre_fold(node->variant, text_at(self->text, at)))
            return -1;
    }
    return at;
}

TEXT_GENERIC unsigned refusals_at(text_kind kind, text_view text, Py_ssize_t at, const re_sieve *sieve)
{
    return sieve->refusals[Py_MIN(text_read(kind, text.data, at), COUNT_OF(sieve->refusals) - 1)];
}

/* The first position from `start` on that the sieve lets through, or one beyond the text. This is the shift-or method:
 * bit i of `refused` is clear if the last i + 1 characters could begin a match. */
TEXT_GENERIC Py_ssize_t sift(text_kind kind, text_view text, Py_ssize_t start, const re_sieve *sieve)
{
    enum { STRIDE = 4 };
    unsigned refused = UINT_MAX, last = sieve->length - 1u, passes = ((1u << STRIDE) - 1) << last;
    Py_ssize_t at = start;
    for (; at + STRIDE <= text.length; at += STRIDE) {
        refused = refused << STRIDE | refusals_at(kind, text, at, sieve) << 3 |
                  refusals_at(kind, text, at + 1, sieve) << 2 | refusals_at(kind, text, at + 2, sieve) << 1 |
                  refusals_at(kind, text, at + 3, sieve);
        if (~refused & passes)
            return at + STRIDE - 1 - (31 - __builtin_clz(~refused & passes));
    }
    for (; at < text.length; at++) {
        refused = refused << 1 | refusals_at(kind, text, at, sieve);
        if (!(refused >> last & 1))
            return at - last;
    }
    return text.length + 1;
}

/* The first position from `start` to `last` at which a match could begin, or something greater. */
TEXT_GENERIC Py_ssize_t next_start(text_kind kind, text_view text, Py_ssize_t start, Py_ssize_t last,
                                   const re_program *program)
{
    if (program->prefix && start <= last) {
        Py_ssize_t found = text_find(text_slice(text, start, text.length), str_view(program->prefix));
        return found < 0 ? last + 1 : start + found;
    }
    if (program->sieve)
        return sift(kind, text, start, program->sieve);
    while (start <= last && !can_follow(kind, text, start, program->start))
        start++;
    return start;
}

TEXT_GENERIC int run(text_kind kind, text_view text, re_matcher *self, const re_program *program, re_mode mode)
{
#define PUSH(...)                                                          \
    do {                                                                   \
        if (UNLIKELY(top == self->stack_end) && !(top = grow_stack(self))) \
            return -1;                                                     \
        *top++ = (re_frame){__VA_ARGS__};                                  \
    } while (0)

    Py_ssize_t *registers = self->registers, start = self->start, last_start = text.length - program->shortest, at,
               bound;
    re_frame *top = self->stack;
    const re_node *node;
    if (mode != RE_SEARCH || program->anchored)
        last_start = Py_MIN(last_start, start);
    else
        start = next_start(kind, text, start, last_start, program);
attempt:
    if (start > last_start)
        return 0;
    at = start;
    for (node = program->start;; node = node->next.node) {
    dispatch:
        switch ((re_operation)node->operation) {
        case RE_PASS:
        case RE_FAIL: goto fail;
        case RE_ACCEPT:
            if ((mode == RE_FULL_MATCH && at != text.length) || (self->must_advance && at == self->start))
                goto fail;
            self->start = start;
            self->end = at;
            return 1;
        case RE_LITERAL:
            if (node->min > text.length - at)
                goto fail;
            for (const uint32_t *code = node->code + 1, *end = code + 2 * (size_t)node->min; code != end; code += 2) {
                if (text_read(kind, text.data, at++) != *code)
                    goto fail;
            }
            continue;
        case RE_ONE:
            if (at >= text.length || !in_set(kind, text, at++, node))
                goto fail;
            continue;
        case RE_GREEDY:
        case RE_POSSESSIVE:
            bound = at + node->min;
            if ((at = end_of_run(kind, text, at, furthest(text, at, node), node)) < bound)
                goto fail;
            if (node->operation == RE_POSSESSIVE ||
                (node->never_gives_back &&
                 (kind == TEXT_UCS1 || !node->set.may_be_wide || !node->next.node->ahead.may_be_wide)))
                continue;
        give_back:
            while (!can_follow(kind, text, at, node->next.node)) {
                if (at-- == bound)
                    goto fail;
            }
            if (at > bound)
                PUSH(node, at, bound);
            continue;
        case RE_LAZY:
            bound = furthest(text, at, node);
            if (node->min > text.length - at ||
                (node->min && end_of_run(kind, text, at, at + node->min, node) < at + node->min))
                goto fail;
            for (at += node->min; !can_follow(kind, text, at, node->next.node);) {
            take_more:
                if (at >= bound || !in_set(kind, text, at++, node))
                    goto fail;
            }
            PUSH(node, at, bound);
            continue;
        case RE_SPLIT:
            while (!can_follow(kind, text, at, node->next.node)) {
                if ((node = node->other.node)->operation != RE_SPLIT)
                    goto dispatch;
            }
            if (can_follow(kind, text, at, node->other.node))
                PUSH(node, at);
            continue;
        case RE_MARK:
            PUSH(node, registers[node->slot], self->last_group);
            registers[node->slot] = at;
            if (node->slot & 1)
                self->last_group = node->slot / 2 + 1;
            continue;
        case RE_ANCHOR:
            if (!anchor_holds(kind, text, at, node->variant))
                goto fail;
            continue;
        case RE_BACKREFERENCE:
            if ((at = repeat_group(self, at, node)) < 0)
                goto fail;
            continue;
        case RE_IF_GROUP:
            if (has_matched(registers + node->slot))
                continue;
            goto other_way;
        case RE_LOOP_START:
            PUSH(node, registers[node->slot], registers[node->slot + 1]);
            registers[node->slot] = 0;
            registers[node->slot + 1] = -1;
            continue;
        case RE_LOOP:
        case RE_LAZY_LOOP:
            bound = registers[node->slot + 1];
            if (registers[node->slot] >= node->min) {
                /* After a round that matched nothing, another would do the same. */
                if ((registers[node->slot] >= node->max && node->max != RE_MAX_REPEAT) || at == bound ||
                    !can_follow(kind, text, at, node->next.node))
                    goto other_way;
                if (can_follow(kind, text, at, node->other.node)) {
                    PUSH(node, at);
                    if (node->operation == RE_LAZY_LOOP)
                        goto other_way;
                }
            another_round:
                bound = at;
            }
            /* The loop's start is the node before it. */
            PUSH(node - 1, registers[node->slot], registers[node->slot + 1]);
            registers[node->slot]++;
            registers[node->slot + 1] = bound;
            if (poll_signals() < 0)
                return -1;
            continue;
        case RE_ENTER:
        case RE_ENTER_NOT:
            registers[node->slot] = top - self->stack;
            PUSH(node, at);
            if ((at -= node->min) < 0)
                goto fail;
            continue;
        case RE_LEAVE_ASSERTION: at = self->stack[registers[node->slot]].first; FALLTHROUGH;
        case RE_LEAVE_ATOMIC: top = cut(self->stack + registers[node->slot], top); continue;
        case RE_LEAVE_NOT: top = cut(self->stack + registers[node->slot], top); goto fail;
        default: UNREACHABLE();
        }
    other_way:
        node = node->other.node;
        goto dispatch;
    }

fail:
    if (poll_signals() < 0)
        return -1;
    while (top > self->stack) {
        node = (--top)->node;
        at = top->first;
        bound = top->second;
        switch (node->operation) {
        case RE_MARK:
        case RE_LOOP_START: undo(self, top); break;
        case RE_GREEDY: at--; goto give_back;
        case RE_LAZY: goto take_more;
        case RE_LAZY_LOOP: goto another_round;
        case RE_ENTER: break;
        default: goto other_way;
        }
    }
    if (start == last_start)
        return 0;
    if (program->leading_run)
        start = end_of_run(kind, text, start, text.length, program->leading_run);
    start = next_start(kind, text, start + 1, last_start, program);
    goto attempt;
#undef PUSH
}

int re_run(re_matcher *self, re_program *program, re_mode mode)
{
    if (UNLIKELY(program->uses_locale))
        re_follow_locale(program);
    if (mode == RE_SEARCH && UNLIKELY(program->unsieved < WORTH_SIEVING) &&
        (program->unsieved += Py_MAX(self->text.length - self->start, 0)) >= WORTH_SIEVING && !program->prefix &&
        !program->anchored)
        program->sieve = re_sieve_new(program);
    for (uint32_t i = 0; i < program->mark_count; i++)
        self->registers[i] = -1;
    self->last_group = -1;
    text_view text = self->text;
    return TEXT_DISPATCH_WIDTH(run, text, self, program, mode);
}
