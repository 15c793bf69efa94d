"""Stands in for a node, a load balancer and a storage provisioner, by writing the status that they would.

A pod is Pending, then Running, and succeeds if it is not meant to restart. Its image can change that: one that contains
"missing" is never pulled, one that contains "failing" exits with an error, one that contains "crashing" has done so
many times, and one that contains "endless" runs until the pod has the annotation stand-in/finish. One that contains
"recovering" is not ready until then, and one that contains "unschedulable" finds no node. A Service or claim with the
annotation stand-in/ignore is left as it is. A claim grows when it asks to; with the annotation stand-in/offline, only
its volume does.
"""

from __future__ import annotations

import threading
import time

from api import Api, Object
from pod_logs import PodLogs

IGNORE = "stand-in/ignore"
FINISH = "stand-in/finish"
OFFLINE = "stand-in/offline"
CREATING = {"reason": "ContainerCreating"}


def next_status(pod: Object) -> Object | None:
    """One step further than the pod's own status. None once it stays as it is."""
    spec, statuses = pod["spec"], pod["status"].get("containerStatuses")
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    images = " ".join(container["image"] for container in spec["containers"])
    finishes = spec["restartPolicy"] != "Always"
    fails = "failing" in images or "crashing" in images
    is_told = FINISH in pod["metadata"].get("annotations", {})
    is_held = "endless" in images and not is_told
    recovers = "recovering" in images and not is_told
    if "unschedulable" in images:
        unplaced = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no node fits"}
        return None if "conditions" in pod["status"] else {"conditions": [unplaced]}
    before = statuses[0]["state"] if statuses else {}
    is_starting = before.get("waiting") == CREATING
    state: Object
    if not statuses:
        phase, state = "Pending", {"waiting": CREATING}
    elif is_starting and "missing" in images:
        message = f'Back-off pulling image "{images}"'
        phase, state = "Pending", {"waiting": {"reason": "ImagePullBackOff", "message": message}}
    elif is_starting or ("recovering" in images and is_told and not statuses[0]["ready"]):
        phase, state = "Running", {"running": {"startedAt": now}}
    elif "running" not in before or is_held or not (fails or finishes):
        return None
    elif "failing" in images and finishes:
        phase, state = "Failed", {"terminated": {"reason": "Error", "exitCode": 1, "finishedAt": now}}
    elif fails:
        phase, state = "Running", {"waiting": {"reason": "CrashLoopBackOff"}}
    else:
        phase, state = "Succeeded", {"terminated": {"reason": "Completed", "exitCode": 0, "finishedAt": now}}
    ready = "running" in state and (finishes or not fails) and not recovers
    has_crashed = "crashing" in images and "running" in before
    past = {"restartCount": 5, "lastState": {"terminated": {"exitCode": 1}}} if has_crashed else {}
    return {
        "phase": phase,
        "startTime": pod["status"].get("startTime", now),
        "conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": now}],
        "containerStatuses": [
            {"name": each["name"], "image": each["image"], "ready": ready, "state": state, **past}
            for each in spec["containers"]
        ],
    }


class Kubelet:
    def __init__(self, api: Api, logs: PodLogs) -> None:
        self.api = api
        self.logs = logs

    def start(self) -> None:
        node = {"name": "stand-in", "labels": {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}}
        self.api.call("POST", "/api/v1/nodes", {"metadata": node})
        self.api.call("PATCH", "/api/v1/nodes/stand-in", {"spec": {"taints": None}})
        status = {
            "allocatable": {"cpu": "8", "memory": "32Gi"},
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self.logs.start()}},
        }
        self.api.call("PATCH", "/api/v1/nodes/stand-in/status", {"status": status})
        handlers = {"pods": self.run_pod, "services": self.give_address, "persistentvolumeclaims": self.provision}
        for plural, handle in handlers.items():
            threading.Thread(target=self.api.follow, args=(f"/api/v1/{plural}", handle), daemon=True).start()

    def set_status(self, plural: str, metadata: Object, status: Object) -> None:
        path = f"/api/v1/namespaces/{metadata['namespace']}/{plural}/{metadata['name']}/status"
        # If the object has changed meanwhile, its next event brings another turn.
        self.api.call("PATCH", path, {"metadata": {"resourceVersion": metadata["resourceVersion"]}, "status": status})

    def run_pod(self, pod: Object) -> None:
        self.logs.note(pod)
        if status := next_status(pod):
            self.set_status("pods", pod["metadata"], status)

    def give_address(self, service: Object) -> None:
        pending = service["spec"]["type"] == "LoadBalancer" and not service["status"]["loadBalancer"]
        if pending and IGNORE not in service["metadata"].get("annotations", {}):
            self.set_status("services", service["metadata"], {"loadBalancer": {"ingress": [{"ip": "127.78.0.1"}]}})

    def expand(self, claim: Object) -> None:
        metadata, status, wanted = claim["metadata"], claim["status"], claim["spec"]["resources"]["requests"]
        stages = [each["type"] for each in status.get("conditions", [])]
        if status.get("capacity", wanted) == wanted or not claim["spec"].get("storageClassName"):
            return
        if not stages:
            self.set_status(
                "persistentvolumeclaims", metadata, {"conditions": [{"type": "Resizing", "status": "True"}]}
            )
        elif OFFLINE not in metadata.get("annotations", {}):
            self.set_status("persistentvolumeclaims", metadata, {"capacity": wanted, "conditions": None})
        elif stages == ["Resizing"]:
            pending = {"type": "FileSystemResizePending", "status": "True"}
            self.set_status("persistentvolumeclaims", metadata, {"conditions": [pending]})

    def provision(self, claim: Object) -> None:
        metadata, spec = claim["metadata"], claim["spec"]
        if IGNORE in metadata.get("annotations", {}):
            return
        if claim["status"]["phase"] != "Pending":
            self.expand(claim)
            return
        volume = {
            "accessModes": spec["accessModes"],
            "capacity": spec["resources"]["requests"],
            "storageClassName": spec.get("storageClassName", ""),
            "persistentVolumeReclaimPolicy": "Delete",
            "claimRef": {key: metadata[key] for key in ("namespace", "name", "uid")},
            "csi": {"driver": "stand-in.test", "volumeHandle": metadata["uid"]},
        }
        self.api.call("POST", "/api/v1/persistentvolumes", {"metadata": {"name": metadata["uid"]}, "spec": volume})
