/* compiler/codegen/patterns.c: code for `match`.
 *
 * A pattern consumes the subject on top of the stack. No name is bound until the whole pattern has matched, so what
 * it captures waits on the stack, under the values that the patterns around it are still working on. On failure it
 * jumps into a ladder of POP_TOPs, at the rung that drops all of those.
 */
#include "compiler/codegen/codegen.h"

typedef struct {
    unit *unit;
    ARENA_LIST(PyObject *) captures; /* the first is the nearest to the top of the stack */
    ARENA_LIST(label) ladder;        /* the label at each index has that many values to drop */
    int working;                     /* how many values are above the captures */
    bool may_be_irrefutable;
} matcher;

static void emit_pattern(matcher *m, node *pattern);

static label rung(matcher *m, int drops)
{
    while (m->ladder.count <= drops)
        LIST_PUSH(m->unit->job, scratch, m->ladder, new_label(m->unit));
    return m->ladder.items[drops];
}

static void emit_fail(matcher *m, span at, int jump)
{
    emit(m->unit, at, jump, rung(m, m->working + m->captures.count));
}

static void emit_ladder(matcher *m, span at)
{
    for (int drops = m->ladder.count; drops-- > 0;) {
        place_label(m->unit, m->ladder.items[drops]);
        if (drops)
            emit0(m->unit, at, OP_POP_TOP);
    }
}

/* Moves the top of the stack down, to be the last of `count` values. */
static void emit_sink(unit *u, span at, int count)
{
    for (; count > 1; count--)
        emit(u, at, OP_SWAP, count);
}

static int capture_index(matcher *m, PyObject *name)
{
    for (int i = 0; i < m->captures.count; i++)
        if (m->captures.items[i] == name)
            return i;
    return -1;
}

static void add_capture(matcher *m, span at, PyObject *name)
{
    if (capture_index(m, name) >= 0)
        job_syntax_error(m->unit->job, at, "multiple assignments to name %R in pattern", name);
    LIST_PUSH(m->unit->job, scratch, m->captures, name);
}

static void emit_capture(matcher *m, span at, PyObject *name)
{
    if (!name)
        return emit0(m->unit, at, OP_POP_TOP);
    add_capture(m, at, name);
    emit_sink(m->unit, at, m->working + m->captures.count);
}

static void emit_subpattern(matcher *m, node *pattern)
{
    bool before = m->may_be_irrefutable;
    m->may_be_irrefutable = true;
    emit_pattern(m, pattern);
    m->may_be_irrefutable = before;
}

static bool is_wildcard(node *pattern)
{
    return (pattern->kind == AST_MatchAs && !pattern->MatchAs.name) ||
           (pattern->kind == AST_MatchStar && !pattern->MatchStar.name);
}

static void emit_as_pattern(matcher *m, node *pattern)
{
    PyObject *name = pattern->MatchAs.name;
    if (pattern->MatchAs.pattern) {
        emit(m->unit, pattern->at, OP_COPY, 1);
        m->working++;
        emit_pattern(m, pattern->MatchAs.pattern);
        m->working--;
    } else if (!m->may_be_irrefutable) {
        job_syntax_error(m->unit->job, pattern->at,
                         name ? "name capture %R makes remaining patterns unreachable"
                              : "wildcard makes remaining patterns unreachable",
                         name);
    }
    emit_capture(m, pattern->at, name);
}

static void emit_value_pattern(matcher *m, node *pattern)
{
    node *value = pattern->MatchValue.value;
    if (value->kind != AST_Constant && value->kind != AST_Attribute)
        job_syntax_error(m->unit->job, pattern->at, "patterns may only match literals and attribute lookups");
    emit_expression(m->unit, value);
    emit_comparison(m->unit, pattern->at, AST_Eq);
    emit0(m->unit, pattern->at, OP_TO_BOOL);
    emit_fail(m, pattern->at, OP_POP_JUMP_IF_FALSE);
}

static void emit_length_check(matcher *m, span at, ast_kind op, int length)
{
    emit0(m->unit, at, OP_GET_LEN);
    emit_int(m->unit, at, length);
    emit_comparison(m->unit, at, op);
    emit_fail(m, at, OP_POP_JUMP_IF_FALSE);
}

/* Fails if the top of the stack is None, and otherwise spreads that tuple. */
static void emit_unpack_unless_none(matcher *m, span at, int count)
{
    emit(m->unit, at, OP_COPY, 1);
    emit_constant(m->unit, at, Py_None);
    emit_comparison(m->unit, at, AST_IsNot);
    emit_fail(m, at, OP_POP_JUMP_IF_FALSE);
    emit(m->unit, at, OP_UNPACK_SEQUENCE, count);
    m->working += count - 1;
}

static void emit_subpatterns(matcher *m, node_list patterns)
{
    EACH(pattern, patterns) {
        m->working--;
        emit_subpattern(m, pattern);
    }
}

/* Sequences */

/* With `*_` in the pattern, only the items that are needed are fetched. */
static void emit_indexed_items(matcher *m, span at, node_list patterns, int star)
{
    unit *u = m->unit;
    for (int i = 0; i < patterns.count; i++) {
        if (is_wildcard(patterns.items[i]))
            continue;
        emit(u, at, OP_COPY, 1);
        if (i > star)
            emit0(u, at, OP_GET_LEN);
        emit_int(u, at, i > star ? patterns.count - i : i);
        if (i > star)
            emit(u, at, OP_BINARY_OP, NB_SUBTRACT);
        emit(u, at, OP_BINARY_OP, NB_SUBSCR);
        emit_subpattern(m, patterns.items[i]);
    }
}

static void emit_sequence_pattern(matcher *m, node *pattern)
{
    span at = pattern->at;
    node_list patterns = pattern->MatchSequence.patterns;
    int star = -1;
    bool only_wildcards = true;
    for (int i = 0; i < patterns.count; i++) {
        only_wildcards &= is_wildcard(patterns.items[i]);
        if (patterns.items[i]->kind == AST_MatchStar && star >= 0)
            job_syntax_error(m->unit->job, at, "multiple starred names in sequence pattern");
        if (patterns.items[i]->kind == AST_MatchStar)
            star = i;
    }
    m->working++;
    emit0(m->unit, at, OP_MATCH_SEQUENCE);
    emit_fail(m, at, OP_POP_JUMP_IF_FALSE);
    if (star < 0 || patterns.count > 1)
        emit_length_check(m, at, star < 0 ? AST_Eq : AST_GtE, patterns.count - (star >= 0));
    if (only_wildcards || (star >= 0 && is_wildcard(patterns.items[star]))) {
        emit_indexed_items(m, at, patterns, star);
        m->working--;
        return emit0(m->unit, at, OP_POP_TOP);
    }
    emit_unpack(m->unit, at, patterns, AST_MatchStar, "sequence pattern");
    m->working += patterns.count - 1;
    emit_subpatterns(m, patterns);
}

/* Mappings */

static void emit_keys(unit *u, node *pattern)
{
    PyObject *seen = job_keep(u->job, PySet_New(NULL));
    EACH(key, pattern->MatchMapping.keys) {
        if (key->kind == AST_Constant) {
            if (job_check(u->job, PySet_Contains(seen, key->Constant.value)))
                job_syntax_error(u->job, pattern->at, "mapping pattern checks duplicate key (%R)", key->Constant.value);
            job_check(u->job, PySet_Add(seen, key->Constant.value));
        } else if (key->kind != AST_Attribute) {
            job_syntax_error(u->job, pattern->at, "mapping pattern keys may only match literals and attribute lookups");
        }
        emit_expression(u, key);
    }
    emit(u, pattern->at, OP_BUILD_TUPLE, pattern->MatchMapping.keys.count);
}

/* Replaces the subject and the tuple of keys by a dict of the other items. */
static void emit_remaining_items(unit *u, span at, int keys)
{
    emit(u, at, OP_BUILD_MAP, 0);
    emit(u, at, OP_SWAP, 3);
    emit(u, at, OP_DICT_UPDATE, 2);
    emit(u, at, OP_UNPACK_SEQUENCE, keys);
    for (; keys; keys--) {
        emit(u, at, OP_COPY, 1 + keys);
        emit(u, at, OP_SWAP, 2);
        emit0(u, at, OP_DELETE_SUBSCR);
    }
}

static void emit_mapping_pattern(matcher *m, node *pattern)
{
    unit *u = m->unit;
    span at = pattern->at;
    int keys = pattern->MatchMapping.keys.count;
    PyObject *rest = pattern->MatchMapping.rest;
    m->working++;
    emit0(u, at, OP_MATCH_MAPPING);
    emit_fail(m, at, OP_POP_JUMP_IF_FALSE);
    if (keys)
        emit_length_check(m, at, AST_GtE, keys);
    if (keys || rest) {
        emit_keys(u, pattern);
        emit0(u, at, OP_MATCH_KEYS);
        m->working += 2;
        emit_unpack_unless_none(m, at, keys);
        emit_subpatterns(m, pattern->MatchMapping.patterns);
        m->working--;
        if (rest)
            emit_remaining_items(u, at, keys);
        else
            emit0(u, at, OP_POP_TOP);
    }
    m->working--;
    emit_capture(m, at, rest);
}

/* Classes */

static void emit_class_pattern(matcher *m, node *pattern)
{
    unit *u = m->unit;
    span at = pattern->at;
    object_list names = pattern->MatchClass.kwd_attrs;
    node_list positional = pattern->MatchClass.patterns, named = pattern->MatchClass.kwd_patterns;
    table seen = {0};
    for (int i = 0; i < names.count; i++)
        if ((*table_value(u->job, &u->job->scratch, &seen, names.items[i]))++)
            job_syntax_error(u->job, named.items[i]->at, "attribute name repeated in class pattern: %U",
                             names.items[i]);
    emit_expression(u, pattern->MatchClass.cls);
    emit_constant(u, at, table_keys(u->job, &seen));
    emit(u, at, OP_MATCH_CLASS, positional.count);
    m->working++;
    emit_unpack_unless_none(m, at, positional.count + named.count);
    for (int i = 0; i < positional.count + named.count; i++) {
        node *part = i < positional.count ? positional.items[i] : named.items[i - positional.count];
        m->working--;
        if (is_wildcard(part))
            emit0(u, at, OP_POP_TOP);
        else
            emit_subpattern(m, part);
    }
}

/* Alternatives */

/* Reorders an alternative's captures on the stack to agree with those of the first. */
static void emit_reorder(matcher *m, const matcher *first, node *whole, span at)
{
    PyObject **names = m->captures.items;
    bool same = m->captures.count == first->captures.count;
    for (int wanted = first->captures.count; same && wanted-- > 0;) {
        int found = capture_index(m, first->captures.items[wanted]);
        same = found >= 0;
        for (int moves = found == wanted ? 0 : found + 1; moves; moves--) {
            PyObject *top = names[0];
            memmove(names, names + 1, wanted * sizeof *names);
            names[wanted] = top;
            emit_sink(m->unit, at, wanted + 1);
        }
    }
    if (!same)
        job_syntax_error(m->unit->job, whole->at, "alternative patterns bind different names");
}

static void emit_or_pattern(matcher *m, node *pattern)
{
    unit *u = m->unit;
    node_list alternatives = pattern->MatchOr.patterns;
    label matched = new_label(u);
    matcher first = {0};
    for (int i = 0; i < alternatives.count; i++) {
        node *alternative = alternatives.items[i];
        matcher inner = {u, .may_be_irrefutable = m->may_be_irrefutable && i + 1 == alternatives.count};
        emit(u, alternative->at, OP_COPY, 1);
        emit_pattern(&inner, alternative);
        if (i)
            emit_reorder(&inner, &first, pattern, alternative->at);
        else
            first = inner;
        emit(u, alternative->at, OP_JUMP, matched);
        emit_ladder(&inner, alternative->at);
    }
    emit0(u, pattern->at, OP_POP_TOP);
    emit_fail(m, pattern->at, OP_JUMP);

    place_label(u, matched);
    int depth = first.captures.count + 1 + m->working + m->captures.count;
    EACH(name, first.captures) {
        emit_sink(u, pattern->at, depth);
        add_capture(m, pattern->at, name);
    }
    emit0(u, pattern->at, OP_POP_TOP);
}

static void emit_pattern(matcher *m, node *pattern)
{
    job_check_stack(m->unit->job);
    switch (pattern->kind) {
    case AST_MatchValue: return emit_value_pattern(m, pattern);
    case AST_MatchSequence: return emit_sequence_pattern(m, pattern);
    case AST_MatchMapping: return emit_mapping_pattern(m, pattern);
    case AST_MatchClass: return emit_class_pattern(m, pattern);
    case AST_MatchStar: return emit_capture(m, pattern->at, pattern->MatchStar.name);
    case AST_MatchAs: return emit_as_pattern(m, pattern);
    case AST_MatchOr: return emit_or_pattern(m, pattern);
    default:
        emit_constant(m->unit, pattern->at, pattern->MatchSingleton.value);
        emit_comparison(m->unit, pattern->at, AST_Is);
        emit_fail(m, pattern->at, OP_POP_JUMP_IF_FALSE);
    }
}

/* The statement */

/* With keeps_subject, a copy of the subject is left for the next case. */
static void emit_case(unit *u, node *branch, bool is_last, bool keeps_subject, label end)
{
    node *pattern = branch->match_case.pattern, *guard = branch->match_case.guard;
    matcher m = {u, .may_be_irrefutable = guard || is_last};
    if (keeps_subject)
        emit(u, pattern->at, OP_COPY, 1);
    emit_pattern(&m, pattern);
    EACH(name, m.captures)
        emit_variable(u, pattern->at, name, AST_Store);
    if (guard)
        emit_branch(u, guard, false, rung(&m, 0));
    if (keeps_subject)
        emit0(u, NEXT_SPAN, OP_POP_TOP);
    emit_statements(u, branch->match_case.body);
    emit(u, NO_SPAN, OP_JUMP, end);
    emit_ladder(&m, pattern->at);
}

void emit_match(unit *u, node *s)
{
    node_list cases = s->Match.cases;
    node *last = last_of(cases);
    label end = new_label(u);
    int tested = cases.count - (cases.count > 1 && is_wildcard(last->match_case.pattern));
    emit_expression(u, s->Match.subject);
    for (int i = 0; i < tested; i++)
        emit_case(u, cases.items[i], i + 1 == cases.count, i + 1 < tested, end);
    if (tested < cases.count) {
        emit0(u, last->match_case.pattern->at, OP_NOP);
        if (last->match_case.guard)
            emit_branch(u, last->match_case.guard, false, end);
        emit_statements(u, last->match_case.body);
    }
    place_label(u, end);
}
