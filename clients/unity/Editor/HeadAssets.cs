using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;
using Object = UnityEngine.Object;

namespace Headsmith.Editing
{
    /// <summary>
    /// Turns a downloaded head into a prefab: one skeleton, a renderer for each LOD, and a LOD group.
    /// </summary>
    public static class HeadAssets
    {
        /// <summary>
        /// The share of the screen's height below which each of the four LODs gives way, or is culled.
        /// </summary>
        static readonly float[] LodScreenHeights = { 0.35f, 0.12f, 0.04f, 0.002f };

        /// <summary>
        /// Imports a head that lies under Assets. Doing it again keeps every GUID, so scenes stay linked.
        /// </summary>
        public static GameObject Import(HeadFolder head)
        {
            AssetDatabase.Refresh();
            var folder = AssetPath(head.FullPath);
            var materials =
                HeadMaterial.ReadAll(head).ToDictionary(row => row.Name, row => LitMaterials.Save(row, folder));

            var root = new GameObject(head.Name);
            try
            {
                var levels = new List<SkinnedMeshRenderer[]>();
                foreach (var path in head.Meshes)
                {
                    levels.Add(AddLevel(root.transform, AssetPath(path), levels));
                }
                foreach (var renderer in levels.SelectMany(level => level))
                {
                    renderer.sharedMaterials = Array.ConvertAll(renderer.sharedMaterials, glb => materials[glb.name]);
                }
                var heights = LodScreenHeights[^levels.Count..];
                var group = root.AddComponent<LODGroup>();
                group.SetLODs(
                    levels.Select((level, index) => new LOD(heights[index], level.ToArray<Renderer>())).ToArray());
                group.RecalculateBounds();

                AssetDatabase.SaveAssets();
                return PrefabUtility.SaveAsPrefabAsset(root, $"{folder}/{head.Name}.prefab");
            }
            finally
            {
                Object.DestroyImmediate(root);
            }
        }

        /// <summary>A path as the asset database writes it.</summary>
        internal static string AssetPath(string path)
        {
            var relative = Path.GetRelativePath(Path.GetDirectoryName(Application.dataPath), path).Replace('\\', '/');
            return (relative + "/").StartsWith("Assets/", StringComparison.Ordinal)
                ? relative
                : throw new HeadsmithException(StatusCode.InvalidArgument, $"{path} is not inside the Assets folder");
        }

        /// <summary>
        /// Adds one GLB's renderers to the root. The first brings the skeleton, and the others use it.
        /// </summary>
        static SkinnedMeshRenderer[] AddLevel(Transform root, string glbPath, List<SkinnedMeshRenderer[]> finer)
        {
            var model = AssetDatabase.LoadAssetAtPath<GameObject>(glbPath);
            if (model == null)
            {
                throw new HeadsmithException(StatusCode.FailedPrecondition, $"glTFast did not import {glbPath}");
            }
            var copy = Object.Instantiate(model, root);
            var renderers = copy.GetComponentsInChildren<SkinnedMeshRenderer>();
            var skeleton = (finer.Count == 0 ? renderers : finer[0])[0].bones;
            var joints = skeleton.ToDictionary(joint => joint.name);
            var rootJoint = skeleton.First(joint => !skeleton.Contains(joint.parent));
            if (finer.Count == 0)
            {
                // With its parents, so that clips made for the GLB find the same paths in the prefab.
                copy.transform.Cast<Transform>().First(rootJoint.IsChildOf).SetParent(root, worldPositionStays: true);
            }

            foreach (var renderer in renderers)
            {
                renderer.bones = Array.ConvertAll(renderer.bones, joint => joints[joint.name]);
                renderer.rootBone = rootJoint;
                renderer.updateWhenOffscreen = false;
                var bounds = BoundsAround(rootJoint, renderer.sharedMesh.bounds);
                renderer.gameObject.AddComponent<FixedBounds>().Set(bounds);
                renderer.name = $"{renderer.name}_LOD{finer.Count}";
                renderer.transform.SetParent(root, worldPositionStays: true);
                if (finer.Count > 0 && renderer.sharedMesh.blendShapeCount > 0)
                {
                    renderer.gameObject.AddComponent<BlendShapeFollower>().leader = finer[0][0];
                }
            }
            Object.DestroyImmediate(copy);
            return renderers;
        }

        /// <summary>A cube in the root joint's frame, so that the head stays inside it as it turns.</summary>
        static Bounds BoundsAround(Transform rootJoint, Bounds atRest) =>
            new(rootJoint.InverseTransformPoint(atRest.center), Vector3.one * atRest.size.magnitude);
    }
}
