#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "staging.h"

namespace headsmith {

// The folder of one head, which appears whole or not at all. A hidden receipt in it names the request and the files,
// which tells a finished download from another head, and both from a user's own work.
class HeadFolder {
 public:
  HeadFolder(const std::filesystem::path& root, const std::string& name);

  static std::string ReceiptTitle(const v1::GenerateHeadRequest& request);

  // Whether this head is already here. Refuses a folder that holds something else.
  bool Holds(const std::string& title, bool replace) const;

  // Moves a verified download into place. What a user added to the folder stays.
  void Commit(const Staging& staging, const std::string& title) const;

  // The names of the head's files, sorted.
  std::vector<std::string> Files() const;

  std::filesystem::path PathOf(const std::string& name) const { return path_ / std::filesystem::u8path(name); }
  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& staging_path() const { return staging_path_; }

 private:
  std::vector<std::string> Receipt() const;
  void RestoreDisplaced() const;

  std::filesystem::path path_;
  std::filesystem::path staging_path_;
  std::filesystem::path displaced_path_;
};

}  // namespace headsmith
