// Fetches the bytes that -f names: files, folders, standard input and URLs.
#pragma once

#include <filesystem>

#include "manifest/document.hpp"

namespace davit::source {

// Throws if it cannot be read.
std::string read_file(const std::filesystem::path& path);

// A file, a URL or standard input. Throws if it cannot be read, or is a folder.
manifest::File read_input(const std::string& input);

// The files that a shell would give for `pattern`, sorted. A relative one starts at `folder`, which is no pattern.
std::vector<std::string> files_matching(const std::filesystem::path& folder, const std::string& pattern);

// At any depth, sorted by path. A .git folder is always passed over.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder, bool with_hidden = false);

class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Only its owner can read the file.
void write_private_file(const std::string& path, std::string_view content);
// The same, and if it fails, the file that was there stays as it was.
void replace_private_file(const std::string& path, std::string_view content);

// A folder gives its .yaml, .yml and .json files, as files_in() finds them.
std::vector<manifest::File> read_inputs(const std::vector<std::string>& inputs, Diagnostics& problems);

}  // namespace davit::source
