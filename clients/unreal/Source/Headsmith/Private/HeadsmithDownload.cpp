#include "HeadsmithDownload.h"

#include "HAL/PlatformMisc.h"
#include "HeadsmithSettings.h"
#include "Misc/Paths.h"
#include "Modules/ModuleManager.h"

#include "headsmith_client.h"

IMPLEMENT_MODULE(FDefaultModuleImpl, Headsmith)

namespace
{
/** Keeps the UTF-8 copies of a request's text until the core has taken its own. */
class FUtf8Texts
{
public:
	const char* Add(const FString& Text)
	{
		const FTCHARToUTF8 Converted(*Text);
		TArray<char>& Copy = Texts.AddDefaulted_GetRef();
		Copy.Append(reinterpret_cast<const char*>(Converted.Get()), Converted.Length());
		Copy.Add('\0');
		return Copy.GetData();
	}

	const char* AddPath(const FFilePath& Path)
	{
		const FString Project = FPaths::ConvertRelativePathToFull(FPaths::ProjectDir());
		return Path.FilePath.IsEmpty() ? nullptr : Add(FPaths::ConvertRelativePathToFull(Project, Path.FilePath));
	}

private:
	TArray<TArray<char>> Texts;
};

TArray<headsmith_control> ListControls(const FHeadsmithRequest& Request, FUtf8Texts& Texts)
{
	TArray<headsmith_control> Controls = {
		{"seed", Texts.Add(Request.Seed)},
		{"age", Texts.Add(Request.Age)},
		{"gender", Texts.Add(Request.Gender)},
		{"ancestry", Texts.Add(Request.Ancestry)},
	};
	for (const TPair<FString, FColor>& Color : Request.Colors)
	{
		const FString Hex = FString::Printf(TEXT("#%02x%02x%02x"), Color.Value.R, Color.Value.G, Color.Value.B);
		Controls.Add(headsmith_control{Texts.Add(Color.Key.ToLower()), Texts.Add(Hex)});
	}
	for (const TPair<FString, float>& Slider : Request.Sliders)
	{
		Controls.Add(headsmith_control{Texts.Add(Slider.Key), Texts.Add(FString::SanitizeFloat(Slider.Value))});
	}
	return Controls;
}

FHeadsmithMaterial ToEngineMaterial(const headsmith_material& Source)
{
	FHeadsmithMaterial Material;
	Material.Name = UTF8_TO_TCHAR(Source.name);
	Material.BaseColorMap = UTF8_TO_TCHAR(Source.base_color);
	Material.NormalMap = UTF8_TO_TCHAR(Source.normal);
	Material.OrmMap = UTF8_TO_TCHAR(Source.orm);
	Material.SpecularMap = UTF8_TO_TCHAR(Source.specular_map);
	Material.Roughness = Source.roughness;
	Material.Specular = Source.specular;
	Material.bBlended = Source.blended;
	Material.bTwoSided = Source.two_sided;
	return Material;
}
}

FHeadsmithDownload::FHeadsmithDownload(const FHeadsmithRequest& Request) : Name(Request.Name)
{
	FUtf8Texts Texts;
	const UHeadsmithSettings* Settings = GetDefault<UHeadsmithSettings>();
	headsmith_server Server = {};
	Server.address = Texts.Add(Settings->Address);
	Server.token = Texts.Add(FPlatformMisc::GetEnvironmentVariable(TEXT("HEADSMITH_TOKEN")));
	Server.authority_path = Texts.AddPath(Settings->Authority);
	Server.certificate_path = Texts.AddPath(Settings->ClientCertificate);
	Server.key_path = Texts.AddPath(Settings->ClientKey);

	const TArray<headsmith_control> Controls = ListControls(Request, Texts);
	headsmith_request Wanted = {};
	// The file picker gives paths from the engine's own folder, which is the default base.
	Wanted.recipe_path =
		Request.Recipe.FilePath.IsEmpty() ? nullptr : Texts.Add(FPaths::ConvertRelativePathToFull(Request.Recipe.FilePath));
	Wanted.controls = Controls.GetData();
	Wanted.control_count = Controls.Num();
	Wanted.size_pixels = Request.MapSize;
	Wanted.finest_lod = Request.FinestLod;
	Wanted.coarsest_lod = Request.CoarsestLod;
	Wanted.shapes = static_cast<headsmith_shapes>(Request.Shapes);
	Wanted.root = Texts.Add(FPaths::ConvertRelativePathToFull(FPaths::ProjectSavedDir() / TEXT("Headsmith")));
	Wanted.name = Texts.Add(Request.Name);
	Wanted.replace = Request.bReplace;
	Job = headsmith_start(&Server, &Wanted);
}

FHeadsmithDownload::~FHeadsmithDownload()
{
	headsmith_free(Job);
}

float FHeadsmithDownload::GetProgress() const
{
	return headsmith_progress(Job);
}

TOptional<FHeadsmithOutcome> FHeadsmithDownload::Wait(int32 Milliseconds)
{
	const headsmith_result* Result = headsmith_wait(Job, Milliseconds);
	if (!Result)
	{
		return {};
	}
	FHeadsmithOutcome Outcome;
	Outcome.Error = UTF8_TO_TCHAR(Result->error);
	Outcome.Head.Name = Name;
	Outcome.Head.Folder = UTF8_TO_TCHAR(Result->folder);
	for (int32 Index = 0; Index < Result->mesh_count; ++Index)
	{
		Outcome.Head.Meshes.Add(UTF8_TO_TCHAR(Result->meshes[Index]));
	}
	for (int32 Index = 0; Index < Result->material_count; ++Index)
	{
		Outcome.Head.Materials.Add(ToEngineMaterial(Result->materials[Index]));
	}
	return Outcome;
}
