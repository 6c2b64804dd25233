#pragma once

#include "CoreMinimal.h"
#include "HeadsmithTypes.h"
#include "UObject/Object.h"
#include "UObject/SoftObjectPath.h"

#include "HeadsmithImportForm.generated.h"

/** What the import dialog asks. It keeps the answers of each user after the editor closes. */
UCLASS(Config = EditorPerProjectUserSettings)
class UHeadsmithImportForm : public UObject
{
	GENERATED_BODY()

public:
	UHeadsmithImportForm() { Folder.Path = TEXT("/Game/Heads"); }

	UPROPERTY(Config, EditAnywhere, Category = "Headsmith", meta = (ShowOnlyInnerProperties))
	FHeadsmithRequest Request;

	UPROPERTY(Config, EditAnywhere, Category = "Headsmith", meta = (ContentDir))
	FDirectoryPath Folder;
};
