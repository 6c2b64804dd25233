"""From a folder of scans to a generated head, by the documented commands alone, for VALID and for ICT.

    python benchmarks/own_scans.py DATA WORK [--only valid|ict]

VALID's 35 heads differ in topology, and have maps and labels. The ICT heads are sampled here and saved as a studio
might hold them: in centimetres, with eyeballs and teeth, and with no UVs, maps or labels. Networks are trained with the
`tiny` preset, which proves the path and not the look.
"""

import argparse
import shlex
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import KDTree

from headsmith.cli.main import run
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.template import Template
from headsmith.geometry.shape_model import ShapeModel
from headsmith.training.dataset.open_sources import ICT_FILE, VALID_FOLDER
from headsmith.training.shape.ict import METRES_PER_UNIT, IctModel

ICT_HEADS = 20


def folder_to_head(scans: Path, work: Path, *controls: str) -> None:
    for command in (
        ["dataset", scans, "-o", work / "dataset"],
        ["train", work / "dataset", "-o", work / "pack", "--preset", "tiny"],
        ["generate", "--pack", work / "pack", "--seed", 1, *controls, "--size", 1024, "-o", work / "head"],
    ):
        words = [str(word) for word in command]
        print("headsmith", shlex.join(words), flush=True)
        if status := run(words):
            raise SystemExit(status)


def sample_ict(ict: IctModel, folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, weights in enumerate(stream(0, "own scans").standard_normal((ICT_HEADS, len(ict.modes)))):
        vertices = (ict.mean + np.tensordot(weights, ict.modes, 1)) / METRES_PER_UNIT
        trimesh.Trimesh(vertices, ict.triangles, process=False).export(folder / f"head_{number:02}.ply")


def report_topology(ict: IctModel, work: Path) -> None:
    pack = Pack.open(work / "pack")
    template = Template.load(pack)
    theirs = {frozenset(triangle) for triangle in ict.triangles.tolist() if max(triangle) < ict.skin_vertices}
    same = theirs == {frozenset(triangle) for triangle in template.triangles.tolist()}
    print(f"the pack has {len(template.vertices)} vertices, and ICT's skin {ict.skin_vertices}; same triangles: {same}")
    scene = trimesh.load_scene(work / "head/head.glb", process=False)
    skin = next(mesh for mesh in scene.geometry.values() if mesh.visual.material.name == "skin")
    gaps = KDTree(skin.vertices).query(ShapeModel(pack).vertices(Recipe.read(work / "head")))[0]
    print(f"the head's skin has {len(skin.faces)} triangles, and ICT's {len(theirs)}")
    print(f"median distance from the model's vertices to the head's: {1000 * np.median(gaps):.3f} mm")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", choices=("valid", "ict"))
    arguments = parser.parse_args()
    if arguments.only != "ict":
        folder_to_head(arguments.data / VALID_FOLDER, arguments.work / "valid", "--ancestry", "hispanic")
    if arguments.only != "valid":
        ict, work = IctModel.read(arguments.data / ICT_FILE), arguments.work / "ict"
        sample_ict(ict, work / "scans")
        folder_to_head(work / "scans", work)
        report_topology(ict, work)


if __name__ == "__main__":
    main()
