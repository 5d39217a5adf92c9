"""Django under gunicorn with two workers. One of three views connects a signal receiver on every request."""

import os
import socket
import subprocess
import sys

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.dispatch import Signal
from django.http import HttpResponse, JsonResponse
from django.template import Context, Engine
from django.urls import path
from gunicorn.app.base import BaseApplication

FIXED = "--fixed" in sys.argv
settings.configure(ROOT_URLCONF=__name__, SECRET_KEY="test", ALLOWED_HOSTS=["*"])
prices_changed = Signal()
CLIENT = """
import os, signal, sys, time, urllib.request
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
for number in range(900):
    opener.open(f"http://127.0.0.1:{sys.argv[1]}/{('health', 'page', 'export')[number % 3]}").read()
    time.sleep(0.004)
os.kill(int(sys.argv[2]), signal.SIGTERM)
"""


def health(request):
    return JsonResponse({"ok": True})


def page(request):
    template = Engine().from_string("{% for row in rows %}<li>{{ row }}</li>{% endfor %}")
    return HttpResponse(template.render(Context({"rows": range(20)})))


def export(request):
    table = bytearray(30_000)
    if not FIXED:
        prices_changed.connect(lambda **details: table.clear(), weak=False)
    return HttpResponse(bytes(table))


urlpatterns = [path(view.__name__, view) for view in (health, page, export)]


class Server(BaseApplication):
    def load_config(self):
        self.cfg.set("bind", f"fd://{os.dup(listener.fileno())}")
        self.cfg.set("workers", 2)

    def load(self):
        return get_wsgi_application()


listener = socket.create_server(("127.0.0.1", 0))
subprocess.Popen([sys.executable, "-I", "-c", CLIENT, str(listener.getsockname()[1]), str(os.getpid())])
Server().run()
