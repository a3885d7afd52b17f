"""snplace's methods against each other at equal evaluations, and against known optima."""

from __future__ import annotations

import json
import os
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Bench, verdict

sys.path.append(str(Path(__file__).parents[1] / "oracle"))
from placement import CASES, CHANCES, RADIUS  # noqa: E402

METHODS = ("aho", "pso", "ga", "greedy")
SEEDS = range(1, 21)
EVALUATIONS = 20000  # the default


def median_coverage(bench: Bench, case: str, model: str, method: str) -> float:
    def coverage(seed: int) -> float:
        return float(
            json.loads(
                bench.output(
                    f"snplace --units m --sensors {CASES[case].sensors} --radius {RADIUS} --model {model} "
                    f"--method {method} --evaluations {EVALUATIONS} --seed {seed} {case}.geojson 2>/dev/null"
                )
            )["coverage"]
        )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return statistics.median(pool.map(coverage, SEEDS))


def run(bench: Bench) -> None:
    print(f"\nMedian coverage over {len(SEEDS)} seeds, at {EVALUATIONS} evaluations")
    print(f"  {'':22}" + "".join(f"{name:>9}" for name in (*METHODS, "optimum")))
    behind: list[float] = []
    gaps: list[float] = []
    bench.work.mkdir(parents=True, exist_ok=True)
    for name, case in CASES.items():
        (bench.work / f"{name}.geojson").write_text(case.geojson())
        for model in CHANCES:
            medians = [median_coverage(bench, name, model, method) for method in METHODS]
            behind.append(max(medians) - medians[0])
            if case.whole_discs:
                medians.append(case.optimum(model))
                gaps.append(1 - medians[0] / medians[-1])
            print(f"  {name:9}{model:13}" + "".join(f"{m:9.4f}" for m in medians), flush=True)
    ahead = sum(by == 0 for by in behind)
    verdict(
        "AHO at least as good as PSO, GA and greedy",
        f"in {ahead} of {len(behind)}, and at worst {max(behind):.4f} behind",
        ahead == len(behind),
    )
    verdict("AHO within 1% of a known optimum", f"at worst {max(gaps):.2%}", max(gaps) <= 0.01)
