"""G_CT's transform, applied at any size: each region's curves, plus the network's smooth shift."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from jaxtyping import Float, Float32, UInt8

from headsmith.color.curves import Curves, Levels, detail_gain, shallow, tone_curve
from headsmith.color.grid import GREEN, Overview, enlarge, sample
from headsmith.color.medians import COLOR_REGIONS, Survey, pick, region_masks, semantic_map

OPAQUE = 250
ROUNDING_LEVELS = 12**-0.5
"""The deviation that rounding to whole levels leaves on any albedo."""


@dataclass(frozen=True, eq=False)
class Canvas:
    """An albedo that is being recoloured. Changes are worked out from `albedo` and added to `result`."""

    albedo: UInt8[np.ndarray, "H W 3"]
    regions: UInt8[np.ndarray, "H W 4"]
    survey: Survey
    result: UInt8[np.ndarray, "H W 3"]

    @cached_property
    def overview(self) -> Overview:
        return Overview.of(self.albedo, self.regions, self.survey.palette())

    @cached_property
    def grain_levels(self) -> float:
        """The typical depth of the skin's detail that is finer than the grid."""
        if (core := self.survey.cores.get("skin")) is None:
            return ROUNDING_LEVELS
        (shading,) = sample([self.overview.shading], core, len(self.albedo))
        depths = pick(self.albedo, core)[:, GREEN] - self.survey.medians["skin"][GREEN] - shading
        return max(float(shallow(depths).std()), ROUNDING_LEVELS)

    def recolor_region(self, name: str, target: Float[np.ndarray, " 3"], shift: Float32[np.ndarray, "G G 3"]) -> None:
        """Move one region so that its median is `target`. Regions are moved in the order of `COLOR_REGIONS`."""
        source, core, size = self.survey.medians[name], self.survey.cores[name], len(self.albedo)
        curves = Curves.between(source, target, self.grain_levels)
        # Fine detail is a texel less its surroundings. The curves add the first, and the shift takes off the second.
        shifts = cv2.split(shift - curves.gain * shallow(self.overview.shading)[..., None])

        masks = region_masks(pick(self.regions, core)[None])
        changes = curves.changes(self._unmix(name, cv2.split(pick(self.albedo, core)[None]), masks))
        needed = (target - pick(self.result, core)).T * (255 / masks[name])
        for channel, smooth in enumerate(sample(shifts, core, size)):
            # The offset at which half of the core's texels lie on either side of the target.
            curves.tables[channel] += np.median(needed[channel] - changes[channel] - smooth)

        for window in self.survey.windows[name]:
            masks, planes = region_masks(self.regions[window]), cv2.split(self.albedo[window])
            changes, share = curves.changes(self._unmix(name, planes, masks)), masks[name] * np.float32(1 / 255)
            # Nothing has changed before the skin.
            planes = planes if name == "skin" else cv2.split(self.result[window])
            moved = []
            for plane, change, smooth in zip(planes, changes, shifts, strict=True):
                change += enlarge(smooth, window, size)
                moved.append(_to_levels(cv2.accumulateProduct(change, share, plane.astype(np.float32))))
            self.result[window] = cv2.merge(moved)

    def paint(self, color_map: UInt8[np.ndarray, "H W 4"], shift: Float32[np.ndarray, "G G 3"]) -> None:
        """Move each texel toward the colour that is painted over it, as far as the paint is opaque."""
        images, size = (self.albedo, self.regions, color_map), len(self.albedo)
        fields = np.dstack([shift, shallow(self.overview.shading)])
        planes = cv2.split(fields)
        # Where paint covers most of a region, its median is made exact too.
        for index, name in enumerate(COLOR_REGIONS):
            if (core := self.survey.cores.get(name)) is None:
                continue
            albedo, regions, paint = (pick(image, core)[None] for image in images)
            if (opaque := paint[..., 3] >= OPAQUE).mean() > 0.5:
                errors = self._painted(albedo, regions, paint, np.dstack(sample(planes, core, size))) - paint[..., :3]
                fields[self.overview.labels == index, :3] -= np.median(errors[opaque], axis=0)
        for window in self.survey.windows["skin"]:
            albedo, regions, paint = (image[window] for image in images)
            if paint[..., 3].any():
                self.result[window] = _to_levels(self._painted(albedo, regions, paint, enlarge(fields, window, size)))

    def _painted(
        self,
        albedo: UInt8[np.ndarray, "rows columns 3"],
        regions: UInt8[np.ndarray, "rows columns 4"],
        paint: UInt8[np.ndarray, "rows columns 4"],
        fields: Float32[np.ndarray, "rows columns 4"],
    ) -> Float32[np.ndarray, "rows columns 3"]:
        """`fields` are the shift and the shading."""
        palette, masks = self.survey.palette(), region_masks(regions)
        layers = cv2.merge([masks[name] for name in COLOR_REGIONS]).astype(np.float32)
        source = layers @ palette[:-1] / np.maximum(layers @ np.ones((4, 3), np.float32), 1)
        levels, target = albedo.astype(np.float32), paint[..., :3].astype(np.float32)
        own = (levels - semantic_map(regions, palette) + source).clip(0, 255)
        depth = shallow((own - source)[..., GREEN]) - fields[..., 3]
        detail = detail_gain(source, target, self.grain_levels) * depth[..., None]
        opacity = paint[..., 3] * ((255 - masks["kept"]) * np.float32(1 / 255**2))
        return np.asarray(
            levels + opacity[..., None] * (tone_curve(own, source, target) - own + detail + fields[..., :3])
        )

    def _unmix(self, name: str, planes: Sequence[Levels], masks: dict[str, Levels]) -> Sequence[Levels]:
        """Red, green and blue as they would be if one region covered each texel, so that a hair leaves no halo."""
        for layer, median in self.survey.medians.items():
            if layer != name and cv2.hasNonZero(masks[layer]):
                steps = ((self.survey.medians[name] - median) / 255).tolist()
                planes = [
                    cv2.addWeighted(plane, 1, masks[layer], step, 0) for plane, step in zip(planes, steps, strict=True)
                ]
        return planes


def _to_levels(values: Float32[np.ndarray, "*shape"]) -> UInt8[np.ndarray, "*shape"]:
    return cv2.convertScaleAbs(cv2.threshold(values, 0, 0, cv2.THRESH_TOZERO, values)[1])
