"""The commands by which each tool deploys, previews and deletes a set of objects."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import dataclass

import workloads
from rig import ROOT, Rig
from workloads import Object

FIRST, UNCHANGED, PREVIEW, EDIT, DELETE = (
    "first deploy",
    "unchanged",
    "preview of one edit",
    "deploy of one edit",
    "delete",
)
OPERATIONS = (FIRST, UNCHANGED, PREVIEW, EDIT, DELETE)
SECOND = "second deploy"
READS = "its reads alone, by curl"
DAVIT = os.environ.get("DAVIT", str(ROOT / "build/default/bin/davit"))


@dataclass
class Job:
    rig: Rig
    namespace: str
    objects: list[Object]
    file: str
    edited_file: str
    width: int = 64  # How many writes the floor has under way.


# By operation, in the order in which they run: the command, and its exit code.
Commands = dict[str, tuple[list[str], int]]


def in_kapps_spelling(program: str, job: Job, *flags: str) -> Commands:
    app = ["-a", "bench", "-n", job.namespace, "-y"]
    deploy = [program, "deploy", *app, *flags, "-f"]
    return {
        FIRST: ([*deploy, job.file], 0),
        UNCHANGED: ([*deploy, job.file, "--apply-exit-status"], 2),
        PREVIEW: ([*deploy, job.edited_file, "--diff-run", "-c", "--diff-exit-status"], 3),
        EDIT: ([*deploy, job.edited_file, "--apply-exit-status"], 3),
        DELETE: ([program, "delete", *app], 0),
    }


def davit_unchecked(job: Job) -> Commands:
    commands = in_kapps_spelling(DAVIT, job, "--check=false")
    return {operation: commands[operation] for operation in (FIRST, DELETE)}


def kubectl(job: Job) -> Commands:
    apply = ["kubectl", "-n", job.namespace, "apply", "--server-side", "-f"]
    return {
        FIRST: ([*apply, job.file], 0),
        UNCHANGED: ([*apply, job.file], 0),
        PREVIEW: (["kubectl", "-n", job.namespace, "diff", "--server-side", "-f", job.edited_file], 1),
        EDIT: ([*apply, job.edited_file], 0),
        DELETE: (["kubectl", "-n", job.namespace, "delete", "--wait=false", "-f", job.edited_file], 0),
    }


def helm(job: Job) -> Commands:
    def upgrade(name: str, file: str) -> tuple[list[str], int]:
        job.rig.write(f"{name}/Chart.yaml", "apiVersion: v2\nname: bench\nversion: 1.0.0\n")
        job.rig.write(f"{name}/templates/all.yaml", (job.rig.folder / file).read_text())
        return ["helm", "-n", job.namespace, "upgrade", "--install", "bench", str(job.rig.folder / name)], 0

    return {
        FIRST: upgrade("chart", job.file),
        UNCHANGED: upgrade("chart", job.file),
        EDIT: upgrade("edited-chart", job.edited_file),
        DELETE: (["helm", "-n", job.namespace, "uninstall", "bench"], 0),
    }


Options = list[tuple[str, str]]
METADATA = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1,application/json"


def curl(job: Job, name: str, requests: list[tuple[str, Options]]) -> tuple[list[str], int]:
    """Sends them several at a time on one connection, with no parsing, order, check or wait."""
    pki = job.rig.cluster / "pki"
    tls = [("cacert", str(pki / "ca.crt")), ("cert", str(pki / "admin.crt")), ("key", str(pki / "admin.key"))]
    blocks = []
    for path, options in requests:
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in [("url", job.rig.server + path), *options, *tls])
        blocks.append("fail\ncompressed\n" + "".join(lines))
    config = job.rig.write(name, "next\n".join(blocks))
    parallel = ["-Z", "--parallel-max", str(job.width)] if job.width > 1 else []
    return ["curl", "-sS", "--no-progress-meter", "--fail-early", *parallel, "-K", config], 0


def writes(job: Job, method: str, query: str) -> list[tuple[str, Options]]:
    background = {"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background"}
    return [
        (
            workloads.path_of(each, job.namespace) + query,
            [
                ("request", method),
                ("header", "Content-Type: application/" + ("json" if method == "DELETE" else "apply-patch+yaml")),
                ("header", "Accept: " + METADATA.format("")),
                ("data-binary", json.dumps(background if method == "DELETE" else each)),
            ],
        )
        for each in job.objects
    ]


APPLY = "?fieldManager=floor&force=true"


def floor(job: Job) -> Commands:
    return {
        FIRST: curl(job, "apply", writes(job, "PATCH", APPLY)),
        DELETE: curl(job, "delete", writes(job, "DELETE", "")),
    }


def checked_floor(job: Job) -> Commands:
    """All the dry runs, and then the writes."""
    return {FIRST: curl(job, "checked", writes(job, "PATCH", APPLY + "&dryRun=All") + writes(job, "PATCH", APPLY))}


def davits_reads(job: Job) -> tuple[list[str], int]:
    """Those of an unchanged deploy in one namespace, all at once."""
    discovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
    record = f"/api/v1/namespaces/{job.namespace}/configmaps/davit.bench"
    accepted = {"/api": discovery, "/apis": discovery, "/version": "application/json", record: "application/json"}
    for each in job.objects:
        path = workloads.path_of(each, job.namespace).rpartition("/")[0] + "?limit=500&labelSelector=davit%2Fapp"
        accepted[path] = "application/json" if each["kind"] in ("Deployment", "Service") else METADATA.format("List")
    return curl(job, "reads", [(path, [("header", "Accept: " + accept)]) for path, accept in accepted.items()])


TOOLS: dict[str, Callable[[Job], Commands]] = {
    "floor": floor,
    "checked floor": checked_floor,
    "davit": lambda job: in_kapps_spelling(DAVIT, job),
    "davit --check=false": davit_unchecked,
    "kubectl": kubectl,
    "helm": helm,
    "kapp": lambda job: in_kapps_spelling("kapp", job),
}
