// A Kubernetes object, from a manifest or from the cluster. Its body is immutable and shared, so copies are cheap.
#pragma once

#include <memory>

#include "base/error.hpp"
#include "base/json.hpp"
#include "object/id.hpp"

namespace davit {

class Object {
 public:
  Object();
  // Takes the identity from the body.
  explicit Object(Json body, Location source = {});
  // An object that is known only by name.
  explicit Object(ObjectId id);
  // An object of which only the metadata was read.
  static Object partial(Json body);

  [[nodiscard]] const ObjectId& id() const { return id_; }
  [[nodiscard]] const Json& body() const { return *body_; }
  [[nodiscard]] const Location& source() const { return source_; }
  [[nodiscard]] bool is(KindName kind) const { return id_.is(kind); }

  [[nodiscard]] const std::string& api_version() const { return text_at(*body_, "apiVersion"); }
  [[nodiscard]] const std::string& uid() const { return text_at(*body_, "metadata.uid"); }
  [[nodiscard]] const std::string& resource_version() const { return text_at(*body_, "metadata.resourceVersion"); }
  [[nodiscard]] const Json& labels() const { return *labels_; }
  [[nodiscard]] const Json& annotations() const { return *annotations_; }
  [[nodiscard]] const std::string& label(std::string_view key) const { return text_of(member(labels(), key)); }
  [[nodiscard]] const std::string& annotation(std::string_view key) const {
    return text_of(member(annotations(), key));
  }
  [[nodiscard]] bool is_partial() const { return partial_; }
  [[nodiscard]] bool terminating() const { return has(*body_, "metadata.deletionTimestamp"); }

  // A problem with this object, at its place in the manifests.
  [[nodiscard]] Diagnostic problem(std::string_view message, std::string hint = {}) const;

  // Changes the body, which is copied first if another Object shares it.
  void edit(const std::function<void(Json&)>& change);

  // The body, to be edited into a new Object. It is copied only if another Object shares it.
  Json take_body() &&;

 private:
  ObjectId id_;
  std::shared_ptr<Json> body_;
  const Json* labels_;  // Labels and annotations are read often, so both point into the body.
  const Json* annotations_;
  Location source_;
  bool partial_ = false;
};

using Objects = std::vector<Object>;

std::set<ObjectId> ids_of(const Objects& objects);

// Nothing but its identity. Only for the core group.
Object bare_manifest(const ObjectId& id);

}  // namespace davit
