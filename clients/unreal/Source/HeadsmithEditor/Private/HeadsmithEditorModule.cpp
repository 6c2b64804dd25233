#include "Editor.h"
#include "EditorDialogLibrary.h"
#include "Engine/SkeletalMesh.h"
#include "HeadsmithDownload.h"
#include "HeadsmithImportForm.h"
#include "HeadsmithImportLibrary.h"
#include "Misc/MessageDialog.h"
#include "Misc/ScopedSlowTask.h"
#include "Modules/ModuleManager.h"
#include "ToolMenus.h"

#define LOCTEXT_NAMESPACE "Headsmith"

/** Tools > Import a Headsmith Head. */
class FHeadsmithEditorModule : public IModuleInterface
{
public:
	virtual void StartupModule() override
	{
		// A commandlet has no menus. In the editor, a menu may be extended before it exists.
		if (UToolMenus::IsToolMenuUIEnabled())
		{
			AddMenuEntry();
		}
	}

	virtual void ShutdownModule() override
	{
		UToolMenus::UnregisterOwner(this);
	}

private:
	static constexpr int32 PollMilliseconds = 50;

	void AddMenuEntry()
	{
		const FToolMenuOwnerScoped Owner(this);
		UToolMenus::Get()->ExtendMenu("LevelEditor.MainMenu.Tools")->FindOrAddSection("Headsmith").AddMenuEntry(
			"ImportHeadsmithHead",
			LOCTEXT("MenuLabel", "Import a Headsmith Head..."),
			LOCTEXT("MenuTip", "Has the server make a head, and imports it with its materials, morph targets and LODs."),
			FSlateIcon(),
			FUIAction(FExecuteAction::CreateStatic(&FHeadsmithEditorModule::AskAndImport)));
	}

	/** Unset if the user cancels. */
	static TOptional<FHeadsmithOutcome> DownloadWithDialog(const FHeadsmithRequest& Request)
	{
		FScopedSlowTask Dialog(1.f, LOCTEXT("Downloading", "Making and downloading the head"));
		Dialog.MakeDialog(/*bShowCancelButton*/ true, /*bAllowInPIE*/ true);
		FHeadsmithDownload Download(Request);
		TOptional<FHeadsmithOutcome> Outcome;
		float Shown = 0.f;
		while (!Outcome.IsSet() && !Dialog.ShouldCancel())
		{
			const float Step = FMath::Max(0.f, Download.GetProgress() - Shown);
			Dialog.EnterProgressFrame(Step);
			Shown += Step;
			Outcome = Download.Wait(PollMilliseconds);
		}
		return Outcome;
	}

	static void AskAndImport()
	{
		UHeadsmithImportForm* Form = GetMutableDefault<UHeadsmithImportForm>();
		FEditorDialogLibraryObjectDetailsViewOptions Options;
		Options.bShowObjectName = false;
		if (!UEditorDialogLibrary::ShowObjectDetailsView(LOCTEXT("Title", "Import a Headsmith Head"), Form, Options))
		{
			return;
		}
		Form->SaveConfig();

		TOptional<FHeadsmithOutcome> Outcome = DownloadWithDialog(Form->Request);
		if (!Outcome.IsSet())
		{
			return;
		}
		USkeletalMesh* Mesh = Outcome->Error.IsEmpty()
			? UHeadsmithImportLibrary::ImportHead(Outcome->Head, Form->Folder.Path, Form->Request.bReplace, Outcome->Error)
			: nullptr;
		if (Mesh)
		{
			GEditor->SyncBrowserToObjects(TArray<UObject*>{Mesh});
		}
		else
		{
			FMessageDialog::Open(EAppMsgType::Ok, FText::FromString(Outcome->Error));
		}
	}
};

IMPLEMENT_MODULE(FHeadsmithEditorModule, HeadsmithEditor)

#undef LOCTEXT_NAMESPACE
