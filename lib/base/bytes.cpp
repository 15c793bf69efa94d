

#define ZLIB_CONST
#include "base/bytes.hpp"

#include <array>
#include <cctype>
#include <span>

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <zlib.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace davit {
namespace {

constexpr int gzip_window = MAX_WBITS + 16;

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* room_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string hex(std::span<const unsigned char> bytes) {
  std::string text((2 * bytes.size()) + 1, '\0');
  OPENSSL_buf2hexstr_ex(text.data(), text.size(), nullptr, bytes.data(), bytes.size(), '\0');
  text.pop_back();
  return lower(text);
}

}  // namespace

std::string sha256_hex(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(bytes_of(bytes), bytes.size(), digest.data());
  return hex(digest);
}

std::string md5_hex(std::string_view bytes) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  std::size_t size = 0;
  if (EVP_Q_digest(nullptr, "MD5", "-fips", bytes.data(), bytes.size(), digest.data(), &size) != 1) {
    throw Error("this system's OpenSSL has no MD5");
  }
  return hex(std::span(digest).first(size));
}

std::string random_hex(std::size_t digits) {
  std::vector<unsigned char> bytes((digits + 1) / 2);
  if (RAND_bytes(bytes.data(), static_cast<int>(bytes.size())) != 1) throw Error("the system gave no random numbers");
  return hex(bytes).substr(0, digits);
}

std::string base64_encode(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(EVP_EncodeBlock(room_in(text), bytes_of(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> base64_decode(std::string_view text) {
  std::string digits;
  for (const char c : text) {
    if (c == '-' || c == '_') {
      digits += c == '-' ? '+' : '/';
    } else if (std::isspace(static_cast<unsigned char>(c)) == 0) {
      digits += c;
    }
  }
  digits.erase(digits.find_last_not_of('=') + 1);
  if (digits.size() % 4 == 1 || digits.find('=') != std::string::npos) return std::nullopt;
  const std::size_t length = digits.size() * 3 / 4;
  digits.append((4 - (digits.size() % 4)) % 4, '=');
  std::string bytes(digits.size(), '\0');
  if (EVP_DecodeBlock(room_in(bytes), bytes_of(digits), static_cast<int>(digits.size())) < 0) return std::nullopt;
  bytes.resize(length);
  return bytes;
}

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_unreserved = std::isalnum(byte) != 0 || c == '-' || c == '_' || c == '.' || c == '~';
    encoded += is_unreserved ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string gzip(std::string_view bytes) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw Error("out of memory while compressing");
  }
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = bytes_of(bytes);
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = room_in(packed);
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::optional<std::string> gunzip(std::string_view bytes, std::size_t limit) {
  z_stream stream{};
  if (inflateInit2(&stream, gzip_window) != Z_OK) throw Error("out of memory while decompressing");
  stream.next_in = bytes_of(bytes);
  stream.avail_in = static_cast<uInt>(bytes.size());
  std::string plain;
  std::string block(std::size_t{64} * 1024, '\0');
  int status = Z_OK;
  while (status == Z_OK && plain.size() <= limit) {
    stream.next_out = room_in(block);
    stream.avail_out = static_cast<uInt>(block.size());
    status = inflate(&stream, Z_NO_FLUSH);
    plain.append(block, 0, block.size() - stream.avail_out);
  }
  inflateEnd(&stream);
  if (status != Z_STREAM_END || plain.size() > limit) return std::nullopt;
  return plain;
}

}  // namespace davit
