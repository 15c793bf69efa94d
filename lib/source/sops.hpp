// Documents that SOPS has encrypted. Their plain text stays in memory.
#pragma once

#include "base/time.hpp"
#include "manifest/objects.hpp"

namespace davit::source {

// The MAC of a file no longer holds once a renderer has changed its documents. Each value is still authenticated.
enum class Origin : std::uint8_t { file, renderer };

// Decrypts in place all that the cluster is not to. Returns, by position, the kinds::field_tree() of what was
// encrypted.
std::map<std::size_t, Json> decrypt(std::vector<manifest::Document>& documents, const std::string& file, Origin origin,
                                    Duration timeout);

// The bytes of `sops --decrypt`, in the format that the file's name gives. Nothing if SOPS has not encrypted the file.
std::optional<std::string> decrypted_file(const manifest::File& file, Duration timeout);

// The path of a value that is davit's own mask; empty if there is none.
std::string masked_field_in(const Json& value);

// As manifest::objects_in(), with what was encrypted marked as secret. What is still encrypted is a problem. Objects of
// a renderer have no lines, since those would be lines of no file.
manifest::Loaded decrypted_objects_in(std::vector<manifest::File> files, Origin origin, Duration timeout);

}  // namespace davit::source
