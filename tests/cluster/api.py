"""The little of a Kubernetes client that the control plane's start-up and the stand-ins need."""

from __future__ import annotations

import http.client
import json
import ssl
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Object = dict[str, Any]


class Api:
    def __init__(self, port: int, pki: Path, user: str, token: str) -> None:
        self.port = port
        self.headers = {"User-Agent": user, "Authorization": f"Bearer {token}"}
        self.tls = ssl.create_default_context(cafile=pki / "ca.crt")
        self.per_thread = threading.local()

    def connection(self) -> http.client.HTTPSConnection:
        """Each thread keeps one, since a handshake costs more than most requests."""
        if not hasattr(self.per_thread, "connection"):
            self.per_thread.connection = http.client.HTTPSConnection(
                "127.0.0.1", self.port, context=self.tls, timeout=30
            )
        connection: http.client.HTTPSConnection = self.per_thread.connection
        return connection

    def call(self, method: str, path: str, body: Object | None = None, act_as: str = "") -> tuple[int, Object]:
        """Returns the status and the JSON reply. Status 0 means that the server was not reached."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Content-Type": kind, **self.headers}
        if act_as:
            headers["Impersonate-User"] = act_as
        connection = self.connection()
        # The server may have closed the connection since its last use; the second attempt opens a new one.
        for _ in range(2):
            try:
                connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
                reply = connection.getresponse()
                content = reply.read()
                return reply.status, json.loads(content) if content.startswith(b"{") else {}
            except (OSError, http.client.HTTPException):
                connection.close()
        return 0, {}

    def follow(self, path: str, handle: Callable[[Object], None], fields: str = "") -> None:
        """Calls `handle` with every state of every object under `path`, for ever. The kind may come and go."""
        # Asking for a kind that is not there would otherwise cost both sides a TLS handshake each time.
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls)
        while True:
            try:
                # Without a version, the server needs progress reports that an older etcd does not give.
                query = f"?watch=1&resourceVersion=0&timeoutSeconds=10&fieldSelector={fields}"
                connection.request("GET", path + query, headers=self.headers)
                reply = connection.getresponse()
                while reply.status == http.HTTPStatus.OK and (line := reply.readline()):
                    event = json.loads(line)
                    if event["type"] in ("ADDED", "MODIFIED"):
                        handle(event["object"])
                reply.read()
            except (OSError, ValueError, http.client.HTTPException):
                connection.close()
            time.sleep(0.25)
