using System;
using System.IO;
using System.Linq;
using Google.Protobuf;
using Headsmith.V1;

namespace Headsmith
{
    /// <summary>
    /// The folder of one head, which appears whole or not at all. A hidden receipt in it names the request and the
    /// files, which tells a finished download from another head, and both from a user's own work.
    /// </summary>
    public sealed class HeadFolder
    {
        const string ReceiptFile = ".headsmith-download";
        const string ReceiptFormat = "headsmith-download 1 ";

        readonly string root;

        internal HeadFolder(string root, string name)
        {
            if (!FileNames.IsHead(name))
            {
                throw new HeadsmithException(
                    StatusCode.InvalidArgument, $"'{name}' cannot name a folder: use letters, digits, spaces, - and _");
            }
            this.root = Path.GetFullPath(root);
            Name = name;
        }

        public string Name { get; }

        public string FullPath => Path.Combine(root, Name);

        /// <summary>The head's files, as the server names them: plain, or <c>shared/NAME</c>.</summary>
        public string[] Files => Receipt().Skip(1).ToArray();

        /// <summary>The full paths of the meshes, from the finest LOD to the coarsest.</summary>
        public string[] Meshes => Files
            .Where(name => name.EndsWith(".glb", StringComparison.Ordinal))
            .OrderBy(name => name, StringComparer.Ordinal)
            .Select(PathOf)
            .ToArray();

        // Unity ignores folders that begin with a dot.
        internal string StagingPath => Path.Combine(root, $".{Name}.partial");

        string DisplacedPath => Path.Combine(StagingPath, "old");

        public string PathOf(string name) =>
            Path.GetFullPath(Path.Combine(FileNames.IsShared(name) ? root : FullPath, name));

        internal static string ReceiptTitle(GenerateHeadRequest request) =>
            ReceiptFormat + Staging.Sha256(new MemoryStream(request.ToByteArray()));

        /// <summary>Whether this head is already here. Refuses a folder that holds something else.</summary>
        internal bool Holds(string title, bool replace)
        {
            RestoreDisplaced();
            var present = Receipt().FirstOrDefault();
            if (present == title)
            {
                return Files.All(name => File.Exists(PathOf(name)));
            }
            if (present != null && !replace)
            {
                throw new HeadsmithException(
                    StatusCode.AlreadyExists, $"{FullPath} holds another head: choose another name, or replace it");
            }
            if (present == null && (File.Exists(FullPath) || Entries(FullPath).Any()))
            {
                throw new HeadsmithException(
                    StatusCode.AlreadyExists, $"{FullPath} holds other work: choose another name");
            }
            return false;
        }

        /// <summary>Moves a verified download into place. What Unity or a user added to the folder stays.</summary>
        internal void Commit(Staging staging, string title)
        {
            var assembled = Path.Combine(StagingPath, "new");
            DeleteFolder(assembled);
            DeleteFolder(DisplacedPath);
            Directory.CreateDirectory(assembled);
            var replaced = Files;
            foreach (var path in Entries(FullPath).Where(path => !replaced.Contains(Path.GetFileName(path))))
            {
                CopyInto(assembled, path);
            }
            foreach (var entry in staging.Entries)
            {
                if (FileNames.IsShared(entry.Name))
                {
                    Share(staging.PathOf(entry), PathOf(entry.Name));
                }
                else
                {
                    File.Copy(staging.PathOf(entry), Path.Combine(assembled, entry.Name), overwrite: true);
                }
            }
            File.WriteAllLines(
                Path.Combine(assembled, ReceiptFile), staging.Entries.Select(entry => entry.Name).Prepend(title));

            if (Directory.Exists(FullPath))
            {
                Directory.Move(FullPath, DisplacedPath);
            }
            try
            {
                Directory.Move(assembled, FullPath);
            }
            finally
            {
                RestoreDisplaced();
            }
            DeleteFolder(StagingPath);
        }

        /// <summary>Undoes a replacement that stopped between its two moves.</summary>
        void RestoreDisplaced()
        {
            if (Directory.Exists(DisplacedPath) && !Directory.Exists(FullPath))
            {
                Directory.Move(DisplacedPath, FullPath);
            }
        }

        /// <summary>A shared texture is named after its content, so one that is present is the same.</summary>
        void Share(string source, string target)
        {
            if (!File.Exists(target))
            {
                var copy = Path.Combine(StagingPath, FileNames.SharedFolder);
                File.Copy(source, copy, overwrite: true);
                Directory.CreateDirectory(Path.GetDirectoryName(target));
                File.Move(copy, target);
            }
        }

        string[] Receipt()
        {
            var path = Path.Combine(FullPath, ReceiptFile);
            return File.Exists(path) ? File.ReadAllLines(path) : Array.Empty<string>();
        }

        static string[] Entries(string folder) =>
            Directory.Exists(folder) ? Directory.GetFileSystemEntries(folder) : Array.Empty<string>();

        static void CopyInto(string folder, string source)
        {
            var target = Path.Combine(folder, Path.GetFileName(source));
            if (!Directory.Exists(source))
            {
                File.Copy(source, target);
                return;
            }
            Directory.CreateDirectory(target);
            Array.ForEach(Entries(source), child => CopyInto(target, child));
        }

        static void DeleteFolder(string folder)
        {
            if (Directory.Exists(folder))
            {
                Directory.Delete(folder, recursive: true);
            }
        }
    }
}
