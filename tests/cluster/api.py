"""The little of a Kubernetes client that the control plane's start-up and the stand-ins need."""

from __future__ import annotations

import http.client
import json
import ssl
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Object = dict[str, Any]


class Api:
    def __init__(self, port: int, pki: Path, user: str) -> None:
        self.port = port
        self.user = user
        self.tls = ssl.create_default_context(cafile=pki / "ca.crt")
        self.tls.load_cert_chain(pki / f"{user}.crt", pki / f"{user}.key")

    def call(self, method: str, path: str, body: Object | None = None, act_as: str = "") -> tuple[int, Object]:
        """Returns the status and the JSON reply. Status 0 means that the server was not reached."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Content-Type": kind, "User-Agent": self.user}
        if act_as:
            headers["Impersonate-User"] = act_as
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls, timeout=30)
        try:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            reply = connection.getresponse()
            content = reply.read()
            return reply.status, json.loads(content) if content.startswith(b"{") else {}
        except (OSError, http.client.HTTPException):
            return 0, {}
        finally:
            connection.close()

    def follow(self, path: str, handle: Callable[[Object], None]) -> None:
        """Calls `handle` with every state of every object under `path`, for ever. The kind may come and go."""
        while True:
            connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls)
            try:
                # Without a version, the server needs progress reports that an older etcd does not give.
                query = "?watch=1&resourceVersion=0&timeoutSeconds=10"
                connection.request("GET", path + query, headers={"User-Agent": self.user})
                reply = connection.getresponse()
                while reply.status == http.HTTPStatus.OK and (line := reply.readline()):
                    event = json.loads(line)
                    if event["type"] in ("ADDED", "MODIFIED"):
                        handle(event["object"])
            except (OSError, ValueError, http.client.HTTPException):
                pass
            finally:
                connection.close()
            time.sleep(0.25)
