#include "client.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "error.h"
#include "staging.h"

namespace headsmith {
namespace {

constexpr double kFirstBackOffSeconds = 0.2;
constexpr double kLongestBackOffSeconds = 5;
// With jitter this stays under 2 s, within which a full server keeps a caller's place.
constexpr double kLongestFullBackOffSeconds = 1.3;

// The limits on messages stay at gRPC's defaults: files come in chunks.
std::shared_ptr<grpc::Channel> OpenChannel(const Server& server) {
  grpc::ChannelArguments arguments;
  // A shared connection that has failed would keep later attempts waiting on its own, longer, back-off.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  const auto credentials = server.tls ? grpc::SslCredentials(server.tls_options) : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel("dns:///" + server.address, credentials, arguments);
}

}  // namespace

Client::Client(Server server) : server_(std::move(server)) {}

std::string Client::ResolveRecipe(const v1::ResolveRecipeRequest& request) {
  v1::ResolveRecipeResponse response;
  Repeat([&](auto& stub, auto& call) { Check(stub.ResolveRecipe(&call, request, &response)); });
  return response.recipe_json();
}

void Client::Download(const std::string& recipe, const v1::HeadOptions& options, const HeadFolder& head, bool replace) {
  v1::GenerateHeadRequest request;
  request.set_recipe_json(recipe);
  *request.mutable_options() = options;
  request.set_skip_previews(true);
  const std::string title = HeadFolder::ReceiptTitle(request);
  if (head.Holds(title, replace)) return;

  Repeat([&](auto& stub, auto& call) {
    Staging staging(head.staging_path());
    *request.mutable_held_files() = staging.Held();
    const auto reader = stub.GenerateHead(&call, request);
    try {
      for (v1::GenerateHeadResponse response; reader->Read(&response);) {
        if (response.has_manifest()) staging.Begin(response.manifest());
        if (response.has_chunk()) staging.Write(response.chunk());
        progress_ = staging.Progress();
      }
    } catch (...) {
      call.TryCancel();
      throw;
    }
    Check(reader->Finish());
    staging.Verify();
    head.Commit(staging, title);
  });
}

void Client::Cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  if (const auto call = call_.lock()) call->TryCancel();
  wake_.notify_all();
}

void Client::Repeat(const Attempt& attempt) {
  std::random_device entropy;
  const auto patience_ends = std::chrono::steady_clock::now() + server_.deadline;
  int failures = 0;
  for (int number = 1;; ++number) {
    bool full = false;
    try {
      const auto call = BeginCall();
      if (!channel_) channel_ = OpenChannel(server_);
      return attempt(*v1::HeadService::NewStub(channel_), *call);
    } catch (const Error& error) {
      full = error.server_full();
      const bool patient = full ? std::chrono::steady_clock::now() < patience_ends : ++failures < server_.attempts;
      if (!error.transient() || !patient) throw;
    }
    channel_.reset();
    const double longest = full ? kLongestFullBackOffSeconds : kLongestBackOffSeconds;
    const double seconds = std::min(longest, kFirstBackOffSeconds * std::pow(2, number - 1));
    const std::chrono::duration<double> pause(seconds * std::uniform_real_distribution(0.5, 1.5)(entropy));
    std::unique_lock lock(mutex_);
    wake_.wait_for(lock, pause, [this] { return cancelled_; });
  }
}

std::shared_ptr<grpc::ClientContext> Client::BeginCall() {
  const std::lock_guard lock(mutex_);
  if (cancelled_) throw Error(grpc::CANCELLED, "cancelled");
  auto call = std::make_shared<grpc::ClientContext>();
  call->set_deadline(std::chrono::system_clock::now() + server_.deadline);
  if (!server_.token.empty()) call->AddMetadata("authorization", "Bearer " + server_.token);
  call_ = call;
  return call;
}

void Client::Check(const grpc::Status& status) const {
  switch (status.error_code()) {
    case grpc::OK:
      return;
    case grpc::UNAVAILABLE:
      throw Error(grpc::UNAVAILABLE, "cannot reach " + server_.address + ": " + status.error_message());
    case grpc::DEADLINE_EXCEEDED:
      throw Error(grpc::DEADLINE_EXCEEDED,
                  server_.address + " did not finish in " + std::to_string(server_.deadline.count()) + " s");
    default:
      throw Error(status.error_code(), status.error_message());
  }
}

}  // namespace headsmith
