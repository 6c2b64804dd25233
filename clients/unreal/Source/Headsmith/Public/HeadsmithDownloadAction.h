#pragma once

#include "CoreMinimal.h"
#include "Engine/CancellableAsyncAction.h"
#include "HeadsmithDownload.h"
#include "HeadsmithTypes.h"

#include "HeadsmithDownloadAction.generated.h"

// Every output of an async node must have the same signature.
DECLARE_DYNAMIC_MULTICAST_DELEGATE_ThreeParams(
	FHeadsmithDownloadEvent, const FHeadsmithHead&, Head, float, Progress, const FString&, Error);

/** The Blueprint node Download Head. Its outputs fire on the game thread. */
UCLASS()
class HEADSMITH_API UHeadsmithDownloadAction : public UCancellableAsyncAction
{
	GENERATED_BODY()

public:
	/** Has the server make a head, and downloads its files into Saved/Headsmith. */
	UFUNCTION(BlueprintCallable, Category = "Headsmith",
		meta = (BlueprintInternalUseOnly = "true", WorldContext = "WorldContextObject"))
	static UHeadsmithDownloadAction* DownloadHead(const UObject* WorldContextObject, const FHeadsmithRequest& Request);

	UPROPERTY(BlueprintAssignable)
	FHeadsmithDownloadEvent OnProgress;

	UPROPERTY(BlueprintAssignable)
	FHeadsmithDownloadEvent OnSuccess;

	UPROPERTY(BlueprintAssignable)
	FHeadsmithDownloadEvent OnFailure;

	virtual void Activate() override;
	virtual void Cancel() override;

private:
	/** Returns whether to be called again. */
	bool Poll(float DeltaSeconds);

	FHeadsmithRequest Wanted;
	TUniquePtr<FHeadsmithDownload> Download;
};
