// The calls to a server, with their credentials, deadlines, retries and cancellation.
#pragma once

#include <grpcpp/grpcpp.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "head_folder.h"
#include "headsmith/v1/head_service.grpc.pb.h"

namespace headsmith {

struct Server {
  std::string address;
  bool tls = true;
  grpc::SslCredentialsOptions tls_options;
  std::string token;
  int attempts = 8;
  std::chrono::seconds deadline{600};
};

// One thread makes the calls. Any thread may cancel them, or read their progress.
class Client {
 public:
  explicit Client(Server server);

  std::string ResolveRecipe(const v1::ResolveRecipeRequest& request);
  void Download(const std::string& recipe, const v1::HeadOptions& options, const HeadFolder& head, bool replace);

  void Cancel();
  float progress() const { return progress_; }

 private:
  using Attempt = std::function<void(v1::HeadService::Stub&, grpc::ClientContext&)>;

  void Repeat(const Attempt& attempt);
  std::shared_ptr<grpc::ClientContext> BeginCall();
  void Check(const grpc::Status& status) const;

  const Server server_;
  std::shared_ptr<grpc::Channel> channel_;
  std::atomic<float> progress_{0};

  std::mutex mutex_;
  std::condition_variable wake_;
  bool cancelled_ = false;
  std::weak_ptr<grpc::ClientContext> call_;
};

}  // namespace headsmith
