"""The paper's metrics for a crowd and for plain sampling, against held-out heads that the planner never sees.

    python benchmarks/crowd_metrics.py

The held-out heads are further plain samples of the same cohorts, as in the paper. Ten heads make a noisy threshold, so
each crowd is judged against several sets of ten: the table has their median and range.
"""

import argparse

import numpy as np

from headsmith.core.controls import Controls
from headsmith.core.pack import Pack
from headsmith.orchestrator.crowd.order import Request
from headsmith.orchestrator.crowd.plan import plan_crowd
from headsmith.training.dataset.scans import Progress
from headsmith.training.evaluation import Evaluator
from headsmith.training.metrics import evaluate

CROWD, HELD_OUT, SETS = 200, 10, 9
ONE_COHORT = {"age": 35, "gender": "female", "ancestry": "asian"}
FIGURES = ("threshold", "diversity", "specificity", "uniqueness_percent", "novelty_percent", "performance_percent")


def report(evaluator: Evaluator, name: str, controls: Controls, distance_mm: float) -> None:
    sets = [evaluator.sampled(HELD_OUT, seed, "held out", controls) for seed in range(SETS)]
    plain = {}
    for distance in (0.0, distance_mm):
        cast = plan_crowd(evaluator.pack, Request(controls, count=CROWD, min_distance_mm=distance))
        heads = np.array([evaluator.model.vertices(recipe) for _, recipe in cast])
        for region in ("face", "head"):
            ours = evaluator.measured(heads, region)
            results = [evaluate(ours, evaluator.measured(real, region)) for real in sets]
            table = np.array([[getattr(metrics, figure) for figure in FIGURES] for metrics in results]).T
            table = np.r_[table, [table[2] / plain.setdefault(region, table[2])]]
            cells = [f"{np.median(row):.3g} ({row.min():.3g}-{row.max():.3g})" for row in table]
            print(" | ".join([name, region, f"{distance:g}", *cells]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--one-cohort", type=float, default=2.45, metavar="MM")
    parser.add_argument("--everyone", type=float, default=2.85, metavar="MM")
    arguments = parser.parse_args()
    evaluator = Evaluator(Pack.open(), Progress())
    print("crowd | region | distance, mm |", " | ".join(FIGURES), "| specificity / plain")
    report(evaluator, "one cohort", Controls.parse(seed=0, **ONE_COHORT), arguments.one_cohort)
    report(evaluator, "everyone", Controls.parse(seed=0), arguments.everyone)


if __name__ == "__main__":
    main()
