using UnityEditor;
using UnityEngine;
using UnityEngine.Rendering;

namespace Headsmith.Editing
{
    /// <summary>
    /// A head's materials in the lit shader of the project's pipeline, and their textures' import settings.
    /// </summary>
    static class LitMaterials
    {
        const int LargestMapPixels = 4096;
        const int AnisotropicSamples = 4;

        enum Pipeline { BuiltIn, Universal, HighDefinition }

        /// <summary>Creates a material, or updates the one that an earlier import left.</summary>
        public static Material Save(HeadMaterial source, string folder)
        {
            var color = ImportTexture(source.BaseColor, TextureImporterType.Default, isColor: true, source.Blended);
            var normal = ImportTexture(source.Normal, TextureImporterType.NormalMap, isColor: false, blended: false);
            var mask = ImportTexture(source.Mask, TextureImporterType.Default, isColor: false, blended: false);

            var material = ActivePipeline() switch
            {
                Pipeline.Universal => CreateUniversal(source, normal, mask),
                Pipeline.HighDefinition => CreateHighDefinition(source, normal, mask),
                _ => CreateBuiltIn(source, normal, mask),
            };
            material.name = source.Name;
            material.mainTexture = color;
            material.color = Color.white;
            SetKeywords(material);

            var path = $"{folder}/{source.Name}.mat";
            var existing = AssetDatabase.LoadAssetAtPath<Material>(path);
            if (existing == null)
            {
                AssetDatabase.CreateAsset(material, path);
                return material;
            }
            EditorUtility.CopySerialized(material, existing);
            EditorUtility.SetDirty(existing);
            Object.DestroyImmediate(material);
            return existing;
        }

        // By name, so that this assembly needs neither pipeline's package.
        static Pipeline ActivePipeline()
        {
            var asset = GraphicsSettings.currentRenderPipeline;
            if (asset == null)
            {
                return Pipeline.BuiltIn;
            }
            return asset.GetType().Name == "HDRenderPipelineAsset" ? Pipeline.HighDefinition : Pipeline.Universal;
        }

        static Material CreateUniversal(HeadMaterial source, Texture normal, Texture mask)
        {
            var material = Create("Universal Render Pipeline/Lit");
            material.SetTexture("_BumpMap", normal);
            material.SetTexture("_MetallicGlossMap", mask);
            material.SetTexture("_OcclusionMap", mask);
            material.SetFloat("_Smoothness", source.Smoothness);
            material.SetFloat("_Surface", source.Blended ? 1 : 0);
            // Otherwise the empty part of a strand's card would still shine.
            material.SetFloat("_BlendModePreserveSpecular", 0);
            material.SetFloat("_Cull", (float)(source.TwoSided ? CullMode.Off : CullMode.Back));
            return material;
        }

        static Material CreateHighDefinition(HeadMaterial source, Texture normal, Texture mask)
        {
            var material = Create("HDRP/Lit");
            material.SetTexture("_NormalMap", normal);
            material.SetTexture("_MaskMap", mask);
            material.SetFloat("_Smoothness", source.Smoothness);
            material.SetFloat("_SurfaceType", source.Blended ? 1 : 0);
            material.SetFloat("_EnableBlendModePreserveSpecularLighting", 0);
            material.SetFloat("_DoubleSidedEnable", source.TwoSided ? 1 : 0);
            return material;
        }

        static Material CreateBuiltIn(HeadMaterial source, Texture normal, Texture mask)
        {
            const float fadeMode = 2;
            var material = Create("Standard");
            material.SetTexture("_BumpMap", normal);
            material.SetTexture("_MetallicGlossMap", mask);
            material.SetTexture("_OcclusionMap", mask);
            material.SetFloat("_Glossiness", source.Smoothness);
            material.SetFloat("_Mode", source.Blended ? fadeMode : 0);
            // Or the inspector, on validating, would move it there and log that it had.
            material.renderQueue = (int)(source.Blended ? RenderQueue.Transparent : RenderQueue.Geometry);
            return material;
        }

        static Material Create(string shaderName)
        {
            var shader = Shader.Find(shaderName);
            return shader != null
                ? new Material(shader)
                : throw new HeadsmithException(
                    StatusCode.FailedPrecondition, $"the project has no shader {shaderName}");
        }

        /// <summary>
        /// Lets the shader's own inspector derive keywords, blending and the queue from the properties.
        /// </summary>
        static void SetKeywords(Material material)
        {
            var editor = (MaterialEditor)Editor.CreateEditor(material);
            editor.customShaderGUI?.ValidateMaterial(material);
            Object.DestroyImmediate(editor);
        }

        static Texture2D ImportTexture(string fullPath, TextureImporterType type, bool isColor, bool blended)
        {
            if (fullPath == null)
            {
                return null;
            }
            var path = HeadAssets.AssetPath(fullPath);
            var importer = (TextureImporter)AssetImporter.GetAtPath(path);
            var before = EditorJsonUtility.ToJson(importer);
            importer.textureType = type;
            importer.sRGBTexture = isColor;
            importer.alphaIsTransparency = blended;
            importer.mipmapEnabled = true;
            importer.anisoLevel = AnisotropicSamples;
            importer.maxTextureSize = LargestMapPixels;
            // BC7 on desktops: the default, DXT1, leaves green and purple blotches on skin.
            importer.textureCompression = TextureImporterCompression.CompressedHQ;
            // The tongue shares the skin's maps, and a crowd its parts', so most calls change nothing.
            if (EditorJsonUtility.ToJson(importer) != before)
            {
                importer.SaveAndReimport();
            }
            return AssetDatabase.LoadAssetAtPath<Texture2D>(path);
        }
    }
}
