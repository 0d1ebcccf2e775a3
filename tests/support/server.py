"""A file host on loopback that misbehaves on request."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    """`faults` are used up one for each request: a status, "drop" (after `drop_after` bytes) or "hang up"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.requests = {}, [], []
        self.drop_after, self.ranges = 0, True

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, asked = self.server, self.headers["Range"]
        server.requests.append((self.path, asked))
        fault = server.faults.pop(0) if server.faults else None
        content = server.files.get(self.path.lstrip("/"))
        start = int(asked.removeprefix("bytes=").rstrip("-")) if asked and server.ranges else 0
        if fault == "hang up":
            return
        if isinstance(fault, int) or content is None or start >= len(content):
            self.send_error(fault or (404 if content is None else 416))
            return
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start:][: server.drop_after if fault == "drop" else None])

    def log_message(self, *_):
        pass


def closed_address():
    """Where nothing listens, as every address is with no network."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{unused.getsockname()[1]}"
