#include "staging.h"

#include <openssl/evp.h>

#include <algorithm>
#include <cerrno>
#include <iomanip>
#include <memory>
#include <regex>
#include <sstream>
#include <vector>

#include "error.h"

namespace headsmith {
namespace {

constexpr std::int64_t kMaxHeadBytes = std::int64_t{2} << 30;
constexpr std::size_t kMaxNameBytes = 200;
constexpr std::size_t kBlockBytes = 1 << 16;

bool IsSha256(const std::string& text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace

bool IsPlainName(const std::string& name) {
  const auto forbidden = [](unsigned char c) {
    return c < ' ' || std::string_view("<>:\"/\\|?*").find(c) != std::string::npos;
  };
  return !name.empty() && name.size() <= kMaxNameBytes && name.front() != '.' && name.back() != '.' &&
         name.back() != ' ' && std::none_of(name.begin(), name.end(), forbidden) &&
         !std::regex_search(name, std::regex(R"(^(con|prn|aux|nul|com\d|lpt\d)(\.|$))", std::regex::icase));
}

std::string Sha256(std::istream& content) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit_ex(state.get(), EVP_sha256(), nullptr);
  for (std::vector<char> block(kBlockBytes); content.read(block.data(), kBlockBytes).gcount() > 0;) {
    EVP_DigestUpdate(state.get(), block.data(), static_cast<std::size_t>(content.gcount()));
  }
  unsigned char digest[32] = {};
  EVP_DigestFinal_ex(state.get(), digest, nullptr);
  std::ostringstream hex;
  for (const int byte : digest) hex << std::hex << std::setfill('0') << std::setw(2) << byte;
  return hex.str();
}

void FinishWriting(std::ofstream& file, const std::filesystem::path& path) {
  file.close();
  if (!file) throw std::filesystem::filesystem_error("write", path, std::error_code(errno, std::generic_category()));
}

google::protobuf::RepeatedPtrField<v1::HeldFile> Staging::Held() const {
  google::protobuf::RepeatedPtrField<v1::HeldFile> held;
  if (!std::filesystem::is_directory(folder_)) return held;
  for (const auto& file : std::filesystem::directory_iterator(folder_)) {
    if (const auto name = file.path().filename().u8string(); IsSha256(name) && file.file_size() > 0) {
      auto& part = *held.Add();
      part.set_sha256(name);
      part.set_held_bytes(static_cast<std::int64_t>(file.file_size()));
    }
  }
  return held;
}

void Staging::Begin(const v1::FileManifest& manifest) {
  std::int64_t total_bytes = 0;
  for (const auto& entry : manifest.files()) {
    if (!IsPlainName(entry.name()) || !IsSha256(entry.sha256()) || !entries_.emplace(entry.name(), entry).second) {
      throw Error(grpc::INTERNAL, "the server listed an unsafe file: '" + entry.name() + "'");
    }
    if (entry.size_bytes() < 0 || entry.size_bytes() > kMaxHeadBytes - total_bytes) {
      throw Error(grpc::INTERNAL, "the server listed over " + std::to_string(kMaxHeadBytes >> 30) + " GiB");
    }
    total_bytes += entry.size_bytes();
  }

  std::filesystem::create_directories(folder_);
  for (const auto& [name, entry] : entries_) {
    std::ofstream file(PathOf(entry), std::ios::binary | std::ios::app);
    FinishWriting(file, PathOf(entry));
    held_bytes_[entry.sha256()] = static_cast<std::int64_t>(std::filesystem::file_size(PathOf(entry)));
  }
  for (const auto& part : Held()) {
    if (!held_bytes_.count(part.sha256())) std::filesystem::remove(folder_ / part.sha256());
  }
}

void Staging::Write(const v1::FileChunk& chunk) {
  const auto found = entries_.find(chunk.name());
  const auto start = chunk.offset_bytes();
  const auto length = static_cast<std::int64_t>(chunk.data().size());
  // Two files with the same content share one hash, so a chunk may repeat bytes that are already held.
  if (found == entries_.end() || start < 0 || start > held_bytes_.at(found->second.sha256()) ||
      start + length > found->second.size_bytes()) {
    throw Error(grpc::INTERNAL, "the server sent a stray chunk of '" + chunk.name() + "'");
  }
  const auto path = PathOf(found->second);
  std::ofstream file(path, std::ios::binary | std::ios::in);  // `in` keeps what the file holds.
  file.seekp(start).write(chunk.data().data(), length);
  FinishWriting(file, path);
  auto& held = held_bytes_.at(found->second.sha256());
  held = std::max(held, start + length);
}

float Staging::Progress() const {
  std::int64_t held = 0, total = 0;
  for (const auto& [name, entry] : entries_) {
    held += held_bytes_.at(entry.sha256());
    total += entry.size_bytes();
  }
  return static_cast<float>(held) / static_cast<float>(std::max<std::int64_t>(total, 1));
}

void Staging::Verify() const {
  if (entries_.empty()) throw Error(grpc::INTERNAL, "the server sent no files");
  std::string damaged;
  for (const auto& [name, entry] : entries_) {
    std::ifstream file(PathOf(entry), std::ios::binary);
    if (Sha256(file) != entry.sha256()) {
      file.close();
      std::filesystem::remove(PathOf(entry));
      damaged = name;
    }
  }
  if (!damaged.empty()) throw Error(grpc::DATA_LOSS, damaged + " does not match its hash");
}

}  // namespace headsmith
