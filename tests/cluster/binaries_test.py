"""Tests where the control plane's programs come from, with a loopback mirror for the official downloads."""

import functools
import hashlib
import io
import os
import platform
import tarfile
import tempfile
import threading
import unittest
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

import binaries

ARCH = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Downloads(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name)
        self.mirror = self.root / "mirror"
        self.release = f"v1.34.3/bin/linux/{ARCH}"
        self.publish("stable-1.34.txt", b"v1.34.3\n")
        for name in binaries.KUBERNETES_PROGRAMS:
            self.publish(f"{self.release}/{name}.sha256", self.publish(f"{self.release}/{name}", name.encode()))
        stem = f"etcd-{binaries.ETCD_RELEASE}-linux-{ARCH}"
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            entry = tarfile.TarInfo(f"{stem}/etcd")
            entry.size = len(b"etcd")
            tar.addfile(entry, io.BytesIO(b"etcd"))
        self.etcd = f"{binaries.ETCD_RELEASE}/{stem}.tar.gz"
        checksum = self.publish(self.etcd, archive.getvalue())
        self.publish(
            f"{binaries.ETCD_RELEASE}/SHA256SUMS", b"00  other.zip\n" + checksum + f"  {stem}.tar.gz\n".encode()
        )

        server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=self.mirror))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        url = f"http://127.0.0.1:{server.server_port}"
        variables = {"PATH": str(self.root), "XDG_CACHE_HOME": str(self.root), "no_proxy": "*"}
        patch = mock.patch.dict(
            os.environ, variables | {"DAVIT_KUBE_MIRROR": url, "DAVIT_ETCD_MIRROR": url}, clear=True
        )
        patch.start()
        self.addCleanup(patch.stop)

    def publish(self, name, content):
        (self.mirror / name).parent.mkdir(parents=True, exist_ok=True)
        (self.mirror / name).write_bytes(content)
        return hashlib.sha256(content).hexdigest().encode()

    def test_without_conda_the_official_releases_are_downloaded_once(self):
        folder = binaries.locate("1.34")
        self.assertEqual([(folder / name).read_text() for name in binaries.PROGRAMS], list(binaries.PROGRAMS))
        self.assertEqual(binaries.missing(folder), [])
        (self.mirror / "stable-1.34.txt").unlink()
        self.assertEqual(binaries.locate("1.34"), folder)

    def test_a_download_that_fails_its_checksum_is_refused_and_not_kept(self):
        for name in (self.etcd, f"{self.release}/kubectl"):
            self.publish(name, b"tampered")
            for _ in range(2):
                self.assertRaisesRegex(binaries.SetupError, f"{name} does not match", binaries.locate, "1.34.3")

    def test_a_conda_that_fails_is_followed_by_the_downloads(self):
        (self.root / "mamba").write_text(f"#!/bin/sh\necho $@ > {self.root}/asked\nexit 1\n")
        (self.root / "mamba").chmod(0o755)
        self.assertEqual(binaries.missing(binaries.locate("1.34.3")), [])
        self.assertIn("kubernetes-server=1.34.3", (self.root / "asked").read_text())

    def test_an_unknown_version_says_what_to_do(self):
        self.assertRaisesRegex(binaries.SetupError, "DAVIT_KUBE_BIN", binaries.locate, "1.99.0")

    def test_programs_that_the_user_points_to_come_first(self):
        folder = binaries.locate("1.34.3")
        os.environ["DAVIT_KUBE_BIN"] = str(folder)
        self.assertEqual(binaries.locate("1.99.0"), folder)
        (folder / "etcd").unlink()
        self.assertRaisesRegex(binaries.SetupError, "lacks etcd", binaries.locate, "1.34.3")


if __name__ == "__main__":
    unittest.main()
