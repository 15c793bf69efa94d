// What a diagnosis knows of the cluster. It asks for what it lacks as it goes, and is made again once that has been
// read.
#pragma once

#include <span>

#include "base/time.hpp"
#include "kinds/names.hpp"
#include "object/api_error.hpp"
#include "object/discovery.hpp"
#include "object/object.hpp"

namespace davit::diagnosis {

struct Query {
  GroupKind kind;
  std::string ns;    // Empty for all.
  std::string name;  // Empty for a list.
  bool whole = false;
  std::string labels;
  std::string fields;

  auto operator<=>(const Query&) const = default;
};

struct Answer {
  Objects objects;
  ApiError error;
};

struct Listed {
  std::span<const Object> objects;
  bool is_known = false;  // Not so while it is unread, or if it cannot be read.
  ApiError error;
};

struct Found {
  const Object* object = nullptr;
  bool is_absent = false;  // That takes evidence.
};

class Facts {
 public:
  explicit Facts(Discovery served) : discovery(std::move(served)) {}

  // A wider list, or one of whole objects, serves as the answer where there is one.
  Listed list(const Query& query);
  Listed list(KindName kind, const std::string& ns, bool whole);
  Found find(const ObjectId& id, bool whole = false);
  // The metadata of all that is stored in a namespace or, without one, in the cluster. Events and Leases are left out.
  std::vector<const Object*> everything_in(const std::string& ns, const std::string& labels = {});
  // False if it is gone or is being deleted.
  bool takes_new_objects(const std::string& ns);

  std::set<Query> take_wanted() { return std::exchange(wanted_, {}); }
  void add(const Query& query, Answer answer);
  // What could not be read, and why.
  [[nodiscard]] Diagnostics unseen() const;

  Discovery discovery;
  Timestamp now = time_now();

 private:
  std::map<Query, Answer> answers_;
  std::set<Query> wanted_;
};

}  // namespace davit::diagnosis
