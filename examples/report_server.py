"""A web service that keeps every report it has sent. It calls itself, for as many seconds as its argument says."""

import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import urlopen

sent_reports = []


def render_report():
    report = b"region,total\n" * 1500 + str(time.time()).encode()
    sent_reports.append(report)
    return report


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = render_report()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


server = HTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
ends = time.monotonic() + float(sys.argv[1] if len(sys.argv) > 1 else 5)
while time.monotonic() < ends:
    urlopen(f"http://127.0.0.1:{server.server_port}/report").read()
    time.sleep(0.02)
