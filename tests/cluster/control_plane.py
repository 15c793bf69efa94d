"""Runs etcd, kube-apiserver and kube-controller-manager on loopback, with all state in one folder."""

from __future__ import annotations

import base64
import json
import os
import secrets
import signal
import socket
import subprocess
import time
from contextlib import ExitStack
from functools import cached_property
from http import HTTPStatus
from pathlib import Path

from api import Api
from binaries import SetupError

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)

# Each user has a name of its own, so that the audit log tells them apart.
USERS = ("admin", "controller-manager", "kubelet-stand-in", "bundle-controller")

# An event is logged before its request is handled, so the log's order is the order of cause and effect.
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [
        {"level": "None", "users": ["system:apiserver"]},
        {"level": "None", "users": list(USERS[1:]), "verbs": ["get", "list", "watch"]},
        {"level": "Metadata"},
    ],
}

# For when many control planes share the cores: fewer collections, and no idle threads that look for work.
FRUGAL_GO = {"GOGC": "400", "GOMEMLIMIT": "1GiB", "GOMAXPROCS": "1"}


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        ports = [each.getsockname()[1] for each in sockets]
    return ports


def make_certificates(pki: Path) -> None:
    def openssl(*arguments: str) -> None:
        subprocess.run(["openssl", *arguments], cwd=pki, check=True, capture_output=True)

    def certificate(name: str, subject: str, *options: str) -> None:
        openssl("ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", f"{name}.key")
        openssl("req", "-x509", "-days", "30", "-key", f"{name}.key", "-subj", subject, "-out", f"{name}.crt", *options)

    pki.mkdir(exist_ok=True)
    leaf = ("-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
    # The wildcard lets a test serve webhooks for Services in the namespace "hooks".
    names = "subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:kubernetes.test,DNS:*.hooks.svc"
    # Python 3.13 and later trust no CA without a key usage.
    certificate("ca", "/CN=davit throwaway CA", "-addext", "keyUsage=critical,keyCertSign")
    certificate("server", "/CN=kube-apiserver", *leaf, "-addext", names)
    certificate("tokens", "/CN=tokens")
    certificate("admin", "/O=system:masters/CN=admin", *leaf)


class ControlPlane:
    def __init__(self, programs: Path, folder: Path) -> None:
        self.programs = programs
        self.folder = folder
        self.pki = folder / "pki"
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.port, self.etcd_port, self.peer_port = free_ports(3)
        # The server verifies a client certificate anew for each request, which a token spares it.
        self.tokens = {user: secrets.token_hex() for user in USERS}

    def api(self, user: str) -> Api:
        return Api(self.port, self.pki, user, self.tokens[user])

    @cached_property
    def admin(self) -> Api:
        return self.api("admin")

    def start(self) -> None:
        make_certificates(self.pki)
        self.start_etcd()
        self.start_api_server()
        self.await_path("/readyz")
        self.start_controllers()
        self.await_path("/api/v1/namespaces/default/serviceaccounts/default")
        credentials = {
            "client-certificate-data": self.encoded("admin.crt"),
            "client-key-data": self.encoded("admin.key"),
        }
        self.write_kubeconfig("admin", credentials, self.folder / "kubeconfig")

    def stop(self) -> None:
        # A signal that arrived halfway would leave the rest running.
        for each in STOP_SIGNALS:
            signal.signal(each, signal.SIG_IGN)
        for process in self.processes.values():
            process.kill()
        for process in self.processes.values():
            process.wait()

    def restart_api_server(self) -> None:
        self.processes["kube-apiserver"].kill()
        self.processes["kube-apiserver"].wait()
        self.start_api_server()
        self.await_path("/readyz")

    def create_namespace(self, name: str) -> None:
        """Returns once pods can be made in it."""
        self.admin.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        self.await_path(f"/api/v1/namespaces/{name}/serviceaccounts/default", pause=0.02)
        self.await_path(f"/api/v1/namespaces/{name}/configmaps/kube-root-ca.crt", pause=0.02)

    def start_etcd(self) -> None:
        client, peer = f"http://127.0.0.1:{self.etcd_port}", f"http://127.0.0.1:{self.peer_port}"
        self.spawn(
            "etcd",
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
        )

    def start_api_server(self) -> None:
        (self.folder / "audit-policy.json").write_text(json.dumps(AUDIT_POLICY))
        tokens = self.pki / "users.csv"
        tokens.touch(mode=0o600)
        tokens.write_text("".join(f"{token},{user},{user},system:masters\n" for user, token in self.tokens.items()))
        self.spawn(
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self.etcd_port}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--authorization-mode=RBAC",
            "--allow-privileged",
            # The server dials webhooks at their Service address; this range keeps it on loopback.
            "--service-cluster-ip-range=127.77.0.0/16",
            f"--tls-cert-file={self.pki / 'server.crt'}",
            f"--tls-private-key-file={self.pki / 'server.key'}",
            f"--client-ca-file={self.pki / 'ca.crt'}",
            f"--token-auth-file={tokens}",
            "--service-account-issuer=https://kubernetes.test",
            f"--service-account-key-file={self.pki / 'tokens.key'}",
            f"--service-account-signing-key-file={self.pki / 'tokens.key'}",
            f"--audit-policy-file={self.folder / 'audit-policy.json'}",
            f"--audit-log-path={self.folder / 'audit.log'}",
            "--audit-log-maxsize=2000",
        )

    def start_controllers(self) -> None:
        kubeconfig = self.pki / "controller-manager.kubeconfig"
        self.write_kubeconfig("controller-manager", {"token": self.tokens["controller-manager"]}, kubeconfig)
        self.spawn(
            "kube-controller-manager",
            f"--kubeconfig={kubeconfig}",
            "--secure-port=0",
            "--leader-elect=false",
            "--controllers=*,-nodelifecycle,-nodeipam",
            "--kube-api-qps=1000",
            "--kube-api-burst=2000",
            f"--service-account-private-key-file={self.pki / 'tokens.key'}",
            f"--root-ca-file={self.pki / 'ca.crt'}",
            f"--flex-volume-plugin-dir={self.folder / 'volume-plugins'}",
        )

    def spawn(self, program: str, *arguments: str) -> None:
        # An empty environment keeps the user's KUBECONFIG and proxies away from the cluster.
        with (self.folder / f"{program}.log").open("wb") as log:
            self.processes[program] = subprocess.Popen(
                [self.programs / program, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=FRUGAL_GO if os.environ.get("DAVIT_KUBE_FRUGAL") else {"GOGC": "200"},
            )

    def await_path(self, path: str, pause: float = 0.1) -> None:
        deadline = time.monotonic() + 180
        while self.admin.call("GET", path)[0] != HTTPStatus.OK:
            for name, process in self.processes.items():
                if process.poll() is not None:
                    tail = (self.folder / f"{name}.log").read_text(errors="replace").splitlines()[-10:]
                    raise SetupError("\n".join([f"{name} exited with code {process.returncode}:", *tail]))
            if time.monotonic() > deadline:
                raise SetupError(f"the API server did not serve {path} in time; its logs are in {self.folder}")
            time.sleep(pause)

    def encoded(self, name: str) -> str:
        return base64.b64encode((self.pki / name).read_bytes()).decode()

    def write_kubeconfig(self, user: str, credentials: dict[str, str], path: Path) -> None:
        cluster = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority-data": self.encoded("ca.crt")}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "throwaway", "cluster": cluster}],
            "users": [{"name": user, "user": credentials}],
            "contexts": [{"name": "throwaway", "context": {"cluster": "throwaway", "user": user}}],
            "current-context": "throwaway",
        }
        path.touch(mode=0o600)
        path.write_text(json.dumps(config, indent=2))
