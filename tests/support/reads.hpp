// Reads objects of the usual kinds from a test's control plane, at a twentieth of what a run of kubectl costs.
#pragma once

#include <memory>
#include <optional>

#include <nlohmann/json.hpp>

#include "base/json.hpp"

namespace httplib {
class SSLClient;
}

namespace davit::test {

class Reads {
 public:
  // `pki` is the control plane's folder of certificates.
  Reads(int port, const std::string& pki);
  ~Reads();

  // What `kubectl get -o json` gives for KIND/NAME or KIND,KIND..., with -n and -l; null for an object that does not
  // exist. Nothing for other arguments or kinds.
  std::optional<Json> get(const std::string& arguments);

 private:
  Json get_path(const std::string& path, const std::string& selector);

  std::unique_ptr<httplib::SSLClient> client_;
};

}  // namespace davit::test
