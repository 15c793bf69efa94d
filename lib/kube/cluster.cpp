#include "kube/cluster.hpp"

#include <openssl/pem.h>
#include <openssl/x509.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "http/url.hpp"
#include "kube/api_errors.hpp"
#include "source/files.hpp"

namespace davit::kube {
namespace {

std::string header(const std::string& name, const std::string& value) {
  if (value.find_first_of("\r\n") != std::string::npos) {
    throw Error("the value for the header " + name + " holds a line break");
  }
  return name + ": " + value;
}

// The common name is the user, and each organisation a group.
std::optional<rbac::Principal> subject_of(const std::string& pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                                        BIO_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr), X509_free);
  if (!certificate) return std::nullopt;
  rbac::Principal principal;
  const X509_NAME* name = X509_get_subject_name(certificate.get());
  for (int i = 0; i < X509_NAME_entry_count(name); ++i) {
    const X509_NAME_ENTRY* entry = X509_NAME_get_entry(name, i);
    const ASN1_STRING* data = X509_NAME_ENTRY_get_data(entry);
    const std::string value(ASN1_STRING_get0_data(data), ASN1_STRING_get0_data(data) + ASN1_STRING_length(data));
    const int part = OBJ_obj2nid(X509_NAME_ENTRY_get_object(entry));
    if (part == NID_commonName) principal.user = value;
    if (part == NID_organizationName) principal.groups.push_back(value);
  }
  return principal;
}

}  // namespace

Cluster::Cluster(Config config) : config_(std::move(config)) {
  auto url = http::parse_url(config_.server);
  if (!url) throw Error("the cluster's server is not a valid URL: " + config_.server);
  http::Route route{.ca_pem = config_.ca_pem,
                    .certificate_pem = config_.certificate_pem,
                    .key_pem = config_.key_pem,
                    .insecure = config_.insecure};
  route.proxy =
      config_.proxy_url.empty() ? http::proxy_for(*url, http::ProxySettings::from_environment()) : config_.proxy_url;
  // Go lets a SOCKS proxy resolve names, which curl spells differently.
  route.proxy = replace_all(route.proxy, "socks5://", "socks5h://");
  secure_ = url->scheme == "https";
  if (secure_ && !config_.tls_server_name.empty()) {
    // The URL gives the name for TLS. The address and the Host header stay the server's.
    route.connect_to = url->host + ":" + url->port;
    host_header_ = header("Host", url->port == "443" ? url->host : route.connect_to);
    url->host = config_.tls_server_name;
  }
  base_url_ =
      url->scheme + "://" + url->host + ":" + url->port + url->path.substr(0, url->path.find_last_not_of('/') + 1);
  route_ = std::make_shared<const http::Route>(std::move(route));
  credential_.token = config_.token;
}

bool Cluster::uses_plugin() const {
  return config_.exec && config_.certificate_pem.empty() && config_.token.empty() && config_.token_file.empty() &&
         config_.basic_auth.empty();
}

void Cluster::refresh() {
  if (fresh_ && (!credential_.expires || time_now() < *credential_.expires)) return;
  if (!config_.token_file.empty()) {
    // A projected token is rotated in place.
    credential_ = {.token = std::string(trim(source::read_file(config_.token_file))),
                   .expires = time_now() + std::chrono::minutes(1)};
  } else if (config_.exec && uses_plugin()) {
    credential_ = run_plugin(*config_.exec);
    // With a clock that runs ahead, the plugin would be run for every request.
    if (credential_.expires) credential_.expires = std::max(*credential_.expires, time_now() + std::chrono::seconds(1));
    http::Route route = *route_;
    route.certificate_pem = credential_.certificate_pem;
    route.key_pem = credential_.key_pem;
    route_ = std::make_shared<const http::Route>(std::move(route));
  }
  fresh_ = true;
  ++generation_;
}

http::Request Cluster::request_to(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  http::Request request{.url = base_url_ + path};
  if (!host_header_.empty()) request.headers.push_back(host_header_);
  if (secure_) {
    refresh();
    if (!credential_.token.empty()) {
      request.headers.push_back(header("Authorization", "Bearer " + credential_.token));
    } else if (!config_.basic_auth.empty()) {
      request.headers.push_back(header("Authorization", "Basic " + base64_encode(config_.basic_auth)));
    }
  }
  const Impersonation& as = config_.as;
  if (!as.user.empty()) request.headers.push_back(header("Impersonate-User", as.user));
  if (!as.uid.empty()) request.headers.push_back(header("Impersonate-Uid", as.uid));
  for (const std::string& group : as.groups) request.headers.push_back(header("Impersonate-Group", group));
  for (const auto& [key, value] : as.extra) {
    request.headers.push_back(header("Impersonate-Extra-" + percent_encode(key), value));
  }
  request.route = route_;
  return request;
}

bool Cluster::refused(int generation) {
  const std::scoped_lock lock(mutex_);
  if (generation == generation_) fresh_ = false;
  return uses_plugin() || !config_.token_file.empty();
}

std::optional<rbac::Principal> Cluster::identity_in_credentials() const {
  const std::scoped_lock lock(mutex_);
  if (!config_.as.user.empty()) {
    const auto account = rbac::account_of(config_.as.user);
    return account && config_.as.groups.empty() ? rbac::principal_of(*account)
                                                : rbac::Principal{config_.as.user, config_.as.groups};
  }
  if (!route_->certificate_pem.empty()) return subject_of(route_->certificate_pem);
  const std::vector<std::string> parts = split(credential_.token, '.');
  if (parts.size() != 3) return std::nullopt;
  const Json claims = parse_json(base64_decode(parts[1]).value_or("")).value_or(Json());
  const auto account = rbac::account_of(text_at(claims, "sub"));
  if (!account) return std::nullopt;
  return rbac::principal_of(*account);
}

bool Cluster::has_room() const {
  const std::scoped_lock lock(mutex_);
  return in_flight_ < limiter_.size();
}

void Cluster::count_answered(const http::Response& response) {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  response.status == 429 ? limiter_.throttled(now, pause_asked(response.header("retry-after")), in_flight_)
                         : limiter_.answered(now);
  --in_flight_;
}

}  // namespace davit::kube
