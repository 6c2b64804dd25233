#pragma once

#include "CoreMinimal.h"
#include "UObject/SoftObjectPath.h"

#include "HeadsmithTypes.generated.h"

/** In the order of the core's headsmith_shapes. */
UENUM(BlueprintType)
enum class EHeadsmithShapes : uint8
{
	ARKit UMETA(DisplayName = "52 ARKit shapes"),
	ARKitAndVisemes UMETA(DisplayName = "ARKit shapes and 15 visemes"),
	NoShapes UMETA(DisplayName = "None"),
};

/** Who a head is and how it is delivered. An empty control is kept from the recipe, or drawn from the seed. */
USTRUCT(BlueprintType)
struct HEADSMITH_API FHeadsmithRequest
{
	GENERATED_BODY()

	/** Names the download's folder in Saved/Headsmith, and the assets. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Headsmith")
	FString Name = TEXT("Head");

	/** A recipe.json to start from, such as one chosen in the browser studio. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Headsmith", meta = (FilePathFilter = "json"))
	FFilePath Recipe;

	/** A whole number. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Headsmith")
	FString Seed;

	/** 18 to 85, or young, middle or old. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Headsmith")
	FString Age;

	/** 0 to 1, or female or male. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Headsmith")
	FString Gender;

	/** One of the pack's names, shares such as african=0.5,asian=0.5, or mixed. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Headsmith")
	FString Ancestry;

	/** Colours for any of skin, lips, brows, tongue and eyes. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Headsmith")
	TMap<FString, FColor> Colors;

	/** Values for features.NAME (-1 to 1), details.NAME and grooming.NAME (0 to 1), such as details.freckles. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Headsmith")
	TMap<FString, float> Sliders;

	/** 512, 1024, 2048 or 4096. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Headsmith")
	int32 MapSize = 2048;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Headsmith", meta = (ClampMin = 0, ClampMax = 3))
	int32 FinestLod = 0;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Headsmith", meta = (ClampMin = 0, ClampMax = 3))
	int32 CoarsestLod = 3;

	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Headsmith")
	EHeadsmithShapes Shapes = EHeadsmithShapes::ARKit;

	/** Replace another head of the same name. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Headsmith")
	bool bReplace = false;
};

/** One material of a head. A map's path is empty where there is no such map. */
USTRUCT(BlueprintType)
struct HEADSMITH_API FHeadsmithMaterial
{
	GENERATED_BODY()

	/** The slot's name: skin, eyes, teeth, tongue, brows, lashes or tearline. */
	UPROPERTY(BlueprintReadOnly, Category = "Headsmith")
	FString Name;

	UPROPERTY(BlueprintReadOnly, Category = "Headsmith")
	FString BaseColorMap;

	/** Y-, as Unreal expects. */
	UPROPERTY(BlueprintReadOnly, Category = "Headsmith")
	FString NormalMap;

	UPROPERTY(BlueprintReadOnly, Category = "Headsmith")
	FString OrmMap;

	UPROPERTY(BlueprintReadOnly, Category = "Headsmith")
	FString SpecularMap;

	/** Multiplies the map's. */
	UPROPERTY(BlueprintReadOnly, Category = "Headsmith")
	float Roughness = 1.f;

	/** Multiplies the map's. */
	UPROPERTY(BlueprintReadOnly, Category = "Headsmith")
	float Specular = 1.f;

	UPROPERTY(BlueprintReadOnly, Category = "Headsmith")
	bool bBlended = false;

	UPROPERTY(BlueprintReadOnly, Category = "Headsmith")
	bool bTwoSided = false;
};

/** A head on disk, with every hash checked. */
USTRUCT(BlueprintType)
struct HEADSMITH_API FHeadsmithHead
{
	GENERATED_BODY()

	UPROPERTY(BlueprintReadOnly, Category = "Headsmith")
	FString Name;

	UPROPERTY(BlueprintReadOnly, Category = "Headsmith")
	FString Folder;

	/** The GLBs, from the finest LOD to the coarsest. */
	UPROPERTY(BlueprintReadOnly, Category = "Headsmith")
	TArray<FString> Meshes;

	UPROPERTY(BlueprintReadOnly, Category = "Headsmith")
	TArray<FHeadsmithMaterial> Materials;
};
