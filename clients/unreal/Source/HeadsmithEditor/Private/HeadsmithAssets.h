#pragma once

#include "AssetImportTask.h"
#include "AssetToolsModule.h"
#include "CoreMinimal.h"
#include "IAssetTools.h"
#include "UObject/StrongObjectPtr.h"

namespace HeadsmithAssets
{
/** The asset Folder/Name, or null. */
template <typename T>
T* Find(const FString& Folder, const FString& Name)
{
	return LoadObject<T>(nullptr, *(Folder / Name + TEXT(".") + Name), /*Filename*/ {}, LOAD_NoWarn | LOAD_Quiet);
}

/** A new asset Folder/Name, or null if the editor refuses it. */
template <typename T, typename FactoryType>
T* Create(const FString& Folder, const FString& Name)
{
	const TStrongObjectPtr<FactoryType> Factory(NewObject<FactoryType>());
	return Cast<T>(FAssetToolsModule::GetModule().Get().CreateAsset(Name, Folder, T::StaticClass(), Factory.Get()));
}

/** Imports a file with no dialog, and returns the first asset of a type that it gave, or null. */
template <typename T>
T* Import(const FString& File, const FString& Folder, UObject* Options = nullptr)
{
	const TStrongObjectPtr<UAssetImportTask> Task(NewObject<UAssetImportTask>());
	Task->Filename = File;
	Task->DestinationPath = Folder;
	Task->Options = Options;
	Task->bAutomated = true;
	Task->bReplaceExisting = true;
	Task->bReplaceExistingSettings = true;
	Task->bAsync = false;
	FAssetToolsModule::GetModule().Get().ImportAssetTasks({Task.Get()});
	for (UObject* Object : Task->GetObjects())
	{
		if (T* Asset = Cast<T>(Object))
		{
			return Asset;
		}
	}
	return nullptr;
}
}
