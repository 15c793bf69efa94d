"""Runs a command against the real API server through a loopback proxy that injects faults, chosen by a seed.

Usage: faults.py [--calm] [--interrupt] [--after TEXT] [--except TEXT] PKI PORT SEED KILL_AT COMMAND...

The command is killed at its write number KILL_AT, just before or just after the server has it; 0 is never. With two
seeds of three the proxy speaks HTTP/1.1 and fakes or loses whole replies. With the third it passes HTTP/2 through, and
cuts in with GOAWAY and resets, or lets a connection fall silent. It exits as the command did, or with 137, and prints
the faults that it injected.

--calm leaves out all other faults. --interrupt sends SIGINT, and lets the write pass. With --after, writes count only
after one whose method and path, written as DELETE/api/v1/..., hold the text. With --except, those that hold it do
not count.
"""

import argparse
import collections
import contextlib
import http.client
import json
import os
import random
import select
import signal
import socket
import ssl
import struct
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler

parser = argparse.ArgumentParser()
parser.add_argument("--calm", action="store_true")
parser.add_argument("--interrupt", action="store_true")
parser.add_argument("--after", default="")
parser.add_argument("--except", dest="ignored")
parser.add_argument("pki")
parser.add_argument("numbers", type=int, nargs=3)
parser.add_argument("command", nargs=argparse.REMAINDER)
GIVEN = parser.parse_args()
PKI, (UPSTREAM, SEED, KILL_AT) = GIVEN.pki, GIVEN.numbers
HTTP2 = SEED % 3 == 0 and not GIVEN.calm
PROTOCOLS = ["h2" if HTTP2 else "http/1.1"]
REQUEST_FAULTS = ["429", "500", "503", "401", "reset", "lost-reply", "504-after"] * 3 + [
    "stall",
    "outage",
    "409-quota",
    "500-retry",
]
WATCH_FAULTS = ["watch-410", "watch-cut", "watch-403"]

upstream_tls = ssl.create_default_context(cafile=f"{PKI}/ca.crt")
upstream_tls.load_cert_chain(f"{PKI}/admin.crt", f"{PKI}/admin.key")
upstream_tls.set_alpn_protocols(PROTOCOLS)
server_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
server_tls.load_cert_chain(f"{PKI}/server.crt", f"{PKI}/server.key")
server_tls.set_alpn_protocols(PROTOCOLS)


class Fate:
    """Decides what happens to each request. None is hit more than twice, so that every run can finish."""

    def __init__(self):
        self.lock = threading.Lock()
        self.random = random.Random(SEED * 1000 + KILL_AT + len(sys.argv))
        self.hits = collections.Counter()
        self.injected = collections.Counter()
        self.writes = 0
        self.is_counting = not GIVEN.after
        self.has_passed_after = threading.Event()
        self.answered = 0
        self.down_until = 0
        self.child = None

    def fault(self, request, choices, chance):
        with self.lock:
            if GIVEN.calm or self.hits[request] >= 2 or self.random.random() >= chance:
                return None
            choice = self.random.choice(choices)
            # A server that has never answered is rightly not waited for.
            if choice == "outage" and not self.answered:
                return None
            # Each silence costs a run some seconds.
            if choice == "silent" and self.injected[choice]:
                return None
            self.hits[request] += 1
            self.injected[choice] += 1
            return choice

    def is_fatal_write(self, request=""):
        with self.lock:
            if not self.is_counting:
                self.is_counting = GIVEN.after in request
                return False
            if GIVEN.ignored and GIVEN.ignored in request:
                return False
            self.writes += 1
            if self.writes == KILL_AT and GIVEN.interrupt:
                self.injected["interrupt"] += 1
                self.child.send_signal(signal.SIGINT)
            return self.writes == KILL_AT and not GIVEN.interrupt

    def kill(self):
        # Another thread may still be forwarding the write from which the count began.
        if GIVEN.after:
            self.has_passed_after.wait(60)
        self.injected["kill"] += 1
        self.child.kill()


fate = Fate()


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    raise ConnectionAbortedError


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    upstream = None

    def log_message(self, *_):
        pass

    def answer(self, code, body, headers=()):
        self.send_response(code)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def status(self, code, reason, message):
        return json.dumps({"kind": "Status", "code": code, "reason": reason, "message": message}).encode()

    def forward(self, body):
        self.upstream = self.upstream or http.client.HTTPSConnection("127.0.0.1", UPSTREAM, context=upstream_tls)
        headers = {
            name: self.headers[name] for name in ("Accept", "Content-Type", "User-Agent") if name in self.headers
        }
        self.upstream.request(self.command, self.path, body or None, headers)
        return self.upstream.getresponse()

    def watch(self):
        fault = fate.fault(self.path.split("?")[0] + " watch", WATCH_FAULTS, 0.4)
        if fault == "watch-403":
            self.answer(403, self.status(403, "Forbidden", 'x is forbidden: User "u" cannot watch resource'))
        elif fault == "watch-410":
            self.answer(200, b'{"type":"ERROR","object":' + self.status(410, "Expired", "too old") + b"}\n")
        else:
            reply = self.forward(b"")
            self.send_response(reply.status)
            self.send_header("Connection", "close")
            self.end_headers()
            while line := reply.readline():
                self.wfile.write(line[: len(line) // 2] if fault else line)
                if fault or time.monotonic() < fate.down_until:
                    reset(self.connection)

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if "watch=1" in self.path:
            return self.watch()
        is_write = self.command != "GET" and "dryRun" not in self.path and "selfsubject" not in self.path
        if is_write and fate.is_fatal_write(self.command + self.path):
            if SEED % 2:
                self.forward(body).read()
            return fate.kill()

        fault = fate.fault((self.command, self.path), REQUEST_FAULTS, 0.25 if is_write else 0.05)
        if fault == "outage":
            fate.down_until = time.monotonic() + 1
        if fault == "reset" or time.monotonic() < fate.down_until:
            reset(self.connection)
        if fault == "429":
            return self.answer(429, b"Too many requests, please try again later.\n", [("Retry-After", 1)])
        if fault == "409-quota":
            message = 'Operation cannot be fulfilled on resourcequotas "q": the object has been modified'
            return self.answer(409, self.status(409, "Conflict", message))
        if fault == "500-retry":
            return self.answer(500, self.status(500, "InternalError", "try later"), [("Retry-After", 1)])
        if fault in ("401", "500", "503"):
            return self.answer(int(fault), self.status(int(fault), "", "etcdserver: leader changed"))

        reply = self.forward(body)
        content = reply.read()
        if is_write and GIVEN.after in self.command + self.path:
            fate.has_passed_after.set()
        if fault == "stall":
            self.rfile.read(1)
        if fault in ("lost-reply", "stall"):
            reset(self.connection)
        if fault == "504-after":
            return self.answer(504, self.status(504, "Timeout", "request did not complete in time"))
        fate.answered += 1
        return self.answer(reply.status, content)

    do_GET = do_POST = do_PATCH = do_DELETE = relay


def relay_frames(client):
    """Headers are compressed, so a request that has a body stands for a write here."""
    data_frame, headers_frame, goaway_frame = 0, 1, 7
    plain = socket.create_connection(("127.0.0.1", UPSTREAM))
    with upstream_tls.wrap_socket(plain, server_hostname="127.0.0.1") as server:
        pending = {client: b"", server: b""}
        preface = len(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        last_stream, going = 0, False
        while True:
            ready = [each for each in pending if each.pending()] or select.select(list(pending), [], [])[0]
            source = ready[0]
            target = server if source is client else client
            if not (data := source.recv(65536)):
                return
            if source is client and preface:
                target.sendall(data[:preface])
                data, preface = data[preface:], max(0, preface - len(data))
            pending[source] += data
            while len(pending[source]) >= 9 + (length := int.from_bytes(pending[source][:3], "big")):
                frame, pending[source] = pending[source][: 9 + length], pending[source][9 + length :]
                kind, stream = frame[3], int.from_bytes(frame[5:9], "big")
                if source is client and going and stream > last_stream:
                    continue
                target.sendall(frame)
                if source is client and kind == headers_frame:
                    last_stream = stream
                if source is client and kind == data_frame and length and fate.is_fatal_write():
                    fate.kill()
                if source is server and kind == headers_frame and not going:
                    fault = fate.fault(object(), ["goaway"] * 4 + ["h2-reset"] * 2 + ["silent"], 0.04)
                    if fault == "silent":
                        while client.recv(65536):
                            pass
                        return
                    if fault == "h2-reset":
                        reset(client)
                    if fault == "goaway":
                        going = True
                        client.sendall(
                            struct.pack(">IBI", 8 << 8 | goaway_frame, 0, 0) + struct.pack(">II", last_stream, 0)
                        )


def serve(plain):
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with contextlib.suppress(OSError, http.client.HTTPException), server_tls.wrap_socket(plain, True) as client:
        if HTTP2:
            relay_frames(client)
        else:
            Relay(client, ("", 0), None)


def accept(listener):
    while True:
        threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()


def main():
    listener = socket.create_server(("127.0.0.1", 0), backlog=256)
    cluster = {"server": f"https://127.0.0.1:{listener.getsockname()[1]}", "certificate-authority": f"{PKI}/ca.crt"}
    with tempfile.TemporaryDirectory() as folder:
        # The proxy holds the real credentials. A token file lets the command answer a 401 by reading it again.
        user = {} if HTTP2 else {"tokenFile": "token"}
        config = {
            "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "u", "user": user}],
            "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "x",
        }
        for name, content in (("token", "any"), ("kubeconfig", json.dumps(config))):
            with open(f"{folder}/{name}", "w") as file:
                file.write(content)
        fate.child = subprocess.Popen(GIVEN.command, env=os.environ | {"KUBECONFIG": f"{folder}/kubeconfig"})
        threading.Thread(target=accept, args=(listener,), daemon=True).start()
        code = fate.child.wait()
    print("faults:", *sorted(fate.injected), flush=True)
    os._exit(code if code >= 0 else 128 - code)


main()
