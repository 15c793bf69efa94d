// What Helm's functions bcrypt, encryptAES and sha256sum compute, so that a result can be checked or made again.
#pragma once

#include <optional>
#include <string>

namespace davit::chart {

// With the cost and salt of `like`, which is such a hash. So it gives `like` for the right password.
std::string bcrypt(const std::string& password, const std::string& like);

// In hex. The digest is SHA-1, SHA-256 or SHA-512, whichever has that many digits; otherwise it is empty.
std::string sha_sum(const std::string& text, std::size_t digits);

// Whether encryptAES may have given it.
bool is_like_ciphertext(const std::string& text);
// Nothing if the password is plainly wrong.
std::optional<std::string> decrypt_aes(const std::string& password, const std::string& ciphertext);
// With the initialization vector of the ciphertext `like`.
std::string encrypt_aes(const std::string& password, const std::string& text, const std::string& like);

}  // namespace davit::chart
