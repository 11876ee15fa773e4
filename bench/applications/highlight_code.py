"""Highlighting: Pygments turns Python, C, HTML and SQL into HTML and terminal colours."""

import pygments
from pygments import formatters, lexers
from workload import ROUNDS, package_file, report, sentence, word

TEXTS = {
    "python": package_file("jinja2", "filters.py"),
    "c": "".join(
        f'/* {sentence(i)} */\nint {word(i)}_{i}(const char *s) {{ return s[{i}] == 0x{i:x} ? puts("a\\n") : -1; }}\n'
        for i in range(200)
    ),
    "html": "".join(f'<p class="{word(i)}" id=p{i}>{sentence(i)} &amp; <b>{i}</b></p>\n' for i in range(300)),
    "sql": "".join(f"select {word(i)}, count(*) from t{i} where a like '%{i}' group by 1;\n" for i in range(150)),
}

for number in range(ROUNDS):
    formatter = formatters.get_formatter_by_name("terminal256" if number % 2 else "html")
    for language, text in TEXTS.items():
        report(language, pygments.highlight(text, lexers.get_lexer_by_name(language), formatter))
