#include "base/certificates.hpp"

#include <memory>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "base/text.hpp"

namespace davit {
namespace {

std::string id_of_key(const EVP_PKEY* key) {
  std::vector<unsigned char> bytes(static_cast<std::size_t>(std::max(i2d_PUBKEY(key, nullptr), 0)));
  unsigned char* end = bytes.data();
  if (!bytes.empty()) i2d_PUBKEY(key, &end);
  return {bytes.begin(), bytes.end()};
}

// Old certificates identify a key only by the name that it belongs to.
std::string id_of_signer(const ASN1_OCTET_STRING* id, const X509_NAME* name) {
  if (id == nullptr) return std::to_string(X509_NAME_hash_ex(name, nullptr, nullptr, nullptr));
  return {ASN1_STRING_get0_data(id), ASN1_STRING_get0_data(id) + ASN1_STRING_length(id)};
}

}  // namespace

std::vector<std::string> key_ids_in(const std::string& text) {
  if (!contains(text, "-----BEGIN ")) return {};
  // A configuration file may hold them indented.
  std::string lines;
  for (const std::string& line : split(text, '\n')) lines.append(trim(line)).append("\n");
  const auto open = [&] {
    return std::unique_ptr<BIO, decltype(&BIO_free)>(BIO_new_mem_buf(lines.data(), static_cast<int>(lines.size())),
                                                     BIO_free);
  };
  const auto no_password = [](char*, int, int, void*) { return -1; };
  std::vector<std::string> ids;
  for (const auto input = open(); X509* each = PEM_read_bio_X509(input.get(), nullptr, no_password, nullptr);) {
    ids.push_back(id_of_key(X509_get0_pubkey(each)));
    if (X509_check_ca(each) != 0)
      ids.push_back(id_of_signer(X509_get0_subject_key_id(each), X509_get_subject_name(each)));
    if (X509_self_signed(each, 1) != 1)
      ids.push_back(id_of_signer(X509_get0_authority_key_id(each), X509_get_issuer_name(each)));
    X509_free(each);
  }
  for (const auto input = open();
       EVP_PKEY* each = PEM_read_bio_PrivateKey(input.get(), nullptr, no_password, nullptr);) {
    ids.push_back(id_of_key(each));
    EVP_PKEY_free(each);
  }
  ERR_clear_error();
  return ids;
}

}  // namespace davit
