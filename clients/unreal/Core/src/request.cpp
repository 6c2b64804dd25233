#include "request.h"

#include <algorithm>
#include <fstream>
#include <locale>
#include <regex>
#include <sstream>

#include "error.h"

namespace headsmith {
namespace {

constexpr int kCoarsestLod = 3;
constexpr std::uintmax_t kMaxTextBytes = 3 << 20;

std::string Text(const char* text) { return text ? text : ""; }

std::string Trimmed(const char* raw) {
  const std::string text = Text(raw);
  const auto first = text.find_first_not_of(" \t\r\n");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::string ReadChosen(const char* path) { return Text(path).empty() ? "" : ReadText(std::filesystem::u8path(path)); }

Server ReadServer(const headsmith_server& given) {
  Server server;
  server.token = Trimmed(given.token);
  // gRPC aborts the process on a header that is not printable ASCII.
  if (!std::all_of(server.token.begin(), server.token.end(), [](char c) { return c >= '!' && c <= '~'; })) {
    throw Error(grpc::INVALID_ARGUMENT, "the token must be one word of ASCII");
  }
  server.tls_options = {ReadChosen(given.authority_path), ReadChosen(given.key_path),
                        ReadChosen(given.certificate_path)};
  if (server.tls_options.pem_private_key.empty() != server.tls_options.pem_cert_chain.empty()) {
    throw Error(grpc::INVALID_ARGUMENT, "a client certificate and its key go together");
  }
  if (given.attempts > 0) server.attempts = given.attempts;
  if (given.deadline_seconds > 0) server.deadline = std::chrono::seconds(given.deadline_seconds);

  const std::string address = Trimmed(given.address);
  std::smatch parts;
  if (!std::regex_match(address, parts, std::regex(R"((?:(https?)://)?(([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5})/?)"))) {
    throw Error(grpc::INVALID_ARGUMENT, "'" + address + "' is not a server's address: write HOST:PORT");
  }
  server.address = parts[2];
  const bool local = std::regex_match(parts[3].str(), std::regex(R"(localhost|127(\.\d+){3}|\[::1\])"));
  server.tls = parts[1].matched ? parts[1] == "https" : !(local && server.tls_options.pem_root_certs.empty());
  return server;
}

double ReadNumber(const std::string& name, const std::string& text) {
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  double number = 0;
  if (!(stream >> number) || !stream.eof()) {
    throw Error(grpc::INVALID_ARGUMENT, name + " is '" + text + "', which is not a number");
  }
  return number;
}

void SetControl(v1::Controls& controls, const std::string& name, const std::string& value) {
  if (const auto dot = name.find('.'); dot != std::string::npos) {
    const std::string group = name.substr(0, dot);
    auto* sliders = group == "features"   ? controls.mutable_features()
                    : group == "details"  ? controls.mutable_details()
                    : group == "grooming" ? controls.mutable_grooming()
                                          : nullptr;
    if (sliders) {
      (*sliders)[name.substr(dot + 1)] = ReadNumber(name, value);
      return;
    }
  }
  const auto* field = controls.GetDescriptor()->FindFieldByName(name);
  if (!field || field->type() != google::protobuf::FieldDescriptor::TYPE_STRING) {
    throw Error(grpc::INVALID_ARGUMENT, "there is no control '" + name + "'");
  }
  controls.GetReflection()->SetString(&controls, field, value);
}

}  // namespace

std::string ReadText(const std::filesystem::path& path) {
  std::error_code fault;
  const auto size = std::filesystem::file_size(path, fault);
  if (fault || size > kMaxTextBytes) {
    const std::string reason = fault ? fault.message() : "it is over " + std::to_string(kMaxTextBytes >> 20) + " MiB";
    throw Error(grpc::INVALID_ARGUMENT, "cannot read " + path.u8string() + ": " + reason);
  }
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size))) {
    throw Error(grpc::INVALID_ARGUMENT, "cannot read " + path.u8string());
  }
  const std::string byte_order_mark = "\xEF\xBB\xBF";
  return text.rfind(byte_order_mark, 0) == 0 ? text.substr(byte_order_mark.size()) : text;
}

Request ReadRequest(const headsmith_server& server, const headsmith_request& given) {
  Request request;
  request.server = ReadServer(server);
  request.who.set_base_recipe_json(ReadChosen(given.recipe_path));
  for (int index = 0; index < given.control_count; ++index) {
    SetControl(*request.who.mutable_controls(), Text(given.controls[index].name), Trimmed(given.controls[index].value));
  }

  if (given.finest_lod < 0 || given.finest_lod > given.coarsest_lod || given.coarsest_lod > kCoarsestLod) {
    throw Error(grpc::INVALID_ARGUMENT, "LODs run from 0, the finest, to " + std::to_string(kCoarsestLod));
  }
  for (int lod = given.finest_lod; lod <= given.coarsest_lod; ++lod) request.options.add_lods(lod);
  request.options.set_engine(v1::ENGINE_UNREAL);
  request.options.set_size_pixels(given.size_pixels);
  request.options.set_shapes(given.shapes == HEADSMITH_NO_SHAPES           ? v1::SHAPE_SET_NONE
                             : given.shapes == HEADSMITH_ARKIT_AND_VISEMES ? v1::SHAPE_SET_VISEMES
                                                                           : v1::SHAPE_SET_ARKIT);
  request.root = std::filesystem::u8path(Text(given.root));
  request.name = Text(given.name);
  request.replace = given.replace;
  return request;
}

}  // namespace headsmith
