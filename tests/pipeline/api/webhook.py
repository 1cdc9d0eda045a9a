"""A webhook on loopback that keeps what it is sent."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECRET = "s3cr3t"


class Webhook:
    def __init__(self):
        self.status, self.received, self.awake = 200, [], threading.Event()
        self.awake.set()
        webhook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                webhook.awake.wait(10)
                if webhook.status == 200:
                    webhook.received.append(body)
                self.answer(webhook.status)

            def do_GET(self):
                self.answer(200)

            def answer(self, status):
                with contextlib.suppress(OSError):
                    self.send_response(status)
                    self.send_header("Location", "/login")
                    self.end_headers()
                    self.wfile.write(self.path.encode())  # as error pages do

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"json://me:{SECRET}@{self.address}/hooks/{SECRET}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.awake.set()
        self._server.shutdown()
        self._server.server_close()

    def take(self):
        """Each message since the last call, as its title and text."""
        taken, self.received = self.received, []
        return [f"{body['title']}\n{body['message']}" for body in taken]
