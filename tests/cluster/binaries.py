"""Finds or installs etcd, kube-apiserver, kube-controller-manager and kubectl of one Kubernetes version."""

from __future__ import annotations

import fcntl
import hashlib
import io
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import urllib.request
from pathlib import Path

DEFAULT_VERSION = "1.34.3"
ETCD_RELEASE = "v3.5.21"
KUBERNETES_PROGRAMS = ("kube-apiserver", "kube-controller-manager", "kubectl")
PROGRAMS = ("etcd", *KUBERNETES_PROGRAMS)


class SetupError(Exception):
    """Something that the person running the cluster has to put right."""


def locate(version: str) -> Path:
    """Returns a folder that holds every program, installing them on first use."""
    if given := os.environ.get("DAVIT_KUBE_BIN"):
        if absent := missing(Path(given)):
            raise SetupError(f"DAVIT_KUBE_BIN={given} lacks {', '.join(absent)}")
        return Path(given).resolve()

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "davit"
    cache.mkdir(parents=True, exist_ok=True)
    prefix = cache / f"kubernetes-{version}"
    complete = prefix / "complete"
    with (cache / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists() or missing(prefix / "bin"):
            print(f"Installing Kubernetes {version} into {prefix}", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            if not install_from_conda(version, prefix):
                shutil.rmtree(prefix, ignore_errors=True)
                install_from_releases(version, prefix / "bin")
            complete.touch()
    return prefix / "bin"


def missing(folder: Path) -> list[str]:
    return [name for name in PROGRAMS if not os.access(folder / name, os.X_OK)]


def install_from_conda(version: str, prefix: Path) -> bool:
    tool = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if tool is None:
        return False
    packages = [f"kubernetes-server={version}", f"kubernetes-client={version}", "etcd"]
    command = [tool, "create", "-q", "-y", "-p", str(prefix), "--override-channels", "-c", "conda-forge", *packages]
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0:
        return True
    print(f"{tool} could not install {version}; trying the official downloads", file=sys.stderr)
    return False


def install_from_releases(version: str, folder: Path) -> None:
    kubernetes = os.environ.get("DAVIT_KUBE_MIRROR", "https://dl.k8s.io/release")
    etcd = os.environ.get("DAVIT_ETCD_MIRROR", "https://github.com/etcd-io/etcd/releases/download")
    arch = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    if version.count(".") == 1:
        version = fetch(f"{kubernetes}/stable-{version}.txt").decode().strip().removeprefix("v")

    folder.mkdir(parents=True)
    for name in KUBERNETES_PROGRAMS:
        url = f"{kubernetes}/v{version}/bin/linux/{arch}/{name}"
        save_program(folder / name, fetch_verified(url, fetch(url + ".sha256").decode().split()[0]))

    stem = f"etcd-{ETCD_RELEASE}-linux-{arch}"
    sums = fetch(f"{etcd}/{ETCD_RELEASE}/SHA256SUMS").decode().splitlines()
    checksum = next((line.split()[0] for line in sums if line.endswith(f"{stem}.tar.gz")), "none")
    archive = fetch_verified(f"{etcd}/{ETCD_RELEASE}/{stem}.tar.gz", checksum)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        program = tar.extractfile(f"{stem}/etcd")
        if program is None:
            raise SetupError(f"{stem}.tar.gz holds no etcd")
        save_program(folder / "etcd", program.read())


def fetch(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=120) as reply:
            return bytes(reply.read())
    except OSError as error:
        raise SetupError(
            f"cannot download {url}: {error}\nSet DAVIT_KUBE_BIN to a folder that holds {', '.join(PROGRAMS)}."
        ) from error


def fetch_verified(url: str, sha256: str) -> bytes:
    content = fetch(url)
    if hashlib.sha256(content).hexdigest() != sha256:
        raise SetupError(f"{url} does not match its published checksum")
    return content


def save_program(path: Path, content: bytes) -> None:
    path.write_bytes(content)
    path.chmod(0o755)
