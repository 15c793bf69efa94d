"""Stands in for controllers such as kapp-controller and Flux, which act as the account that a resource names.

A Bundle or ClusterBundle, of the group example.com, asks for a ConfigMap "<name>-content". The controller makes
it with the rights of spec.serviceAccountName, and holds a finalizer until it has deleted it with the same rights.
Without the account or its RBAC, the resource therefore hangs for ever. With spec.impersonates, the RBAC is enough.
"""

from __future__ import annotations

import threading
import time
from http import HTTPStatus

from api import Api, Object

GROUP = "/apis/example.com/v1"
FINALIZER = "example.com/clean-up"

# Real clean-up takes a while. An instant one would win the race against a tool that deletes in the wrong order.
CLEAN_UP_SECONDS = 0.5


class BundleController:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.busy: set[str] = set()

    def start(self) -> None:
        for plural in ("bundles", "clusterbundles"):
            threading.Thread(target=self.follow, args=(plural,), daemon=True).start()

    def follow(self, plural: str) -> None:
        """Most clusters never have the kind, so it is not asked for until its CRD has been seen."""
        self.api.follow(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
            lambda _: self.api.follow(f"{GROUP}/{plural}", self.notice),
            fields=f"metadata.name={plural}.example.com",
        )

    def notice(self, bundle: Object) -> None:
        metadata = bundle["metadata"]
        if metadata["uid"] not in self.busy:
            self.busy.add(metadata["uid"])
            scope = f"namespaces/{metadata['namespace']}/bundles" if "namespace" in metadata else "clusterbundles"
            path = f"{GROUP}/{scope}/{metadata['name']}"
            threading.Thread(target=self.look_after, args=(path, metadata["uid"]), daemon=True).start()

    def look_after(self, path: str, uid: str) -> None:
        while True:
            code, bundle = self.api.call("GET", path)
            if code != HTTPStatus.OK or bundle["metadata"]["uid"] != uid or self.reconcile(path, bundle):
                break
            time.sleep(0.2)
        self.busy.discard(uid)

    def reconcile(self, path: str, bundle: Object) -> bool:
        """Takes one step, and returns whether there was none left to take."""
        metadata, spec = bundle["metadata"], bundle["spec"]
        finalizers = metadata.get("finalizers", [])
        home = metadata.get("namespace") or spec["namespace"]
        target = f"/api/v1/namespaces/{spec.get('targetNamespace', home)}/configmaps"
        content = metadata["name"] + "-content"

        def act(method: str, url: str, body: Object | None, harmless: HTTPStatus) -> str:
            account = spec.get("serviceAccountName", "default")
            exists = self.api.call("GET", f"/api/v1/namespaces/{home}/serviceaccounts/{account}")[0] == HTTPStatus.OK
            if not exists and not spec.get("impersonates"):
                return f"ServiceAccount {account} not found"
            code, reply = self.api.call(method, url, body, act_as=f"system:serviceaccount:{home}:{account}")
            return "" if code in (HTTPStatus.OK, HTTPStatus.CREATED, harmless) else str(reply.get("message", code))

        def set_finalizers(names: list[str]) -> None:
            change = {"finalizers": names, "resourceVersion": metadata["resourceVersion"]}
            self.api.call("PATCH", path, {"metadata": change})

        if "deletionTimestamp" in metadata:
            if FINALIZER not in finalizers:
                return True
            time.sleep(CLEAN_UP_SECONDS)
            if failure := act("DELETE", f"{target}/{content}", None, HTTPStatus.NOT_FOUND):
                self.report(path, bundle, "DeleteFailed", failure)
            else:
                set_finalizers([name for name in finalizers if name != FINALIZER])
        elif FINALIZER not in finalizers:
            set_finalizers([*finalizers, FINALIZER])
        elif bundle.get("status") == status_of(bundle, "Installed", ""):
            return True
        else:
            failure = act("POST", target, {"metadata": {"name": content}}, HTTPStatus.CONFLICT)
            self.report(path, bundle, "InstallFailed" if failure else "Installed", failure)
        return False

    def report(self, path: str, bundle: Object, reason: str, failure: str) -> None:
        if bundle.get("status") != (status := status_of(bundle, reason, failure)):
            self.api.call("PATCH", path + "/status", {"status": status})


def status_of(bundle: Object, reason: str, failure: str) -> Object:
    ready = {"type": "Ready", "status": str(not failure), "reason": reason, "message": failure}
    return {"observedGeneration": bundle["metadata"]["generation"], "conditions": [ready]}
