"""Laws of the parts' geometry, over plain seeds and the extremes of the sliders."""

import os
from dataclasses import dataclass, replace

import igl
import numpy as np
import pytest

from headsmith.core.part_layout import IRIS_RADIUS_MM
from headsmith.core.surface import face_normals
from headsmith.core.template import Template
from headsmith.geometry.lod import SkinLod
from headsmith.geometry.parts import Parts
from headsmith.geometry.parts.lashes import lashes
from headsmith.geometry.parts.lids import Lids
from headsmith.geometry.parts.mouth import Mouth
from headsmith.geometry.rig import Rig
from headsmith.geometry.rigged_skin import JOINT_NAMES
from headsmith.geometry.shape_model import ShapeModel

# A wider sweep: HEADSMITH_PART_HEADS=100 pytest tests/geometry/test_parts.py
HEAD_COUNT = int(os.environ.get("HEADSMITH_PART_HEADS", 8))
MM = 1e-3
TRIANGLES = (10_600, 5_300, 1_000, 200)
MORPH_BYTES = (5e6, 2e6, 5e5)


@dataclass
class Head:
    recipe: object
    skin: object
    lods: list
    surfaces: list

    def part(self, lod, material, **weights):
        """The posed vertices and the triangles of a part, or of the skin."""
        if material == "skin":
            offsets = [weight * self.skin.shape_offsets[self.shape(name)] for name, weight in weights.items()]
            return self.surfaces[lod].operator @ sum(offsets, self.skin.vertices), self.surfaces[lod].point_triangles
        primitive = self.lods[lod][material]
        positions, morphs = primitive.positions.copy(), primitive.morphs
        for name, weight in weights.items():
            entries = slice(*morphs.starts[self.shape(name) :][:2])
            positions[morphs.vertices[entries]] += weight * morphs.position_offsets[entries]
        return positions, primitive.triangles

    def shape(self, name):
        return self.skin.shape_names.index(name)

    def skin_outside(self, lod, hidden, **weights):
        """The posed skin, less the triangles where a value of the template's vertices passes a half."""
        positions, triangles = self.part(lod, "skin", **weights)
        return positions, triangles[(self.surfaces[lod].operator @ hidden)[triangles].max(1) < 0.5]


@pytest.fixture(scope="module")
def template(pack):
    return Template.load(pack)


@pytest.fixture(scope="module")
def make_head(pack):
    shapes, rig, parts = ShapeModel(pack), Rig.load(pack), Parts(pack)
    surfaces = [SkinLod.load(pack, lod) for lod in range(4)]

    def make(recipe, shape_set="visemes"):
        skin = rig.fit(shapes.vertices(recipe), shape_set)
        lods = [{each.material: each for each in parts.build(recipe, skin, lod)} for lod in range(4)]
        return Head(recipe, skin, lods, surfaces)

    return make


@pytest.fixture(scope="module", params=range(HEAD_COUNT))
def head(request, pack, make_recipe, make_head):
    """Every fourth head has each slider and each grooming control at one of its ends."""
    recipe, random = make_recipe(seed=request.param), np.random.default_rng(request.param)
    if request.param % 4 == 3:
        recipe = recipe.replace(
            features={name: int(random.choice((-1, 1))) for name in pack.manifest.features},
            grooming={name: int(random.integers(2)) for name in dict(recipe.grooming)},
        )
    return make_head(recipe)


def crossings(part, obstacle):
    """How many edges of one mesh pass through another."""
    (positions, triangles), (vertices, faces) = part, obstacle
    low, high = positions.min(0) - 10 * MM, positions.max(0) + 10 * MM
    mesh = vertices.astype(float), faces[((vertices > low) & (vertices < high)).all(1)[faces].any(1)].astype(np.int64)
    tree = igl.AABB()
    tree.init(*mesh)
    starts, ends = positions[triangles.ravel()].astype(float), positions[np.roll(triangles, 1, 1).ravel()]
    hits, shares, _ = tree.intersect_ray_first(*mesh, starts, ends - starts)
    return int(((hits >= 0) & (shares <= 1)).sum())


def heights_above(points, skin):
    vertices, triangles = skin[0].astype(float), skin[1].astype(np.int64)
    triangles = triangles[(np.abs(vertices - points.mean(0)) < np.ptp(points, axis=0)).all(1)[triangles].any(1)]
    squares, faces, nearest = igl.point_mesh_squared_distance(points.astype(float), vertices, triangles)
    return np.sqrt(squares) * np.sign(((points - nearest) * face_normals(vertices, triangles[faces])).sum(1))


def test_each_lod_keeps_to_its_budgets(head):
    assert list(head.lods[0]) == list(head.lods[1]) == ["eyes", "teeth", "tongue", "brows", "lashes", "tearline"]
    assert list(head.lods[3]) == ["eyes"]
    for parts, budget in zip(head.lods, TRIANGLES, strict=True):
        assert 0.6 * budget < sum(len(part.triangles) for part in parts.values()) <= budget
    for parts, budget in zip(head.lods, MORPH_BYTES, strict=False):
        assert sum(array.nbytes for part in parts.values() for array in vars(part.morphs).values()) < budget


def test_primitives_are_well_formed(head):
    for part in (part for parts in head.lods for part in parts.values()):
        assert np.allclose(np.linalg.norm(part.normals, axis=1), 1, atol=1e-4), part.material
        assert np.allclose((part.normals * part.tangents[:, :3]).sum(1), 0, atol=1e-3), part.material
        assert np.allclose(part.weights.sum(1), 1)
        assert part.uvs.min() >= 0 and part.uvs.max() <= 1
        assert np.array_equal(np.unique(part.triangles), np.arange(len(part.positions)))
        facing = (face_normals(part.positions, part.triangles) * part.normals[part.triangles].sum(1)).sum(1) > 0
        assert facing.mean() > 0.9, part.material
        starts, vertices = part.morphs.starts, part.morphs.vertices
        assert len(starts) == len(head.skin.shape_names) + 1 and starts[-1] == len(vertices)
        assert all((np.diff(each) > 0).all() for each in np.split(vertices, starts))
        assert np.isfinite(part.morphs.position_offsets).all() and np.isfinite(part.morphs.normal_offsets).all()


def test_the_iris_is_life_size_on_every_eyeball(head):
    eyes = head.lods[0]["eyes"]
    texels = np.linalg.norm(eyes.uvs - 0.5, axis=1)
    ring = (eyes.positions[:, 0] > 0) & np.isclose(texels, texels[texels < 0.23].max())
    edge_texels = 0.27 * IRIS_RADIUS_MM / 6.6
    assert np.ptp(eyes.positions[ring, 0]) * edge_texels / texels[ring].mean() == pytest.approx(11.7 * MM, rel=0.03)


@pytest.mark.parametrize("lod", range(2))
def test_the_cornea_never_comes_through_a_lid(head, template, lod):
    hidden = template.regions["eye_sockets"].copy()
    for name in ("upper_lid_left", "lower_lid_left", "upper_lid_right", "lower_lid_right"):
        hidden[template.paths[name]] = 1
    poses = [{"eyeBlinkLeft": weight} for weight in (0, 0.5, 1)] + [{"eyeSquintLeft": 1}]
    for pose in poses + [{f"eyeLook{way}Left": 1} for way in ("Up", "Down", "In", "Out")]:
        assert crossings(head.part(lod, "eyes", **pose), head.skin_outside(lod, hidden, **pose)) == 0, pose


def test_teeth_and_tongue_never_come_through_the_face(head, template):
    lining = template.regions["mouth_interior"] + (template.regions["mouth_interior"] > 0)
    for name in (name for name in head.skin.shape_names if not name.startswith(("eye", "brow"))):
        face = head.skin_outside(1, lining, **{name: 1})
        for material in ("teeth", "tongue"):
            assert crossings(head.part(1, material, **{name: 1}), face) == 0, (material, name)


def test_lower_teeth_move_rigidly_with_the_jaw_and_upper_teeth_stay(head):
    for lod in range(3):
        teeth = head.lods[lod]["teeth"]
        lower = teeth.joints[:, 0] == JOINT_NAMES.index("jaw")
        for name, motion in zip(head.skin.shape_names, head.skin.jaw_motions, strict=True):
            expected = np.where(lower[:, None], teeth.positions @ motion[:, :3].T + motion[:, 3], teeth.positions)
            assert np.allclose(head.part(lod, "teeth", **{name: 1})[0], expected, atol=0.03 * MM), name


@pytest.mark.parametrize("lod", range(3))
def test_the_tongue_comes_out_between_teeth_and_lips(head, template, lod):
    for pose in ({"tongueOut": 1}, {"tongueOut": 1, "jawOpen": 0.5}, {"tongueOut": 1, "jawOpen": 1}):
        positions, triangles = head.part(lod, "tongue", **pose)
        teeth = head.part(lod, "teeth", **pose)
        lower_front = teeth[0][head.lods[lod]["teeth"].joints[:, 0] == JOINT_NAMES.index("jaw"), 2].max()
        # Further back the tongue lies against the gums and the floor of the mouth.
        fore = positions, triangles[positions[triangles, 2].min(1) > lower_front - 8 * MM]
        assert positions[:, 2].max() > lower_front + 18 * MM
        assert crossings(fore, teeth) == 0, pose
        assert crossings(fore, head.part(lod, "skin", **pose)) == 0, pose


def test_the_tongue_lies_in_its_box(head, template):
    uvs = head.lods[0]["tongue"].uvs
    assert (uvs > template.tongue_box[0]).all() and (uvs < template.tongue_box[1]).all()


@pytest.mark.parametrize("lod", range(2))
def test_brows_lie_just_above_the_skin(head, lod):
    for pose in ({}, {"browInnerUp": 1, "browOuterUpLeft": 1}, {"browDownLeft": 1, "browDownRight": 1}):
        heights = heights_above(head.part(lod, "brows", **pose)[0], head.part(lod, "skin", **pose))
        assert (heights > 0).mean() > 0.98 and heights.max() < 5 * MM, pose
        assert np.median(heights.reshape(-1, 6)[:, :2]) < 0.3 * MM, pose


def test_lashes_stay_rooted_in_the_lids(head):
    roots = head.lods[0]["lashes"].uvs[:, 1] > 0.9
    for pose in ({}, {"eyeBlinkLeft": 1}, {"eyeWideRight": 1}, {"eyeLookDownLeft": 1}, {"cheekSquintLeft": 1}):
        heights = heights_above(head.part(0, "lashes", **pose)[0][roots], head.part(0, "skin", **pose))
        assert np.abs(heights).max() < 0.9 * MM, pose


def test_parts_do_not_depend_on_vertex_numbers(head, template):
    order = np.random.default_rng(0).permutation(len(template.vertices))
    numbers = np.argsort(order)
    other = replace(
        template,
        vertices=template.vertices[order],
        regions={name: weights[order] for name, weights in template.regions.items()},
        paths={name: numbers[path] for name, path in template.paths.items()},
    )
    skin = head.skin
    shuffled = replace(skin, vertices=skin.vertices[order], shape_offsets=skin.shape_offsets[:, order])
    assert np.allclose(Mouth.of(other, shuffled).origin, Mouth.of(template, skin).origin)
    first, second = (
        lashes(Lids.of(*pair, 0), "upper", head.recipe, 1) for pair in ((other, shuffled), (template, skin))
    )
    assert np.array_equal(first.positions, second.positions)


def test_leaving_shapes_out_changes_nothing_else(make_recipe, make_head):
    full, bare = (make_head(make_recipe(seed=5), shape_set) for shape_set in ("arkit", "none"))
    for name, part in bare.lods[0].items():
        assert np.allclose(part.positions, full.lods[0][name].positions, atol=1e-7)
        assert part.morphs.starts.tolist() == [0]
