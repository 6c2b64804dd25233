#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "headsmith/v1/head_service.pb.h"

namespace headsmith {

// Whether a name may become part of a path, on any platform that the project is opened on.
bool IsPlainName(const std::string& name);

std::string Sha256(std::istream& content);

// A download in progress. Each file is kept under its hash, so that any later attempt can go on with it.
class Staging {
 public:
  explicit Staging(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // What earlier attempts left, for the server to skip.
  google::protobuf::RepeatedPtrField<v1::HeldFile> Held() const;

  void Begin(const v1::FileManifest& manifest);
  void Write(const v1::FileChunk& chunk);
  float Progress() const;

  // Checks every hash. A file that fails is dropped, so that the next attempt fetches it anew.
  void Verify() const;

  const std::map<std::string, v1::FileEntry>& entries() const { return entries_; }
  std::filesystem::path PathOf(const v1::FileEntry& entry) const { return folder_ / entry.sha256(); }

 private:
  std::filesystem::path folder_;
  std::map<std::string, v1::FileEntry> entries_;
  std::map<std::string, std::int64_t> held_bytes_;
};

// Closes a file, and throws if any of the writing failed.
void FinishWriting(std::ofstream& file, const std::filesystem::path& path);

}  // namespace headsmith
