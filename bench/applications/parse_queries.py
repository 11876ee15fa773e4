"""Parsing: a pyparsing grammar for a search language reads generated queries, some of them wrong."""

import pyparsing as pp
from workload import ROUNDS, report, word

AND, OR, NOT, IN, ORDER, BY = map(pp.CaselessKeyword, "and or not in order by".split())
name = ~(AND | OR | NOT | IN | ORDER) + pp.DelimitedList(pp.common.identifier, ".", combine=True)
value = pp.common.iso8601_date | pp.common.number | pp.QuotedString("'", esc_quote="''")
choices = pp.Suppress("(") + pp.Group(pp.DelimitedList(value)) + pp.Suppress(")")
test = pp.Group(name + (pp.one_of("= != < <= > >=") + value | IN + choices))
condition = pp.infix_notation(test, [(NOT, 1, pp.OpAssoc.RIGHT), (AND, 2, pp.OpAssoc.LEFT), (OR, 2, pp.OpAssoc.LEFT)])
query = condition("where") + pp.Opt(ORDER + BY + pp.Group(pp.DelimitedList(name))("order"))

results = []
for number in range(ROUNDS):
    text = (
        f"{word(number)}.size >= {number / 4} and (kind in ('{word(number + 1)}', 'it''s', {number}) "
        f"or not seen < 2024-{number % 12 + 1:02}-15) {'order by' if number % 9 else 'order'} {word(number + 2)}, size"
    )
    try:
        results.append(repr(query.parse_string(text, parse_all=True).as_dict()))
    except pp.ParseException as error:
        results.append(f"column {error.column}")
report("queries", "\n".join(results))
