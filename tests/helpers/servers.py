"""Loopback servers for the end-to-end tests. Each prints its port, logs to stderr, and ends with standard input.

servers.py PKI webhook ADDRESS [PORT]   an admission webhook; see Webhook
servers.py PKI files FOLDER             https; /moved redirects to /app.yaml; a file called login has the
                                        Authorization header that it requires
servers.py PKI proxy PORT               a CONNECT proxy that sends everything to that loopback port
servers.py PKI relay PORT               passes bytes to that loopback port, until a line of input silences the
                                        connections: "open" those that there are, and "all" the later ones too
"""

import base64
import contextlib
import functools
import json
import pathlib
import select
import socket
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler


def values_of(secret):
    encoded = list((secret or {}).get("data", {}).values())
    return [*encoded, *(base64.b64decode(each).decode() for each in encoded)]


def mutations(body):
    """Rewrites a value that manifests set, and adds one that they do not."""
    operations = [{"op": "add", "path": "/metadata/labels/admitted", "value": "yes"}]
    for index, container in enumerate(body.get("spec", {}).get("template", {}).get("spec", {}).get("containers", [])):
        image = "mirror/" + container["image"].removeprefix("mirror/")
        operations.append({"op": "add", "path": f"/spec/template/spec/containers/{index}/image", "value": image})
    if body["kind"] == "ConfigMap":
        data = {key: value.upper() for key, value in body.get("data", {}).items()}
        operations.append({"op": "add", "path": "/data", "value": data})
    return base64.b64encode(json.dumps(operations).encode()).decode()


class Webhook(BaseHTTPRequestHandler):
    """Goes by the label `verdict`: deny, mutate, warn (quoting a Secret's values) or quote (denying, with the old).

    With hold, it answers only a delete, as for quote.
    """

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        verdict = (request["object"] or {}).get("metadata", {}).get("labels", {}).get("verdict")
        old_labels = (request["oldObject"] or {}).get("metadata", {}).get("labels", {})
        if request["operation"] == "DELETE" and old_labels.get("verdict") == "hold":
            verdict = "quote"
        response = review["response"] = {"uid": request["uid"], "allowed": verdict not in ("deny", "quote")}
        if verdict == "deny":
            response["status"] = {"message": "not on my watch"}
        elif verdict == "quote":
            response["status"] = {"message": f"{request['name']} must keep {values_of(request['oldObject'])}"}
        elif verdict == "warn":
            response["warnings"] = [f"{request['name']} has the weak {values_of(request['object'])}"]
        elif verdict == "mutate":
            response |= {"patchType": "JSONPatch", "patch": mutations(request["object"])}
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Files(SimpleHTTPRequestHandler):
    def do_GET(self):
        print(self.headers, "client certificate:", self.connection.getpeercert(), file=sys.stderr, flush=True)
        login = pathlib.Path(self.directory, "login")
        if login.exists() and self.headers["Authorization"] != login.read_text():
            self.send_error(401)
        elif self.path == "/moved":
            self.send_response(302)
            self.send_header("Location", "/app.yaml?from=https://localhost/moved")
            self.send_header("Content-Length", "0")
            self.end_headers()
        else:
            super().do_GET()


def pass_bytes(client, is_silent=lambda: False):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", int(sys.argv[3]))) as upstream:
        peers = {client: upstream, upstream: client}
        while True:
            for ready in select.select(list(peers), [], [])[0]:
                if not (data := ready.recv(65536)):
                    return
                if not is_silent():
                    peers[ready].sendall(data)


class Proxy(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        pass_bytes(self.connection)


orders = []


class Relay(BaseRequestHandler):
    def handle(self):
        earlier = len(orders)
        pass_bytes(self.request, lambda: "all" in orders or len(orders) > earlier)


def main():
    pki, kind, argument, *port = sys.argv[1:]
    files = functools.partial(Files, directory=argument)
    handler = {"webhook": Webhook, "files": files, "proxy": Proxy, "relay": Relay}[kind]
    server = ThreadingHTTPServer((argument if kind == "webhook" else "127.0.0.1", int(*port)), handler)
    if kind in ("webhook", "files"):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(f"{pki}/server.crt", f"{pki}/server.key")
        tls.load_verify_locations(f"{pki}/ca.crt")
        tls.verify_mode = ssl.CERT_OPTIONAL
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    for line in sys.stdin:
        orders.append(line.strip())
        print("done:", line, end="", flush=True)


main()
