using UnityEngine;

namespace Headsmith
{
    /// <summary>
    /// Gives a renderer its bounds on loading. Unity's reference says that a prefab does not keep those a script set.
    /// </summary>
    [ExecuteAlways]
    [RequireComponent(typeof(SkinnedMeshRenderer))]
    public sealed class FixedBounds : MonoBehaviour
    {
        [SerializeField] Vector3 center;
        [SerializeField] Vector3 size;

        /// <param name="bounds">In the frame of the renderer's root bone.</param>
        public void Set(Bounds bounds)
        {
            (center, size) = (bounds.center, bounds.size);
            OnEnable();
        }

        void OnEnable() => GetComponent<SkinnedMeshRenderer>().localBounds = new Bounds(center, size);
    }
}
