// Lists a kind with one request for the whole cluster where that is allowed and worth it, else namespace by namespace.
#pragma once

#include "kube/requests.hpp"

namespace davit::kube {

struct MultiNamespaceList {
  Collection collection;  // Without a namespace.
  std::set<std::string> namespaces;
  bool everywhere = false;  // The objects of all other namespaces are wanted too, if they can be had.
  std::size_t objects = 0;  // How many of the app's there are, if that is known.
  // Counting takes a round trip of its own, which fewer requests than this do not make up for.
  std::size_t many_namespaces = 10;
};

struct MultiListing {
  Objects objects;
  ApiError cluster_wide;                     // Why the whole cluster could not be listed.
  std::map<std::string, ApiError> unlisted;  // By namespace; "" if there was none to try instead.
};

void list_across(Client& client, const MultiNamespaceList& request, const std::function<void(MultiListing)>& done);

// Whether to read the whole cluster. With few namespaces it says no at once; otherwise it asks the server for a count.
void is_cheaper_at_once(Client& client, const MultiNamespaceList& request, const std::function<void(bool)>& done);

}  // namespace davit::kube
