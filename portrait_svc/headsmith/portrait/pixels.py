"""Between pictures as files hold them and as the networks do."""

import numpy as np
import torch
from jaxtyping import Float32, UInt8
from torch import Tensor


def to_tensor(pictures: UInt8[np.ndarray, "B H W C"], device: torch.device | str = "cpu") -> Float32[Tensor, "B C H W"]:
    return torch.tensor(pictures, device=device).permute(0, 3, 1, 2) / 255


def to_pictures(images: Float32[Tensor, "B C H W"]) -> UInt8[np.ndarray, "B H W C"]:
    return (255 * images.detach()).round().clamp(0, 255).byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()
