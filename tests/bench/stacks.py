"""Many charts at once: as a stack for davit, and as releases for helmfile. Neither waits for pods."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from rig import ROOT, Rig, Sample
from tools import DAVIT, DELETE, EDIT, FIRST, SECOND, UNCHANGED

RENDERING = "helm template"
PUBLIC_CHARTS = Path(os.environ["DAVIT_TEST_DATA"]) / "charts" if "DAVIT_TEST_DATA" in os.environ else None
# By the release's name: its chart, and its files of values.
Releases = dict[str, tuple[str, list[str]]]


def own_releases(count: int) -> Releases:
    return {f"app-{index}": (str(ROOT / "tests/bench/chart"), []) for index in range(count)}


def public_releases(rig: Rig) -> Releases:
    """grafana comes first, and so gets the edit. Without the public charts, six of the benchmark's own stand in."""
    if PUBLIC_CHARTS is None:
        return own_releases(6)
    releases = {}
    for chart in sorted(filter(Path.is_dir, PUBLIC_CHARTS.iterdir()), key=lambda each: (each.name != "grafana", each)):
        # Helm cannot install a kustomization in crds/, so a published chart leaves it out.
        copy = rig.folder / "charts" / chart.name
        for file in filter(Path.is_file, chart.rglob("*")):
            if file.name != "kustomization.yaml":
                (copy / file.relative_to(chart)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy / file.relative_to(chart))
        releases[chart.name] = (str(copy), [f"{chart}.yaml"])
    # No container runs, so its webhook would refuse the other charts' Ingresses.
    without_webhook = rig.write("webhook.yaml", "webhookConfig: {disableIngressValidation: true}")
    releases["aws-load-balancer-controller"][1].append(without_webhook)
    return releases


def commands_of(rig: Rig, tool: str, releases: Releases, places: list[str]) -> dict[str, tuple[list[str], int]]:
    if tool == RENDERING:
        lines = (
            " ".join([name, chart, *(f"-f {each}" for each in values)]) for name, (chart, values) in releases.items()
        )
        return {FIRST: (["xargs", "-a", rig.write("renders", "\n".join(lines)), "-L1", "-P2", "helm", "template"], 0)}
    if tool == "helmfile":
        entries = [
            {"name": name, "namespace": place, "chart": chart, "values": values}
            for name, (chart, values) in releases.items()
            for place in places
        ]
        helmfile = ["helmfile", "--skip-deps", "-f", rig.write("helmfile.yaml", "releases: " + json.dumps(entries))]
        sync = ([*helmfile, "sync"], 0)
        return {FIRST: sync, SECOND: sync, UNCHANGED: sync, EDIT: sync, DELETE: ([*helmfile, "destroy"], 0)}
    stack = {
        "apiVersion": "davit/v1",
        "kind": "Stack",
        "name": "bench",
        "targets": [{"name": place, "namespace": place} for place in places],
        "apps": [
            {"name": name, "helm": {"chart": chart, "values": values}} for name, (chart, values) in releases.items()
        ],
    }
    flags = ["-y", "-s", rig.write("stack.yaml", json.dumps(stack)), "--apply-exit-status"]
    deploy = [DAVIT, "deploy", "--wait=false", *flags]
    delete = [DAVIT, "delete", *flags]
    # The second changes nothing either, but a chart's lookups then find its own objects for the first time.
    return {FIRST: (deploy, 3), SECOND: (deploy, 2), UNCHANGED: (deploy, 2), EDIT: (deploy, 3), DELETE: (delete, 3)}


def run(rig: Rig, tool: str, apps: int, targets: int) -> Iterator[tuple[str, Sample]]:
    """No apps stands for the public charts. Each target is a namespace of the one control plane."""
    releases = own_releases(apps) if apps else public_releases(rig)
    next(iter(releases.values()))[1].append(rig.write("edit.yaml", "{}"))
    places = [f"target-{index}" for index in range(targets)]
    for place in places:
        rig.run(["kubectl", "create", "namespace", place])
    for operation, command in commands_of(rig, tool, releases, places).items():
        if operation == EDIT:
            rig.write("edit.yaml", "podAnnotations: {edited: once}")
        yield operation, rig.measure(*command)
