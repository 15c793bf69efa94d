"""Measures davit beside its peers, each on a fresh control plane, and writes a report and a chart to build/bench."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import report
import workloads
from report import Cell, Results
from rig import ROOT, Rig, Sample, fresh_rig
from tools import DAVIT, FIRST, TOOLS, UNCHANGED, Job

# A tool that has taken this long in one setting is bound by round trips, and varies little.
SECONDS_BEFORE_NO_REPEAT = 100
Samples = Iterator[tuple[str, Sample]]


def run_services(rig: Rig, tool: str, namespace: str, count: int) -> Samples:
    objects = workloads.services(count)
    file = rig.write("app.yaml", workloads.as_yaml(objects))
    edited = rig.write("edited.yaml", workloads.as_yaml(workloads.services(count, edited=True)))
    for operation, (command, code) in TOOLS[tool](Job(rig, namespace, objects, file, edited)).items():
        yield operation, rig.measure(command, code)


def run_chain(rig: Rig, namespace: str) -> Samples:
    for operation, count in (("one link", 1), ("50 links", 50)):
        file = rig.write("chain.yaml", workloads.as_yaml(workloads.config_maps(count, namespace, chained=True)))
        app = ["-a", "chain", "-n", namespace, "-y"]
        yield operation, rig.measure([DAVIT, "deploy", *app, "-f", file])
        rig.run([DAVIT, "delete", *app])


def run_kube_prometheus(rig: Rig, tool: str, is_first: bool) -> Samples:
    folder = rig.folder / "kube-prometheus"
    if is_first:
        # No container runs, so its APIService would never answer, and would slow every tool's discovery.
        source = Path(os.environ["DAVIT_TEST_DATA"]) / "manifests/kube-prometheus"
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*apiService*"))
    command = [DAVIT, "deploy", "-a", "monitoring", "-n", "default", "-y", "-f", str(folder)]
    if tool == "kubectl":
        command = ["kubectl", "apply", "--server-side", "-R", "-f", str(folder)]
        if is_first:
            rig.run([*command[:-1], str(folder / "setup")])
            rig.run(["kubectl", "wait", "--for", "condition=Established", "--all", "crd"])
    if is_first:
        rig.run(command)
    yield UNCHANGED, rig.measure(command)


def run_setting(workload: str, round_trip: int, tool: str, runs: int, results: Results) -> None:
    with fresh_rig(round_trip) as rig:
        began = time.monotonic()
        for run in range(runs):
            namespace = f"bench-{run}"
            rig.run(["kubectl", "create", "namespace", namespace])
            if workload == "chain":
                samples = run_chain(rig, namespace)
            elif workload == "kube-prometheus":
                samples = run_kube_prometheus(rig, tool, is_first=run == 0)
            else:
                samples = run_services(rig, tool, namespace, int(workload))
            for operation, sample in samples:
                results.setdefault(Cell(workload, round_trip, tool, operation), []).append(sample)
                print(f"{workload}, {round_trip} ms, {tool}, {operation}: {sample.seconds:.2f} s", file=sys.stderr)
            if time.monotonic() - began > SECONDS_BEFORE_NO_REPEAT:
                break


def settings() -> Iterator[tuple[str, int, str]]:
    everyone = [tool for tool in TOOLS if tool != "kapp" or shutil.which("kapp")]
    yield from (("1000", round_trip, tool) for round_trip in (0, 40) for tool in everyone)
    yield from (("100", 0, tool) for tool in everyone if tool != "davit --check=false")
    yield from (("10000", 0, tool) for tool in ("floor", "davit"))
    yield "chain", 40, "davit"
    if "DAVIT_TEST_DATA" in os.environ:
        yield from (("kube-prometheus", 0, tool) for tool in ("davit", "kubectl"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="how many samples each median is of (%(default)s)")
    parser.add_argument("--tool", action="append", choices=list(TOOLS), help="only this one; repeatable")
    parser.add_argument("--workload", action="append", choices=["100", "1000", "10000", "chain", "kube-prometheus"])
    parser.add_argument("--round-trip", action="append", type=int, choices=[0, 40], help="in milliseconds")
    arguments = parser.parse_args()
    results: Results = {}
    folder = ROOT / "build/bench"
    folder.mkdir(parents=True, exist_ok=True)
    for setting in settings():
        choices = (arguments.workload, arguments.round_trip, arguments.tool)
        if all(chosen is None or value in chosen for value, chosen in zip(setting, choices)):
            run_setting(*setting, arguments.runs, results)
            (folder / "report.md").write_text(report.as_markdown(results))
    if Cell("1000", 0, "davit", FIRST) in results:
        (folder / "performance.svg").write_text(report.as_chart(results))
    print(report.as_markdown(results))


if __name__ == "__main__":
    main()
