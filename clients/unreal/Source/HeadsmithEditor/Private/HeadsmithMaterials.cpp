#include "HeadsmithMaterials.h"

#include "Engine/Texture2D.h"
#include "Factories/MaterialFactoryNew.h"
#include "Factories/MaterialInstanceConstantFactoryNew.h"
#include "Factories/Texture2dFactoryNew.h"
#include "HeadsmithAssets.h"
#include "MaterialEditingLibrary.h"
#include "Materials/Material.h"
#include "Materials/MaterialExpressionMultiply.h"
#include "Materials/MaterialExpressionScalarParameter.h"
#include "Materials/MaterialExpressionTextureSampleParameter2D.h"
#include "Materials/MaterialInstanceConstant.h"

/** A texture parameter of the parent material, and how its textures are stored. */
struct FHeadsmithMapKind
{
	const TCHAR* Parameter;
	FString FHeadsmithMaterial::*File;
	TextureCompressionSettings Compression;
	TextureGroup Group;
	bool bSRGB;
	/** The value that changes nothing, for parts that lack this map. */
	FColor Neutral;
};

namespace
{
using FMaterialEditing = UMaterialEditingLibrary;

const TCHAR* const ParentMaterialAsset = TEXT("M_Headsmith");
const TCHAR* const RoughnessParameter = TEXT("Roughness");
const TCHAR* const SpecularParameter = TEXT("Specular");
constexpr int32 NeutralSidePixels = 4;

// BC7, because the default, DXT1, leaves green and purple blotches on skin.
const FHeadsmithMapKind BaseColorKind = {
	TEXT("BaseColorMap"), &FHeadsmithMaterial::BaseColorMap, TC_BC7, TEXTUREGROUP_Character, true, FColor(255, 255, 255)};
const FHeadsmithMapKind NormalKind = {
	TEXT("NormalMap"), &FHeadsmithMaterial::NormalMap, TC_Normalmap, TEXTUREGROUP_CharacterNormalMap, false,
	FColor(128, 128, 255)};
const FHeadsmithMapKind OrmKind = {
	TEXT("OrmMap"), &FHeadsmithMaterial::OrmMap, TC_Masks, TEXTUREGROUP_CharacterSpecular, false, FColor(255, 255, 0)};
const FHeadsmithMapKind SpecularKind = {
	TEXT("SpecularMap"), &FHeadsmithMaterial::SpecularMap, TC_Masks, TEXTUREGROUP_CharacterSpecular, false,
	FColor(255, 255, 255)};

/** Ends an edit that PreEditChange began. */
void Configure(UTexture2D* Texture, const FHeadsmithMapKind& Kind)
{
	Texture->CompressionSettings = Kind.Compression;
	Texture->LODGroup = Kind.Group;
	Texture->SRGB = Kind.bSRGB;
	// The Unreal preset's normals are Y- already.
	Texture->bFlipGreenChannel = false;
	// The parent's samplers are not virtual, and a project may make every 4096 texture so on import.
	Texture->VirtualTextureStreaming = false;
	Texture->PostEditChange();
	Texture->MarkPackageDirty();
}

UTexture2D* NeutralTexture(const FString& Folder, const FHeadsmithMapKind& Kind)
{
	const FString Name = FString(TEXT("T_Headsmith_Neutral")) + Kind.Parameter;
	if (UTexture2D* Existing = HeadsmithAssets::Find<UTexture2D>(Folder, Name))
	{
		return Existing;
	}
	UTexture2D* Texture = HeadsmithAssets::Create<UTexture2D, UTexture2DFactoryNew>(Folder, Name);
	if (Texture)
	{
		TArray<FColor> Pixels;
		Pixels.Init(Kind.Neutral, NeutralSidePixels * NeutralSidePixels);
		Texture->PreEditChange(nullptr);
		Texture->Source.Init(
			NeutralSidePixels, NeutralSidePixels, 1, 1, TSF_BGRA8, reinterpret_cast<const uint8*>(Pixels.GetData()));
		Configure(Texture, Kind);
	}
	return Texture;
}

template <typename T>
T* AddNode(UMaterial* Material)
{
	return CastChecked<T>(FMaterialEditing::CreateMaterialExpression(Material, T::StaticClass()));
}

UMaterialExpression* AddSampler(UMaterial* Material, const FString& Folder, const FHeadsmithMapKind& Kind)
{
	auto* Sampler = AddNode<UMaterialExpressionTextureSampleParameter2D>(Material);
	Sampler->ParameterName = Kind.Parameter;
	Sampler->Texture = NeutralTexture(Folder, Kind);
	Sampler->AutoSetSampleType();
	return Sampler;
}

UMaterialExpression* AddScaled(
	UMaterial* Material, UMaterialExpression* Sampler, const TCHAR* Channel, const TCHAR* Parameter)
{
	auto* Factor = AddNode<UMaterialExpressionScalarParameter>(Material);
	Factor->ParameterName = Parameter;
	Factor->DefaultValue = 1.f;
	auto* Product = AddNode<UMaterialExpressionMultiply>(Material);
	FMaterialEditing::ConnectMaterialExpressions(Sampler, Channel, Product, TEXT("A"));
	FMaterialEditing::ConnectMaterialExpressions(Factor, FString(), Product, TEXT("B"));
	return Product;
}

UMaterial* BuildParent(const FString& Folder)
{
	UMaterial* Material = HeadsmithAssets::Create<UMaterial, UMaterialFactoryNew>(Folder, ParentMaterialAsset);
	if (!Material)
	{
		return nullptr;
	}
	UMaterialExpression* Color = AddSampler(Material, Folder, BaseColorKind);
	UMaterialExpression* Orm = AddSampler(Material, Folder, OrmKind);
	UMaterialExpression* Specular = AddSampler(Material, Folder, SpecularKind);
	FMaterialEditing::ConnectMaterialProperty(Color, TEXT("RGB"), MP_BaseColor);
	FMaterialEditing::ConnectMaterialProperty(Color, TEXT("A"), MP_Opacity);
	FMaterialEditing::ConnectMaterialProperty(AddSampler(Material, Folder, NormalKind), TEXT("RGB"), MP_Normal);
	FMaterialEditing::ConnectMaterialProperty(Orm, TEXT("R"), MP_AmbientOcclusion);
	FMaterialEditing::ConnectMaterialProperty(
		AddScaled(Material, Orm, TEXT("G"), RoughnessParameter), FString(), MP_Roughness);
	FMaterialEditing::ConnectMaterialProperty(
		AddScaled(Material, Specular, TEXT("R"), SpecularParameter), FString(), MP_Specular);

	// For the instances that blend: the default mode has no highlight, which is all that a tear line shows.
	Material->TranslucencyLightingMode = TLM_SurfacePerPixelLighting;
	// In the editor, checking a usage also sets it.
	Material->CheckMaterialUsage(MATUSAGE_SkeletalMesh);
	Material->CheckMaterialUsage(MATUSAGE_MorphTargets);
	FMaterialEditing::LayoutMaterialExpressions(Material);
	FMaterialEditing::RecompileMaterial(Material);
	return Material;
}
}

FHeadsmithMaterials::FHeadsmithMaterials(const FString& SharedFolder, const FString& InHeadFolder)
	: HeadFolder(InHeadFolder), Parent(HeadsmithAssets::Find<UMaterial>(SharedFolder, ParentMaterialAsset))
{
	if (!Parent)
	{
		Parent = BuildParent(SharedFolder);
	}
}

UMaterialInstanceConstant* FHeadsmithMaterials::Save(const FHeadsmithMaterial& Source)
{
	const FString Name = TEXT("MI_") + Source.Name;
	auto* Instance = HeadsmithAssets::Find<UMaterialInstanceConstant>(HeadFolder, Name);
	if (!Instance)
	{
		Instance =
			HeadsmithAssets::Create<UMaterialInstanceConstant, UMaterialInstanceConstantFactoryNew>(HeadFolder, Name);
	}
	if (!Parent || !Instance)
	{
		return nullptr;
	}
	FMaterialEditing::SetMaterialInstanceParent(Instance, Parent);
	FMaterialEditing::ClearAllMaterialInstanceParameters(Instance);
	for (const FHeadsmithMapKind* Kind : {&BaseColorKind, &NormalKind, &OrmKind, &SpecularKind})
	{
		const FString& File = Source.*(Kind->File);
		if (File.IsEmpty())
		{
			continue;
		}
		UTexture2D* Texture = ImportMap(File, *Kind);
		if (!Texture)
		{
			return nullptr;
		}
		FMaterialEditing::SetMaterialInstanceTextureParameterValue(Instance, Kind->Parameter, Texture);
	}
	FMaterialEditing::SetMaterialInstanceScalarParameterValue(Instance, RoughnessParameter, Source.Roughness);
	FMaterialEditing::SetMaterialInstanceScalarParameterValue(Instance, SpecularParameter, Source.Specular);

	FMaterialInstanceBasePropertyOverrides& Overrides = Instance->BasePropertyOverrides;
	Overrides.bOverride_BlendMode = Source.bBlended;
	Overrides.BlendMode = BLEND_Translucent;
	Overrides.bOverride_TwoSided = Source.bTwoSided;
	Overrides.TwoSided = true;
	// With no profile chosen, Unreal uses its default one, which is skin.
	Overrides.bOverride_ShadingModel = Source.Name == TEXT("skin");
	Overrides.ShadingModel = MSM_SubsurfaceProfile;
	FMaterialEditing::UpdateMaterialInstance(Instance);
	return Instance;
}

UTexture2D* FHeadsmithMaterials::ImportMap(const FString& File, const FHeadsmithMapKind& Kind)
{
	UTexture2D*& Texture = Imported.FindOrAdd(File, nullptr);
	if (!Texture)
	{
		Texture = HeadsmithAssets::Import<UTexture2D>(File, HeadFolder);
		if (Texture)
		{
			Texture->PreEditChange(nullptr);
			Configure(Texture, Kind);
		}
	}
	return Texture;
}
