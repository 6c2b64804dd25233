"""The table on cGOF's slides, for our small preset: what each loss adds to control.

RUN is the run folder of `headsmith train-portraits` with no pictures. The scorer and the other rows are trained there.
"""

import argparse
import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from headsmith.core.pack import Pack
from headsmith.core.streams import stream
from headsmith.portrait.generator import Generator
from headsmith.portrait.pixels import to_tensor
from headsmith.portrait.reconstructor import Reconstructor
from headsmith.portrait.shot import Shot
from headsmith.portrait.stage import SAMPLING
from headsmith.portrait.weights import Weights
from headsmith.training.portrait.build import (
    START_FILE,
    contest,
    make_cast,
    own_pictures,
    start_folder,
    train_reconstructor,
)
from headsmith.training.portrait.cast import Cast
from headsmith.training.portrait.metrics import Judge, Portrayer, chamfer_millimetres, disentanglement, frechet_distance
from headsmith.training.portrait.pictures import Pictures
from headsmith.training.portrait.presets import PRESETS
from headsmith.training.portrait.sitters import Sitter
from headsmith.training.skin.critics import ResNet18

PRESET = PRESETS["cpu"]
ADDED = ("reconstruction", "density", "smoothness", "landmarks", "warping")
COLD_ROW = "Adversarial only, from nothing"
ROWS = {
    COLD_ROW: ADDED,
    "Adversarial only, from the warm start": ADDED,
    "+ reconstruction": ADDED[1:],
    "+ mesh-guided sampler and density regulariser": ADDED[2:],
    "+ smoothness, landmarks and warping (full)": (),
}
"""What each row leaves out. The last is the run's own."""
SCORER_PICTURES, SCORER_STEPS = 6000, 1800
UNSEEN_MEMBERS = 160
"""More than the shape model has weights, or their new faces would not be the model's."""
PIXELS = 128
CHAMFER_HEADS, LANDMARK_PAIRS, SUBJECTS, VARIANTS, FRECHET_PICTURES = 12, 50, 12, 5, 100
FEATURE_STAGES = 3


def portrayer(generator: Generator, judge: Judge, guided: bool) -> Portrayer:
    def portray(sitter: Sitter) -> tuple[torch.Tensor, torch.Tensor]:
        guide = sitter.mesh(judge.cast).guide(sitter.camera, PIXELS, torch.device("cpu")) if guided else None
        shot = Shot.take(generator(sitter.codes(judge.scorer.space)), sitter.camera, PIXELS, SAMPLING, guide)
        return shot.image, shot.depth_map()

    return portray


class Table:
    """On people whom no network has seen."""

    def __init__(self, scorer: Reconstructor, unseen: Cast) -> None:
        self.judge, self.features = Judge(scorer.eval(), unseen), ResNet18.pretrained(FEATURE_STAGES)
        self.sitters = [Sitter.draw(unseen, stream(number, "ablation")) for number in range(FRECHET_PICTURES)]
        with torch.no_grad():
            real = Pictures.render(unseen, range(4 * FRECHET_PICTURES), PIXELS).pixels
            self.real = np.concatenate([self._described(to_tensor(part)) for part in np.split(real, 20)])
            self.reference = self.judge.deviations(self._mesh_itself, SUBJECTS, VARIANTS).diagonal()

    @torch.no_grad()
    def row(self, name: str, generator: Generator | None, guided: bool = False) -> str:
        judge, chamfer = self.judge, 0.0
        portray = self._mesh_itself if generator is None else portrayer(generator, judge, guided)
        for sitter in self.sitters[:CHAMFER_HEADS] if generator else ():
            chamfer += chamfer_millimetres(generator(sitter.codes(judge.scorer.space)), sitter.mesh(judge.cast))
        distance, correlation = judge.landmark_scores(portray, LANDMARK_PAIRS)
        scores = disentanglement(judge.deviations(portray, SUBJECTS, VARIANTS) / self.reference)
        frechet = frechet_distance(
            np.concatenate([self._described(portray(each)[0]) for each in self.sitters]), self.real
        )
        cells = [
            f"{chamfer / CHAMFER_HEADS:.2f}",
            f"{distance:.2f}",
            *(f"{each:.1f}" for each in (correlation, *scores)),
        ]
        return f"| {name} | {' | '.join(cells)} | {frechet:.2f} |"

    def _described(self, images: torch.Tensor) -> np.ndarray:
        return self.features(images)[-1].mean((2, 3)).double().numpy()

    def _mesh_itself(self, sitter: Sitter) -> tuple[torch.Tensor, torch.Tensor]:
        image = to_tensor(sitter.studio_picture(self.judge.cast, PIXELS)[None])
        return image, sitter.mesh(self.judge.cast).guide(sitter.camera, PIXELS, image.device).depths.view(
            1, 1, PIXELS, -1
        )


def trained_row(table: Table, name: str, start: Weights, cast: Cast, pictures: Pictures, run: Path) -> str:
    weights, preset = copy.deepcopy(start), replace(PRESET, contest=PRESET.contest.without(*ROWS[name]))
    if name == COLD_ROW:
        torch.manual_seed(0)
        weights = replace(weights, generator=Generator(PRESET.architecture))
    contest(weights, cast, pictures, preset, run)
    return table.row(name, weights.generator, guided=bool(preset.contest.weights.density))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    run, pack = parser.parse_args().run, Pack.open()
    folder = start_folder(run, pack, PRESET)
    start, cast = Weights.load(pack, folder / START_FILE), make_cast(pack, PRESET.members)
    torch.manual_seed(1)
    scorer = Reconstructor(start.space, len(pack.manifest.ancestries), PRESET.reconstructor_width)
    train_reconstructor(
        "scorer", scorer, cast, range(PRESET.album, PRESET.album + SCORER_PICTURES), SCORER_STEPS, folder
    )
    table, pictures = Table(scorer, make_cast(pack, UNSEEN_MEMBERS, "unseen cast")), own_pictures(cast, PRESET)
    print("| Row | CD | LD | LC | DS shape | DS expression | DS pose | FD |\n|" + " --- |" * 8)
    print(table.row("The meshes' own renders", None), table.row("The warm start alone", start.generator), sep="\n")
    for name in ROWS:
        print(trained_row(table, name, start, cast, pictures, run), flush=True)


if __name__ == "__main__":
    main()
