// Which apps need which, from what their objects say about each other. docs/stacks.md gives the rules.
#pragma once

#include "object/discovery.hpp"
#include "object/object.hpp"

namespace davit::stack {

struct AppObjects {
  Objects objects;
  bool is_deleted = false;
};

struct Relation {
  enum class Kind : std::uint8_t {
    required,    // Without it the app cannot become ready, so a loop of these is an error.
    helpful,     // It gives way in a loop, with a warning.
    webhook,     // It gives way silently: a webhook's app may well need what it intercepts.
    order,       // It only orders the apps of one run, and gives way silently.
    controller,  // It holds only for deleting.
  };
  std::size_t app = 0;
  std::size_t needed = 0;
  Kind kind = Kind::required;
  std::string reason;  // Names both objects.

  // Whether the other has to be deployed first.
  [[nodiscard]] bool is_need() const { return kind != Kind::order && kind != Kind::controller; }
};

struct Relations {
  std::vector<Relation> all;  // One for each pair of apps and kind.
  // By app: the objects of other apps that it names or needs, each with its app.
  std::vector<std::map<ObjectId, std::pair<std::size_t, Object>>> named;
};

// The objects are in their namespaces, and `discovery` has their kinds.
Relations relations_of(const std::vector<AppObjects>& apps, const Discovery& discovery);

}  // namespace davit::stack
