// Fetches the bytes that -f names: files, folders, standard input and URLs.
#pragma once

#include <filesystem>

#include "manifest/document.hpp"

namespace davit::source {

// Throws if it cannot be read.
std::string read_file(const std::filesystem::path& path);

// Only its owner can read the file.
void write_private_file(const std::string& path, std::string_view content);
// The same, and if it fails, the file that was there stays as it was.
void replace_private_file(const std::string& path, std::string_view content);

// A folder gives its .yaml, .yml and .json files at any depth, sorted by path. Hidden entries are passed over.
std::vector<manifest::File> read_inputs(const std::vector<std::string>& inputs, Diagnostics& problems);

}  // namespace davit::source
