"""`headsmith evaluate`: the paper's measures of variety."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from headsmith.cli import flags
from headsmith.cli.dataset import terminal_progress

if TYPE_CHECKING:
    from headsmith.training.evaluation import Region

MAX_SAMPLES = 5000


@click.command("evaluate")
@click.argument("generated", type=flags.PATH, required=False)
@click.argument("real", type=flags.PATH, required=False)
@click.option("--real", "real_option", type=flags.PATH, metavar="DIR", help="REAL, where GENERATED is left out.")
@click.option("-n", "count", type=click.IntRange(2, MAX_SAMPLES), default=1000, show_default=True, help="Samples.")
@click.option("--held-out", type=click.IntRange(2, MAX_SAMPLES), default=10, show_default=True, help="Without REAL.")
@click.option(
    "--region",
    type=click.Choice(["head", "face"]),
    default="head",
    show_default=True,
    help="head is on the paper's scale; face is in the millimetres of crowds' --min-distance.",
)
@click.option("--seed", metavar="N", default="0", show_default=True)
@click.option("--age", metavar="YEARS", help="Sample this cohort alone.")
@click.option("--gender", metavar="0..1")
@click.option("--ancestry", metavar="NAME")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@flags.pack_flag
def command(
    generated: Path | None,
    real: Path | None,
    real_option: Path | None,
    count: int,
    held_out: int,
    region: "Region",
    as_json: bool,
    **given: Any,
) -> None:
    """Measure Diversity, Specificity, Uniqueness, Novelty and Performance.

    GENERATED and REAL are folders of meshes, crowds or data sets. Without GENERATED, the pack is sampled; without
    REAL, further samples of the pack stand in for it, as in the paper.
    """
    from headsmith.core.pack import Pack
    from headsmith.training.evaluation import Evaluator, in_one_topology
    from headsmith.training.metrics import evaluate, normalized

    if real and real_option:
        raise click.UsageError("give REAL once: as the second folder, or with --real")
    real = real or real_option
    evaluator = Evaluator(Pack.open(given["pack"]), terminal_progress())
    controls = flags.read_controls(given, evaluator.pack.manifest)
    seed = controls.seed or 0
    if generated and real and region == "head" and (sets := in_one_topology(generated, real)):
        metrics = evaluate(normalized(sets[0]), normalized(sets[1]))
    else:
        theirs = evaluator.in_folder(real) if real else evaluator.sampled(held_out, seed, "held out", controls)
        ours = evaluator.in_folder(generated) if generated else evaluator.sampled(count, seed, "plain", controls)
        metrics = evaluator.compare(ours, theirs, region)
    if as_json:
        click.echo(json.dumps(asdict(metrics), indent=2))
        return
    click.echo(
        f"{metrics.generated} heads against {metrics.real}, over {metrics.vertices} vertices; "
        f"threshold {metrics.threshold:.3f}\n"
        f"Diversity    {metrics.diversity:.3f}\n"
        f"Specificity  {metrics.specificity:.3f}\n"
        f"Uniqueness   {metrics.uniqueness_percent:.1f}%\n"
        f"Novelty      {metrics.novelty_percent:.1f}%\n"
        f"Performance  {metrics.performance_percent:.1f}%"
    )
