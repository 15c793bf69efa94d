#!/usr/bin/env python3
"""A throwaway Kubernetes control plane on loopback, with stand-ins for the kubelet and for one controller.

install      print the folder of the programs, installing them if need be
run DIR      run in the foreground: print "ready", obey each line of input, stop at its end
start DIR    run in the background; the kubeconfig is DIR/kubeconfig
stop DIR     stop what `start` started, and remove DIR

A line of input is "restart", for the API server, or "namespace NAME", to create one. The answer is "done: LINE".
"""

from __future__ import annotations

import argparse
import fcntl
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import binaries
from bundle_controller import BundleController
from control_plane import STOP_SIGNALS, ControlPlane
from kubelet import Kubelet
from pod_logs import PodLogs

PID_FILE = "cluster.pid"
START_ATTEMPTS = 3


def start_control_plane(programs: Path, folder: Path) -> ControlPlane:
    """Another process can take a port between its choice and its use, so a failed start is tried again."""
    attempt = 1
    while True:
        for each in STOP_SIGNALS:
            signal.signal(each, lambda *_: sys.exit(0))
        plane = ControlPlane(programs, folder)
        try:
            plane.start()
        except BaseException as error:
            plane.stop()
            if "address already in use" not in str(error) or attempt == START_ATTEMPTS:
                raise
            shutil.rmtree(folder / "etcd", ignore_errors=True)
            attempt += 1
        else:
            return plane


def run(version: str, folder: Path, detached: bool) -> None:
    programs = binaries.locate(version)
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise binaries.SetupError(f"{folder} is not empty; a cluster needs a folder of its own")

    # The lock is held for as long as this process lives, which tells `stop` that the pid is still this one's.
    with (folder / PID_FILE).open("w") as pid_file:
        fcntl.flock(pid_file, fcntl.LOCK_EX)
        print(os.getpid(), file=pid_file, flush=True)
        (folder / "kubectl").symlink_to(programs / "kubectl")
        plane = start_control_plane(programs, folder)
        try:
            Kubelet(plane.api("kubelet-stand-in"), PodLogs(plane.pki)).start()
            BundleController(plane.api("bundle-controller")).start()
            print("ready", flush=True)
            if detached:
                os.dup2(os.open(folder / "stand-ins.log", os.O_WRONLY | os.O_CREAT), sys.stderr.fileno())
                signal.pause()
            else:
                for line in sys.stdin:
                    if line.startswith("namespace "):
                        plane.create_namespace(line.split()[1])
                    else:
                        plane.restart_api_server()
                    print("done:", line.strip(), flush=True)
        finally:
            plane.stop()


def start(version: str, folder: Path) -> None:
    command = [sys.executable, __file__, "run", str(folder), "--version", version, "--detached"]
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, start_new_session=True)
    try:
        if child.stdout is None or child.stdout.readline() != b"ready\n":
            sys.exit(child.wait() or 1)
    except KeyboardInterrupt:
        child.terminate()
        sys.exit(128 + signal.SIGINT)


def stop(folder: Path) -> None:
    if not (folder / PID_FILE).exists():
        raise binaries.SetupError(f"{folder} holds no cluster")
    with (folder / PID_FILE).open() as pid_file:
        try:
            fcntl.flock(pid_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.kill(int(pid_file.read()), signal.SIGTERM)
            fcntl.flock(pid_file, fcntl.LOCK_EX)
    shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=["install", "run", "start", "stop"])
    parser.add_argument("folder", metavar="DIR", nargs="?", type=Path)
    default_version = os.environ.get("DAVIT_KUBE_VERSION") or binaries.DEFAULT_VERSION
    parser.add_argument("--version", default=default_version, help="of Kubernetes (%(default)s)")
    parser.add_argument("--detached", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    version = arguments.version.removeprefix("v")
    try:
        if arguments.command == "install":
            print(binaries.locate(version))
        elif arguments.folder is None:
            parser.error(f"{arguments.command} needs a folder")
        elif arguments.command == "run":
            run(version, arguments.folder.resolve(), arguments.detached)
        elif arguments.command == "start":
            start(version, arguments.folder.resolve())
        else:
            stop(arguments.folder)
    except binaries.SetupError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
