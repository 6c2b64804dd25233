"""OpenUSD: one mesh under a UsdSkel root, with its skeleton, blendshapes and UsdPreviewSurface materials."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdShade, UsdSkel, Vt

from headsmith.core.mesh import HeadMesh, Material, Skeleton
from headsmith.export.glb import MESH_NAME, RIG_NAME, local_offsets
from headsmith.export.surfaces import Surface, Surfaces
from headsmith.export.welded import WeldedMesh, real_corners

ROOT = "/Head"
SKIN_IOR = 1.4
# What glTF's specular strength of 1 reflects head-on.
FULL_REFLECTANCE = 0.04
TYPES = Sdf.ValueTypeNames


def encode_usd(mesh: HeadMesh, surfaces: Surfaces, paths: Mapping[str, str]) -> bytes:
    """A binary layer, in metres with Y up, given the path of each loose texture."""
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.y)
    UsdGeom.SetStageMetersPerUnit(stage, 1.0)
    root = UsdSkel.Root.Define(stage, ROOT).GetPrim()
    Usd.ModelAPI(root).SetKind("component")
    stage.SetDefaultPrim(root)

    welded = WeldedMesh.weld(mesh)
    surface = _mesh(stage, welded)
    first = 0
    for primitive in mesh.primitives:
        faces = Vt.IntArray.FromNumpy(np.arange(first, first + len(primitive.polygons), dtype=np.int32))
        subset = UsdShade.MaterialBindingAPI(surface).CreateMaterialBindSubset(primitive.material, faces)
        material = _material(stage, primitive.material, surfaces[primitive.material], paths)
        UsdShade.MaterialBindingAPI.Apply(subset.GetPrim()).Bind(material)
        first += len(faces)

    binding = UsdSkel.BindingAPI.Apply(surface.GetPrim())
    binding.CreateSkeletonRel().AddTarget(_skeleton(stage, mesh.skeleton, mesh.shape_names).GetPath())
    binding.CreateGeomBindTransformAttr(Gf.Matrix4d(1))
    joints, weights = welded.on_points("joints").astype(np.int32), welded.on_points("weights")
    binding.CreateJointIndicesPrimvar(False, joints.shape[1]).Set(joints.ravel())
    binding.CreateJointWeightsPrimvar(False, joints.shape[1]).Set(weights.ravel())
    if mesh.shape_names:
        binding.CreateBlendShapesAttr(mesh.shape_names)
        shapes = [_blendshape(stage, welded, index) for index in range(len(mesh.shape_names))]
        binding.CreateBlendShapeTargetsRel().SetTargets([shape.GetPath() for shape in shapes])

    with TemporaryDirectory() as folder:
        # USD writes its binary form to files only.
        path = Path(folder) / "head.usdc"
        stage.GetRootLayer().Export(str(path))
        return path.read_bytes()


def _mesh(stage: Usd.Stage, welded: WeldedMesh) -> UsdGeom.Mesh:
    mesh = UsdGeom.Mesh.Define(stage, f"{ROOT}/{MESH_NAME}")
    polygons, points = np.concatenate(welded.polygons), welded.on_points("positions")
    real = real_corners(polygons)
    mesh.CreatePointsAttr(points)
    mesh.CreateExtentAttr(np.stack([points.min(0), points.max(0)]))
    mesh.CreateNormalsAttr(welded.on_points("normals"))
    mesh.SetNormalsInterpolation(UsdGeom.Tokens.vertex)
    mesh.CreateFaceVertexCountsAttr(real.sum(1, dtype=np.int32))
    mesh.CreateFaceVertexIndicesAttr(welded.point_of_split[polygons[real]])
    mesh.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
    # For the hair cards: USD sets this on a mesh, not on a material.
    mesh.CreateDoubleSidedAttr(True)
    uvs = UsdGeom.PrimvarsAPI(mesh).CreatePrimvar("st", TYPES.TexCoord2fArray, UsdGeom.Tokens.faceVarying)
    uvs.Set(welded.upright_uvs())
    uvs.SetIndices(Vt.IntArray.FromNumpy(polygons[real]))
    return mesh


def _skeleton(stage: Usd.Stage, skeleton: Skeleton, shape_names: tuple[str, ...]) -> UsdSkel.Skeleton:
    paths: list[str] = []
    for name, parent in zip(skeleton.names, skeleton.parents, strict=True):
        paths.append(f"{paths[parent]}/{name}" if parent >= 0 else name)

    def translations(offsets: np.ndarray) -> list[Gf.Matrix4d]:
        return [Gf.Matrix4d(1).SetTranslate(Gf.Vec3d(*offset)) for offset in offsets.tolist()]

    rig = UsdSkel.Skeleton.Define(stage, f"{ROOT}/{RIG_NAME}")
    rig.CreateJointsAttr(paths)
    rig.CreateBindTransformsAttr(translations(skeleton.positions))
    rig.CreateRestTransformsAttr(translations(local_offsets(skeleton)))
    # The weights of blendshapes live on an animation, so one at rest gives users something to key.
    rest = UsdSkel.Animation.Define(stage, rig.GetPath().AppendChild("rest"))
    rest.CreateBlendShapesAttr(shape_names)
    rest.CreateBlendShapeWeightsAttr([0.0] * len(shape_names))
    UsdSkel.BindingAPI.Apply(rig.GetPrim()).CreateAnimationSourceRel().AddTarget(rest.GetPath())
    return rig


def _blendshape(stage: Usd.Stage, welded: WeldedMesh, index: int) -> UsdSkel.BlendShape:
    entries = []
    for start, primitive in zip(welded.starts, welded.mesh.primitives, strict=True):
        morphs = primitive.morphs
        span = slice(*morphs.starts[index : index + 2])
        entries.append((start + morphs.vertices[span], morphs.position_offsets[span], morphs.normal_offsets[span]))
    splits, positions, normals = map(np.concatenate, zip(*entries, strict=True))
    points, first = np.unique(welded.point_of_split[splits], return_index=True)
    shape = UsdSkel.BlendShape.Define(stage, f"{ROOT}/{MESH_NAME}/{welded.mesh.shape_names[index]}")
    shape.CreatePointIndicesAttr(points)
    shape.CreateOffsetsAttr(positions[first])
    shape.CreateNormalOffsetsAttr(normals[first])
    return shape


def _material(stage: Usd.Stage, name: Material, surface: Surface, paths: Mapping[str, str]) -> UsdShade.Material:
    UsdGeom.Scope.Define(stage, f"{ROOT}/materials")
    material = UsdShade.Material.Define(stage, f"{ROOT}/materials/{name}")

    def shader(child: str, kind: str) -> UsdShade.Shader:
        result = UsdShade.Shader.Define(stage, material.GetPath().AppendChild(child))
        result.CreateIdAttr(kind)
        return result

    def texture(child: str, space: str, scale: float = 1, bias: float = 0) -> UsdShade.Shader:
        result = shader(child, "UsdUVTexture")
        result.CreateInput("file", TYPES.Asset).Set(f"./{paths[f'{surface.atlas}_{child}']}")
        result.CreateInput("sourceColorSpace", TYPES.Token).Set(space)
        result.CreateInput("st", TYPES.Float2).ConnectToSource(uvs.CreateOutput("result", TYPES.Float2))
        for axis in "ST":
            result.CreateInput(f"wrap{axis}", TYPES.Token).Set("clamp")
        result.CreateInput("scale", TYPES.Float4).Set((scale, scale, scale, 1))
        result.CreateInput("bias", TYPES.Float4).Set((bias, bias, bias, 0))
        return result

    preview, uvs = shader("surface", "UsdPreviewSurface"), shader("uvs", "UsdPrimvarReader_float2")
    uvs.CreateInput("varname", TYPES.String).Set("st")
    material.CreateSurfaceOutput().ConnectToSource(preview.CreateOutput("surface", TYPES.Token))
    color, roughness = preview.CreateInput("diffuseColor", TYPES.Color3f), preview.CreateInput("roughness", TYPES.Float)
    color.Set(surface.color[:3])
    roughness.Set(surface.roughness)
    amplitude = (FULL_REFLECTANCE * surface.specular) ** 0.5
    preview.CreateInput("ior", TYPES.Float).Set(
        SKIN_IOR if "orm" in surface.textures else (1 + amplitude) / (1 - amplitude)
    )
    if "albedo" in surface.textures:
        albedo = texture("albedo", "sRGB")
        color.ConnectToSource(albedo.CreateOutput("rgb", TYPES.Float3))
        if surface.blended:
            preview.CreateInput("opacity", TYPES.Float).ConnectToSource(albedo.CreateOutput("a", TYPES.Float))
    if "normal" in surface.textures:
        normal = texture("normal", "raw", scale=2, bias=-1).CreateOutput("rgb", TYPES.Float3)
        preview.CreateInput("normal", TYPES.Normal3f).ConnectToSource(normal)
    if "orm" in surface.textures:
        roughness.ConnectToSource(texture("gloss", "raw", scale=-1, bias=1).CreateOutput("r", TYPES.Float))
    return material
