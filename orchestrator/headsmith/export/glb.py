"""A head as a plain GLB: one skinned mesh, a primitive a material, PNG images and no required extension."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from headsmith.core.maps import RenderMaps
from headsmith.core.mesh import HeadMesh, Primitive, Skeleton
from headsmith.export.container import Container, Json
from headsmith.export.neck import Neck
from headsmith.export.png import encode_pngs
from headsmith.export.surfaces import Slot, Surface, Surfaces, head_surfaces, named_textures

# The same at every LOD, so that one clip binds to all, and unlike any joint's, so that no importer renames it.
MESH_NAME = "head_mesh"
RIG_NAME = "head_rig"
SPECULAR = "KHR_materials_specular"
# Trilinear, and clamped so that at a distance the scalp does not bleed into the neck.
SAMPLER = {"magFilter": 9729, "minFilter": 9987, "wrapS": 33071, "wrapT": 33071}

Images = Mapping[str, bytes | str]
"""For each texture's name, a PNG to embed or the relative address of one."""


def encode_glb(mesh: HeadMesh, maps: RenderMaps | None = None) -> bytes:
    """One mesh with its maps embedded, or in clay without them."""
    surfaces = head_surfaces((primitive.material for primitive in mesh.primitives), maps)
    return assemble_glb(mesh, maps, surfaces, encode_pngs(named_textures(surfaces)))


def assemble_glb(
    mesh: HeadMesh, maps: RenderMaps | None, surfaces: Surfaces, images: Images, credits: Sequence[str] = ()
) -> bytes:
    """A GLB around images that are already encoded, so that LODs and loose maps can share them."""
    container = Container()
    used = {primitive.material: surfaces[primitive.material] for primitive in mesh.primitives}
    textures = list(named_textures(used))
    document: Json = {
        "asset": {"version": "2.0", "generator": "Headsmith", "extras": {"credits": credits}},
        "extensionsUsed": [SPECULAR],
        "scene": 0,
        **_rig(container, mesh.skeleton),
        "meshes": [_mesh(container, mesh, maps)],
        "materials": [{"name": name} | _material(surface, textures) for name, surface in used.items()],
    }
    if textures:
        document |= {
            "samplers": [SAMPLER],
            "textures": [{"name": name, "source": index, "sampler": 0} for index, name in enumerate(textures)],
            "images": [{"name": name} | _image(container, images[name]) for name in textures],
        }
    return container.to_bytes(document)


def _rig(container: Container, skeleton: Skeleton) -> Json:
    """Joints come first among the nodes, so a joint's index is its node's. Both roots are the identity."""
    joints = list(range(len(skeleton.names)))
    nodes: list[Json] = []
    for name, parent, offset in zip(skeleton.names, skeleton.parents, local_offsets(skeleton), strict=True):
        if parent >= 0:
            nodes[parent].setdefault("children", []).append(len(nodes))
        nodes.append({"name": name, "translation": offset.tolist()})
    # glTF stores matrices by columns.
    inverse_binds = np.tile(np.eye(4, dtype=np.float32), (len(joints), 1, 1))
    inverse_binds[:, 3, :3] = -skeleton.positions
    binds = container.dense(inverse_binds, target=None)
    return {
        "scenes": [{"name": "headsmith", "nodes": [len(joints), len(joints) + 1]}],
        "nodes": [*nodes, {"name": RIG_NAME, "children": [0]}, {"name": MESH_NAME, "mesh": 0, "skin": 0}],
        "skins": [{"name": RIG_NAME, "skeleton": 0, "joints": joints, "inverseBindMatrices": binds}],
    }


def local_offsets(skeleton: Skeleton) -> np.ndarray:
    """Each joint's position in its parent's frame."""
    origins = np.where(skeleton.parents[:, None] < 0, 0, skeleton.positions[skeleton.parents])
    return np.asarray(skeleton.positions - origins)


def _mesh(container: Container, mesh: HeadMesh, maps: RenderMaps | None) -> Json:
    primitives = [_primitive(container, each) | {"material": index} for index, each in enumerate(mesh.primitives)]
    extras: Json = {"lod": mesh.lod}
    if len(mesh.neck_ring):
        extras["neck"] = Neck.measure(mesh, maps).model_dump(exclude_none=True)
    result: Json = {"name": MESH_NAME, "primitives": primitives, "extras": extras}
    if mesh.shape_names:
        extras["targetNames"] = mesh.shape_names
        result["weights"] = [0.0] * len(mesh.shape_names)
        for entry, primitive in zip(primitives, mesh.primitives, strict=True):
            entry["targets"] = _targets(container, primitive)
    return result


def _primitive(container: Container, primitive: Primitive) -> Json:
    attributes = {
        "POSITION": container.dense(primitive.positions, bounded=True),
        "NORMAL": container.dense(primitive.normals),
        "TANGENT": container.dense(primitive.tangents),
        "TEXCOORD_0": container.dense(primitive.uvs),
        # glTF asks for joint 0 wherever the weight is zero.
        "JOINTS_0": container.dense(primitive.joints * (primitive.weights > 0)),
        "WEIGHTS_0": container.dense(primitive.weights),
    }
    indices = container.indices(primitive.triangles.ravel(), len(primitive.positions))
    return {"attributes": attributes, "indices": indices}


def _targets(container: Container, primitive: Primitive) -> list[Json]:
    morphs, count = primitive.morphs, len(primitive.positions)
    offsets = morphs.position_offsets, morphs.normal_offsets
    # Every primitive needs every target. Those that leave it still share one accessor.
    still = cache(lambda: [container.zeros(count)] * 2)
    targets = (accessors or still() for accessors in container.sparse(morphs.starts, morphs.vertices, count, *offsets))
    return [{"POSITION": position, "NORMAL": normal} for position, normal in targets]


def _material(surface: Surface, textures: list[str]) -> Json:
    def refer(slot: Slot, key: str) -> Json:
        return {key: {"index": textures.index(surface.texture_name(slot))}} if slot in surface.textures else {}

    return {
        "pbrMetallicRoughness": {
            "baseColorFactor": surface.color,
            "metallicFactor": 0.0,
            "roughnessFactor": surface.roughness,
            **refer("albedo", "baseColorTexture"),
            **refer("orm", "metallicRoughnessTexture"),
        },
        **refer("normal", "normalTexture"),
        **refer("orm", "occlusionTexture"),
        "extensions": {SPECULAR: {"specularFactor": surface.specular, **refer("orm", "specularTexture")}},
        "alphaMode": "BLEND" if surface.blended else "OPAQUE",
        "doubleSided": surface.two_sided,
    }


def _image(container: Container, image: bytes | str) -> Json:
    return {"uri": image} if isinstance(image, str) else {"bufferView": container.view(image), "mimeType": "image/png"}
