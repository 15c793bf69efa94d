#include "object/object.hpp"

namespace davit {

Object::Object() : Object(ObjectId{}) {}

Object::Object(Json body, Location source)
    : id_{group_of(text_at(body, "apiVersion")), text_at(body, "kind"), text_at(body, "metadata.namespace"),
          text_at(body, "metadata.name")},
      body_(std::make_shared<Json>(std::move(body))),
      labels_(&at(*body_, "metadata.labels")),
      annotations_(&at(*body_, "metadata.annotations")),
      source_(std::move(source)) {}

Object::Object(ObjectId id) : id_(std::move(id)) {
  static const auto nothing = std::make_shared<Json>();
  body_ = nothing;
  labels_ = annotations_ = nothing.get();
}

Object Object::partial(Json body) {
  Object object(std::move(body));
  object.partial_ = true;
  return object;
}

Diagnostic Object::problem(std::string_view message, std::string hint) const {
  // A file and line identify the object; without them its namespace has to.
  const std::string name = source_.file.empty() ? id_.str() : id_.str(id_.ns);
  return {name + ": " + std::string(message), source_, std::move(hint)};
}

Json Object::take_body() && {
  if (body_.use_count() == 1) return std::move(*body_);
  return *body_;
}

void Object::edit(const std::function<void(Json&)>& change) {
  Location source = source_;
  Json body = std::move(*this).take_body();
  change(body);
  *this = Object(std::move(body), std::move(source));
}

std::set<ObjectId> ids_of(const Objects& objects) {
  std::set<ObjectId> ids;
  for (const Object& object : objects) ids.insert(object.id());
  return ids;
}

Object bare_manifest(const ObjectId& id) {
  Json body = {{"apiVersion", "v1"}, {"kind", id.kind}, {"metadata", {{"name", id.name}}}};
  if (!id.ns.empty()) body["metadata"]["namespace"] = id.ns;
  return Object(std::move(body));
}

}  // namespace davit
