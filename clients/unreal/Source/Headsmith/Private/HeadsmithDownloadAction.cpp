#include "HeadsmithDownloadAction.h"

#include "Containers/Ticker.h"

UHeadsmithDownloadAction* UHeadsmithDownloadAction::DownloadHead(
	const UObject* WorldContextObject, const FHeadsmithRequest& Request)
{
	UHeadsmithDownloadAction* Action = NewObject<UHeadsmithDownloadAction>();
	Action->Wanted = Request;
	Action->RegisterWithGameInstance(WorldContextObject);
	return Action;
}

void UHeadsmithDownloadAction::Activate()
{
	Download = MakeUnique<FHeadsmithDownload>(Wanted);
	// The core ticker also runs in the editor and in a paused game, where a world's timers do not.
	FTSTicker::GetCoreTicker().AddTicker(FTickerDelegate::CreateUObject(this, &UHeadsmithDownloadAction::Poll));
}

void UHeadsmithDownloadAction::Cancel()
{
	Download.Reset();
	Super::Cancel();
}

bool UHeadsmithDownloadAction::Poll(float DeltaSeconds)
{
	if (!Download)
	{
		return false;
	}
	const float Progress = Download->GetProgress();
	const TOptional<FHeadsmithOutcome> Outcome = Download->Wait(0);
	if (!Outcome.IsSet())
	{
		OnProgress.Broadcast(FHeadsmithHead(), Progress, FString());
		return true;
	}
	Download.Reset();
	(Outcome->Error.IsEmpty() ? OnSuccess : OnFailure).Broadcast(Outcome->Head, Progress, Outcome->Error);
	SetReadyToDestroy();
	return false;
}
