"""Many apps at once: as a stack for davit, and as releases for helmfile."""

from __future__ import annotations

import json
from collections.abc import Iterator

import workloads
from rig import Rig, Sample
from tools import DAVIT, DELETE, FIRST, UNCHANGED


def write_charts(rig: Rig, apps: int, objects: int) -> list[str]:
    names = [f"app-{index}" for index in range(apps)]
    services = objects // 10
    for index, name in enumerate(names):
        own = [each for number in range(services) for each in workloads.service(index * services + number, False)]
        rig.write(f"{name}/Chart.yaml", f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n")
        rig.write(f"{name}/templates/all.yaml", workloads.as_yaml(own))
    return names


def run(rig: Rig, tool: str, apps: int, objects: int, targets: int) -> Iterator[tuple[str, Sample]]:
    """Each app is a chart of that many objects. Each target is a namespace of the one control plane."""
    names = write_charts(rig, apps, objects)
    places = [f"target-{index}" for index in range(targets)]
    for place in places:
        rig.run(["kubectl", "create", "namespace", place])
    if tool == "helmfile":
        releases = [{"name": name, "namespace": place, "chart": f"./{name}"} for name in names for place in places]
        helmfile = ["helmfile", "-f", rig.write("helmfile.yaml", "releases: " + json.dumps(releases))]
        commands = {FIRST: [*helmfile, "sync"], UNCHANGED: [*helmfile, "sync"], DELETE: [*helmfile, "destroy"]}
    else:
        stack = {
            "apiVersion": "davit/v1",
            "kind": "Stack",
            "name": "bench",
            "targets": [{"name": place, "namespace": place} for place in places],
            "apps": [{"name": name, "helm": {"chart": name}} for name in names],
        }
        flags = ["-y", "-s", rig.write("stack.yaml", json.dumps(stack))]
        deploy = [DAVIT, "deploy", *flags]
        commands = {FIRST: deploy, UNCHANGED: [*deploy, "--apply-exit-status"], DELETE: [DAVIT, "delete", *flags]}
    for operation, command in commands.items():
        yield operation, rig.measure(command, 2 if "--apply-exit-status" in command else 0)
