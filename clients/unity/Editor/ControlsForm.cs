using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Google.Protobuf;
using Google.Protobuf.Collections;
using Headsmith.V1;
using UnityEditor;
using UnityEngine;

namespace Headsmith.Editing
{
    /// <summary>
    /// The rows that say who a head is. The names of ancestries and sliders come from the server's pack.
    /// </summary>
    [Serializable]
    sealed class ControlsForm : ISerializationCallbackReceiver
    {
        const string AnyAncestry = "(from the seed)";

        [SerializeField] string controlsBase64 = "";
        [SerializeField] string packBase64 = "";
        [SerializeField] List<string> openSections = new();

        public Controls Controls { get; private set; } = new() { Seed = "1" };

        public DescribePackResponse Pack { get; set; } = new();

        // Unity cannot serialise protobuf's classes, and the form must outlive a reload of the scripts.
        public void OnBeforeSerialize()
        {
            controlsBase64 = Controls.ToByteString().ToBase64();
            packBase64 = Pack.ToByteString().ToBase64();
        }

        public void OnAfterDeserialize()
        {
            Controls = Controls.Parser.ParseFrom(ByteString.FromBase64(controlsBase64));
            Pack = DescribePackResponse.Parser.ParseFrom(ByteString.FromBase64(packBase64));
        }

        /// <summary>Leaves every control to the seed or to a recipe.</summary>
        public void Clear() => Controls = new Controls();

        public void Draw()
        {
            using (new EditorGUILayout.HorizontalScope())
            {
                Controls.Seed = EditorGUILayout.TextField("Seed", Controls.Seed);
                if (GUILayout.Button("Re-roll", GUILayout.ExpandWidth(false)))
                {
                    Controls.Seed = UnityEngine.Random.Range(0, int.MaxValue).ToString(CultureInfo.InvariantCulture);
                    GUIUtility.keyboardControl = 0;
                }
            }
            Controls.Age = DrawNumber("Age", Controls.Age, 18, 85);
            Controls.Gender = DrawNumber("Female to male", Controls.Gender, 0, 1);
            DrawAncestry();
            if (Section("Colours"))
            {
                Controls.Skin = Fields.OptionalColor("Skin", Controls.Skin, "#b07d62");
                Controls.Lips = Fields.OptionalColor("Lips", Controls.Lips, "#a05a55");
                Controls.Brows = Fields.OptionalColor("Brows", Controls.Brows, "#33241c");
                Controls.Eyes = Fields.OptionalColor("Eyes", Controls.Eyes, "#5a3c22");
                Controls.Tongue = Fields.OptionalColor("Tongue", Controls.Tongue, "#b86a6a");
            }
            DrawSliders("Features", Pack.Features, Controls.Features, lowest: -1);
            DrawSliders("Skin detail", Pack.Details, Controls.Details, lowest: 0);
            DrawSliders("Grooming", Pack.Grooming, Controls.Grooming, lowest: 0);
        }

        static string DrawNumber(string label, string text, float lowest, float highest)
        {
            float? value = text == "" ? null : float.Parse(text, CultureInfo.InvariantCulture);
            return Fields.OptionalSlider(
                label, value, lowest, highest)?.ToString("0.##", CultureInfo.InvariantCulture) ?? "";
        }

        void DrawAncestry()
        {
            using var row = new EditorGUILayout.HorizontalScope();
            var label = new GUIContent("Ancestry", "A name, shares such as african=0.5,asian=0.5, or mixed");
            Controls.Ancestry = EditorGUILayout.TextField(label, Controls.Ancestry);
            var names = Pack.Ancestries.Prepend(AnyAncestry).Append("mixed").ToArray();
            var chosen = EditorGUILayout.Popup(-1, names, GUILayout.Width(EditorGUIUtility.singleLineHeight));
            if (chosen >= 0)
            {
                Controls.Ancestry = chosen == 0 ? "" : names[chosen];
                GUIUtility.keyboardControl = 0;
            }
        }

        void DrawSliders(string title, IList<string> names, MapField<string, double> values, float lowest)
        {
            if (names.Count == 0 || !Section(title))
            {
                return;
            }
            foreach (var name in names)
            {
                float? before = values.TryGetValue(name, out var held) ? (float)held : null;
                var label = ObjectNames.NicifyVariableName(name.Replace('_', ' '));
                if (Fields.OptionalSlider(label, before, lowest, 1) is float after)
                {
                    values[name] = after;
                }
                else
                {
                    values.Remove(name);
                }
            }
        }

        bool Section(string title)
        {
            var open = EditorGUILayout.Foldout(openSections.Remove(title), title, toggleOnLabelClick: true);
            if (open)
            {
                openSections.Add(title);
            }
            return open;
        }
    }
}
