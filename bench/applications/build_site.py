"""A static site: Jinja compiles templates with inheritance, macros and filters, and renders pages in a sandbox."""

import jinja2
import jinja2.sandbox
from workload import ROUNDS, report, sentence, word

TEMPLATES = {
    "base": """<title>{% block title %}{{ site }}{% endblock %}</title>
<nav>{% for tag, group in posts | groupby("tag") %}<a href="/{{ tag | urlencode }}">{{ tag }} ({{ group | length }})</a>
{% endfor %}</nav>{% block body %}{% endblock %}""",
    "parts": """{% macro card(post, short=true) %}<article class="{{ post.tag }}"><h2>{{ post.title | title }}</h2>
{{ post.text | truncate(60) if short else post.text | wordwrap(50) }} <i>{{ post.text | wordcount }} words</i>
</article>{% endmacro %}""",
}
PAGE = """{% extends "base" %}{% from "parts" import card %}{% block title %}TOPIC - {{ super() }}{% endblock %}
{% block body %}{% for post in posts | selectattr("likes", "gt", least) | sort(attribute="likes", reverse=true) %}
<div class="{{ loop.cycle('odd', 'even') }}">{{ loop.index }}. {{ card(post, short=not loop.first) }}</div>
{% else %}Nothing{% endfor %}{{ "%.1f" | format(posts | sum(attribute="likes") / posts | length) }}{% endblock %}"""

posts = [
    {"title": sentence(i, 3), "text": f"{sentence(i, 30)} <&>", "tag": word(i * 3), "likes": i * 37 % 101}
    for i in range(60)
]
site = jinja2.sandbox.SandboxedEnvironment(loader=jinja2.DictLoader(TEMPLATES), autoescape=True)
pages = []
for number in range(ROUNDS):
    template = site.from_string(PAGE.replace("TOPIC", word(number)))
    pages += [template.render(site="Field notes", posts=posts, least=least) for least in (number % 50, 70, 200)]
report("pages", "".join(pages))
