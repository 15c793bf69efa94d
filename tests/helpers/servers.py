"""Loopback servers for the end-to-end tests. Each prints its port, logs to stderr, and ends with standard input.

servers.py PKI webhook ADDRESS [PORT]   an admission webhook that refuses objects labelled verdict=deny
servers.py PKI files FOLDER             https; /moved redirects to /app.yaml
servers.py PKI proxy PORT               a CONNECT proxy that sends everything to that loopback port
"""

import functools
import json
import select
import socket
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        labels = (request["object"] or {}).get("metadata", {}).get("labels", {})
        allowed = labels.get("verdict") != "deny"
        review["response"] = {"uid": request["uid"], "allowed": allowed, "status": {"message": "not on my watch"}}
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Files(SimpleHTTPRequestHandler):
    def do_GET(self):
        print(self.headers, "client certificate:", self.connection.getpeercert(), file=sys.stderr, flush=True)
        if self.path == "/moved":
            self.send_response(302)
            self.send_header("Location", "/app.yaml")
            self.send_header("Content-Length", "0")
            self.end_headers()
        else:
            super().do_GET()


class Proxy(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        with socket.create_connection(("127.0.0.1", int(sys.argv[3]))) as upstream:
            self.send_response(200)
            self.end_headers()
            peers = {self.connection: upstream, upstream: self.connection}
            while True:
                for ready in select.select(list(peers), [], [])[0]:
                    if not (data := ready.recv(65536)):
                        return
                    peers[ready].sendall(data)


def main():
    pki, kind, argument, *port = sys.argv[1:]
    handler = {"webhook": Webhook, "files": functools.partial(Files, directory=argument), "proxy": Proxy}[kind]
    server = ThreadingHTTPServer((argument if kind == "webhook" else "127.0.0.1", int(*port)), handler)
    if kind != "proxy":
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(f"{pki}/server.crt", f"{pki}/server.key")
        tls.load_verify_locations(f"{pki}/ca.crt")
        tls.verify_mode = ssl.CERT_OPTIONAL
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()


main()
