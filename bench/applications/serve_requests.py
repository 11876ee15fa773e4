"""A web request loop: a Flask application with routing, JSON, forms, sessions and templates, called in process."""

import typing

import flask
from workload import ROUNDS, report, sentence, word

app = flask.Flask("notes")
app.secret_key = "for the benchmark only"
notes: dict[int, dict[str, str]] = {}
PAGE = app.jinja_env.from_string(
    "<ul>{% for key, note in notes %}<li><a href='{{ url_for('show', key=key) }}'>{{ note.title }}</a>{% endfor %}</ul>"
)


@app.post("/notes")
def add() -> typing.Any:
    notes[len(notes)] = flask.request.get_json()
    return {"key": len(notes) - 1}, 201


@app.get("/notes/<int:key>")
def show(key: int) -> typing.Any:
    return notes[key] if key in notes else flask.abort(404)


@app.get("/")
def index() -> str:
    return flask.render_template(PAGE, notes=list(notes.items())[-flask.request.args.get("last", 5, int) :])


@app.post("/login")
def login() -> typing.Any:
    flask.session["user"] = flask.request.form["user"]
    return flask.redirect(flask.url_for("index"))


client, answers = app.test_client(), []
for number in range(ROUNDS):
    for response in (
        client.post("/notes", json={"title": f"<{word(number)}>", "text": sentence(number)}),
        client.get(f"/notes/{number * 2 % (number + 3)}"),
        client.get("/", query_string={"last": number % 12 + 1}),
        client.post("/login", data={"user": word(number)}),
    ):
        answers.append(f"{response.status} {response.text}")
report("answers", "\n".join(answers))
