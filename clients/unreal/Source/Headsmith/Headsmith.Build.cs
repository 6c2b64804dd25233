using System.IO;
using UnrealBuildTool;

public class Headsmith : ModuleRules
{
	public Headsmith(ReadOnlyTargetRules Target) : base(Target)
	{
		PCHUsage = PCHUsageMode.UseExplicitOrSharedPCHs;
		PublicDependencyModuleNames.AddRange(new[] { "Core", "CoreUObject", "DeveloperSettings", "Engine" });
		PrivateIncludePaths.Add(Path.Combine(PluginDirectory, "Core", "include"));

		string Folder = Path.Combine(PluginDirectory, "ThirdParty", "lib");
		bool bWindows = Target.Platform == UnrealTargetPlatform.Win64;
		string Library = bWindows ? "headsmith_client.dll"
			: Target.Platform == UnrealTargetPlatform.Mac ? "libheadsmith_client.dylib" : "libheadsmith_client.so";
		string LibraryPath = Path.Combine(Folder, Library);
		if (!File.Exists(LibraryPath))
		{
			throw new FileNotFoundException($"{LibraryPath} is missing: build the core first, as the plugin's README says");
		}

		if (bWindows)
		{
			PublicAdditionalLibraries.Add(Path.ChangeExtension(LibraryPath, ".lib"));
			// Windows looks for a DLL by its name alone, so it must lie beside this module's binary.
			RuntimeDependencies.Add("$(BinaryOutputDir)/" + Library, LibraryPath);
		}
		else
		{
			PublicAdditionalLibraries.Add(LibraryPath);
			RuntimeDependencies.Add(LibraryPath);
		}
	}
}
