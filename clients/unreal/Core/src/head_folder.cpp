#include "head_folder.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "error.h"

namespace headsmith {
namespace {

namespace fs = std::filesystem;

constexpr char kReceiptFile[] = ".headsmith-download";
constexpr char kReceiptFormat[] = "headsmith-download 1 ";

}  // namespace

HeadFolder::HeadFolder(const fs::path& root, const std::string& name) {
  if (!IsPlainName(name)) {
    throw Error(grpc::INVALID_ARGUMENT, "'" + name + "' cannot name a folder: use letters, digits, spaces, - and _");
  }
  path_ = fs::absolute(root / fs::u8path(name));
  staging_path_ = path_.parent_path() / fs::u8path("." + name + ".partial");
  displaced_path_ = staging_path_ / "old";
}

std::string HeadFolder::ReceiptTitle(const v1::GenerateHeadRequest& request) {
  std::istringstream bytes(request.SerializeAsString());
  return kReceiptFormat + Sha256(bytes);
}

bool HeadFolder::Holds(const std::string& title, bool replace) const {
  RestoreDisplaced();
  const auto receipt = Receipt();
  if (receipt.empty()) {
    if (fs::exists(path_) && !(fs::is_directory(path_) && fs::is_empty(path_))) {
      throw Error(grpc::ALREADY_EXISTS, path_.u8string() + " holds other work: choose another name");
    }
    return false;
  }
  if (receipt.front() == title) {
    return std::all_of(receipt.begin() + 1, receipt.end(), [&](const auto& name) { return fs::exists(PathOf(name)); });
  }
  if (!replace) {
    throw Error(grpc::ALREADY_EXISTS, path_.u8string() + " holds another head: choose another name, or replace it");
  }
  return false;
}

void HeadFolder::Commit(const Staging& staging, const std::string& title) const {
  const fs::path assembled = staging_path_ / "new";
  fs::remove_all(assembled);
  fs::remove_all(displaced_path_);
  fs::create_directories(assembled);
  if (fs::exists(path_)) {
    const auto replaced = Files();
    for (const auto& item : fs::directory_iterator(path_)) {
      if (!std::count(replaced.begin(), replaced.end(), item.path().filename().u8string())) {
        fs::copy(item.path(), assembled / item.path().filename(), fs::copy_options::recursive);
      }
    }
  }
  std::ofstream receipt(assembled / kReceiptFile);
  receipt << title << '\n';
  for (const auto& [name, entry] : staging.entries()) {
    fs::copy_file(staging.PathOf(entry), assembled / fs::u8path(name), fs::copy_options::overwrite_existing);
    receipt << name << '\n';
  }
  FinishWriting(receipt, assembled / kReceiptFile);

  if (fs::exists(path_)) fs::rename(path_, displaced_path_);
  try {
    fs::rename(assembled, path_);
  } catch (const fs::filesystem_error&) {
    RestoreDisplaced();
    throw;
  }
  fs::remove_all(staging_path_);
}

std::vector<std::string> HeadFolder::Files() const {
  auto lines = Receipt();
  if (!lines.empty()) lines.erase(lines.begin());
  return lines;
}

std::vector<std::string> HeadFolder::Receipt() const {
  std::vector<std::string> lines;
  std::ifstream file(path_ / kReceiptFile);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

// Undoes a replacement that stopped between its two moves.
void HeadFolder::RestoreDisplaced() const {
  if (fs::exists(displaced_path_) && !fs::exists(path_)) fs::rename(displaced_path_, path_);
}

}  // namespace headsmith
