#include "http/url.hpp"

#include <arpa/inet.h>
#include <array>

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
  const std::size_t scheme_end = text.find("://");
  Url url{.scheme = lower(text.substr(0, scheme_end))};
  if (scheme_end == std::string_view::npos || !is_among(url.scheme, {"http", "https"})) return std::nullopt;
  text.remove_prefix(scheme_end + 3);
  std::string_view authority = text.substr(0, text.find_first_of("/?#"));
  url.path = text.substr(authority.size());
  authority.remove_prefix(authority.rfind('@') + 1);
  const std::size_t colon = authority.ends_with(']') ? std::string_view::npos : authority.rfind(':');
  url.host = lower(authority.substr(0, colon));
  url.port = url.scheme == "https" ? "443" : "80";
  if (colon != std::string_view::npos) url.port = authority.substr(colon + 1);
  if (url.host.empty() || !parse_integer(url.port)) return std::nullopt;
  return url;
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

}  // namespace davit::http
