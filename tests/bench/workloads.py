"""The sets of objects that the benchmark deploys. As a program, it prints the main one."""

from __future__ import annotations

import copy
import json
from typing import Any

Object = dict[str, Any]

RBAC = "rbac.authorization.k8s.io"


def make(api_version: str, kind: str, name: str, **fields: Any) -> Object:
    labels = {"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "bench"}
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "labels": labels}, **fields}


def service(index: int, edited: bool) -> list[Object]:
    """Ten objects. An edit changes one value of the first service's first ConfigMap."""
    name = f"svc-{index:04}"
    selector = {"app": name}
    maps = [f"{name}-{part}" for part in ("env", "flags", "routes")]
    data = {each: {f"KEY_{key}": f"value {key} of {each}" for key in range(5)} for each in maps}
    if edited and index == 0:
        data[maps[0]]["KEY_0"] = "edited"
    container = {
        "name": "main",
        "image": f"example.com/{name}:1.0",
        "ports": [{"name": "http", "containerPort": 8080}],
        "envFrom": [*({"configMapRef": {"name": each}} for each in maps), {"secretRef": {"name": name}}],
        "resources": {"requests": {"cpu": "100m", "memory": "64Mi"}},
    }
    pod = {"metadata": {"labels": selector}, "spec": {"serviceAccountName": name, "containers": [container]}}
    rules = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "list"]}]
    role = {"apiGroup": RBAC, "kind": "Role", "name": name}
    policy = {"podSelector": {"matchLabels": selector}, "ingress": [{"ports": [{"port": 8080, "protocol": "TCP"}]}]}
    return [
        make("v1", "ServiceAccount", name),
        make(f"{RBAC}/v1", "Role", name, rules=rules),
        make(f"{RBAC}/v1", "RoleBinding", name, roleRef=role, subjects=[{"kind": "ServiceAccount", "name": name}]),
        *(make("v1", "ConfigMap", each, data=data[each]) for each in maps),
        make("v1", "Secret", name, data={"password": "bm90LWEtc2VjcmV0"}),
        make("v1", "Service", name, spec={"selector": selector, "ports": [{"port": 80, "targetPort": "http"}]}),
        make("networking.k8s.io/v1", "NetworkPolicy", name, spec=policy),
        make(
            "apps/v1", "Deployment", name, spec={"replicas": 0, "selector": {"matchLabels": selector}, "template": pod}
        ),
    ]


def services(objects: int, edited: bool = False, spread: bool = False) -> list[Object]:
    """With `spread`, they are in 100 namespaces."""
    made = [each for index in range(objects // 10) for each in service(index, edited)]
    for position, each in enumerate(made if spread else []):
        each["metadata"]["namespace"] = f"team-{position // 10 % 100}"
    return made


def one_account(objects: int, edited: bool = False) -> list[Object]:
    """Half of them are bindings of one account, and half are workloads that run as it."""
    account, role, binding, *_, workload = service(0, edited=False)
    del workload["spec"]["template"]["spec"]["containers"][0]["envFrom"]
    made = [account, role]
    for index in range(objects // 2 - 1):
        made += [each | {"metadata": {"name": f"user-{index:04}"}} for each in (binding, copy.deepcopy(workload))]
        made[-1]["spec"]["selector"]["matchLabels"]["app"] = f"user-{index:04}"
    if edited:
        made[-1]["spec"]["minReadySeconds"] = 1
    return made


def namespaces_of(objects: list[Object], usual: str) -> list[Object]:
    names = {usual, *(each["metadata"].get("namespace", usual) for each in objects)}
    return [make("v1", "Namespace", name) for name in sorted(names)]


def chain(count: int, namespace: str) -> list[Object]:
    made = [make("v1", "ConfigMap", f"link-{index}", data={"a": "b"}) for index in range(count)]
    for index in range(1, count):
        target = f"/namespaces/{namespace}/ConfigMap/link-{index - 1}"
        made[index]["metadata"]["annotations"] = {"config.kubernetes.io/depends-on": target}
    return made


def block_lines(value: Any) -> list[str]:
    lines = []
    if isinstance(value, dict):
        for key, below in value.items():
            inner = block_lines(below)
            if isinstance(below, (dict, list)):
                lines += [f"{key}:", *(("  " if isinstance(below, dict) else "") + line for line in inner)]
            else:
                lines.append(f"{key}: {inner[0]}")
    elif isinstance(value, list):
        for item in value:
            first, *rest = block_lines(item)
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
    else:
        lines.append(value if isinstance(value, str) and value else json.dumps(value))
    return lines


def as_yaml(objects: list[Object]) -> str:
    return "".join("---\n" + "\n".join(block_lines(each)) + "\n" for each in objects)


def path_of(body: Object, namespace: str) -> str:
    root = "/apis/" if "/" in body["apiVersion"] else "/api/"
    plural = "networkpolicies" if body["kind"] == "NetworkPolicy" else body["kind"].lower() + "s"
    return f"{root}{body['apiVersion']}/namespaces/{namespace}/{plural}/{body['metadata']['name']}"


if __name__ == "__main__":
    print(as_yaml(services(1000)), end="")
