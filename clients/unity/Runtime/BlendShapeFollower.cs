using System;
using UnityEngine;

namespace Headsmith
{
    /// <summary>
    /// Copies the blendshape weights of LOD 0 to a coarser LOD, so that face capture drives one renderer.
    /// </summary>
    [RequireComponent(typeof(SkinnedMeshRenderer))]
    [DefaultExecutionOrder(1000)]
    public sealed class BlendShapeFollower : MonoBehaviour
    {
        public SkinnedMeshRenderer leader;

        SkinnedMeshRenderer follower;
        int[] leaderIndices = Array.Empty<int>();

        void Start()
        {
            follower = GetComponent<SkinnedMeshRenderer>();
            leaderIndices = new int[follower.sharedMesh.blendShapeCount];
            for (var shape = 0; shape < leaderIndices.Length; shape++)
            {
                leaderIndices[shape] =
                    leader.sharedMesh.GetBlendShapeIndex(follower.sharedMesh.GetBlendShapeName(shape));
            }
        }

        // This does not wait for the renderer to be visible, or its first frame would show a stale expression.
        void LateUpdate()
        {
            for (var shape = 0; shape < leaderIndices.Length; shape++)
            {
                if (leaderIndices[shape] >= 0)
                {
                    follower.SetBlendShapeWeight(shape, leader.GetBlendShapeWeight(leaderIndices[shape]));
                }
            }
        }
    }
}
