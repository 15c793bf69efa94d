#include "chart/certificates.hpp"

#include <memory>

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

namespace davit::chart {
namespace {

template <class Value>
std::string der_of(const Value* value, int (*encode)(const Value*, unsigned char**)) {
  unsigned char* bytes = nullptr;
  const int size = encode(value, &bytes);
  std::string der(bytes, bytes + std::max(size, 0));
  OPENSSL_free(bytes);
  return der;
}

// Old certificates identify a key only by the name that it belongs to.
std::string id_of_signer(const ASN1_OCTET_STRING* id, const X509_NAME* name) {
  return id != nullptr ? der_of(id, i2d_ASN1_OCTET_STRING) : der_of(name, i2d_X509_NAME);
}

Timestamp time_of(const ASN1_TIME* time) {
  std::tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  return Timestamp(std::chrono::seconds(timegm(&parts)));
}

Pem of_key(const EVP_PKEY* key) {
  return {{fmt::format("{} {}", EVP_PKEY_get_base_id(key), EVP_PKEY_get_bits(key))}, {der_of(key, i2d_PUBKEY)}};
}

Pem of_certificate(X509* certificate) {
  Pem pem = of_key(X509_get0_pubkey(certificate));
  const Timestamp end = time_of(X509_get0_notAfter(certificate));
  const std::chrono::seconds lifetime = end - time_of(X509_get0_notBefore(certificate));
  pem.renew_at = end - std::min<std::chrono::seconds>(std::chrono::days(30), lifetime / 3);
  pem.properties.insert(pem.properties.end(),
                        {pem.key_ids.front(), der_of(X509_get_subject_name(certificate), i2d_X509_NAME),
                         der_of(X509_get_issuer_name(certificate), i2d_X509_NAME),
                         std::to_string(std::chrono::round<std::chrono::hours>(lifetime).count())});
  for (int index = 0; index < X509_get_ext_count(certificate); ++index)
    pem.properties.push_back(der_of(X509_get_ext(certificate, index), i2d_X509_EXTENSION));
  if (X509_check_ca(certificate) != 0)
    pem.key_ids.push_back(id_of_signer(X509_get0_subject_key_id(certificate), X509_get_subject_name(certificate)));
  if (X509_self_signed(certificate, 1) != 1)
    pem.key_ids.push_back(id_of_signer(X509_get0_authority_key_id(certificate), X509_get_issuer_name(certificate)));
  return pem;
}

}  // namespace

Pem read_pem(const std::string& block) {
  const auto read = [&](auto* parse, auto* free) {
    const std::unique_ptr<BIO, decltype(&BIO_free)> input(BIO_new_mem_buf(block.data(), static_cast<int>(block.size())),
                                                          BIO_free);
    auto* value = parse(input.get(), nullptr, [](char*, int, int, void*) { return -1; }, nullptr);
    ERR_clear_error();
    return std::shared_ptr<std::remove_pointer_t<decltype(value)>>(value, free);
  };
  if (const auto certificate = read(PEM_read_bio_X509, X509_free)) return of_certificate(certificate.get());
  const auto key = read(PEM_read_bio_PrivateKey, EVP_PKEY_free);
  return key ? of_key(key.get()) : Pem();
}

}  // namespace davit::chart
