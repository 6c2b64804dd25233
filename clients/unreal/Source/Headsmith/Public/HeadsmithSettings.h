#pragma once

#include "CoreMinimal.h"
#include "Engine/DeveloperSettings.h"
#include "UObject/SoftObjectPath.h"

#include "HeadsmithSettings.generated.h"

/** The project's server. Its token comes from the variable HEADSMITH_TOKEN, so that it is never committed or cooked. */
UCLASS(Config = Game, DefaultConfig, meta = (DisplayName = "Headsmith"))
class HEADSMITH_API UHeadsmithSettings : public UDeveloperSettings
{
	GENERATED_BODY()

public:
	virtual FName GetCategoryName() const override { return TEXT("Plugins"); }

	/** HOST:PORT, which is TLS unless the host is this computer. https:// or http:// in front decides it instead. */
	UPROPERTY(Config, EditAnywhere, Category = "Server")
	FString Address = TEXT("localhost:50051");

	/** A PEM file of the authority that signed the server's certificate. Empty for the public ones. */
	UPROPERTY(Config, EditAnywhere, Category = "Server", meta = (RelativeToGameDir))
	FFilePath Authority;

	/** A PEM file, for a server that asks for client certificates. */
	UPROPERTY(Config, EditAnywhere, Category = "Server", meta = (RelativeToGameDir))
	FFilePath ClientCertificate;

	UPROPERTY(Config, EditAnywhere, Category = "Server", meta = (RelativeToGameDir))
	FFilePath ClientKey;
};
