"""Run by Blender's Python: import each file named with the stock importer, and print a line of JSON on what came."""

import json
import sys

import bpy
import numpy as np

IMPORTERS = {
    "glb": lambda path: bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True),
    "usdc": lambda path: bpy.ops.wm.usd_import(filepath=path),
    "obj": lambda path: bpy.ops.wm.obj_import(filepath=path),
}


def coordinates(points, attribute="co"):
    values = np.empty(3 * len(points), np.float32)
    points.foreach_get(attribute, values)
    return values.reshape(-1, 3)


def describe(material):
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    images = [node.image for node in material.node_tree.nodes if node.type == "TEX_IMAGE"]
    return {
        "linked": [socket.name for socket in shader.inputs if socket.is_linked],
        "images": [{"width": image.size[0], "space": image.colorspace_settings.name} for image in images],
    }


for path in sys.argv[1:]:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    IMPORTERS[path.rsplit(".")[-1]](path)
    (head,) = (thing for thing in bpy.context.scene.objects if thing.type == "MESH")
    mesh, armature = head.data, head.find_armature()
    rest = coordinates(mesh.vertices)
    keys = mesh.shape_keys.key_blocks[1:] if mesh.shape_keys else []
    bpy.context.view_layer.update()
    # Blender's own MikkTSpace, as the mean of each vertex's corners.
    mesh.calc_tangents()
    tangents = np.zeros_like(rest)
    np.add.at(tangents, [loop.vertex_index for loop in mesh.loops], coordinates(mesh.loops, "tangent"))
    report = {
        "file": path,
        "height": np.ptp(rest @ np.array(head.matrix_world)[2, :3]).item(),
        "quads": sum(len(polygon.vertices) == 4 for polygon in mesh.polygons),
        "shapes": {key.name: np.linalg.norm(coordinates(key.data) - rest, axis=1).max().item() for key in keys},
        "joints": {bone.name: bone.parent and bone.parent.name for bone in armature.data.bones} if armature else {},
        "groups": [group.name for group in head.vertex_groups],
        "materials": {material.name: describe(material) for material in mesh.materials},
        "tangents": (tangents[:, [0, 2, 1]] * (1, 1, -1)).round(3).tolist(),
    }
    print("REPORT", json.dumps(report))
