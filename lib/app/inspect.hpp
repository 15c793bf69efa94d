// The present state of an app's objects.
#pragma once

#include <string>
#include <vector>

#include "kube/client.hpp"
#include "object/object.hpp"

namespace davit::app {

struct Inspected {
  ObjectId id;
  std::string state;  // ready, pending, failed, deleting, finished, missing or unknown.
  std::string detail;
  std::string created;
};

// Throws if there is no such app.
std::vector<Inspected> inspect(kube::Client& client, const AppName& app);

}  // namespace davit::app
