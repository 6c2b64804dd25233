using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Security.Cryptography;
using Headsmith.V1;

namespace Headsmith
{
    /// <summary>
    /// A download in progress. Each file is kept under its hash, so that any later attempt can go on with it.
    /// </summary>
    sealed class Staging
    {
        const long MaxHeadBytes = 2L << 30;

        readonly string folder;
        readonly Dictionary<string, FileEntry> entries = new(StringComparer.OrdinalIgnoreCase);
        readonly Dictionary<string, long> heldBytes = new();

        public Staging(string folder)
        {
            this.folder = folder;
        }

        public IEnumerable<FileEntry> Entries => entries.Values;

        public float Progress => entries.Values.Sum(entry => (float)heldBytes[entry.Sha256])
            / Math.Max(1, entries.Values.Sum(entry => entry.SizeBytes));

        public static string Sha256(Stream content)
        {
            using var algorithm = SHA256.Create();
            return string.Concat(algorithm.ComputeHash(content).Select(value => value.ToString("x2")));
        }

        public string PathOf(FileEntry entry) => Path.Combine(folder, entry.Sha256);

        /// <summary>What earlier attempts left, for the server to skip.</summary>
        public IEnumerable<HeldFile> Held() =>
            from file in Directory.Exists(folder) ? new DirectoryInfo(folder).GetFiles() : Array.Empty<FileInfo>()
            where FileNames.IsSha256(file.Name) && file.Length > 0
            select new HeldFile { Sha256 = file.Name, HeldBytes = file.Length };

        public void Begin(FileManifest manifest)
        {
            long totalBytes = 0;
            foreach (var entry in manifest.Files)
            {
                if (!FileNames.IsFile(entry.Name) || !FileNames.IsSha256(entry.Sha256)
                    || !entries.TryAdd(entry.Name, entry))
                {
                    throw new HeadsmithException(
                        StatusCode.Internal, $"the server listed an unsafe file: '{entry.Name}'");
                }
                if (entry.SizeBytes < 0 || entry.SizeBytes > MaxHeadBytes - totalBytes)
                {
                    throw new HeadsmithException(
                        StatusCode.Internal, $"the server listed over {MaxHeadBytes >> 30} GiB");
                }
                totalBytes += entry.SizeBytes;
            }

            Directory.CreateDirectory(folder);
            foreach (var entry in Entries)
            {
                using var file = File.Open(PathOf(entry), FileMode.OpenOrCreate);
                heldBytes[entry.Sha256] = file.Length;
            }
            foreach (var stale in Held().Where(file => !heldBytes.ContainsKey(file.Sha256)))
            {
                File.Delete(Path.Combine(folder, stale.Sha256));
            }
        }

        public void Write(FileChunk chunk)
        {
            // Two files with the same content share one hash, so a chunk may repeat bytes that are already held.
            if (!entries.TryGetValue(chunk.Name, out var entry) || chunk.OffsetBytes < 0
                || chunk.OffsetBytes > heldBytes[entry.Sha256]
                || chunk.OffsetBytes + chunk.Data.Length > entry.SizeBytes)
            {
                throw new HeadsmithException(StatusCode.Internal, $"the server sent a stray chunk of '{chunk.Name}'");
            }
            using var file = File.OpenWrite(PathOf(entry));
            file.Position = chunk.OffsetBytes;
            file.Write(chunk.Data.Span);
            heldBytes[entry.Sha256] = file.Length;
        }

        /// <summary>
        /// Checks every hash. A file that fails is dropped, so that the next attempt fetches it anew.
        /// </summary>
        public void Verify()
        {
            if (entries.Count == 0)
            {
                throw new HeadsmithException(StatusCode.Internal, "the server sent no files");
            }
            var damaged = Entries.Where(entry => !IsIntact(entry)).ToList();
            damaged.ForEach(entry => File.Delete(PathOf(entry)));
            if (damaged.Count > 0)
            {
                throw new HeadsmithException(StatusCode.DataLoss, $"{damaged[0].Name} does not match its hash");
            }
        }

        bool IsIntact(FileEntry entry)
        {
            using var file = File.OpenRead(PathOf(entry));
            return Sha256(file) == entry.Sha256;
        }
    }
}
