#include "http/url.hpp"

#include <doctest/doctest.h>

namespace davit::http {
namespace {

bool is_proxied(const std::string& url, const std::string& exceptions) {
  return !proxy_for(parse_url(url).value_or(Url{}), {"proxy", "", exceptions}).empty();
}

TEST_CASE("proxies are chosen as kubectl chooses them") {
  for (const char* loopback : {"https://localhost", "https://127.9.0.1:6443", "https://[::1]:6443"}) {
    CHECK_FALSE(is_proxied(loopback, ""));
  }
  for (const char* exceptions :
       {"*", "a, *", "example.test", ".example.test", "*.example.test", "API.example.test:6443"}) {
    CHECK_FALSE(is_proxied("https://api.example.test:6443/prefix", exceptions));
  }
  for (const char* exceptions : {"", "ample.test", ".api.example.test", "example.test:443"}) {
    CHECK(is_proxied("https://api.example.test:6443", exceptions));
  }
  CHECK_FALSE(is_proxied("https://192.0.2.200", "192.0.2.128/25"));
  CHECK(is_proxied("https://192.0.2.100", "192.0.2.128/25"));
  CHECK_FALSE(is_proxied("https://[2001:db8::1]", "2001:db8::/32"));
  CHECK_FALSE(is_proxied("http://api.example.test", ""));
}

TEST_CASE("a proxy without a port has that of its scheme") {
  CHECK(usual_port_of_proxy("proxy.test") == 80);
  CHECK(usual_port_of_proxy("http://proxy.test") == 80);
  CHECK(usual_port_of_proxy("https://proxy.test") == 443);
  CHECK(usual_port_of_proxy("socks5h://proxy.test") == 1080);
}

}  // namespace
}  // namespace davit::http
