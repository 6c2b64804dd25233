"""The default shape model: ICT's mean and variation, with cohort directions from VALID and MakeHuman."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Float

from headsmith.geometry.cohort_terms import AGEING, FIRST_ANCESTRY, GENDER, GENDERED_AGEING, LATE_AGEING, term_count
from headsmith.geometry.shape_model import ShapeBasis
from headsmith.training.dataset.store import Dataset, HeadRecord
from headsmith.training.registration.prior import Prior
from headsmith.training.shape import authored
from headsmith.training.shape.regression import label_terms, regress, twin_weights
from headsmith.training.shape.sliders import blend_targets, slider_offsets
from headsmith.training.shape.space import COHORT_NOISE_METRES, IDENTITY_MODES, Offsets, ShapeSpace, centred
from headsmith.training.shape.untangle import untangled_mean
from headsmith.training.template.hm08 import Hm08Head

POPULATION_ARRAYS = "population"
MAKEHUMAN_RACES = {"african": "african", "asian": "asian", "european": "caucasian"}
ASSUMED_MIX = {"european": 0.45, "asian": 0.17, "african": 0.13, "hispanic": 0.13, "middle_eastern": 0.08}
"""ICT publishes no labels. This is our guess at who its mean head is the mean of; offsets are centred on it."""
OTHER_SHARE = 0.02

VALID_GENDER, MAKEHUMAN_GENDER = 0.55, 0.5
VALID_ANCESTRY, MAKEHUMAN_ANCESTRY = 0.72, 0.52
VALID_ANCESTRY_ALONE = 0.9
MALE_SIZE = 0.065
"""How much larger a man's face is than a woman's."""
UNSCANNED_SHARE = 0.7
"""How much is kept of the part of a sculpted direction that ICT's real faces never show."""
REALISM_NOISE_METRES = 0.0003
GENDER_NOISE_METRES = 0.0015
SCANNED_SPREAD = 0.8
"""ICT's modes at full strength give faces more extreme than a street does."""
EXPRESSION_KEPT = 0.4
"""How much is kept of the smiles, frowns and stares in scans that were meant to be neutral."""
VALID_SMOOTHING = 1.5
VALID_SPREAD = 0.35
SLIDER_SPREAD = 0.15
GIRTH_FADE_METRES = 0.05
LOOSE_DOUBT = 0.98
LEAST_TRUST = 0.02


def open_shape_model(dataset: Dataset, heads: Sequence[HeadRecord], ancestries: Sequence[str]) -> ShapeBasis:
    """`heads` are the wrapped heads to learn from; MakeHuman's are read from its own targets."""
    population = dataset.arrays(POPULATION_ARRAYS)
    prior = Prior(dataset.template, centred(dataset.template, population["mean"]), population["modes"])
    space, head = ShapeSpace(prior), Hm08Head()
    scanned = space.upright(prior.spread)
    size = space.upright(prior.mean[None])

    def plain(offsets: Offsets) -> Offsets:
        """Symmetric, and with no change of size: the sources' sizes are their artists' choices."""
        return space.upright(space.without(head.symmetric(offsets), size))

    wrapped = np.array([dataset.vertices(record) for record in heads]) - prior.mean
    # Under hair and collars a wrap holds only the prior's guess, and ears are followed too loosely to learn from.
    trust = prior.matchable * np.mean([dataset.found(record) for record in heads], axis=0) ** 2
    trust *= (1 - LOOSE_DOUBT * prior.region("ears")) * (1 - LOOSE_DOUBT * prior.region("neck"))
    wrapped = plain(prior.smoothed(wrapped, np.maximum(trust, LEAST_TRUST * prior.exposed), VALID_SMOOTHING))
    weights = twin_weights(space.rows(wrapped))
    cohorts = np.zeros((term_count(len(ancestries)), *prior.mean.shape))
    _, cohorts, personal = regress(wrapped, label_terms(heads, ancestries), weights, cohorts)

    gender = VALID_GENDER * cohorts[GENDER] + MAKEHUMAN_GENDER * (head.head(gender=1) - head.head(gender=0))
    origins = slice(FIRST_ANCESTRY, FIRST_ANCESTRY + len(ancestries))
    cohorts[GENDER], cohorts[origins] = gender, _ancestry(head, ancestries, cohorts[origins])
    # With one to three heads of each gender, how gender differs within a group is only how those heads differ.
    cohorts[origins.stop :] = 0
    cohorts = plain(cohorts)
    real = np.tensordot(space.explaining(scanned, cohorts, REALISM_NOISE_METRES), scanned, 1)
    cohorts = plain(real + UNSCANNED_SHARE * (cohorts - real))
    genders = space.upright(authored.genders(prior, head))
    cohorts[GENDER] += MALE_SIZE * size[0] + genders[1] - genders[0]
    cohorts[[AGEING, LATE_AGEING, GENDERED_AGEING]] = plain(authored.ageing(prior, head))
    cohorts[[AGEING, LATE_AGEING]] = space.without(cohorts[[AGEING, LATE_AGEING]], plain(cohorts[[GENDER]]))

    sliders = slider_offsets(head)
    expressions = authored.expressions(head)
    spread = SCANNED_SPREAD * (scanned + (1 - EXPRESSION_KEPT) * (space.without(scanned, expressions) - scanned))
    spread = space.cohort_free(spread, np.array([cohorts[GENDER], genders[0]]), GENDER_NOISE_METRES)
    extra = [VALID_SPREAD * personal * np.sqrt(weights / weights.sum())[:, None, None]]
    extra.append(SLIDER_SPREAD * space.upright(sliders[:, 1] - sliders[:, 0]) / 2)
    groups = [FIRST_ANCESTRY + number for number, name in enumerate(ancestries) if name in MAKEHUMAN_RACES]
    spread = space.cohort_free(
        np.concatenate([spread, *extra]), cohorts[[GENDER, AGEING, *groups]], COHORT_NOISE_METRES
    )
    # A change of girth needs less room to fade in than a change in where the head sits.
    builds = space.on_fixed_neck(space.upright(authored.builds(head)), GIRTH_FADE_METRES)
    modes = space.principal(np.concatenate([space.on_fixed_neck(spread), builds]), IDENTITY_MODES)

    necks = space.on_fixed_neck(authored.necks(head), GIRTH_FADE_METRES)
    sliders = space.on_fixed_neck(sliders.reshape(-1, *prior.mean.shape), GIRTH_FADE_METRES).reshape(sliders.shape)
    cohorts = space.on_fixed_neck(cohorts)
    cohorts[GENDER] += necks[1] - necks[0]
    mean = prior.mean + blend_targets(head, authored.AT_EASE_TARGETS) + (space.on_fixed_neck(genders) + necks).mean(0)
    mean = untangled_mean(replace(prior, mean=mean))
    return ShapeBasis(head.symmetric(mean), space.face, cohorts, modes, sliders)


def _ancestry(head: Hm08Head, ancestries: Sequence[str], valid: Offsets) -> Offsets:
    """Each group's offset from ICT's mean. MakeHuman has three of the groups, and exaggerates them."""
    offsets = VALID_ANCESTRY_ALONE * valid
    shared = [number for number, name in enumerate(ancestries) if name in MAKEHUMAN_RACES]
    if shared:
        sculpted = np.array([head.head(races={MAKEHUMAN_RACES[ancestries[number]]: 1}) for number in shared])
        both = VALID_ANCESTRY * valid[shared] + MAKEHUMAN_ANCESTRY * sculpted
        offsets[shared] = both - both.mean(0) + offsets[shared].mean(0)
    mix: Float[np.ndarray, " A"] = np.array([ASSUMED_MIX.get(name, OTHER_SHARE) for name in ancestries])
    return np.asarray(offsets - np.average(offsets, 0, mix))
