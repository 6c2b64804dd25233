"""What the reconstructor makes of a portrait whose true landmarks are known."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float32
from torch import Tensor
from torch.nn import functional

from headsmith.portrait.camera import FRAME_METRES, Camera
from headsmith.portrait.crop import Crop
from headsmith.portrait.reconstructor import CROP_PIXELS, Reading, Reconstructor


@dataclass(frozen=True, eq=False)
class Critique:
    reading: Reading
    found: Float32[Tensor, "K 2"]
    wanted: Float32[Tensor, "K 3"]
    """Both are places in the portrait, from 0 to 1. The second has its depth too."""

    @classmethod
    def of(
        cls,
        reconstructor: Reconstructor,
        image: Float32[Tensor, "1 3 H W"],
        landmarks: Float32[np.ndarray, "K 3"],
        camera: Camera,
    ) -> Self:
        """As on the slides, no detector is involved, and gradients reach the image."""
        wanted = camera.project(landmarks)
        crop = Crop.around(wanted / (1, 1, FRAME_METRES), reconstructor.space.mean.cpu().numpy())
        centre, half = image.new_tensor([crop.centre.real, crop.centre.imag]), abs(crop.half_side)
        grid = functional.affine_grid(
            image.new_tensor([[[1, 0, 0], [0, 1, 0]]]), [1, 3, CROP_PIXELS, CROP_PIXELS], False
        )
        cut = functional.grid_sample(image, 2 * (centre + half * grid) - 1, padding_mode="border", align_corners=False)
        reading = reconstructor.read(cut.clamp(0, 1))
        return cls(reading, centre + half * reading.sighting.points[0, :, :2], image.new_tensor(wanted))
