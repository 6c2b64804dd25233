using UnrealBuildTool;

public class HeadsmithEditor : ModuleRules
{
	public HeadsmithEditor(ReadOnlyTargetRules Target) : base(Target)
	{
		PCHUsage = PCHUsageMode.UseExplicitOrSharedPCHs;
		PublicDependencyModuleNames.AddRange(new[] { "Core", "CoreUObject", "Engine", "Headsmith" });
		PrivateDependencyModuleNames.AddRange(new[]
		{
			"AssetTools", "EditorScriptingUtilities", "InterchangeCore", "InterchangeEngine", "InterchangePipelines",
			"MaterialEditor", "Slate", "SlateCore", "ToolMenus", "UnrealEd",
		});
	}
}
