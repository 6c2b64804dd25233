#include "HeadsmithImportLibrary.h"

#include "Animation/Skeleton.h"
#include "Engine/SkeletalMesh.h"
#include "Engine/SkinnedAssetCommon.h"
#include "HeadsmithAssets.h"
#include "HeadsmithMaterials.h"
#include "InterchangeGenericAssetsPipeline.h"
#include "InterchangeGenericAssetsPipelineSharedSettings.h"
#include "InterchangeGenericMaterialPipeline.h"
#include "InterchangeGenericMeshPipeline.h"
#include "InterchangeGenericTexturePipeline.h"
#include "InterchangeManager.h"
#include "InterchangeMeshUtilities.h"
#include "InterchangeSourceData.h"
#include "Materials/MaterialInstanceConstant.h"
#include "Misc/PackageName.h"

#include <iterator>

namespace
{
const TCHAR* const SharedSkeletonAsset = TEXT("SKEL_Headsmith");

/** The screen size below which each LOD after the first takes over. */
constexpr float LodScreenSizes[] = {0.35f, 0.12f, 0.04f};

/** The smallest move of a morph target that is kept. The default, 0.015, drops the faint edges of subtle shapes. */
constexpr float MorphThresholdCentimeters = 0.001f;

USkeletalMesh* ImportFinestLod(const FString& File, const FString& Folder, const FString& Name, USkeleton* Skeleton)
{
	const TStrongObjectPtr<UInterchangeGenericAssetsPipeline> Pipeline(NewObject<UInterchangeGenericAssetsPipeline>());
	Pipeline->AssetName = Name;
	// The materials come from the loose maps, which follow Unreal's conventions.
	Pipeline->MaterialPipeline->bImportMaterials = false;
	Pipeline->MaterialPipeline->TexturePipeline->bImportTextures = false;
	// The normal map was baked against the file's own normals and tangents.
	Pipeline->CommonMeshesProperties->bRecomputeNormals = false;
	Pipeline->CommonMeshesProperties->bRecomputeTangents = false;
	// Half floats are too coarse for a 4096 atlas.
	Pipeline->CommonMeshesProperties->bUseFullPrecisionUVs = true;
	Pipeline->CommonSkeletalMeshesAndAnimationsProperties->Skeleton = Skeleton;
	Pipeline->MeshPipeline->bImportMorphTargets = true;
	Pipeline->MeshPipeline->MorphThresholdPosition = MorphThresholdCentimeters;
	Pipeline->MeshPipeline->bCreatePhysicsAsset = false;

	UInterchangePipelineStackOverride* Stack = NewObject<UInterchangePipelineStackOverride>();
	Stack->AddPipeline(Pipeline.Get());
	return HeadsmithAssets::Import<USkeletalMesh>(File, Folder, Stack);
}

/** Moves the first head's skeleton to where later heads find it, so that one animation drives them all. */
void ShareSkeleton(USkeleton* Skeleton, const FString& Folder)
{
	// A bare pointer would also suit the constructor that takes two paths and a bool.
	const TArray<FAssetRenameData> Renames = {FAssetRenameData(Skeleton, Folder, FString(SharedSkeletonAsset))};
	FAssetToolsModule::GetModule().Get().RenameAssets(Renames);
}

FString AddCoarserLods(USkeletalMesh* Mesh, const TArray<FString>& Files)
{
	for (int32 Lod = 1; Lod < Files.Num(); ++Lod)
	{
		const TStrongObjectPtr<UInterchangeSourceData> Source(NewObject<UInterchangeSourceData>());
		Source->SetFilename(Files[Lod]);
		const TFuture<bool> Added = UInterchangeMeshUtilities::ImportCustomLod(Mesh, Lod, Source.Get(), /*bAsync*/ false);
		// Waiting on the game thread for a future that is not set would hang the editor.
		if (!Added.IsReady() || !Added.Get() || !Mesh->GetLODInfo(Lod))
		{
			return FString::Printf(TEXT("%s could not be imported as LOD %d: see the output log"), *Files[Lod], Lod);
		}
		constexpr int32 ScreenSizeCount = static_cast<int32>(std::size(LodScreenSizes));
		Mesh->GetLODInfo(Lod)->ScreenSize.Default = LodScreenSizes[FMath::Max(0, ScreenSizeCount + Lod - Files.Num())];
	}
	return FString();
}

FString AssignMaterials(
	USkeletalMesh* Mesh, const FHeadsmithHead& Head, const FString& SharedFolder, const FString& Folder)
{
	FHeadsmithMaterials Materials(SharedFolder, Folder);
	for (FSkeletalMaterial& Slot : Mesh->GetMaterials())
	{
		// The name of the material in the GLB, which stays when an artist renames the slot.
		const FString SlotName = Slot.ImportedMaterialSlotName.ToString();
		const FHeadsmithMaterial* Source =
			Head.Materials.FindByPredicate([&](const FHeadsmithMaterial& Material) { return Material.Name == SlotName; });
		Slot.MaterialInterface = Source ? Materials.Save(*Source) : nullptr;
		if (!Slot.MaterialInterface)
		{
			return FString::Printf(TEXT("no material could be made for the slot %s: see the output log"), *SlotName);
		}
	}
	return FString();
}
}

USkeletalMesh* UHeadsmithImportLibrary::ImportHead(
	const FHeadsmithHead& Head, const FString& Folder, bool bReplace, FString& Error)
{
	const FString Name = SlugStringForValidName(Head.Name, TEXT("_"));
	const FString HeadFolder = Folder / Name;
	const FString MeshName = TEXT("SKM_") + Name;
	if (Head.Meshes.Num() == 0)
	{
		Error = TEXT("the head has not been downloaded");
		return nullptr;
	}
	if (!FPackageName::IsValidLongPackageName(HeadFolder / MeshName))
	{
		Error = FString::Printf(TEXT("%s is not a content folder, such as /Game/Heads"), *Folder);
		return nullptr;
	}
	if (!bReplace && HeadsmithAssets::Find<UObject>(HeadFolder, MeshName))
	{
		Error = FString::Printf(TEXT("%s holds a head already: choose another name, or replace it"), *HeadFolder);
		return nullptr;
	}

	USkeleton* Skeleton = HeadsmithAssets::Find<USkeleton>(Folder, SharedSkeletonAsset);
	USkeletalMesh* Mesh = ImportFinestLod(Head.Meshes[0], HeadFolder, MeshName, Skeleton);
	if (!Mesh)
	{
		Error = FString::Printf(TEXT("%s could not be imported: see the output log"), *Head.Meshes[0]);
		return nullptr;
	}
	Error = AddCoarserLods(Mesh, Head.Meshes);
	if (Error.IsEmpty())
	{
		Error = AssignMaterials(Mesh, Head, Folder, HeadFolder);
	}
	Mesh->PostEditChange();
	Mesh->MarkPackageDirty();
	if (!Skeleton)
	{
		ShareSkeleton(Mesh->GetSkeleton(), Folder);
	}
	return Error.IsEmpty() ? Mesh : nullptr;
}
