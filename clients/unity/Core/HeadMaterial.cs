using System.Collections.Generic;
using System.IO;
using System.Linq;
using Google.Protobuf.WellKnownTypes;

namespace Headsmith
{
    /// <summary>One material of a head, from the <c>materials.json</c> that the Unity preset adds.</summary>
    public sealed class HeadMaterial
    {
        const string TableFile = "materials.json";
        const int TableFormat = 1;

        HeadMaterial(HeadFolder head, string name, Struct row)
        {
            Name = name;
            var textures = row.Fields["textures"].StructValue;
            BaseColor = TexturePath(head, textures, "base_color");
            Normal = TexturePath(head, textures, "normal");
            Mask = TexturePath(head, textures, "mask");
            Smoothness = Mask == null ? 1 - (float)row.Fields["roughness"].NumberValue : 1;
            Blended = row.Fields["blended"].BoolValue;
            TwoSided = row.Fields["two_sided"].BoolValue;
        }

        /// <summary>As in the GLB: skin, eyes, teeth, tongue, brows, lashes or tearline.</summary>
        public string Name { get; }

        /// <summary>The full path of an sRGB image, whose alpha is coverage where the material is blended.</summary>
        public string BaseColor { get; }

        /// <summary>The full path of a Y+ normal map, or null.</summary>
        public string Normal { get; }

        /// <summary>The full path of a linear image of metal, occlusion, detail and smoothness, or null.</summary>
        public string Mask { get; }

        /// <summary>Multiplies the mask's smoothness where there is a mask.</summary>
        public float Smoothness { get; }

        public bool Blended { get; }

        public bool TwoSided { get; }

        public static IReadOnlyList<HeadMaterial> ReadAll(HeadFolder head)
        {
            var table = Struct.Parser.ParseJson(File.ReadAllText(head.PathOf(TableFile))).Fields;
            if (table["format"].NumberValue != TableFormat)
            {
                throw new HeadsmithException(
                    StatusCode.FailedPrecondition, $"{TableFile} is from a newer release: update this package");
            }
            return table["materials"].StructValue.Fields
                .Select(row => new HeadMaterial(head, row.Key, row.Value.StructValue))
                .ToList();
        }

        static string TexturePath(HeadFolder head, Struct textures, string role)
        {
            if (!textures.Fields.TryGetValue(role, out var value))
            {
                return null;
            }
            var name = value.StringValue.Replace("../" + FileNames.SharedPrefix, FileNames.SharedPrefix);
            return head.Files.Contains(name)
                ? head.PathOf(name)
                : throw new HeadsmithException(
                    StatusCode.Internal, $"{TableFile} names '{name}', which the head lacks");
        }
    }
}
