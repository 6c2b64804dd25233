"""Wavefront OBJ with quads, for sculpting, and its MTL."""

from collections.abc import Mapping

import numpy as np

from headsmith.core.mesh import HeadMesh
from headsmith.export.surfaces import Surfaces
from headsmith.export.welded import WeldedMesh, real_corners

MTL_FILE = "head.mtl"
# MTL's exponent at no roughness, on the scale that Blender reads.
GREATEST_EXPONENT = 1000
# Where roughness is a map, for which classic MTL has no place.
SKIN_ROUGHNESS = 0.5


def encode_obj(mesh: HeadMesh) -> bytes:
    """One object in metres, with a group for each material. The skin's vertices come first."""
    welded = WeldedMesh.weld(mesh)
    text = [
        f"mtllib {MTL_FILE}\no head\n",
        _lines("v %.7f %.7f %.7f\n", welded.on_points("positions")),
        _lines("vt %.6f %.6f\n", welded.upright_uvs()),
        _lines("vn %.4f %.4f %.4f\n", welded.on_points("normals")),
        "s 1\n",
    ]
    for primitive, polygons in zip(mesh.primitives, welded.polygons, strict=True):
        points = welded.point_of_split[polygons]
        corners = np.stack([points, polygons, points], axis=-1) + 1
        real = real_corners(polygons)
        layout = "".join("f" + " %d/%d/%d" * count + "\n" for count in real.sum(1).tolist())
        text += [f"g {primitive.material}\nusemtl {primitive.material}\n", layout % (*corners[real].ravel().tolist(),)]
    return "".join(text).encode()


def encode_mtl(surfaces: Surfaces, paths: Mapping[str, str]) -> bytes:
    """The materials, given the path of each loose texture."""
    lines = []
    for name, surface in surfaces.items():
        roughness = SKIN_ROUGHNESS if "orm" in surface.textures else surface.roughness
        lines += [f"newmtl {name}", "Kd {:g} {:g} {:g}".format(*surface.color[:3])]
        lines += ["Ks" + f" {surface.specular / 2:g}" * 3, f"Ns {GREATEST_EXPONENT * (1 - roughness) ** 2:.0f}"]
        if "albedo" in surface.textures:
            albedo = paths[surface.texture_name("albedo")]
            lines += [f"map_Kd {albedo}", *[f"map_d {albedo}"] * surface.blended]
        if "normal" in surface.textures:
            lines.append(f"map_Bump {paths[surface.texture_name('normal')]}")
        lines.append("")
    return "\n".join(lines).encode()


def _lines(layout: str, rows: np.ndarray) -> str:
    return layout * len(rows) % (*rows.ravel().tolist(),)
