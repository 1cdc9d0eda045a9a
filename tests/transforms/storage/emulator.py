"""A Cloud Storage emulator on loopback, behind a shim that adds what it lacks.

The shim moves objects, honours `ifGenerationMatch=0`, counts bytes and injects errors.
"""

import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

BUCKET = "bucket"

_OBJECTS = f"/storage/v1/b/{BUCKET}/o"


def _program():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    tools = Path(os.environ.get("DOCSCORE_TOOLS") or cache / "docscore-tools")
    program = tools / "gcs/bin/gcp-storage-emulator"
    assert program.exists(), "run .ci/install/gcs.sh first"
    return program


@contextlib.contextmanager
def running_emulator():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--host=127.0.0.1", f"--port={port}", "--in-memory", f"--default-bucket={BUCKET}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([_program(), "start", *flags], **quiet) as emulator, Shim(port) as shim:
        threading.Thread(target=shim.serve_forever, daemon=True).start()
        try:
            while not shim.has(f"/storage/v1/b/{BUCKET}"):
                assert emulator.poll() is None, "the emulator did not start"
                time.sleep(0.1)
            yield shim
        finally:
            shim.shutdown()
            emulator.kill()


class Shim(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, emulator_port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.fetched = Counter()  # bytes, by object
        # Given a request, each may give a status to answer with, before or after it takes effect.
        self.fail_before = self.fail_after = lambda method, path: None
        self._emulator_port, self._one_at_a_time = emulator_port, threading.Lock()

    def handle_error(self, request, client_address):
        """Clients are killed on purpose."""

    def has(self, path):
        with contextlib.suppress(ConnectionError):
            return self._ask("GET", path)[0] == 200
        return False

    def answer(self, method, path, body, headers):
        with self._one_at_a_time:
            if status := self.fail_before(method, path):
                return _error(status)
            answer = self._apply(method, path, body, headers)
            return _error(status) if (status := self.fail_after(method, path)) else answer

    def _apply(self, method, path, body, headers):
        resource = urlsplit(path).path
        if "/moveTo/o/" in resource:
            source, target = resource.split("/moveTo/o/")
            if not self.has(source):
                return _error(404)
            answer = self._ask("POST", f"{source}/copyTo/b/{BUCKET}/o/{target}")
            self._ask("DELETE", source)
            return answer
        if "ifGenerationMatch=0" in path:
            name = re.search(rb'"name": "(.*?)"', body)[1]
            if self.has(f"{_OBJECTS}/{quote(name, safe='')}"):
                return _error(412)
        answer = self._ask(method, path, body, headers)
        if "alt=media" in path:
            self.fetched[unquote(resource.rpartition("/o/")[2])] += len(answer[2])
        return answer

    def _ask(self, method, path, body=b"", headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self._emulator_port, timeout=60)
        with contextlib.closing(connection):
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.getheaders(), response.read()


def _error(status):
    body = json.dumps({"error": {"code": status, "message": http.HTTPStatus(status).phrase}})
    return status, [("Content-Type", "application/json")], body.encode()


class _Handler(BaseHTTPRequestHandler):
    def _relay(self):
        length = int(self.headers.get("Content-Length", 0))
        sent = self.rfile.read(length)
        if len(sent) < length:
            return  # as in Cloud Storage, half an upload makes no object
        status, headers, body = self.server.answer(self.command, self.path, sent, {**self.headers})
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() != "content-length":
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = _relay

    def log_message(self, *details):
        pass
