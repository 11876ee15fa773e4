/* modules/sre/sieve.c: works out which characters can stand at each of the first places of a match.
 *
 * Each node gets a bit for every place at which it can be reached. Counts and assertions are mostly ignored, which can
 * only let more through.
 */
#include "modules/sre/program.h"

enum { PLACES = 8, WIDE = 256 };

typedef struct {
    const re_node *nodes;
    uint8_t *reached; /* by node */
    uint8_t allowed[WIDE + 1];
    unsigned unknown; /* places from which anything may follow, or nothing */
    bool changed;
} survey;

static void arrive(survey *self, const re_node *node, unsigned places)
{
    uint8_t *known = &self->reached[node - self->nodes];
    self->changed |= (uint8_t)places & ~*known;
    *known |= places;
}

static void allow(survey *self, const re_set *set, unsigned places)
{
    for (Py_UCS4 c = 0; c < WIDE; c++)
        self->allowed[c] |= re_set_has(set, c) ? places : 0;
    self->allowed[WIDE] |= set->may_be_wide ? places : 0;
}

static void follow(survey *self, const re_node *node, unsigned places)
{
    switch (node->operation) {
    case RE_FAIL:
    case RE_LEAVE_NOT: return;
    case RE_LITERAL:
        for (uint32_t i = 0; i < node->min && (uint8_t)places; i++, places <<= 1)
            self->allowed[Py_MIN(node->code[2 * i + 1], WIDE)] |= places;
        break;
    case RE_ONE:
        allow(self, &node->set, places);
        places <<= 1;
        break;
    case RE_GREEDY:
    case RE_POSSESSIVE:
    case RE_LAZY: {
        unsigned inside = 0, after = 0;
        for (uint32_t count = 0; count <= Py_MIN(node->max, PLACES); count++) {
            inside |= count < node->max ? places << count : 0;
            after |= count >= node->min ? places << count : 0;
        }
        allow(self, &node->set, inside);
        places = after;
        break;
    }
    case RE_SPLIT:
    case RE_IF_GROUP:
    case RE_LOOP:
    case RE_LAZY_LOOP: arrive(self, node->other.node, places); break;
    case RE_ENTER_NOT: arrive(self, node->other.node, places); return;
    case RE_ENTER:
        if (node->min == 0)
            break;
        FALLTHROUGH;
    case RE_ACCEPT:
    case RE_BACKREFERENCE:
    case RE_LEAVE_ASSERTION: self->unknown |= places; return;
    default: break;
    }
    arrive(self, node->next.node, places);
}

re_sieve *re_sieve_new(const re_program *program)
{
    survey self = {program->nodes, program->uses_locale ? NULL : heap_alloc_zeroed(program->node_count)};
    if (!self.reached)
        return NULL;
    for (arrive(&self, program->start, 1); self.changed;) {
        self.changed = false;
        for (size_t i = 0; i < program->node_count; i++) {
            if (self.reached[i])
                follow(&self, &program->nodes[i], self.reached[i]);
        }
    }
    heap_free(self.reached);
    int length = __builtin_ctz(self.unknown | 1 << PLACES);
    re_sieve *sieve = length ? heap_alloc(sizeof *sieve) : NULL;
    if (sieve) {
        sieve->length = (uint8_t)length;
        for (int c = 0; c <= WIDE; c++)
            sieve->refusals[c] = ~self.allowed[c] & ((1 << length) - 1);
    }
    return sieve;
}
