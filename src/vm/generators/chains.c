/* vm/generators/chains.c: a chain of `yield from` or `await`, which is suspended and resumed in one step.
 *
 * The generators that only pass values on stay linked to each other as they were while running, in the state
 * GENERATOR_CHAINED. The outermost is the chain's root, and knows the innermost, which is GENERATOR_PARKED. Whatever
 * else wants to look at one of them untangles the chain first, which gives each the state that it would have had.
 */
#include "vm/generators/generator.h"
#include "vm/ops/handler.h"

static generator *parent_of(const generator *self) { return generator_of(self->frame.previous); }

/* A frame object would show the links. */
static bool may_be_linked(const generator *self)
{
    return !PyAsyncGen_CheckExact(self) && !(self->frame.flags & FRAME_HAS_EXTRAS);
}

/* Whether a generator was resumed by the SEND of another that will yield whatever it yields. */
static bool is_delegated_to(const generator *self)
{
    const vm_frame *caller = self->frame.previous;
    if (self->frame.flags & FRAME_RESUMERS || !(caller->flags & FRAME_IN_GENERATOR) || caller->ip->op != VM_SEND)
        return false;
    const vm_instruction *onward = vm_offset_by(caller->ip, caller->ip->body);
    return onward->op == VM_YIELD && onward->sense && !caller->unit->is_traced && !caller->unit->is_diverted &&
           may_be_linked(generator_of(caller));
}

generator *generator_park_slowly(generator *self)
{
    generator *top = self;
    uint32_t count = 0;
    for (bool may_join = may_be_linked(self);
         may_join && is_delegated_to(top) && parent_of(top)->state == GENERATOR_RUNNING; count++)
        top = parent_of(top);
    bool is_under_chain = !(top->frame.flags & FRAME_RESUMERS) && (top->frame.previous->flags & FRAME_IN_GENERATOR) &&
                          parent_of(top)->state == GENERATOR_CHAINED;
    generator *root = is_under_chain ? parent_of(top)->root : top;
    if (is_under_chain && (!may_be_linked(self) || root->stamp != tracing_diversions)) {
        generator_untangle(root);
        return generator_park_slowly(self);
    }
    if (root == self) {
        generator_unlink(self, self->frame.ip->sense ? GENERATOR_DELEGATING : GENERATOR_SUSPENDED);
        return self;
    }
    root->links = count + (is_under_chain ? root->links : 0);
    root->stamp = tracing_diversions;
    for (generator *each = self; each != top;) {
        each = parent_of(each);
        each->state = GENERATOR_CHAINED;
        each->root = root;
        each->leaf = NULL;
    }
    generator_park_under(root, self);
    return root;
}

void generator_untangle_chain(generator *self)
{
    generator *root = self->root, *each = root->leaf;
    if (!each) {
        for (each = root; each->state == GENERATOR_CHAINED && each->root == root;) {
            each->state = GENERATOR_RUNNING;
            each = (generator *)operand_b(each->frame.ip, &each->frame);
        }
        return;
    }
    each->state = each->frame.ip->sense ? GENERATOR_DELEGATING : GENERATOR_SUSPENDED;
    while (each != root) {
        generator *parent = parent_of(each);
        each->frame.previous = NULL;
        each = parent;
        each->state = GENERATOR_DELEGATING;
        each->frame.ip = vm_offset_by(each->frame.ip, each->frame.ip->body);
    }
    root->frame.previous = NULL;
}
