using System;
using System.IO;
using System.Text;
using UnityEditor;
using UnityEngine;

namespace Headsmith.Editing
{
    /// <summary>Inspector rows for values that may be left out.</summary>
    static class Fields
    {
        const float ButtonPoints = 28;

        /// <summary>Refuses a spreadsheet's legacy encoding, which would quietly spoil names with accents.</summary>
        public static string ReadText(string path)
        {
            try
            {
                return path == "" ? "" : File.ReadAllText(path, new UTF8Encoding(false, throwOnInvalidBytes: true));
            }
            catch (DecoderFallbackException)
            {
                throw new HeadsmithException(StatusCode.InvalidArgument, $"{path} is not UTF-8: save it as UTF-8");
            }
        }

        public static void FilePath(string label, string path, string extension, Action<string> store)
        {
            using var row = new EditorGUILayout.HorizontalScope();
            store(EditorGUILayout.TextField(label, path));
            if (GUILayout.Button("...", GUILayout.Width(ButtonPoints)))
            {
                var chosen = EditorUtility.OpenFilePanel(label, "", extension);
                store(chosen == "" ? path : chosen);
                GUIUtility.keyboardControl = 0;
                GUIUtility.ExitGUI(); // A modal panel invalidates the layout in progress.
            }
        }

        /// <summary>An sRGB colour as <c>#rrggbb</c>, or empty while its box is not ticked.</summary>
        public static string OptionalColor(string label, string hex, string start)
        {
            using var row = new EditorGUILayout.HorizontalScope();
            if (!Ticked(label, hex != ""))
            {
                return "";
            }
            ColorUtility.TryParseHtmlString(hex == "" ? start : hex, out var color);
            color =
                EditorGUILayout.ColorField(GUIContent.none, color, showEyedropper: true, showAlpha: false, hdr: false);
            return "#" + ColorUtility.ToHtmlStringRGB(color);
        }

        /// <summary>A number, or null while its box is not ticked.</summary>
        public static float? OptionalSlider(string label, float? value, float lowest, float highest)
        {
            using var row = new EditorGUILayout.HorizontalScope();
            return Ticked(label, value.HasValue)
                ? EditorGUILayout.Slider(value ?? (lowest + highest) / 2, lowest, highest)
                : null;
        }

        static bool Ticked(string label, bool ticked) =>
            EditorGUILayout.ToggleLeft(label, ticked, GUILayout.Width(EditorGUIUtility.labelWidth));
    }
}
