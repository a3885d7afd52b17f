"""Allocation: snplan's methods against each other and against METIS, on the same graphs."""

from __future__ import annotations

import json
import random
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, verdict

PLANT = Path(__file__).resolve().parents[2] / "adapters" / "seafloor"
METHODS = ("multilevel", "kl", "spectral", "scam", "kls", "linear", "scattered")
DEFAULT = "multilevel refined"
TOLERANCE = 0.0501  # loads are printed to six digits
# Operators, and the node counts at which one operator is still small beside a node's share.
SIZES = ((50, (2, 4)), (200, (2, 8)), (600, (4, 16)), (2000, (2, 8, 32)))
WINDOWS = ("[TUMBLE 2s]", "[TUMBLE 10s]", "[RANGE 1m SLIDE 5s]", "[RANGE 30s]", "[ROWS 20 SLIDE 4]")

Family = Callable[[random.Random, int, int], str]


@dataclass(frozen=True)
class Result:
    cut: float
    imbalance: float
    cpu_s: float = 0.0


@dataclass(frozen=True)
class Graph:
    loads: list[float]
    edges: list[tuple[int, int, float]]

    def judge(self, nodes: Sequence[str], count: int, cpu_s: float = 0.0) -> Result:
        loads: dict[str, float] = defaultdict(float)
        for node, load in zip(nodes, self.loads):
            loads[node] += load
        cut = sum(rate for a, b, rate in self.edges if nodes[a] != nodes[b])
        return Result(cut, max(loads.values()) * count / sum(self.loads) - 1, cpu_s)


def plants(_: random.Random, step: int, _size: int) -> str:
    """The shipped rules and queries, for each of several observatories that are compared."""
    spec = (PLANT / "faults.sql").read_text() + (PLANT / "outages.sql").read_text()
    spec = re.sub(r"--.*", "", spec)
    return re.sub(r"\b(RULE|STREAM|VIEW|ON|FROM|JOIN) (\w+)", rf"\1 \2_{step}", spec) + (
        f"CREATE STREAM drift{step} AS SELECT a.input_v - b.input_v AS v"
        f" FROM secondary_jbox_{step} a ASOF JOIN secondary_jbox_{step // 2} b;\n"
    )


def dashboards(rng: random.Random, step: int, _size: int) -> str:
    """Many users' windows over a few busy streams."""
    return (
        f"CREATE STREAM d{step} AS SELECT avg(v) AS v FROM s{int(rng.paretovariate(0.7)) % 12}"
        f" {rng.choice(WINDOWS)} WHERE v > {rng.randrange(6)} GROUP BY device;\n"
        f"CREATE RULE r{step} ON d{step} WHEN v > {step};\n"
    )


def products(rng: random.Random, step: int, _size: int) -> str:
    """Data products that are joined, merged and summarised from earlier ones, in three tiers."""

    def earlier() -> str:
        tier = step % 3
        near = max(0, step // 3 - int(rng.expovariate(0.15)))
        return f"p{3 * near + tier - 1}" if tier > 0 else f"s{near // 2}"

    select = rng.choice(
        (
            f"SELECT a.v + b.v + {step} AS v FROM {earlier()} a ASOF JOIN {earlier()} b",
            f"SELECT v FROM {earlier()} WHERE v > {step} UNION ALL SELECT v FROM {earlier()}",
            f"SELECT max(v + {step}) AS v FROM {earlier()} {rng.choice(WINDOWS)} GROUP BY device",
        )
    )
    return f"CREATE STREAM p{step} AS {select};\n"


def array(_: random.Random, step: int, size: int) -> str:
    """A square array of sensors, each compared with two neighbours: a mesh."""
    side = round((size / 8) ** 0.5)
    return "".join(
        f"CREATE STREAM g{step}_{other} AS SELECT a.v - b.v AS v"
        f" FROM s{step} a ASOF JOIN s{other} b;\n"
        for other in (step + 1, step + side)
    )


def write_plan(bench: Bench, family: Family, size: int) -> str:
    """Writes a spec of about `size` operators, and returns snplan's options for it."""
    steps = max(1, size // 24)
    for _ in range(3):
        rng = random.Random(size)
        spec = "".join(family(rng, step, size) for step in range(steps))
        (bench.work / "plan.sql").write_text(spec)
        plan = bench.output("snquery -q plan.sql --explain")
        steps = max(1, round(steps * size / plan.count("\n")))
    streams = sorted(set(re.findall(r"^\d+ source (\w+)", plan, re.MULTILINE)))
    return "-q plan.sql" + "".join(f" --rate {s}={rng.randrange(20, 200)}" for s in streams)


def allocate(bench: Bench, options: str, count: int) -> tuple[Graph, Result]:
    timing = bench.time(f"snplan {options} --nodes {count} -f jsonl >plan.jsonl 2>plan.log")
    records = [json.loads(line) for line in (bench.work / "plan.jsonl").read_text().splitlines()]
    rows = [record for record in records if record["stream"] == "assignment"]
    edges = [
        (int(source) - 1, index, rows[int(source) - 1]["rate"])
        for index, row in enumerate(rows)
        for source in row["inputs"].split()
    ]
    graph = Graph([row["load"] for row in rows], edges)
    result = graph.judge([row["node"] for row in rows], count, timing.cpu_s)
    assert abs(result.cut - records[-1]["traffic"]) <= 1e-4 * result.cut, "the traffic is wrong"
    assert abs(result.imbalance - records[-1]["imbalance"]) < 1e-4, "the imbalance is wrong"
    return graph, result


def metis(bench: Bench, graph: Graph, count: int) -> Result:
    """The better of its two schemes, with ten tries each. It takes only whole weights."""
    load_unit = sum(graph.loads) / 1e7
    rate_unit = sum(rate for _, _, rate in graph.edges) / 1e8
    arcs: list[dict[int, int]] = [defaultdict(int) for _ in graph.loads]
    for a, b, rate in graph.edges:
        arcs[a][b + 1] = arcs[b][a + 1] = arcs[a][b + 1] + max(1, round(rate / rate_unit))
    lines = [f"{len(arcs)} {sum(map(len, arcs)) // 2} 011"] + [
        f"{max(1, round(load / load_unit))} " + " ".join(f"{b} {w}" for b, w in own.items())
        for load, own in zip(graph.loads, arcs)
    ]
    (bench.work / "plan.graph").write_text("\n".join(lines) + "\n")
    results = []
    # Recursive bisection applies its tolerance at every level.
    for scheme in ("kway -ufactor=50", f"rb -ufactor={50 // (count - 1).bit_length()}"):
        bench.output(f"gpmetis -ptype={scheme} -ncuts=10 plan.graph {count}")
        nodes = (bench.work / f"plan.graph.part.{count}").read_text().split()
        results.append(graph.judge(nodes, count))
    return min(results, key=lambda result: (max(result.imbalance, TOLERANCE), result.cut))


def compare(bench: Bench, families: Sequence[Family]) -> list[dict[str, Result]]:
    """Races the default and METIS on every case, and every method on one case of each plan."""
    cases = []
    print(f"  {'plan':12}{'operators':>10}{'nodes':>6}{'cut':>10}{'imbalance':>10}{'CPU s':>7}"
          f"{'METIS cut':>11}{'imbalance':>10}")
    for family in families:
        for size, counts in SIZES:
            options = write_plan(bench, family, size)
            for count in counts:
                graph, ours = allocate(bench, options, count)
                theirs = metis(bench, graph, count)
                cases.append({DEFAULT: ours, "METIS": theirs})
                print(f"  {family.__name__:12}{len(graph.loads):10}{count:6}{ours.cut:10.1f}"
                      f"{ours.imbalance:10.1%}{ours.cpu_s:7.2f}{theirs.cut:11.1f}"
                      f"{theirs.imbalance:10.1%}", flush=True)
            for method in METHODS:
                for name, flag in ((method, "--no-refine"), (f"{method} refined", "")):
                    if name != DEFAULT:
                        chosen = f"{options} --method {method} {flag}"
                        cases[-1][name] = allocate(bench, chosen, counts[-1])[1]
    return cases


def cut_ratio(case: dict[str, Result], name: str, base: str) -> float:
    """One record a second is added to both, since a plan in pieces may need no cut at all."""
    return (case[name].cut + 1) / (case[base].cut + 1)


def report_methods(cases: list[dict[str, Result]]) -> None:
    names = list(cases[0])
    print(f"\nEvery method at the same budget, on {len(cases)} plans; the default's cut is 1")
    print(f"  {'':20}{'mean cut':>9}{'worst':>9}{'balanced':>10}{'imbalance':>11}{'CPU s':>7}")
    for name in names:
        ratios = [cut_ratio(case, name, DEFAULT) for case in cases]
        results = [case[name] for case in cases]
        cpu_s = statistics.mean(result.cpu_s for result in results)
        print(f"  {name:20}{statistics.geometric_mean(ratios):9.3f}{max(ratios):9.2f}"
              f"{sum(result.imbalance <= TOLERANCE for result in results):10}"
              f"{statistics.median(result.imbalance for result in results):11.1%}"
              + (f"{cpu_s:7.2f}" if name != "METIS" else ""))
    print("  Published claims, without refinement. Plans on which SCAM-ant")
    less_cut = sum(case["scam"].cut < case["kls"].cut for case in cases)
    less_time = sum(case["scam"].cpu_s < case["kls"].cpu_s for case in cases)
    print(f"    cuts less than KLS: {less_cut}; takes less time than KLS: {less_time}")
    for name in ("spectral", "linear", "scattered", "kl"):
        evener = sum(case["scam"].imbalance < case[name].imbalance for case in cases)
        print(f"    is better balanced than {name}: {evener}")


def run(bench: Bench) -> None:
    if not bench.has("gpmetis"):
        print("\nAllocation: skipped, since gpmetis is not installed")
        return
    print("\nAllocation: the default method against METIS; cuts are in records a second")
    bench.work.mkdir(parents=True, exist_ok=True)
    cases = compare(bench, (plants, dashboards, products, array))
    report_methods([case for case in cases if "scam" in case])
    # A cut that was bought with more imbalance is no match for one within the limit.
    fair = [case for case in cases if case["METIS"].imbalance <= TOLERANCE]
    ratios = [cut_ratio(case, DEFAULT, "METIS") for case in fair]
    verdict(
        "a cut within 5% of METIS's",
        f"at worst {max(ratios):.3f} times it, and {statistics.median(ratios):.3f} at the"
        f" median, in the {len(fair)} of {len(cases)} cases that METIS balanced",
        max(ratios) <= 1.05,
    )
    imbalance = max(case[DEFAULT].imbalance for case in cases)
    verdict("at most 5% imbalance", f"at worst {imbalance:.1%}", imbalance <= TOLERANCE)
    slowest_s = max(case[DEFAULT].cpu_s for case in cases)
    verdict("under a second", f"at worst {slowest_s:.2f} s of CPU", slowest_s < 1)
