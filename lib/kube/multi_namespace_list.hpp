// Reads a kind that an app has in many namespaces: with one list of the whole cluster where that is allowed, and costs
// less than a request in each namespace.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "kube/requests.hpp"

namespace davit::kube {

struct MultiNamespaceList {
  ApiResource resource;
  std::set<std::string> namespaces;
  std::size_t objects = 0;  // How many of the app's there are, if that is known.
};

// Whether to read the whole cluster. With few namespaces it says no at once; otherwise it asks the server for a count.
void weigh_spread(Client& client, const MultiNamespaceList& spread, std::function<void(bool)> done);

// By namespace, with an entry for each that was asked for.
using Listings = std::map<std::string, Listing>;

// From one list of the whole cluster; nothing, if that is not worth it or fails.
void list_at_once(Client& client, const MultiNamespaceList& spread, Detail detail,
                  std::function<void(std::optional<Listings>)> done);

// At once, or else namespace by namespace.
void list_spread(Client& client, const MultiNamespaceList& spread, Detail detail, std::function<void(Listings)> done);

}  // namespace davit::kube
