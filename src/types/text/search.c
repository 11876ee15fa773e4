/* types/text/search.c: finds one text in another, in either direction.
 *
 * Vector compares pick the places where the needle's first and last characters both stand, and only those are
 * checked in full. When such checks fail too often, the Two-Way algorithm of Crochemore and Perrin takes over, which
 * keeps the worst case linear and needs no memory.
 */
#include "types/text/view.h"

#include "base/lanes.h"

/* The character `at` places from the start, or from the end if `backward`. */
TEXT_GENERIC Py_UCS4 read_along(text_kind kind, text_view text, Py_ssize_t at, bool backward)
{
    return text_read(kind, text.data, backward ? text.length - 1 - at : at);
}

/* Returns where the greatest suffix starts, under one order of characters or its reverse, and stores its period. */
static Py_ssize_t greatest_suffix(text_view needle, bool backward, bool reverse_order, Py_ssize_t *period)
{
    Py_ssize_t best = 0, rival = 1, agreed = 0;
    *period = 1;
    while (rival + agreed < needle.length) {
        Py_UCS4 a = read_along(needle.kind, needle, rival + agreed, backward);
        Py_UCS4 b = read_along(needle.kind, needle, best + agreed, backward);
        if (a == b) {
            if (++agreed == *period) {
                rival += agreed;
                agreed = 0;
            }
        } else if ((a < b) != reverse_order) {
            rival += agreed + 1;
            agreed = 0;
            *period = rival - best;
        } else {
            best = rival++;
            agreed = 0;
            *period = 1;
        }
    }
    return best;
}

/* Returns how far from the starting end the first match lies, looking from `place` on. */
TEXT_GENERIC Py_ssize_t two_way_in(text_kind kind, text_view text, text_view needle, Py_ssize_t place, bool backward)
{
    Py_ssize_t length = needle.length, period, other_period;
    Py_ssize_t cut = greatest_suffix(needle, backward, false, &period);
    Py_ssize_t other_cut = greatest_suffix(needle, backward, true, &other_period);
    if (other_cut > cut) {
        cut = other_cut;
        period = other_period;
    }
    bool periodic = true;
    for (Py_ssize_t i = 0; periodic && i < cut; i++)
        periodic =
            read_along(needle.kind, needle, i, backward) == read_along(needle.kind, needle, i + period, backward);
    if (!periodic)
        period = Py_MAX(cut, length - cut) + 1;

#define AGREES(i) (read_along(needle.kind, needle, i, backward) == read_along(kind, text, place + (i), backward))
    for (Py_ssize_t known = 0; place <= text.length - length;) {
        Py_ssize_t right = Py_MAX(cut, known), left = cut;
        while (right < length && AGREES(right))
            right++;
        if (right < length) {
            place += right - cut + 1;
            known = 0;
            continue;
        }
        while (left > known && AGREES(left - 1))
            left--;
        if (left <= known)
            return place;
        place += period;
        known = periodic ? length - period : 0;
    }
#undef AGREES
    return -1;
}

NOINLINE static Py_ssize_t two_way(text_view text, text_view needle, Py_ssize_t place, bool backward)
{
    place = TEXT_DISPATCH_WIDTH(two_way_in, text, needle, place, backward);
    return backward && place >= 0 ? text.length - needle.length - place : place;
}

/* How many characters of the needle, from the second on, stand at `at`. The ends are known to. */
TEXT_GENERIC Py_ssize_t inner_agreement(text_kind kind, text_view text, Py_ssize_t at, text_view needle)
{
    Py_ssize_t i = 1, per_block = LANES_SIZE / kind;
    if (needle.kind >> 1 == kind >> 1) {
        if (needle.length <= per_block &&
            text_same_bytes(text_address(kind, text.data, at), needle.data, text_size(kind, needle.length)))
            return needle.length;
        while (i + per_block < needle.length && !lanes_mask((lanes)(lanes_load(text_address(kind, text.data, at + i)) !=
                                                                    lanes_load(text_address(kind, needle.data, i)))))
            i += per_block;
        while (i < needle.length && text_read(kind, text.data, at + i) == text_read(kind, needle.data, i))
            i++;
        return i;
    }
    while (i < needle.length && text_read(kind, text.data, at + i) == text_at(needle, i))
        i++;
    return i;
}

/* The needle is not empty and no longer than the text. */
TEXT_GENERIC Py_ssize_t search_in(text_kind kind, text_view text, text_view needle, bool backward)
{
    enum { SLACK = 1024, WORK_PER_PLACE = 8 };
    Py_ssize_t places = text.length - needle.length + 1, per_block = LANES_SIZE / kind, tail = needle.length - 1;
    Py_UCS4 first = text_at(needle, 0), last = text_at(needle, tail);
    if (text_kind_for(first | last) > kind)
        return -1;
    Py_ssize_t done = 0, work = 0;
    /* The last block overlaps the one before it. */
    for (; per_block <= places && done < places; done += per_block) {
        done = Py_MIN(done, places - per_block);
        Py_ssize_t base = backward ? places - per_block - done : done;
        lanes starts = lanes_equal(kind, lanes_load(text_address(kind, text.data, base)), first);
        lanes ends = lanes_equal(kind, lanes_load(text_address(kind, text.data, base + tail)), last);
        for (unsigned mask = lanes_mask_by_lane(kind, starts & ends); UNLIKELY(mask);) {
            int bit = backward ? 31 - __builtin_clz(mask) : __builtin_ctz(mask);
            mask ^= 1u << bit;
            Py_ssize_t agreed = inner_agreement(kind, text, base + bit / kind, needle);
            if (agreed >= needle.length)
                return base + bit / kind;
            work += agreed;
            if (work > SLACK + needle.length + WORK_PER_PLACE * done)
                return two_way(text, needle, done, backward);
        }
    }
    for (; done < places; done++) {
        Py_ssize_t at = backward ? places - 1 - done : done;
        if (text_read(kind, text.data, at) == first && text_read(kind, text.data, at + tail) == last &&
            inner_agreement(kind, text, at, needle) >= needle.length)
            return at;
    }
    return -1;
}

ALWAYS_INLINE Py_ssize_t search(text_view text, text_view needle, bool backward)
{
    if (needle.length > text.length)
        return -1;
    if (!needle.length)
        return backward ? text.length : 0;
    if (needle.length > 1 || text.kind > TEXT_UCS1)
        return TEXT_DISPATCH_WIDTH(search_in, text, needle, backward);
    Py_UCS4 character = text_at(needle, 0);
    const char *found = character > 0xff ? NULL : (backward ? memrchr : memchr)(text.data, (int)character, text.length);
    return found ? found - (const char *)text.data : -1;
}

Py_ssize_t text_find_wide(text_view text, text_view needle) { return search(text, needle, false); }

/* With both kinds known to be of one byte, the search compiles to much less. */
Py_ssize_t text_find_narrow(const void *text, Py_ssize_t length, const void *needle, Py_ssize_t needle_length)
{
    return search(bytes_view(text, length), bytes_view(needle, needle_length), false);
}

Py_ssize_t text_rfind(text_view text, text_view needle) { return search(text, needle, true); }

Py_ssize_t text_rfind_character(text_view text, Py_UCS4 character)
{
    return text_rfind(text, (text_view){&character, 1, TEXT_UCS4});
}

TEXT_GENERIC Py_ssize_t count_character(text_kind kind, text_view text, Py_UCS4 character, Py_ssize_t limit)
{
    if (text_kind_for(character) > kind)
        return 0;
    Py_ssize_t per_block = LANES_SIZE / kind, count = 0, at = 0;
    while (at + per_block <= text.length && count < limit) {
        lanes tally = {0};
        for (int round = 0; round < UINT8_MAX && at + per_block <= text.length; round++, at += per_block)
            tally -= lanes_equal(kind, lanes_load(text_address(kind, text.data, at)), character);
        for (int i = 0; i < LANES_SIZE; i += kind)
            count += tally[i];
    }
    for (; at < text.length && count < limit; at++)
        count += text_read(kind, text.data, at) == character;
    return Py_MIN(count, limit);
}

Py_ssize_t text_count(text_view text, text_view needle, Py_ssize_t limit)
{
    if (!needle.length)
        return Py_MIN(text.length + 1, limit);
    if (needle.length == 1)
        return TEXT_DISPATCH_WIDTH(count_character, text, text_at(needle, 0), limit);
    Py_ssize_t count = 0;
    for (Py_ssize_t at; count < limit && (at = text_find(text, needle)) >= 0; count++)
        text = text_slice(text, at + needle.length, text.length);
    return count;
}
