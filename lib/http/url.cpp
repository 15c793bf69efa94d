#include "http/url.hpp"

#include <arpa/inet.h>
#include <array>
#include <memory>

#include <curl/curl.h>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace davit::http {
namespace {

// The bits of an IP address, as '0' and '1'; empty if the text is not one.
std::string bits_of(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const bool v6 = contains(host, ":");
  std::array<unsigned char, 16> bytes{};
  if (inet_pton(v6 ? AF_INET6 : AF_INET, std::string(host).c_str(), bytes.data()) != 1) return {};
  std::string bits;
  for (unsigned i = 0; i < (v6 ? 128U : 32U); ++i) bits += ((bytes.at(i / 8) >> (7 - (i % 8))) & 1U) != 0 ? '1' : '0';
  return bits;
}

bool is_exception(const Url& url, std::string entry) {
  if (entry == "*") return true;
  const std::string address = bits_of(url.host);
  if (const auto range = split(entry, '/'); range.size() == 2) {
    const std::string network = bits_of(range[0]);
    const auto length = static_cast<std::size_t>(parse_integer(range[1]).value_or(128));
    return !address.empty() && address.size() == network.size() && address.starts_with(network.substr(0, length));
  }
  if (const std::size_t colon = entry.rfind(':'); colon != std::string::npos && bits_of(entry).empty()) {
    if (entry.substr(colon + 1) != url.port) return false;
    entry.erase(colon);
  }
  if (!address.empty()) return address == bits_of(entry);
  if (entry.starts_with("*.")) entry.erase(0, 1);
  return entry.starts_with('.') ? url.host.ends_with(entry) : url.host == entry || url.host.ends_with("." + entry);
}

}  // namespace

bool Url::is_loopback() const {
  return host == "localhost" || is_exception(*this, "127.0.0.0/8") || is_exception(*this, "::1");
}

std::optional<Url> parse_url(std::string_view text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, std::string(text).c_str(), 0) != CURLUE_OK) return std::nullopt;
  const auto part = [&](CURLUPart which) -> std::string {
    char* value = nullptr;
    curl_url_get(parsed.get(), which, &value, CURLU_DEFAULT_PORT);
    const std::unique_ptr<char, decltype(&curl_free)> owner(value, curl_free);
    return value == nullptr ? "" : value;
  };
  if (!is_among(part(CURLUPART_SCHEME), {"http", "https"})) return std::nullopt;
  return Url{part(CURLUPART_SCHEME), lower(part(CURLUPART_HOST)), part(CURLUPART_PORT), part(CURLUPART_PATH)};
}

ProxySettings ProxySettings::from_environment() {
  const auto either = [](const char* name) {
    return environment(name).empty() ? environment(lower(name)) : environment(name);
  };
  return {either("HTTPS_PROXY"), either("HTTP_PROXY"), either("NO_PROXY")};
}

std::string proxy_for(const Url& url, const ProxySettings& settings) {
  if (url.is_loopback()) return {};
  for (const std::string& entry : split(settings.exceptions, ',')) {
    if (!trim(entry).empty() && is_exception(url, lower(trim(entry)))) return {};
  }
  return url.scheme == "https" ? settings.https : settings.http;
}

long usual_port_of_proxy(std::string_view proxy) {
  if (lower(proxy).starts_with("https://")) return 443;
  return lower(proxy).starts_with("socks") && contains(proxy, "://") ? 1080 : 80;
}

}  // namespace davit::http
