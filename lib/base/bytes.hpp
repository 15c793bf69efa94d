// Digests, encodings and compression of byte strings.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace davit {

std::string sha256_hex(std::string_view bytes);
// Only for names that other tools derive with it.
std::string md5_hex(std::string_view bytes);
std::string random_hex(std::size_t digits);

std::string base64_encode(std::string_view bytes);
// Accepts the URL alphabet, white space and missing padding.
std::optional<std::string> base64_decode(std::string_view text);

// For one segment of a URL's path or one value of its query.
std::string percent_encode(std::string_view text);

std::string gzip(std::string_view bytes);
// Nothing when the input is damaged, or would grow past `limit` bytes.
std::optional<std::string> gunzip(std::string_view bytes, std::size_t limit);

}  // namespace davit
