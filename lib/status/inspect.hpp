// The present state of an app's objects.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/client.hpp"
#include "object/object.hpp"

namespace davit::status {

struct Inspected {
  ObjectId id;
  std::string state;  // ready, pending, failed, deleting, finished, missing or unknown.
  std::string detail;
  std::optional<Object> live;
  std::size_t depth = 0;  // Above 0 for what a controller made of the row before it that has one less.
};

struct InspectOptions {
  bool descendants = false;
  bool whole = false;
};

// Throws if there is no such app.
std::vector<Inspected> inspect(kube::Client& client, const AppName& app, const InspectOptions& options,
                               Diagnostics& warnings);

}  // namespace davit::status
