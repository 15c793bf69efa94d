#include "chart/template_functions.hpp"

#include <crypt.h>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include <fmt/format.h>
#include <openssl/evp.h>

#include "base/bytes.hpp"

namespace davit::chart {
namespace {

constexpr std::size_t aes_block = 16;

// AES-256 in CBC mode, whose key is the password filled up with zeros.
std::optional<std::string> run_aes(std::string password, const std::string& vector, const std::string& input,
                                   bool encrypts) {
  const auto bytes = [](const std::string& text) { return reinterpret_cast<const unsigned char*>(text.data()); };
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context(EVP_CIPHER_CTX_new(),
                                                                                EVP_CIPHER_CTX_free);
  password.resize(2 * aes_block);
  std::vector<unsigned char> output(input.size() + aes_block);
  int size = 0;
  int rest = 0;
  if (EVP_CipherInit(context.get(), EVP_aes_256_cbc(), bytes(password), bytes(vector), encrypts ? 1 : 0) != 1 ||
      EVP_CipherUpdate(context.get(), output.data(), &size, bytes(input), static_cast<int>(input.size())) != 1 ||
      EVP_CipherFinal(context.get(), output.data() + size, &rest) != 1)
    return std::nullopt;
  return std::string(output.begin(), output.begin() + size + rest);
}

}  // namespace

std::string bcrypt(const std::string& password, const std::string& like) {
  const auto data = std::make_unique<crypt_data>();
  const char* hash = crypt_r(password.c_str(), like.c_str(), data.get());
  return hash == nullptr ? "" : hash;
}

std::string sha_sum(const std::string& text, std::size_t digits) {
  static const std::map<std::size_t, const char*> names{{40, "SHA1"}, {64, "SHA256"}, {128, "SHA512"}};
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  std::size_t size = 0;
  if (names.contains(digits))
    EVP_Q_digest(nullptr, names.at(digits), nullptr, text.data(), text.size(), digest.data(), &size);
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(size), ""));
}

bool is_like_ciphertext(const std::string& text) {
  const std::string bytes = base64_decode(text).value_or("");
  return bytes.size() > aes_block && bytes.size() % aes_block == 0 && base64_encode(bytes) == text;
}

std::optional<std::string> decrypt_aes(const std::string& password, const std::string& ciphertext) {
  const std::string bytes = base64_decode(ciphertext).value_or("");
  return is_like_ciphertext(ciphertext) ? run_aes(password, bytes, bytes.substr(aes_block), false) : std::nullopt;
}

std::string encrypt_aes(const std::string& password, const std::string& text, const std::string& like) {
  const std::string vector = base64_decode(like).value_or("").substr(0, aes_block);
  return base64_encode(vector + run_aes(password, vector, text, true).value_or(""));
}

}  // namespace davit::chart
