"""Serves the logs of pods to the API server, as a kubelet does. Only a pod with `nodeName: stand-in` has them.

A container's log is "NAME starts", and then the lines of the pod's annotation stand-in/log, which may grow. A stream
that is followed ends after the line "hang up", once, as if a proxy had cut it.
"""

from __future__ import annotations

import ssl
import threading
import time
from contextlib import suppress
from datetime import datetime, timezone
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from api import Object


class PodLogs:
    def __init__(self, pki: Path) -> None:
        self.pki = pki
        self.lines: dict[str, list[str]] = {}
        self.ends: set[str] = set()
        self.hung_up: set[str] = set()

    def note(self, pod: Object) -> None:
        metadata = pod["metadata"]
        for container in pod["spec"]["containers"]:
            key = f"/containerLogs/{metadata['namespace']}/{metadata['name']}/{container['name']}"
            texts = [
                f"{container['name']} starts",
                *metadata.get("annotations", {}).get("stand-in/log", "").splitlines(),
            ]
            lines = self.lines.setdefault(key, [])
            for text in texts[len(lines) :]:
                lines.append(f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%S.%f}000Z {text}\n")
            if pod["spec"]["restartPolicy"] != "Always":
                self.ends.add(key)

    def serve(self, request: BaseHTTPRequestHandler) -> None:
        url = urlsplit(request.path)
        query = dict(parse_qsl(url.query))
        lines = self.lines.get(url.path, [])
        request.send_response(HTTPStatus.OK)
        request.end_headers()
        sent = max(0, len(lines) - int(query.get("tailLines", len(lines))))
        while True:
            for line in lines[sent:]:
                sent += 1
                if line[:19] >= query.get("sinceTime", "")[:19]:
                    request.wfile.write(line.encode())
                if line.endswith(" hang up\n") and url.path not in self.hung_up:
                    self.hung_up.add(url.path)
                    return
            if query.get("follow") != "true" or url.path in self.ends:
                return
            time.sleep(0.1)

    def start(self) -> int:
        """Returns the port."""
        logs = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                with suppress(OSError):
                    logs.serve(self)

            def log_message(self, *_: object) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.pki / "server.crt", self.pki / "server.key")
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return server.server_port
