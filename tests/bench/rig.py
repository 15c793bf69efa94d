"""A fresh control plane, reached directly or through the relay, and the measuring of one command against it."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Sample:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    requests: int
    writes: int
    # The CPU time that the control plane spent, until it was quiet again.
    api_server_seconds: float
    etcd_seconds: float
    controllers_seconds: float


def busy_ticks() -> int:
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return user + nice + system


def cpu_seconds_of_children(parent: int) -> dict[str, float]:
    """By the program's name, of which Linux keeps 15 characters."""
    spent = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            head, _, tail = file.read_text().rpartition(")")
            fields = tail.split()
            if int(fields[1]) == parent:
                spent[head.partition("(")[2]] = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return spent


def await_quiet() -> None:
    """Controllers go on working after a command has ended, which would be charged to the next."""
    for _ in range(100):
        before = busy_ticks()
        time.sleep(0.3)
        if busy_ticks() - before <= 0.06 * os.sysconf("SC_CLK_TCK"):
            return


class Rig:
    def __init__(self, folder: Path, server: str, round_trip: int) -> None:
        self.folder = folder
        self.round_trip = round_trip
        self.server = server
        self.cluster = folder / "cluster"
        self.variables = {
            "HOME": str(folder),
            "KUBECONFIG": str(folder / "kubeconfig"),
            "PATH": f"{self.cluster}:{os.environ['PATH']}",
        }

    def write(self, name: str, text: str) -> str:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        return str(self.folder / name)

    def run(self, command: list[str], expected: int = 0) -> None:
        ran = subprocess.run(command, env=self.variables, capture_output=True, text=True, check=False)
        if ran.returncode != expected:
            sys.exit(f"{' '.join(command)} exited with {ran.returncode}:\n{ran.stderr[-2000:]}")

    def measure(self, command: list[str], expected: int = 0) -> Sample:
        await_quiet()
        supervisor = int((self.cluster / "cluster.pid").read_text())
        before = cpu_seconds_of_children(supervisor)
        with (self.cluster / "audit.log").open() as log:
            log.seek(0, os.SEEK_END)
            began = time.perf_counter()
            self.run(["/usr/bin/time", "-q", "-o", str(self.folder / "usage"), "-f", "%U %S %M", *command], expected)
            seconds = time.perf_counter() - began
            events = [json.loads(line) for line in log if '"username":"admin"' in line and line.endswith("\n")]
        await_quiet()
        after = cpu_seconds_of_children(supervisor)
        user, system, peak_kib = map(float, (self.folder / "usage").read_text().split())
        writes = sum(
            each["verb"] not in ("get", "list", "watch") and "dryRun" not in each["requestURI"] for each in events
        )
        plane = (after[name] - before[name] for name in ("kube-apiserver", "etcd", "kube-controller"))
        return Sample(seconds, user + system, peak_kib / 1024, len(events), writes, *plane)


@contextmanager
def fresh_rig(round_trip_ms: int) -> Iterator[Rig]:
    with ExitStack() as stack:

        def start(script: str, *arguments: str) -> str:
            """Each of these stops when its input is closed. Returns its first line."""
            command = [sys.executable, str(ROOT / "tests" / script), *arguments]
            child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            stack.callback(child.communicate)
            return (child.stdout.readline().strip() if child.stdout else "") or sys.exit(f"{script} did not start")

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="davit-bench-")))
        start("cluster/cluster.py", "run", str(folder / "cluster"))
        config = json.loads((folder / "cluster/kubeconfig").read_text())
        cluster = config["clusters"][0]["cluster"]
        if round_trip_ms:
            port = start("bench/relay.py", cluster["server"].rpartition(":")[2], str(round_trip_ms))
            cluster["server"] = f"https://127.0.0.1:{port}"
        (folder / "kubeconfig").touch(mode=0o600)
        (folder / "kubeconfig").write_text(json.dumps(config))
        yield Rig(folder, cluster["server"], round_trip_ms)
