"""The zones of a face that differ in colour or sheen, placed by the template's landmarks so that any atlas serves."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from jaxtyping import Float32
from scipy.spatial import KDTree

from headsmith.core.raster import AtlasRaster
from headsmith.core.regions import PackMasks
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep, unit
from headsmith.core.template import Template
from headsmith.geometry.shape_model import MM_PER_METRE

Field = Float32[np.ndarray, "R R"]
Triple = tuple[float, float, float]

MASK_SIZE = 1024
REACH_MM = 16.0
PATH_SUBDIVISIONS = 16
LIP_START_MM = 0.8
"""How far outside the lips' outline the vermilion starts."""
LIP_FADE_MM = (3.0, 4.6)
"""Over what width it then deepens: at the middle of the upper lip, and on the lower lip and at the corners."""
LIP_WOBBLE_MM = 0.1
BLOTCH_WAVELENGTHS_MM = (9.0, 48.0)
BLOTCH_WAVES = 192
GUTTER_SHARE = 1 / 128


@dataclass(frozen=True, eq=False)
class Face:
    """The reference head seen through its atlas. Lengths are millimetres, and both sides are folded onto the left."""

    template: Template
    size: int

    @cached_property
    def raster(self) -> AtlasRaster:
        return AtlasRaster.of(self.template, self.size)

    @cached_property
    def points(self) -> Float32[np.ndarray, "R R 3"]:
        return self.raster.bake(MM_PER_METRE * self.template.vertices)

    @cached_property
    def folded(self) -> Float32[np.ndarray, "R R 3"]:
        return np.dstack([np.abs(self.points[..., 0]), self.points[..., 1:]])

    @cached_property
    def mm_per_texel(self) -> float:
        """On the forehead and cheeks."""
        steps = np.linalg.norm(np.gradient(self.points, axis=1), axis=2)
        return float(np.median(steps[self.raster.covered & (self.region("forehead_cheeks") > 0.5)]))

    def region(self, name: str) -> Field:
        return self.raster.bake(self.template.regions[name]).clip(0, 1)

    def blur(self, image: np.ndarray, mm: float) -> np.ndarray:
        return cv2.GaussianBlur(image, (0, 0), mm / self.mm_per_texel)

    def landmark(self, name: str) -> Float32[np.ndarray, " 3"]:
        return np.asarray(MM_PER_METRE * self.template.vertices[self.template.landmarks[name]])

    def spot(self, landmark: str, offset: Triple, radii: Triple) -> Field:
        """A Gaussian beside a landmark."""
        scaled = (self.folded - self.landmark(landmark) - np.array(offset, np.float32)) / np.array(radii, np.float32)
        return np.asarray(np.exp(-np.einsum("...i,...i", scaled, scaled)))

    def distance(self, *paths: str, closed: bool = False) -> Field:
        """To the nearest of some paths, up to `REACH_MM`."""
        lines = [MM_PER_METRE * self.template.vertices[self.template.paths[name]] for name in paths]
        lines = [np.vstack([line, line[:1]]) if closed else line for line in lines]
        dense = np.vstack([np.linspace(line[:-1], line[1:], PATH_SUBDIVISIONS).reshape(-1, 3) for line in lines])
        near = ((self.points > dense.min(0) - REACH_MM) & (self.points < dense.max(0) + REACH_MM)).all(-1)
        distances = np.full(near.shape, REACH_MM, np.float32)
        distances[near] = np.minimum(KDTree(dense).query(self.points[near])[0], REACH_MM)
        return distances

    def line(self, name: str) -> Field:
        """The distance to a path that each side has."""
        return self.distance(f"{name}_left", f"{name}_right")

    @cached_property
    def lip_distance(self) -> Field:
        """To the lips' outline; negative on the lips and in the mouth."""
        inside = self.region("lips") + self.region("mouth_interior") > 0.5
        return np.asarray(np.where(inside, -1, 1).astype(np.float32) * self.distance("lip_outline", closed=True))

    @cached_property
    def vermilion(self) -> Field:
        """The lips and all that lies behind them."""
        x, y, _ = (self.points - self.landmark("upper_lip_contact")).transpose(2, 0, 1)
        crisp = smoothstep(-2, 3, y) * smoothstep(1.0, 0.4, np.abs(x) / self.landmark("mouth_corner_left")[0])
        wobble = LIP_WOBBLE_MM * np.sin(0.4 * x + 0.3 * y + 1)
        depth = (LIP_START_MM + wobble - self.lip_distance) / np.interp(crisp, (0, 1), LIP_FADE_MM[::-1])
        return np.asarray(
            np.maximum(smoothstep(0, 1, depth), smoothstep(0, 0.4, self.region("mouth_interior"))), np.float32
        )

    @cached_property
    def brows(self) -> Field:
        blobs = self.spot("brow_inner_left", (1, 0, 0), (11, 9, 20)) + self.spot(
            "brow_outer_left", (-2, 0, 2), (10, 9, 14)
        )
        return np.asarray(
            smoothstep(0.2, 0.5, blobs + self.spot("brow_middle_left", (2, -2, 0), (14, 9, 20))), np.float32
        )

    def slopes(self, height_mm: Field) -> tuple[Field, Field]:
        """The X and Y of the tangent-space normal of a relief."""
        down, across = np.gradient(height_mm, self.mm_per_texel)
        return -across, down


def pack_masks(template: Template) -> PackMasks:
    face = Face(template, MASK_SIZE)
    reach = 1 + 2 * int(GUTTER_SHARE * MASK_SIZE)
    lips = face.vermilion * smoothstep(0.9, 0.6, face.region("mouth_interior"))
    # Gutters are filled only near the lips themselves, which keeps the rectangle to recolour small.
    outer_lips = face.raster.covered & (face.region("lips") > 0.55)
    lips *= cv2.dilate(outer_lips.astype(np.uint8), np.ones((reach, reach), np.uint8))
    tongue = np.zeros_like(lips)
    (left, top), (right, bottom) = np.rint(template.tongue_box * MASK_SIZE).astype(int)
    tongue[top:bottom, left:right] = 1
    probe = (face.region("forehead_cheeks") > 0.5) & face.raster.covered
    return PackMasks(*(np.rint(255.0 * mask).astype(np.uint8) for mask in (lips, face.brows, tongue, probe)))


def zone_fields(face: Face) -> dict[str, Field]:
    """Each zone's weight, from 0 to about 1."""
    return {name: np.asarray(field, np.float32) for name, field in (_skin(face) | _eyes(face) | _mouth(face)).items()}


def _skin(face: Face) -> dict[str, np.ndarray]:
    spot, x, y = face.spot, face.folded[..., 0], face.points[..., 1]
    outside = 1 - face.vermilion
    corner, ear = face.landmark("mouth_corner_left"), face.landmark("tragus_left")
    cheek_line = np.interp(
        x, (0, corner[0] + 6, corner[0] + 22, ear[0]), (corner[1] + 20, corner[1] + 10, corner[1], ear[1])
    )
    beard = smoothstep(4, -10, y - cheek_line) * smoothstep(-12, 12, y - face.landmark("throat")[1])
    beard *= smoothstep(0, 22, face.points[..., 2] - ear[2]) * smoothstep(0.5, 5, face.lip_distance)
    ears = face.blur(face.region("ears"), 1.5)
    nose = spot("nose_tip", (0, 2, 0), (13, 14, 18)) + 0.8 * spot("ala_left", (-1, -1, 0), (7, 8, 10))
    forehead = spot("glabella", (0, 27, -8), (42, 26, 40))
    return {
        "cheeks": outside * spot("cheekbone_left", (-6, -14, 3), (21, 19, 30)),
        "outer_cheeks": spot("cheekbone_left", (8, -10, -16), (22, 24, 22)),
        "nose": outside * np.minimum(nose, 1.1),
        "nose_bridge": spot("nasion", (0, -16, 8), (6, 16, 14)),
        "nose_wings": outside * spot("ala_left", (1, -5, -3), (5, 6, 7)),
        "nostrils": smoothstep(0.25, 0.75, spot("subnasale", (8.5, 9, -6), (5.5, 6, 7.5))),
        "ears": ears,
        "ear_rims": ears * smoothstep(5, 20, np.linalg.norm(face.folded - ear - (0, 2, -8), axis=2)),
        "chin": outside * spot("chin", (0, 4, 3), (15, 12, 18)),
        "glabella": spot("glabella", (0, 2, 0), (14, 14, 20)),
        "forehead": forehead,
        "temples": spot("brow_outer_left", (10, 8, -16), (14, 20, 18)),
        "muzzle": outside * spot("mouth_corner_left", (5, 1, -2), (12, 19, 18)),
        "beard": beard * (1 - 0.7 * spot("lower_lip", (13, -5, -4), (9, 6, 14))),
        "scalp": face.blur(face.region("scalp"), 6),
        "neck": face.blur(face.region("neck"), 6),
        "t_zone": outside * np.minimum(0.7 * forehead + spot("nose_tip", (0, 12, -5), (14, 28, 24)), 1),
    }


def _eyes(face: Face) -> dict[str, np.ndarray]:
    spot = face.spot
    lids = np.minimum(face.line("upper_lid"), face.line("lower_lid"))
    upper, lower = face.line("upper_lashes"), face.line("lower_lashes")
    sockets = smoothstep(0.2, 0.5, face.region("eye_sockets"))
    # The wet margin lies between the lashes' roots and the eyeball.
    margin = smoothstep(0.35, 0.7, (np.minimum(upper, lower) + 0.45) / (np.minimum(upper, lower) + lids + 0.9))
    margin = np.maximum(margin * smoothstep(3.5, 2, lids), sockets)
    return {
        "eye_surround": np.exp(-((np.minimum(upper, lower) / 8.5) ** 2)),
        "upper_lids": np.exp(-((face.line("upper_crease") / 4) ** 2)) * smoothstep(-1, 3, lower - upper),
        "tear_troughs": spot("eye_inner_left", (1, -7, 3), (8, 6, 12))
        + 0.6 * spot("eye_inner_left", (11, -11, 1), (10, 4.5, 12)),
        "inner_corners": spot("eye_inner_left", (-5, 2, 2), (5, 8, 10)),
        "under_eyes": spot("eye_inner_left", (9, -18, 2), (15, 6.5, 16)),
        "lid_rims": np.exp(-((np.minimum(upper, lower) / 2.2) ** 2)),
        "lash_line": np.exp(-((upper / 1.1) ** 2)) + 0.3 * np.exp(-((lower / 0.9) ** 2)) * (1 - margin),
        "lid_margins": np.maximum(margin, smoothstep(0.3, 0.7, spot("eye_inner_left", (-1, 0, 0), (2.4, 1.8, 4)))),
    }


def _mouth(face: Face) -> dict[str, np.ndarray]:
    lips, outline = face.vermilion, face.lip_distance
    contact = face.distance("upper_lip", "lower_lip")
    cavity = smoothstep(0.3, 0.95, face.region("mouth_interior"))
    upper = smoothstep(-0.6, 0.6, face.distance("lower_lip") - face.distance("upper_lip"))
    inward = smoothstep(0.15, 0.85, -np.minimum(outline, 0) / (contact + np.abs(outline) + 0.1))
    middle = smoothstep(1.0, 0.45, face.folded[..., 0] / face.landmark("mouth_corner_left")[0])
    roll = np.exp(-(((outline - 0.9) / 1.1) ** 2)) * middle
    roll_x, roll_y = face.slopes(roll)
    return {
        "lips": lips * (1 - cavity),
        "upper_lip": lips * upper * (1 - cavity),
        "inner_lower_lip": lips * (1 - upper) * inward * middle * (1 - cavity),
        "lip_contact": lips * smoothstep(3, 0.3, contact) * (1 - cavity),
        "lip_edge": np.exp(-(((outline + 1) / 2.2) ** 2)) * (1 - cavity),
        "lip_fade": (smoothstep(-4, 0, outline) * lips - 0.5 * smoothstep(3, 0, outline) * (1 - lips)),
        "lip_corners": face.spot("mouth_corner_left", (1, 0, 0), (5, 3.5, 7)) * (1 - cavity),
        "lip_roll": roll,
        "lip_roll_x": roll_x,
        "lip_roll_y": roll_y,
        "cavity": cavity,
    }


def blotch_fields(face: Face, count: int) -> Float32[np.ndarray, "count R R"]:
    """Random fields of unit variance on the face. They are sums of waves in space, and so have no seam."""
    random = stream(0, "blotches")
    shortest, longest = np.log(BLOTCH_WAVELENGTHS_MM)
    wavelengths = np.exp(random.uniform(shortest, longest, BLOTCH_WAVES))
    waves = (unit(random.standard_normal((BLOTCH_WAVES, 3))) * (2 * np.pi / wavelengths[:, None])).astype(np.float32)
    phases = random.uniform(0, 2 * np.pi, BLOTCH_WAVES).astype(np.float32)
    mixes = (random.standard_normal((count, BLOTCH_WAVES)) * np.sqrt(2 / BLOTCH_WAVES)).astype(np.float32)
    fields = np.stack([mixes @ np.cos(row @ waves.T + phases).T for row in face.points], axis=1)
    return np.asarray(fields * (0.7 + 0.3 * face.region("face")), np.float32)
