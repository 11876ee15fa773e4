"""A Django site on SQLite and a Flask application, each answering requests on loopback."""

import http.client
import json
import subprocess
import sys
import textwrap
import unittest
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import support

MODELS = """
    from django.db import models

    class Book(models.Model):
        title = models.CharField(max_length=50, unique=True)
        price = models.DecimalField(max_digits=6, decimal_places=2)
        added = models.DateTimeField(auto_now_add=True)
"""
URLS = """
    from django.contrib import admin
    from django.db.models import Sum
    from django.http import HttpResponse
    from django.template import engines
    from django.urls import path
    from django.views.decorators.csrf import csrf_exempt
    from shelf.models import Book

    PAGE = "{% for book in books %}<li>{{ book.title }}{% endfor %}<p>{{ price__sum|floatformat:2 }}"

    @csrf_exempt
    def books(request):
        if request.method == "POST":
            Book.objects.create(**request.POST.dict())
        values = {"books": Book.objects.order_by("title"), **Book.objects.aggregate(Sum("price"))}
        return HttpResponse(engines["django"].from_string(PAGE).render(values))

    urlpatterns = [path("books", books), path("admin/", admin.site.urls)]
"""
DJANGO_SERVER = """
    from django.core.servers.basehttp import run
    from library.wsgi import application
    run("127.0.0.1", 0, application, threading=True, on_bind=lambda port: print(port, flush=True))
"""
FLASK_SERVER = """
    from flask import Flask, render_template_string, request, session
    from werkzeug.serving import make_server

    app = Flask(__name__)
    app.secret_key = "for this test"

    @app.post("/sum")
    def add():
        return {"sum": sum(request.json)}

    @app.get("/hello/<name>")
    def hello(name):
        session["visits"] = session.get("visits", 0) + 1
        return render_template_string("{{ name }}: {{ session.visits }}", name=name)

    server = make_server("127.0.0.1", 0, app, threaded=True)
    print(server.port, flush=True)
    server.serve_forever()
"""


@support.needs_reference
class WebTest(unittest.TestCase):
    def serve(self, source, folder):
        """Start a program that prints its port, and stop it after the test."""
        log = self.enterContext(open(folder / "log", "w"))
        command, env = [sys.executable, "-c", textwrap.dedent(source)], support.environment(support.WITH_PACKAGES)
        server = self.enterContext(subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=log))
        self.addCleanup(server.kill)
        self.port = int(server.stdout.readline() or self.fail((folder / "log").read_text()))

    def request(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            headers = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request("POST" if body else "GET", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode(), response.getheader("Set-Cookie")
        finally:
            connection.close()

    def test_django(self):
        folder = support.scratch(self)

        def run(*arguments):
            return support.output_of(*arguments, cwd=folder, env=support.WITH_PACKAGES)

        run("-m", "django", "startproject", "library", ".")
        run("manage.py", "startapp", "shelf")
        (folder / "shelf/models.py").write_text(textwrap.dedent(MODELS))
        (folder / "library/urls.py").write_text(textwrap.dedent(URLS))
        with open(folder / "library/settings.py", "a") as settings:
            settings.write("INSTALLED_APPS.append('shelf')\n")
        self.assertIn("Create model Book", run("manage.py", "makemigrations"))
        self.assertIn("Applying shelf.0001_initial... OK", run("manage.py", "migrate"))

        self.serve(DJANGO_SERVER, folder)

        def add(**book):
            form = urllib.parse.urlencode(book)
            return self.request("/books", form, Content_Type="application/x-www-form-urlencoded")

        add(title="Émile", price="9.95")
        self.assertEqual(add(title="<Zen>", price="0.10")[:2], (200, "<li>&lt;Zen&gt;<li>Émile<p>10.05"))
        status, page, _ = add(title="Émile", price="1")
        self.assertEqual(status, 500)
        self.assertIn("UNIQUE constraint failed: shelf_book.title", page)
        self.assertIn("Django administration", self.request("/admin/login/")[1])

    def test_flask(self):
        self.serve(FLASK_SERVER, support.scratch(self))
        status, page, cookie = self.request("/hello/%3C%C3%A9%3E")
        self.assertEqual((status, page), (200, "&lt;é&gt;: 1"))
        self.assertEqual(self.request("/hello/b", Cookie=cookie.partition(";")[0])[1], "b: 2")
        self.assertEqual(self.request("/missing")[0], 404)
        self.assertEqual(self.request("/sum", "[1,", Content_Type="application/json")[0], 400)

        def add_up(count):
            return json.loads(self.request("/sum", str([*range(count)]), Content_Type="application/json")[1])["sum"]

        with ThreadPoolExecutor(4) as clients:
            self.assertEqual(list(clients.map(add_up, range(100))), [n * (n - 1) // 2 for n in range(100)])
