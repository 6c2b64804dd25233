"""Triangles and bytes of the GLB at each LOD, and the PNG encoder beside OpenCV's.

    python -m benchmarks.file_sizes [--seeds 6]

The busiest skin has every detail at its most and a full crop, on the lightest skin, where detail spans the most levels.
"""

import argparse
import statistics
import time

import cv2
import numpy as np

from headsmith.core.details import LONGEST_CROP
from headsmith.export.container import read_document
from headsmith.export.png import encode_png
from headsmith.orchestrator.api import Controls, Options, connect, resolve

SETTINGS = ((0, 2048), (1, 1024), (2, 512), (3, 512))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=6)
    source = connect()
    recipes = [resolve(Controls(seed=seed), source.manifest) for seed in range(parser.parse_args().seeds)]
    details = dict.fromkeys(dict(recipes[0].details), 1) | {"balding": 0, "greying": 0.5, "scalp_hair": LONGEST_CROP}
    busiest = resolve(Controls(seed=5, age=85, gender=1, skin="porcelain", details=details), source.manifest)

    print("| LOD | Size | Triangles | Median | Largest | Busiest skin |\n|" + " --- |" * 6)
    for lod, size in SETTINGS:
        glbs = [
            source.generate(each, Options(size=size, lods=(lod,))).files["head.glb"] for each in (*recipes, busiest)
        ]
        counts = [triangle_count(glb) for glb in glbs[:-1]]
        *plain, worst = (len(glb) / 1e6 for glb in glbs)
        sizes = "".join(f" {each:.1f} MB |" for each in (statistics.median(plain), max(plain), worst))
        print(f"| {lod} | {size} | {statistics.median(counts):,.0f} |{sizes}", flush=True)

    files = source.generate(recipes[0], Options(lods=(3,))).files
    names = "albedo.png", "normal.png", "gloss.png", "specular.png"
    images = [cv2.imdecode(np.frombuffer(files[name], np.uint8), cv2.IMREAD_UNCHANGED) for name in names]
    for name, encode in {"Headsmith": encode_png, "OpenCV": lambda image: cv2.imencode(".png", image)[1]}.items():
        start = time.process_time()
        megabytes = sum(len(encode(image)) for image in images) / 1e6
        print(f"{name}: the four 2048 maps in {time.process_time() - start:.2f} s of CPU, {megabytes:.1f} MB")


def triangle_count(glb: bytes) -> int:
    document = read_document(glb)
    return sum(document["accessors"][each["indices"]]["count"] for each in document["meshes"][0]["primitives"]) // 3


if __name__ == "__main__":
    main()
