"""Measures davit beside its peers, each on a fresh control plane, and writes a report and a chart to build/bench."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import report
import stacks
import workloads
from report import Cell, Results
from rig import ROOT, Rig, Sample, fresh_rig
from tools import DAVIT, DELETE, FIRST, READS, TOOLS, UNCHANGED, Job, davits_reads

# A tool that takes this long through the relay is bound by round trips, and varies little.
SECONDS_BEFORE_NO_REPEAT = 100
NAMESPACE = "bench"
# The number of apps, and of targets.
STACKS = {"charts": (0, 1), "apps-20": (20, 1), "apps-200": (200, 1), "targets-2": (5, 2), "targets-20": (5, 20)}
Samples = Iterator[tuple[str, Sample]]


class Setting(NamedTuple):
    workload: str
    round_trip: int
    tool: str


def prepare(rig: Rig, objects: list[workloads.Object]) -> None:
    """Makes the namespaces, and warms the server up: its first request for a kind costs more than the others."""
    file = rig.write("namespaces.yaml", workloads.as_yaml(workloads.namespaces_of(objects, NAMESPACE)))
    rig.run(["kubectl", "create", "-f", file])
    for command in TOOLS["floor"](Job(rig, "default", workloads.services(100), "", "")).values():
        rig.run(*command)


def run_operations(rig: Rig, tool: str, make: Callable[[bool], list[workloads.Object]]) -> Samples:
    """`make` is told whether the objects are to have their one edit."""
    objects = make(False)
    prepare(rig, objects)
    file = rig.write("app.yaml", workloads.as_yaml(objects))
    edited = rig.write("edited.yaml", workloads.as_yaml(make(True)))
    job = Job(rig, NAMESPACE, objects, file, edited)
    for operation, (command, code) in TOOLS[tool](job).items():
        yield operation, rig.measure(command, code)
        if (tool, operation) == ("davit", UNCHANGED) and objects == workloads.services(1000) and rig.round_trip:
            yield READS, rig.measure(*davits_reads(job))


def run_doctor(rig: Rig) -> Samples:
    """10,000 objects in 100 namespaces."""
    objects = workloads.services(10000, spread=True)
    prepare(rig, objects)
    file = rig.write("app.yaml", workloads.as_yaml(objects))
    job = Job(rig, NAMESPACE, objects, file, file)
    rig.run(*TOOLS["davit --check=false"](job)[FIRST])
    rig.measure(*TOOLS["davit"](job)[UNCHANGED])  # This one takes in what controllers have written since.
    yield UNCHANGED, rig.measure(*TOOLS["davit"](job)[UNCHANGED])
    yield "doctor -A", rig.measure([DAVIT, "doctor", "-A"])


def run_namespaces(rig: Rig) -> Samples:
    """The app brings its 100 Namespaces, and so deletes them."""
    prepare(rig, [])
    spread = workloads.services(1000, spread=True)
    objects = [*workloads.namespaces_of(spread, "team-0"), *spread]
    file = rig.write("app.yaml", workloads.as_yaml(objects))
    for operation, command in TOOLS["davit"](Job(rig, NAMESPACE, objects, file, file)).items():
        if operation in (FIRST, DELETE):
            yield operation, rig.measure(*command)


def run_own_namespace(rig: Rig) -> Samples:
    """The manifests bring the Namespace, so the dry runs are made in another."""
    prepare(rig, [])
    objects = [*workloads.namespaces_of([], "own"), *workloads.services(1000)]
    file = rig.write("app.yaml", workloads.as_yaml(objects))
    yield FIRST, rig.measure(*TOOLS["davit"](Job(rig, "own", objects, file, file))[FIRST])


def run_chain(rig: Rig, tool: str) -> Samples:
    prepare(rig, [])
    for operation, count in (("one link", 1), ("50 links", 50)):
        objects = workloads.chain(count, NAMESPACE)
        file = rig.write("chain.yaml", workloads.as_yaml(objects))
        commands = TOOLS[tool](Job(rig, NAMESPACE, objects, file, file, width=1))
        yield operation, rig.measure(*commands[FIRST])
        rig.run(*commands[DELETE])


def run_kube_prometheus(rig: Rig, tool: str) -> Samples:
    folder = rig.folder / "kube-prometheus"
    # No container runs, so its APIService would never answer, and would slow every tool's discovery.
    source = Path(os.environ["DAVIT_TEST_DATA"]) / "manifests/kube-prometheus"
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*apiService*"))
    command = [DAVIT, "deploy", "-a", "monitoring", "-n", "default", "-y", "-f", str(folder)]
    if tool == "kubectl":
        command = ["kubectl", "apply", "--server-side", "-R", "-f", str(folder)]
        rig.run([*command[:-1], str(folder / "setup")])
        rig.run(["kubectl", "wait", "--for", "condition=Established", "--all", "crd"])
    rig.run(command)
    yield UNCHANGED, rig.measure(command)


OF_DAVIT_ALONE = {"own-namespace": run_own_namespace, "namespaces": run_namespaces, "doctor": run_doctor}


def run_setting(setting: Setting, results: Results) -> float:
    """Adds a sample of each operation. Returns their seconds together."""
    workload, round_trip, tool = setting
    seconds = 0.0
    with fresh_rig(round_trip) as rig:
        if workload == "chain":
            samples = run_chain(rig, tool)
        elif workload == "kube-prometheus":
            samples = run_kube_prometheus(rig, tool)
        elif workload in OF_DAVIT_ALONE:
            samples = OF_DAVIT_ALONE[workload](rig)
        elif workload in STACKS:
            prepare(rig, [])
            samples = stacks.run(rig, tool, *STACKS[workload])
        elif workload == "spread":
            samples = run_operations(rig, tool, partial(workloads.services, 1000, spread=True))
        elif workload.startswith("account-"):
            samples = run_operations(rig, tool, partial(workloads.one_account, int(workload.removeprefix("account-"))))
        else:
            samples = run_operations(rig, tool, partial(workloads.services, int(workload)))
        for operation, sample in samples:
            results.setdefault(Cell(*setting, operation), []).append(sample)
            seconds += sample.seconds
            print(f"{workload}, {round_trip} ms, {tool}, {operation}: {sample.seconds:.2f} s", file=sys.stderr)
    return seconds


def settings() -> Iterator[Setting]:
    everyone = [tool for tool in TOOLS if tool != "kapp" or shutil.which("kapp")]
    yield from (Setting("10000", 0, tool) for tool in ("floor", "davit"))
    yield from (Setting("1000", round_trip, tool) for round_trip in (0, 40) for tool in everyone)
    yield from (Setting("own-namespace", round_trip, "davit") for round_trip in (0, 40))
    yield from (Setting("100", 0, tool) for tool in everyone if tool not in ("davit --check=false", "checked floor"))
    yield from (Setting(workload, 40, "davit") for workload in ("spread", "namespaces"))
    yield Setting("doctor", 0, "davit")
    yield from (Setting(f"account-{count}", 0, "davit") for count in (1000, 10000))
    yield from (Setting("chain", 40, tool) for tool in ("floor", "davit", "davit --check=false"))
    yield from (Setting(workload, 40, "davit") for workload in STACKS)
    yield from (Setting("charts", 40, tool) for tool in ("helmfile", stacks.RENDERING))
    if "DAVIT_TEST_DATA" in os.environ:
        yield from (Setting("kube-prometheus", 0, tool) for tool in ("davit", "kubectl"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="how many samples each median is of (%(default)s)")
    parser.add_argument(
        "--tool", action="append", choices=[*TOOLS, "helmfile", stacks.RENDERING], help="only this one; repeatable"
    )
    parser.add_argument(
        "--workload",
        action="append",
        choices=sorted({each.workload for each in settings()}),
        help="only this one; repeatable. kube-prometheus is offered when DAVIT_TEST_DATA is set",
    )
    parser.add_argument("--round-trip", action="append", type=int, choices=[0, 40], help="in milliseconds")
    arguments = parser.parse_args()
    results: Results = {}
    folder = ROOT / "build/bench"
    folder.mkdir(parents=True, exist_ok=True)
    choices = (arguments.workload, arguments.round_trip, arguments.tool)
    due = [
        setting
        for setting in settings()
        if all(chosen is None or value in chosen for value, chosen in zip(setting, choices))
    ]
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if "kapp" in (arguments.tool or []) and not shutil.which("kapp"):
        parser.error("kapp is not on PATH")
    for position, (flag, chosen) in enumerate(zip(("--workload", "--round-trip", "--tool"), choices)):
        for value in chosen or []:
            if all(setting[position] != value for setting in due):
                parser.error(f"nothing is measured for {flag} {value} with the other flags given")
    # A machine's speed drifts. Each round runs every setting once, so that the drift falls on all of them.
    for _ in range(arguments.runs):
        for setting in list(due):
            if run_setting(setting, results) > SECONDS_BEFORE_NO_REPEAT and setting.round_trip:
                due.remove(setting)
            (folder / "report.md").write_text(report.as_markdown(results))
    if Cell("1000", 0, "davit", FIRST) in results:
        (folder / "performance.svg").write_text(report.as_chart(results))
    print(report.as_markdown(results))


if __name__ == "__main__":
    main()
