"""The texture of the teeth and gums, darkened toward the throat so that an open mouth does not glow."""

import numpy as np
from jaxtyping import UInt8

from headsmith.core.part_layout import CROWN_SPAN, GUM_ROWS, LOWER_ARCH, UPPER_ARCH, Arch, arch_column
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.rendermap.parts.fields import Field, Image, bell, encode_albedo, mix, noise

SHAPE = (256, 512)
# Linear albedos.
YOUNG_ENAMEL = (0.82, 0.69, 0.555)
AGED_ENAMEL = (0.74, 0.59, 0.425)
DENTINE = (0.72, 0.515, 0.34)
TRANSLUCENT_EDGE = (0.64, 0.57, 0.53)
STAIN = (0.17, 0.10, 0.055)
GUM_MARGIN = (0.47, 0.195, 0.175)
DEEP_GUM = (0.27, 0.06, 0.06)
# The share of light that reaches each place along the arch.
OCCLUSION_MM = (0.0, 12.0, 22.0, 36.0, 56.0)
OCCLUSION = (1.0, 0.98, 0.86, 0.52, 0.22)
# What light is left there has bounced off flesh, so red fades the slowest.
BOUNCE = np.array([0.88, 1.05, 1.08])


def paint_teeth(aged: bool) -> UInt8[np.ndarray, "rows columns 3"]:
    rng = stream(0, "teeth")
    v, u = ((np.arange(count) + 0.5) / count for count in SHAPE)
    ends_mm = np.array([0.0, UPPER_ARCH.contacts_mm[-1] - 0.01])
    along_mm = np.interp(u, arch_column(ends_mm), ends_mm)[None]

    depth = np.interp(v, GUM_ROWS, (0, 1))[:, None] + 0.04 * noise(rng, SHAPE, (40, 50))
    image = mix(GUM_MARGIN, DEEP_GUM, smoothstep(0.05, 0.8, depth)) * (1 - 0.5 * smoothstep(0.5, 1, depth))[..., None]
    for arch, light in ((UPPER_ARCH, 1.0), (LOWER_ARCH, 0.88)):
        rows = (v > arch.rows[0] - 0.015) & (v < arch.rows[1] + 0.015)
        height = np.interp(v[rows], arch.rows, CROWN_SPAN)[:, None]
        image[rows] = light * _crowns(arch, np.minimum(along_mm, arch.contacts_mm[-1] - 0.01), height, aged, rng)
    return encode_albedo(image * np.interp(along_mm, OCCLUSION_MM, OCCLUSION)[..., None] ** BOUNCE)


def _crowns(arch: Arch, along_mm: Field, height: Field, aged: bool, rng: np.random.Generator) -> Image:
    """One arch as seen from outside, gum included, so that a plain band can stand for it at a distance."""
    shape = (len(height), along_mm.shape[1])
    contacts = arch.contacts_mm
    to_contact_mm = np.abs(along_mm[..., None] - contacts).min(-1)
    to_gum = arch.gum_line(along_mm) - height
    incisor = smoothstep(contacts[2] + 0.3, contacts[2] - 0.3, along_mm)
    canine = bell(along_mm - contacts[2:4].mean(), 3.5)
    streaks = noise(rng, shape, (3, 90))

    # Enamel thins toward the neck, where dentine shows, and at an incisor's edge there is nothing behind it.
    color = mix(AGED_ENAMEL if aged else YOUNG_ENAMEL, DENTINE, 0.7 * smoothstep(0.25, 1.05, height) + 0.25 * canine)
    color = mix(color, TRANSLUCENT_EDGE, 0.5 * incisor * smoothstep(0.24, 0.03, height + 0.025 * streaks))
    color *= (1 + 0.014 * streaks + 0.018 * noise(rng, shape, (8, 40)))[..., None]
    crevice = (
        0.55 * bell(to_contact_mm, 0.22)
        + 0.15 * bell(to_contact_mm, 1.0)
        + (0.25 if aged else 0.1) * bell(to_gum, 0.05)
    )
    fissure = 0.55 * smoothstep(-0.08, -0.3, height) * (along_mm > contacts[3])
    color = mix(color, STAIN, np.minimum(crevice + fissure, 0.9))
    return mix(color, GUM_MARGIN, smoothstep(0.015, -0.02, to_gum))
