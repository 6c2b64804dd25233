"""Carrying a recipe over to another pack."""

import numpy as np
from scipy.spatial import KDTree

from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import coefficients, draw_vector
from headsmith.core.template import Template
from headsmith.geometry.shape_model import MM_PER_METRE, ShapeModel


def migrate(recipe: Recipe, old: Pack, new: Pack) -> tuple[Recipe, float]:
    """The nearest head of the new pack, and how far its face lies from the old one, in RMS millimetres.

    Colours, details and seeds stay as they are. Sliders that the new pack lacks are absorbed into the identity.
    """
    recipe.check(old.manifest)
    if old.digest == new.digest:
        return recipe, 0.0
    # Both templates are the same reference head, whatever their topologies, so that is where their vertices meet.
    old_reference, new_reference = Template.load(old).vertices, Template.load(new).vertices
    offsets = ShapeModel(old).vertices(recipe) - old_reference
    target = new_reference + offsets[KDTree(old_reference).query(new_reference)[1]]

    model, cohort = ShapeModel(new), recipe.cohort
    features = {name: value for name, value in recipe.features.items() if name in new.manifest.features}
    known = bool(cohort.ancestry) and set(cohort.ancestry) <= set(new.manifest.ancestries)
    plain = [0.0] * new.manifest.identity_modes
    sliders = model.shape(cohort, plain, features) - model.shape(cohort, plain)
    fit = model.fit(target - sliders, age=cohort.age, gender=cohort.gender, ancestry=cohort.ancestry if known else None)
    modes = new.manifest.style_modes
    style = recipe.style if len(recipe.style) == modes else coefficients(draw_vector(recipe.skin_seed, "style", modes))
    carried = recipe.replace(pack=new.digest, cohort=fit.cohort, identity=fit.identity, style=style, features=features)

    weights = model.basis.face_weights
    errors = model.vertices(carried) - target
    errors -= np.average(errors, axis=0, weights=weights)
    return carried, MM_PER_METRE * float(np.sqrt(np.average((errors**2).sum(axis=1), weights=weights)))
