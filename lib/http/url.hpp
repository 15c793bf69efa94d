// URLs, and the choice of a proxy for one.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace davit::http {

struct Url {
  std::string scheme;
  std::string host;  // An IPv6 address keeps its brackets.
  std::string port;
  std::string path;

  [[nodiscard]] bool is_loopback() const;
};

// Nothing unless it is http or https. A user name, password and query are dropped.
std::optional<Url> parse_url(std::string_view text);

struct ProxySettings {
  std::string https;
  std::string http;
  std::string exceptions;

  static ProxySettings from_environment();
};

// The proxy that kubectl would use; empty for none. curl's own rules differ, so they are never left to it.
std::string proxy_for(const Url& url, const ProxySettings& settings);

// The port that kubectl takes for a proxy whose address names none.
long usual_port_of_proxy(std::string_view proxy);

}  // namespace davit::http
