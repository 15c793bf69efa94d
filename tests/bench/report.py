"""The benchmark's medians as Markdown tables, held against davit's targets, and as a chart."""

from __future__ import annotations

import math
from collections.abc import Iterator
from operator import truediv
from statistics import median
from typing import NamedTuple

from rig import Sample
from stacks import PUBLIC_CHARTS
from tools import DELETE, EDIT, FIRST, OPERATIONS, PREVIEW, READS, SECOND, UNCHANGED


class Cell(NamedTuple):
    workload: str
    round_trip: int
    tool: str
    operation: str


Results = dict[Cell, list[Sample]]
CHARTS = "Six public charts" if PUBLIC_CHARTS else "Six of the benchmark's own chart"
PEERS = ("kubectl", "helm", "kapp")
COLOURS = {"floor": "#999999", "davit": "#1a7f37", "kubectl": "#326ce5", "helm": "#8250df", "kapp": "#bf8700"}


def middle(results: Results, cell: Cell, measure: str = "seconds") -> float:
    """NaN if it was not measured."""
    return float(median(getattr(each, measure) for each in results[cell])) if cell in results else math.nan


def row(*cells: str) -> str:
    return "| " + " | ".join(cells) + " |\n"


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 10**2 or value == int(value) else f"{value:.3g}"


def table(results: Results, workload: str, measures: tuple[str, ...], round_trips: tuple[int, ...]) -> str:
    cells = [cell for cell in results if cell.workload == workload]
    operations = list(dict.fromkeys(cell.operation for cell in cells))
    operations.sort(key=lambda each: OPERATIONS.index(each) if each in OPERATIONS else 1)
    text = row("", *operations) + row(*["---"] * (len(operations) + 1))
    for tool in dict.fromkeys(cell.tool for cell in cells):
        values = [
            [middle(results, Cell(workload, trip, tool, each), measure) for measure in measures for trip in round_trips]
            for each in operations
        ]
        text += row(tool, *(" / ".join(number(value) for value in each if not math.isnan(value)) for each in values))
    return text if cells else ""


def profile(results: Results) -> str:
    """Who uses the cores during a first deploy, and how that grows."""
    measures = {
        "wall time": "seconds",
        "the tool": "cpu_seconds",
        "API server": "api_server_seconds",
        "etcd": "etcd_seconds",
        "controllers": "controllers_seconds",
    }
    rows = ""
    for tool in ("floor", "davit"):
        cells = [Cell(workload, 0, tool, FIRST) for workload in ("1000", "10000")]
        if all(cell in results for cell in cells):
            pairs = ([middle(results, cell, measure) for cell in cells] for measure in measures.values())
            rows += row(tool, *(f"{number(small)} / {number(large)} ({large / small:.1f})" for small, large in pairs))
    return rows and row("", *measures) + row(*["---"] * (len(measures) + 1)) + rows


def ratios(results: Results) -> Iterator[tuple[str, float, str, float]]:
    """What is compared, the ratio, and the bound that it is to keep."""

    def of(tool: str, operation: str, trip: int = 0, workload: str = "1000", measure: str = "seconds") -> float:
        return middle(results, Cell(workload, trip, tool, operation), measure)

    def best_peer(operation: str, trip: int, measure: str = "seconds") -> float:
        values = (of(peer, operation, trip, measure=measure) for peer in PEERS)
        return min((value for value in values if not math.isnan(value)), default=math.nan)

    for trip, where in ((0, "directly"), (40, "at 40 ms")):
        first, floor = of("davit", FIRST, trip), of("floor", FIRST, trip)
        yield f"First deploy {where}: the best peer / davit", best_peer(FIRST, trip) / first, "at least", 1
        yield f"First deploy {where}: davit / floor", first / floor, "at most", 1.8
        yield "The same with `--check=false`", of("davit --check=false", FIRST, trip) / floor, "at most", 1.25
        yield "The same with its own Namespace", of("davit", FIRST, trip, "own-namespace") / floor, "at most", 1.8
        yield f"First deploy {where}: davit / checked floor", first / of("checked floor", FIRST, trip), "at most", 1.1
        for operation, bounds in ((UNCHANGED, (12, 110)), (PREVIEW, (25, 180)), (EDIT, (8, 55))):
            gain = of("kubectl", operation, trip) / of("davit", operation, trip)
            yield f"{operation.capitalize()} {where}: kubectl / davit", gain, "at least", bounds[trip > 0]
        yield f"Delete {where}: davit / floor", of("davit", DELETE, trip) / of("floor", DELETE, trip), "at most", 1.3
    yield (
        "Unchanged at 40 ms: davit / its reads alone",
        of("davit", UNCHANGED, 40) / of("davit", READS, 40),
        "at most",
        2,
    )
    doctor = of("davit", "doctor -A", 0, "doctor") / of("davit", UNCHANGED, 0, "doctor")
    yield "10,000 objects in 100 namespaces: doctor -A / unchanged", doctor, "at most", 5
    gain = of("kubectl", UNCHANGED, 0, "kube-prometheus") / of("davit", UNCHANGED, 0, "kube-prometheus")
    yield "kube-prometheus, unchanged: kubectl / davit", gain, "at least", 5
    shares = [of("davit", each, measure="peak_mib") / best_peer(each, 0, "peak_mib") for each in OPERATIONS]
    yield "Peak memory, worst operation: davit / the best peer", max(shares), "at most", 1
    for measure, name in (("seconds", "Time"), ("peak_mib", "Memory")):
        growth = [of("davit", each, 0, "10000", measure) / of("davit", each, measure=measure) for each in OPERATIONS]
        yield f"{name}, worst operation: 10,000 / 1,000 objects", max(growth), "at most", 12
    for measure, name in (("cpu_seconds", "CPU time"), ("peak_mib", "Memory")):
        large, small = (
            [of("davit", each, 0, f"account-{count}", measure) for each in OPERATIONS] for count in (10000, 1000)
        )
        yield (
            f"{name} with one account, worst operation: 10,000 / 1,000",
            max(map(truediv, large, small)),
            "at most",
            12,
        )
    link = (of("davit", "50 links", 40, "chain") - of("davit", "one link", 40, "chain")) / 49
    yield "A link of a chain / a round trip", link / 0.04, "at most", 1.25
    for operation, bound in ((FIRST, 1.5), (SECOND, 10), (UNCHANGED, 10), (EDIT, 6)):
        gain = of("helmfile", operation, 40, "charts") / of("davit", operation, 40, "charts")
        yield f"{CHARTS}, {operation} at 40 ms: helmfile / davit", gain, "at least", bound
    for many, few in (("apps-200", "apps-20"), ("targets-20", "targets-2")):
        for measure, name in (("seconds", "Time"), ("peak_mib", "Memory")):
            growth = [
                of("davit", each, 40, many, measure) / of("davit", each, 40, few, measure)
                for each in (FIRST, SECOND, UNCHANGED, EDIT, DELETE)
            ]
            yield f"{name} of a stack, worst operation: {many} / {few}", max(growth), "at most", 12


def as_markdown(results: Results) -> str:
    targets = row("", "Measured", "Target") + row(*["---"] * 3)
    for name, value, relation, bound in ratios(results):
        if not math.isnan(value):
            targets += row(name, number(value), f"{relation} {bound}")
    sections = {
        "Ratios": targets,
        "1,000 objects: seconds, directly / at 40 ms": table(results, "1000", ("seconds",), (0, 40)),
        "1,000 objects: CPU seconds / peak MiB": table(results, "1000", ("cpu_seconds", "peak_mib"), (0,)),
        "1,000 objects: requests / writes among them": table(results, "1000", ("requests", "writes"), (0,)),
        "100 objects: seconds": table(results, "100", ("seconds",), (0,)),
        "10,000 objects: seconds / peak MiB / requests": table(
            results, "10000", ("seconds", "peak_mib", "requests"), (0,)
        ),
        "First deploy of 1,000 / 10,000 objects: wall and CPU seconds (growth)": profile(results),
        "1,000 objects in 100 namespaces: seconds / requests, at 40 ms": table(
            results, "spread", ("seconds", "requests"), (40,)
        ),
        "The same with its 100 Namespaces: seconds / requests, at 40 ms": table(
            results, "namespaces", ("seconds", "requests"), (40,)
        ),
        "10,000 objects in 100 namespaces: seconds / peak MiB / requests": table(
            results, "doctor", ("seconds", "peak_mib", "requests"), (0,)
        ),
        **{
            f"{count:,} bindings and users of one account: seconds / CPU seconds / peak MiB": table(
                results, f"account-{count}", ("seconds", "cpu_seconds", "peak_mib"), (0,)
            )
            for count in (1000, 10000)
        },
        **{
            f"{title}: seconds / CPU seconds / peak MiB, at 40 ms": table(
                results, workload, ("seconds", "cpu_seconds", "peak_mib"), (40,)
            )
            for workload, title in (
                ("charts", CHARTS),
                ("apps-20", "20 of the benchmark's own chart"),
                ("apps-200", "200 of those"),
                ("targets-2", "Five of those on 2 targets"),
                ("targets-20", "Five of those on 20 targets"),
            )
        },
        "kube-prometheus: seconds / requests": table(results, "kube-prometheus", ("seconds", "requests"), (0,)),
        "A chain of ConfigMaps: seconds at 40 ms": table(results, "chain", ("seconds",), (40,)),
    }
    return "\n".join(f"### {title}\n\n{text}" for title, text in sections.items() if text)


def as_chart(results: Results) -> str:
    """Bars on a linear scale, which each operation has of its own."""
    parts = []
    bottom = 0
    for left, trip, title in ((10, 0, "1,000 objects, directly"), (420, 40, "1,000 objects, at a 40 ms round trip")):
        parts.append(f'<text x="{left}" y="20" font-size="14" font-weight="bold">{title}</text>')
        y = 28
        for operation in OPERATIONS:
            cells = [Cell("1000", trip, tool, operation) for tool in COLOURS]
            times = {cell.tool: middle(results, cell) for cell in cells if cell in results}
            parts.append(f'<text x="{left}" y="{y + 16}" font-weight="bold">{operation}</text>')
            y += 22
            for tool, seconds in times.items():
                width = max(1, round(270 * seconds / max(times.values())))
                parts.append(f'<text x="{left}" y="{y + 11}">{tool}</text>')
                parts.append(f'<rect x="{left + 55}" y="{y}" width="{width}" height="13" fill="{COLOURS[tool]}"/>')
                parts.append(f'<text x="{left + 60 + width}" y="{y + 11}">{number(seconds)} s</text>')
                y += 16
        bottom = max(bottom, y + 10)
    look = 'font-family="sans-serif" font-size="12"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="820" height="{bottom}" {look}>'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>", ""])
