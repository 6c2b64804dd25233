#pragma once

#include "CoreMinimal.h"
#include "HeadsmithTypes.h"

struct headsmith_job;

struct FHeadsmithOutcome
{
	/** Empty on success. */
	FString Error;
	FHeadsmithHead Head;
};

/** A download on the core's own thread, from the project's server into Saved/Headsmith. Destroying it cancels it. */
class HEADSMITH_API FHeadsmithDownload
{
public:
	explicit FHeadsmithDownload(const FHeadsmithRequest& Request);
	FHeadsmithDownload(const FHeadsmithDownload&) = delete;
	FHeadsmithDownload& operator=(const FHeadsmithDownload&) = delete;
	~FHeadsmithDownload();

	/** From 0 to 1. */
	float GetProgress() const;

	/** Unset if the download is still running after this time. */
	TOptional<FHeadsmithOutcome> Wait(int32 Milliseconds);

private:
	FString Name;
	headsmith_job* Job = nullptr;
};
