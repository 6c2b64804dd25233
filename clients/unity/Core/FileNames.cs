using System.Text.RegularExpressions;

namespace Headsmith
{
    /// <summary>The names that may become part of a path, on any platform that the project is opened on.</summary>
    static class FileNames
    {
        public const string SharedFolder = "shared";
        public const string SharedPrefix = SharedFolder + "/";

        static readonly Regex Plain = new(
            @"\A(?!(con|prn|aux|nul|com\d|lpt\d)(\.|\z))(?!\.)[^\x00-\x1f<>:""/\\|?*]{1,200}(?<![. ])\z",
            RegexOptions.IgnoreCase | RegexOptions.CultureInvariant);

        public static bool IsShared(string name) => name.StartsWith(SharedPrefix, System.StringComparison.Ordinal);

        public static bool IsFile(string name) => Plain.IsMatch(IsShared(name) ? name[SharedPrefix.Length..] : name);

        public static bool IsHead(string name) => Plain.IsMatch(name) && name.ToLowerInvariant() != SharedFolder;

        public static bool IsSha256(string name) => Regex.IsMatch(name, @"\A[0-9a-f]{64}\z");
    }
}
