"""What a wrapped scan says of a recipe: cohort and identity from the shape, and colours from the texture."""

import cv2
import numpy as np
from jaxtyping import Bool, UInt8

from headsmith.core.controls import Controls
from headsmith.core.pack import Pack
from headsmith.core.palette import to_hex
from headsmith.geometry.fitted import known_cohort
from headsmith.geometry.shape_fit import ShapeFit
from headsmith.geometry.shape_model import ShapeModel
from headsmith.training.registration.prior import Prior
from headsmith.training.registration.register import Registration
from headsmith.training.registration.surface import Surface
from headsmith.training.registration.textures import AtlasBaker, Maps

UNFOUND_TRUST = 0.01
LEAST_TEXELS = 20
BROW_REACH_METRES = 0.008
BROW_DARKEST_SHARE = 0.1
BROW_CONTRAST = 0.8
"""Where the darkest of the brow is lighter than this share of the skin, the scan has no brows to read."""
REGION_CORE_SHARE = 0.75


def nearest_shape(
    pack: Pack, model: ShapeModel, prior: Prior, registration: Registration, controls: Controls
) -> ShapeFit:
    """Whatever `controls` say of the cohort is kept."""
    trust = np.maximum(registration.found, UNFOUND_TRUST) * prior.matchable * (1 - prior.region("neck"))
    return model.fit(
        registration.vertices,
        weights=trust,
        normals=Surface(registration.vertices, prior.template.triangles).normals,
        **known_cohort(pack, controls),
    )


def measure_colors(maps: Maps, baker: AtlasBaker) -> dict[str, str]:
    """The skin, lip and brow colours that a scan's albedo shows, in the atlas."""
    if "albedo" not in maps:
        return {}
    template, albedo, valid = baker.template, maps["albedo"], maps["validity"] > 0
    areas = {
        name: valid & (baker.raster.bake(template.regions[region]) > REGION_CORE_SHARE)
        for name, region in (("skin", "forehead_cheeks"), ("lips", "lips"))
    }
    marks = [vertex for name, vertex in template.landmarks.items() if name.startswith(("brow_inner", "brow_middle"))]
    reach = np.linalg.norm(template.vertices[:, None] - template.vertices[marks], axis=2).min(1)
    brows = valid & (baker.raster.bake(reach) < BROW_REACH_METRES)
    if brows.any() and areas["skin"].any():
        lightness = cv2.cvtColor(albedo, cv2.COLOR_RGB2GRAY)
        darkest = np.quantile(lightness[brows], BROW_DARKEST_SHARE)
        if darkest < BROW_CONTRAST * np.median(lightness[areas["skin"]]):
            areas["brows"] = brows & (lightness <= darkest)
    return {name: _median(albedo, area) for name, area in areas.items() if area.sum() >= LEAST_TEXELS}


def _median(albedo: UInt8[np.ndarray, "R R 3"], area: Bool[np.ndarray, "R R"]) -> str:
    return to_hex(np.median(albedo[area], axis=0))
