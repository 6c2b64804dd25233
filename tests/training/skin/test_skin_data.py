from dataclasses import replace

import numpy as np
import torch

from headsmith.core.palette import to_levels, tone_of
from headsmith.training.skin.complexion import MID_LEVEL, Persons
from headsmith.training.skin.sources import Sources, read_map


def test_cleaning_drops_hair_collars_and_light_and_keeps_blood(skins):
    residuals, points = skins.sources.residuals.astype(np.float32), skins.face.points
    assert np.abs(residuals[(points[..., 1] > 60) | (points[..., 1] < -130)]).max() < 1e-3
    cheeks = [np.hypot(points[..., 0] - side, points[..., 1] + 40) < 8 for side in (-40, 40)]
    right, left = (residuals[cheek & (points[..., 2] > 0)].mean(axis=0)[:, 1] for cheek in cheeks)
    # The light makes the cheeks differ by 0.16.
    assert np.abs(right - left).max() < 0.012
    assert left[5] < left[1] - 0.01 < left[3] - 0.02


def test_scanned_skins_are_kept_as_they_are(dataset, skins):
    sources = Sources.load(dataset, skins.face, skins.model, ("north", "south"), "scanned", 2)
    tone, age, gender = sources.cohorts[1:2, 1:4].T
    weights = skins.model.weights(Persons(tone, age, gender, np.zeros((1, skins.model.draw_count))))[0]
    rebuilt = np.tensordot(skins.model.fields, weights, (0, 1))[..., 1] + sources.residuals[:, :, 1, 1]
    original = np.log(read_map(dataset, dataset.heads[1], "albedo", skins.size)[..., 1] / MID_LEVEL)
    cheeks = skins.model.probe & (skins.face.points[..., 1] < -25)
    assert (rebuilt - original)[cheeks].std() < 0.1 * original[cheeks].std()

    tones = sources.skin_tones(("north", "south"), "scanned")
    assert tone_of(to_levels(tones["north"][-1])) < tone_of(to_levels(tones["south"][0]))


def test_the_skin_model_has_red_cheeks_and_a_redder_mouth_at_every_tone(skins):
    examples = skins.draw(np.random.default_rng(0), 8).with_tones(np.linspace(0, 1, 8))
    examples = replace(examples, styles=0 * examples.styles, blends=0 * examples.blends)
    maps = skins.maps(examples, torch.arange(skins.size**2)).numpy()

    def redness(zone):
        inside = skins.model.zones[zone].ravel() > 0.8
        return (maps[:, 0, inside] - maps[:, 1, inside]).mean(axis=1)

    assert (redness("forehead") < redness("cheeks")).all()
    assert (redness("cheeks") < redness("cavity")).all()
    assert 0.2 < maps[:, 5].min() < maps[:, 5].max() < 0.95
