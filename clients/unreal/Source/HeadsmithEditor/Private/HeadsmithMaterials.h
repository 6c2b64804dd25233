#pragma once

#include "CoreMinimal.h"
#include "HeadsmithTypes.h"

class UMaterial;
class UMaterialInstanceConstant;
class UTexture2D;
struct FHeadsmithMapKind;

/** Makes one head's textures, and its instances of a parent material that is built on first use. */
class FHeadsmithMaterials
{
public:
	FHeadsmithMaterials(const FString& SharedFolder, const FString& InHeadFolder);

	/** Creates an instance, or updates the one that an earlier import left. Null if an asset cannot be made. */
	UMaterialInstanceConstant* Save(const FHeadsmithMaterial& Source);

private:
	UTexture2D* ImportMap(const FString& File, const FHeadsmithMapKind& Kind);

	FString HeadFolder;
	UMaterial* Parent;
	/** By file, because the tongue shares the skin's maps. */
	TMap<FString, UTexture2D*> Imported;
};
