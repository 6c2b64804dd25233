#pragma once

#include "CoreMinimal.h"
#include "HeadsmithTypes.h"
#include "Kismet/BlueprintFunctionLibrary.h"

#include "HeadsmithImportLibrary.generated.h"

class USkeletalMesh;

UCLASS()
class HEADSMITHEDITOR_API UHeadsmithImportLibrary : public UBlueprintFunctionLibrary
{
	GENERATED_BODY()

public:
	/**
	 * Imports a downloaded head into Folder/NAME as a skeletal mesh with morph targets, LODs and material instances.
	 * The heads of one Folder share their skeleton and their parent material. Returns null, and says why, on failure.
	 */
	UFUNCTION(BlueprintCallable, Category = "Headsmith")
	static USkeletalMesh* ImportHead(const FHeadsmithHead& Head, const FString& Folder, bool bReplace, FString& Error);
};
