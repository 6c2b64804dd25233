// The caller's request, copied out of the C interface and into the API's messages.
#pragma once

#include <filesystem>
#include <string>

#include "client.h"
#include "headsmith/v1/head_service.pb.h"
#include "headsmith_client.h"

namespace headsmith {

struct Request {
  Server server;
  v1::ResolveRecipeRequest who;
  v1::HeadOptions options;
  std::filesystem::path root;
  std::string name;
  bool replace = false;
};

Request ReadRequest(const headsmith_server& server, const headsmith_request& request);

// The content of a file that a user chose, such as a recipe or a certificate.
std::string ReadText(const std::filesystem::path& path);

}  // namespace headsmith
