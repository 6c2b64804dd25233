"""The paper's metrics for a crowd and for plain sampling, against held-out heads that the planner never sees.

    python benchmarks/crowd_metrics.py [--data DATA]

Ten heads make a noisy threshold, so each crowd is judged against several sets of ten: the table has their median and
range. One kind of set is further samples of the pack, as in the paper. With DATA, another is drawn straight from ICT's
own model and wrapped as any scan would be; those heads are more varied than ours.
"""

import argparse
from pathlib import Path

import numpy as np

from headsmith.core.controls import Controls
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.orchestrator.crowd.order import Request
from headsmith.orchestrator.crowd.plan import plan_crowd
from headsmith.orchestrator.crowd.spacing import Spacing
from headsmith.training.dataset.open_sources import ICT_FILE
from headsmith.training.dataset.scans import Progress
from headsmith.training.evaluation import Evaluator
from headsmith.training.shape.ict import IctModel, register_ict
from headsmith.training.template import Hm08Head

CROWD, HELD_OUT = 200, 10
FIGURES = ("diversity", "specificity", "uniqueness_percent", "novelty_percent", "performance_percent")


def crowd(pack: Pack, distance_mm: float | None, **controls: object) -> list[Recipe]:
    request = Request(Controls.parse(**controls), count=CROWD, min_distance_mm=distance_mm)
    return [recipe for _, recipe in plan_crowd(pack, request)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--distance", type=float, nargs="+", default=[3.8], help="in millimetres")
    parser.add_argument("--sets", type=int, default=9)
    arguments = parser.parse_args()
    pack = Pack.open()
    evaluator, usual = Evaluator(pack, Progress()), Spacing(pack, None, 0).min_distance_mm
    model = evaluator.model
    held_out = {"pack": [evaluator.sampled(HELD_OUT, seed, "held out", Controls()) for seed in range(arguments.sets)]}
    if arguments.data:
        ict = register_ict(IctModel.read(arguments.data / ICT_FILE), evaluator.prior.template, Hm08Head())
        weights = stream(0, "held out").standard_normal((arguments.sets, HELD_OUT, len(ict.spread)))
        held_out["ICT"] = list(ict.mean + np.tensordot(weights, ict.spread, 1))

    print("held out | distance, mm |", " | ".join(FIGURES), "| specificity / plain")
    plain = {}
    for distance in (0.0, usual, *arguments.distance):
        heads = np.array([model.vertices(recipe) for recipe in crowd(pack, distance, seed=0)])
        for kind, sets in held_out.items():
            results = [evaluator.compare(heads, real, "head") for real in sets]
            table = np.array([[getattr(metrics, figure) for figure in FIGURES] for metrics in results]).T
            table = np.r_[table, [table[1] / plain.setdefault(kind, table[1])]]
            cells = [f"{np.median(row):.3g} ({row.min():.3g}-{row.max():.3g})" for row in table]
            print(" | ".join([kind, f"{distance:g}", *cells]), flush=True)


if __name__ == "__main__":
    main()
