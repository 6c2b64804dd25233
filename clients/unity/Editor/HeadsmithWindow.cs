using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Headsmith.V1;
using UnityEditor;
using UnityEngine;

namespace Headsmith.Editing
{
    /// <summary>Window > Headsmith: imports a head or a crowd as prefabs.</summary>
    sealed class HeadsmithWindow : EditorWindow, IProgress<float>
    {
        const int LodCount = 4;
        static readonly string[] Modes = { "One head", "Crowd" };
        static readonly int[] SizesPixels = { 512, 1024, 2048, 4096 };
        static readonly string[] ShapeSets = { "52 ARKit shapes", "ARKit shapes and 15 visemes", "None" };

        [SerializeField] ControlsForm form = new();
        [SerializeField] bool isCrowd;
        [SerializeField] string headName = "Head";
        [SerializeField] string recipePath = "";
        [SerializeField] int count = 12;
        [SerializeField] string specPath = "";
        [SerializeField] string rosterPath = "";
        [SerializeField] string folder = "Assets/Heads";
        [SerializeField] int sizePixels = 2048;
        [SerializeField] int finestLod;
        [SerializeField] ShapeSet shapes = ShapeSet.Arkit;
        [SerializeField] bool replace;
        [SerializeField] Vector2 scroll;

        CancellationTokenSource work;
        [NonSerialized] string status = "";
        MessageType statusType;
        int headsDone;
        int headsWanted = 1;
        volatile float shareDownloaded;

        [MenuItem("Window/Headsmith")]
        static void Open() => GetWindow<HeadsmithWindow>("Headsmith");

        public void Report(float share) => shareDownloaded = share;

        // Also called before scripts reload. The next import goes on where this one stops.
        void OnDisable() => work?.Cancel();

        void OnInspectorUpdate()
        {
            if (work != null)
            {
                Repaint();
            }
        }

        void OnGUI()
        {
            using (var view = new EditorGUILayout.ScrollViewScope(scroll))
            using (new EditorGUI.DisabledScope(work != null))
            {
                scroll = view.scrollPosition;
                DrawServer();
                DrawWho();
                DrawDelivery();
            }
            if (work != null)
            {
                EditorGUI.ProgressBar(
                    EditorGUILayout.GetControlRect(), (headsDone + shareDownloaded) / headsWanted, status);
                if (GUILayout.Button("Cancel"))
                {
                    work.Cancel();
                }
                return;
            }
            if (status != "")
            {
                EditorGUILayout.HelpBox(status, statusType);
            }
            if (GUILayout.Button("Import"))
            {
                Run(ImportAsync);
            }
        }

        void DrawServer()
        {
            EditorGUILayout.LabelField("Server", EditorStyles.boldLabel);
            Connection.Draw();
            if (GUILayout.Button("Load the pack's ancestries and sliders"))
            {
                Run(DescribeAsync);
            }
        }

        void DrawWho()
        {
            EditorGUILayout.Space();
            isCrowd = GUILayout.Toolbar(isCrowd ? 1 : 0, Modes) == 1;
            if (isCrowd)
            {
                count = EditorGUILayout.IntField(new GUIContent("Heads", "0 takes the number from the spec"), count);
                Fields.FilePath("Spec (TOML)", specPath, "toml", path => specPath = path);
                Fields.FilePath("Roster (CSV)", rosterPath, "csv", path => rosterPath = path);
            }
            else
            {
                headName = EditorGUILayout.TextField("Name", headName);
                Fields.FilePath("Start from a recipe", recipePath, "json", ChooseRecipe);
            }
            form.Draw();
        }

        void ChooseRecipe(string path)
        {
            // Left-over controls would turn the recipe into another person.
            if (path != recipePath && path != "")
            {
                form.Clear();
            }
            recipePath = path;
        }

        void DrawDelivery()
        {
            EditorGUILayout.Space();
            EditorGUILayout.LabelField("Assets", EditorStyles.boldLabel);
            folder = EditorGUILayout.TextField("Folder", folder);
            var sizeNames = SizesPixels.Select(size => size.ToString()).ToArray();
            sizePixels = EditorGUILayout.IntPopup("Map size", sizePixels, sizeNames, SizesPixels);
            finestLod = EditorGUILayout.IntSlider("Finest LOD", finestLod, 0, LodCount - 1);
            shapes = ShapeSet.Arkit + EditorGUILayout.Popup("Blendshapes", shapes - ShapeSet.Arkit, ShapeSets);
            replace = EditorGUILayout.Toggle(new GUIContent("Replace", "Replace heads of the same name"), replace);
        }

        async void Run(Func<HeadsmithClient, CancellationToken, Task<string>> job)
        {
            using var cancellation = new CancellationTokenSource();
            (work, status, headsDone, headsWanted, shareDownloaded) = (cancellation, "Calling the server", 0, 1, 0);
            try
            {
                using var client = Connection.Open();
                (status, statusType) = (await job(client, cancellation.Token), MessageType.Info);
            }
            catch (OperationCanceledException)
            {
                (status, statusType) = ("Cancelled. Import again to go on.", MessageType.Warning);
            }
            catch (Exception error)
            {
                (status, statusType) = (error.Message, MessageType.Error);
                if (error is not (HeadsmithException or IOException))
                {
                    Debug.LogException(error);
                }
            }
            work = null;
            Repaint();
        }

        async Task<string> DescribeAsync(HeadsmithClient client, CancellationToken cancellation)
        {
            form.Pack = await client.DescribePackAsync(cancellation);
            return $"The server has the pack {form.Pack.Name} ({form.Pack.Digest}).";
        }

        async Task<string> ImportAsync(HeadsmithClient client, CancellationToken cancellation)
        {
            HeadAssets.AssetPath(folder); // Refuses a folder outside Assets before anything is written to it.
            var options = new HeadOptions
            {
                Engine = Engine.Unity,
                SizePixels = sizePixels,
                Lods = { Enumerable.Range(finestLod, LodCount - finestLod) },
                Shapes = shapes,
                ShareParts = isCrowd,
            };
            var cast = await CastAsync(client, cancellation);
            headsWanted = cast.Count;
            GameObject prefab = null;
            foreach (var member in cast)
            {
                status = $"{member.Name} ({headsDone + 1} of {headsWanted})";
                var head = await client.DownloadAsync(
                    member.RecipeJson, options, folder, member.Name, replace, this, cancellation);
                prefab = HeadAssets.Import(head);
                (headsDone, shareDownloaded) = (headsDone + 1, 0);
            }
            EditorGUIUtility.PingObject(prefab);
            return $"Imported {(isCrowd ? $"{headsDone} heads" : headName)} into {folder}.";
        }

        async Task<List<PlanCrowdResponse>> CastAsync(HeadsmithClient client, CancellationToken cancellation)
        {
            if (!isCrowd)
            {
                var recipe = await client.ResolveRecipeAsync(form.Controls, Fields.ReadText(recipePath), cancellation);
                return new List<PlanCrowdResponse> { new() { Name = headName, RecipeJson = recipe } };
            }
            var request = new PlanCrowdRequest
            {
                Count = rosterPath == "" ? count : 0,
                Controls = form.Controls,
                SpecToml = Fields.ReadText(specPath),
                RosterCsv = Fields.ReadText(rosterPath),
            };
            return await client.PlanCrowdAsync(request, cancellation);
        }
    }
}
