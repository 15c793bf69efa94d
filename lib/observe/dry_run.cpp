#include "observe/dry_run.hpp"

#include "base/text.hpp"
#include "kinds/normalize.hpp"
#include "kube/api_errors.hpp"
#include "kube/requests.hpp"
#include "schema/shape.hpp"

namespace davit::observe {
namespace {

using kube::Detail;
using plan::UpdateStrategy;

// Taking fields over and applying are two writes, which no dry run can follow. Their result is worked out locally, and
// the server is asked what it would make of that.
kube::Request as_predicted(const plan::PlannedObject& planned, const Object& live) {
  Json operations = Json::array();
  for (const Json& operation : Json::diff(live.body(), planned.predicted(live).body())) {
    if (!text_at(operation, "path").starts_with("/metadata/managedFields")) operations.push_back(operation);
  }
  return kube::as_dry_run(kube::json_patch(planned.resource, planned.id(), operations, Detail::whole));
}

// The server validates and admits a create before it finds that the old object has its name, address or quota.
void try_as_new(kube::Batch& batch, const ApiResource& resource, const Json& body, const kube::OnReply& done) {
  kube::Request request = kube::as_dry_run(kube::create(resource, text_at(body, "metadata.namespace"), body));
  request.passes_on_warnings = false;
  batch.send(std::move(request), [done](kube::Reply reply) {
    kube::throw_if_fatal(reply.error);
    if (kube::is_held_by_existing(reply.error)) reply.error = {};
    done(std::move(reply));
  });
}

// A manifest that is sound by itself can clash with what someone else has added to the object.
void try_without_others_fields(kube::Batch& batch, const plan::PlannedObject& planned, const Object& live,
                               plan::DryRun& result) {
  for (const auto& added : added_by_others(planned.taken_over(live), planned.object)) {
    plan::PlannedObject without = planned;
    if (planned.is_hand_edit_by(added.first)) {
      without.takeover.kubectl = FromKubectl::hand_edits;
    } else {
      without.takeover.managers.push_back(added.first);
    }
    batch.send(as_predicted(without, live), [&result, added](const kube::Reply& reply) {
      if (!reply.error) result.in_the_way.insert(added);
    });
  }
}

// A replacement must not delete the old object unless the new one can be made.
void try_replacement(kube::Batch& batch, const plan::PlannedObject& planned, const Object& live, plan::DryRun& result) {
  const UpdateStrategy strategy = planned.policy.update;
  const bool is_refused = !result.error.fields.empty() && !kube::is_address_taken(result.error);
  const bool always = strategy == UpdateStrategy::replace && (!result.error || result.error.is(Reason::not_admitted));
  if (!is_refused && !always) return;
  try_as_new(batch, planned.resource, planned.body(nullptr),
             [&batch, &planned, &live, &result, strategy](const kube::Reply& as_new) {
               if (as_new.error && strategy != UpdateStrategy::update) {
                 result.replacement_error = as_new.error;
               } else if (result.error && (!as_new.error || as_new.error.is(Reason::denied))) {
                 if (!as_new.error) result.error.reason = Reason::immutable;
                 const bool was_accepted = !result.applied.uid().empty();
                 if (strategy == UpdateStrategy::update && !was_accepted)
                   try_without_others_fields(batch, planned, live, result);
               }
             });
}

ApiError refusal_of(FieldErrors fields) {
  return {Reason::invalid, join(mapped(fields, &FieldError::message), "; "), "", std::move(fields)};
}

void take_update(kube::Batch& batch, const plan::PlannedObject& planned, const Object& live, kube::Reply reply,
                 plan::DryRun& result) {
  result.error = reply.error;
  if (!reply.error) {
    result.applied = kube::object_from(std::move(reply.body), planned.resource, Detail::whole);
    const FieldErrors ignored = kinds::ignored_changes(planned.object, planned.taken_over(live), result.applied);
    if (!ignored.empty()) result.error = refusal_of(ignored);
  }
  try_replacement(batch, planned, live, result);
}

// A write before the apply can clear what is in its way: a defaulted rollingUpdate, and the remnants of a dropped part.
void try_in_two_writes(kube::Batch& batch, const plan::PlannedObject& planned, const Object& live, ApiError error,
                       plan::DryRun& result) {
  if (!kinds::patch_before_apply(planned.object, live).is_null()) {
    error = refusal_of(
        filtered(error.fields, [](const FieldError& each) { return !each.field.ends_with("trategy.rollingUpdate"); }));
  }
  const Json remnants =
      error.fields.empty() ? Json::object() : remnants_of_dropped(planned.taken_over(live), planned.object);
  // A prediction does not see a key leave these, which are owned whole.
  const auto is_immutable = [](const FieldError& each) { return is_among(each.field, {"spec", "spec.selector"}); };
  if ((!error.fields.empty() && remnants.empty()) || std::ranges::any_of(error.fields, is_immutable)) {
    take_update(batch, planned, live, {.error = error}, result);
    return;
  }
  plan::PlannedObject cleared = planned;
  if (!remnants.empty()) cleared.takeover.former.update(remnants, /*merge_objects=*/true);
  batch.send(as_predicted(cleared, live), [&batch, &planned, &live, error, remnants, &result](kube::Reply reply) {
    kube::throw_if_fatal(reply.error);
    if (reply.error && !error.fields.empty()) reply.error = error;
    if (!reply.error) result.remnants = remnants;
    take_update(batch, planned, live, std::move(reply), result);
  });
}

void dry_run_update(kube::Batch& batch, const plan::PlannedObject& planned, const Object& live, bool predicts,
                    plan::DryRun& result) {
  kube::Request request =
      predicts ? as_predicted(planned, live)
               : kube::as_dry_run(kube::apply(planned.resource, planned.body(&live), live.uid(), Detail::whole));
  batch.send(std::move(request), [&batch, &planned, &live, predicts, &result](kube::Reply reply) {
    kube::throw_if_fatal(reply.error);
    // The write mends the managedFields first.
    if (reply.error.is(Reason::stale_managers) && !predicts) {
      dry_run_update(batch, planned, live, true, result);
    } else if (reply.error.is(Reason::invalid) && !reply.error.fields.empty() && !live.is_partial()) {
      try_in_two_writes(batch, planned, live, reply.error, result);
    } else {
      take_update(batch, planned, live, std::move(reply), result);
    }
  });
}

// Every cluster has it, and it cannot be deleted.
constexpr std::string_view other_namespace = "default";

// A Pod would be given that namespace's limits, and be refused for want of its account. A template is only validated.
std::pair<ApiResource, Json> for_other_namespace(const plan::PlannedObject& planned, Json body) {
  body["metadata"]["namespace"] = other_namespace;
  if (!planned.object.is(kinds::pod)) return {planned.resource, std::move(body)};
  body["kind"] = "PodTemplate";
  body["template"]["spec"] = at(body, "spec");
  body.erase("spec");
  return {ApiResource{"", "v1", "PodTemplate", "podtemplates"}, std::move(body)};
}

// A webhook may have added the item.
bool is_in_item_of_others(const std::string& field, const Json& body) {
  const Json* node = &body;
  for (const std::string& part : split(with_dots_only(field), '.')) {
    const auto index = contains(field, "[" + part + "]") && !node->is_object() ? parse_integer(part) : std::nullopt;
    if (index && static_cast<std::size_t>(*index) >= list_at(*node, "").size()) return true;
    node = index ? &list_at(*node, "")[static_cast<std::size_t>(*index)] : &member(*node, part);
  }
  return false;
}

ApiError as_for_own_namespace(ApiError error, const plan::PlannedObject& planned) {
  if (error.is(Reason::stale_managers)) error.reason = Reason::invalid;
  error.message = replace_all(error.message, "(" + std::string(other_namespace) + "/", "(" + planned.id().ns + "/");
  if (error.fields.empty()) return error;
  for (FieldError& each : error.fields) {
    for (std::string* text : {&each.field, &each.message}) {
      if (planned.object.is(kinds::pod) && text->starts_with("template.")) text->erase(0, text->find('.') + 1);
    }
  }
  std::erase_if(error.fields,
                [&](const FieldError& each) { return is_in_item_of_others(each.field, planned.object.body()); });
  if (error.fields.empty()) error.reason = Reason::not_admitted;
  return error;
}

// The server judges values only once every field is known and of the right type.
void find_bad_values(kube::Batch& batch, const plan::PlannedObject& planned, const schema::Shaped& shaped,
                     plan::DryRun& result) {
  const auto [resource, body] =
      result.in_other_namespace ? for_other_namespace(planned, shaped.body) : std::pair(planned.resource, shaped.body);
  try_as_new(batch, resource, body, [&planned, shaped, &result](const kube::Reply& reply) {
    const ApiError error = result.in_other_namespace ? as_for_own_namespace(reply.error, planned) : reply.error;
    for (const FieldError& each : error.fields) {
      if (!shaped.explains(each) && !is_among(each.field, {"", "<nil>"})) result.field_errors.push_back(each);
    }
  });
}

}  // namespace

void dry_run_in_other_namespace(kube::Batch& batch, const plan::PlannedObject& planned, plan::DryRun& result) {
  result = {.in_other_namespace = true};
  const auto take = [&planned, &result](const kube::Reply& reply) {
    kube::throw_if_fatal(reply.error);
    result.error = as_for_own_namespace(reply.error, planned);
  };
  auto [resource, body] = for_other_namespace(planned, planned.body(nullptr));
  kube::Request request = kube::as_dry_run(kube::apply(resource, std::move(body), "", Detail::metadata));
  request.passes_on_warnings = false;
  batch.send(std::move(request), [&batch, &planned, take](const kube::Reply& reply) {
    if (!reply.error.is(Reason::conflict)) {
      take(reply);
      return;
    }
    // The other namespace has an object of the same name.
    const auto [same_resource, same_body] = for_other_namespace(planned, planned.body(nullptr));
    try_as_new(batch, same_resource, same_body, take);
  });
}

void find_field_errors(kube::Client& client, const std::vector<const plan::Candidate*>& candidates,
                       plan::ClusterState& cluster) {
  std::map<std::string, std::vector<const plan::Candidate*>> by_api_version;
  for (const plan::Candidate* each : candidates) {
    const ApiError& error = cluster.dry_runs.at(each->id()).error;
    // The server blames its managed fields, or the patch, for a value that it cannot parse.
    const bool is_unparsed = error.is(Reason::invalid) || error.is(Reason::stale_managers);
    if (is_unparsed && (error.fields.empty() || error.fields.front().field == "patch"))
      by_api_version[each->resource.api_version()].push_back(each);
  }
  kube::Batch batch(client);
  for (const auto& [api_version, refused] : by_api_version) {
    batch.send(kube::get_schemas(refused.front()->resource), [&batch, &cluster, refused](const kube::Reply& reply) {
      for (const plan::Candidate* each : refused) {
        const schema::Shaped shaped = schema::shape_by_document(each->object, reply.body);
        plan::DryRun& result = cluster.dry_runs.at(each->id());
        result.field_errors = shaped.errors;
        // The manifest of an adopted object need not be whole.
        if (!shaped.errors.empty() && !each->marks.adopted) find_bad_values(batch, *each, shaped, result);
      }
    });
  }
  batch.wait();
}

void dry_run(kube::Batch& batch, const plan::PlannedObject& planned, plan::DryRun& result) {
  result = {};
  if (planned.live) {
    dry_run_update(batch, planned, *planned.live, static_cast<bool>(planned.takeover), result);
    return;
  }
  batch.send(kube::as_dry_run(kube::apply(planned.resource, planned.body(nullptr), "", Detail::metadata)),
             [&result](const kube::Reply& reply) {
               kube::throw_if_fatal(reply.error);
               result.error = reply.error;
             });
}

void try_write(kube::Batch& batch, const plan::Trial& trial, plan::Answer& result) {
  using Verb = plan::Trial::Verb;
  kube::Request request;
  switch (trial.verb) {
    case Verb::create: request = kube::create(trial.resource, trial.id.ns, trial.body); break;
    case Verb::apply: request = kube::apply(trial.resource, trial.body, "", Detail::metadata); break;
    case Verb::patch: request = kube::merge_patch(trial.resource, trial.id, trial.body); break;
    case Verb::remove: request = kube::remove(trial.resource, trial.id, ""); break;
  }
  const bool creates = trial.verb == Verb::create;
  if (creates) request.accept = kube::Request{}.accept;
  request.passes_on_warnings = false;
  batch.send(kube::as_dry_run(std::move(request)), [&result, creates, resource = trial.resource](kube::Reply reply) {
    kube::throw_if_fatal(reply.error);
    result.error = reply.error;
    if (creates && !reply.error) result.objects = {kube::object_from(std::move(reply.body), resource, Detail::whole)};
  });
}

}  // namespace davit::observe
