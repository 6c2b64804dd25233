import numpy as np
import pytest

from headsmith.core.surface import face_normals
from headsmith.core.template import Template
from headsmith.geometry.cohort_terms import FIRST_ANCESTRY, GENDER, term_count
from headsmith.geometry.shape_model import ShapeBasis
from headsmith.training.dataset.store import HeadRecord
from headsmith.training.registration.prior import Prior
from headsmith.training.shape.regression import label_terms, regress, twin_weights
from headsmith.training.shape.space import ShapeSpace
from headsmith.training.shape.untangle import untangled_mean


@pytest.fixture(scope="module")
def basis(pack):
    return ShapeBasis.load(pack)


@pytest.fixture(scope="module")
def space(pack, basis):
    return ShapeSpace(Prior.of(Template.load(pack), basis))


def test_a_thin_cohort_is_shrunk_and_a_full_one_is_not():
    groups = {"many": (200, 0.0), "more": (200, 1.0), "one": (1, 10.5)}
    heads = [HeadRecord(name="", ancestry={name: 1}) for name, (count, _) in groups.items() for _ in range(count)]
    offsets = np.array([groups[next(iter(head.ancestry))][1] for head in heads]).reshape(-1, 1, 1)
    terms, none = label_terms(heads, list(groups)), np.zeros((term_count(3), 1, 1))
    centre, cohorts, _ = regress(offsets, terms, np.ones(len(heads)), none)
    many, more, one = (centre + cohorts[FIRST_ANCESTRY : FIRST_ANCESTRY + 3]).ravel()
    assert (many, more) == pytest.approx((0, 1), abs=0.02)
    assert 4 < one < 8


def test_twins_count_once():
    assert twin_weights(np.array([[0.0], [0.0001], [0.01]])).tolist() == [0.5, 0.5, 1]


def test_principal_axes_keep_the_distribution(space, basis):
    mixed = np.tensordot(np.random.default_rng(0).normal(size=(9, 4)), basis.modes[:4], 1)
    before, after = space.rows(mixed), space.rows(space.principal(mixed, 50))
    assert len(after) == 4 and (np.diff((after**2).sum(1)) < 0).all()
    assert ((after @ before.T) ** 2).sum(0) == pytest.approx(((before @ before.T) ** 2).sum(0), rel=1e-4)


def test_a_cohort_direction_is_taken_out_of_unlabelled_variation(space, basis):
    gender = basis.cohorts[[GENDER]].astype(float)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]
    unlabelled = np.tensordot(turn, np.concatenate([gender / 2, basis.modes[:5]]), 1)
    left = space.rows(space.cohort_free(unlabelled, gender, 1e-6))
    personal = space.rows(basis.modes[:5])
    assert (left**2).sum() == pytest.approx((personal**2).sum(), rel=1e-3)


def test_a_folded_triangle_is_smoothed_out_and_the_rest_is_left(space):
    template = space.prior.template
    folded, corner = template.vertices.astype(float), template.landmarks["mouth_corner_left"]
    folded[corner] += (0.002, 0.002, 0)
    facing = face_normals(template.vertices, template.triangles)
    assert (face_normals(folded, template.triangles) * facing).sum(1).min() < 0
    mended = untangled_mean(Prior(template, folded, space.prior.spread))
    assert (face_normals(mended, template.triangles) * facing).sum(1).min() > 0
    assert abs(mended - folded)[template.landmarks["nose_tip"]].max() < 1e-5
