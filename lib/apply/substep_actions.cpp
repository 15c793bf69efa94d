// One turn of each kind of substep.
#include <fmt/core.h>

#include "apply/substep_runner.hpp"
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "health/conditions.hpp"
#include "health/stuck_pods.hpp"
#include "kinds/builtin.hpp"
#include "kinds/stateful_sets.hpp"
#include "kinds/workloads.hpp"
#include "object/field_managers.hpp"
#include "object/quantity.hpp"
#include "plan/upgrades/stored_copy.hpp"

namespace davit::apply {
namespace {

using SubstepRun = SubstepRunner::Run;
using MaybeObject = std::optional<Object>;

ApiResource secrets_resource() { return kinds::resource_of(kinds::secret); }

kube::OnReply then_look_again(SubstepRun& run) {
  return [&run](const kube::Reply& reply) {
    reply.error && !reply.error.absent() ? run.fail(reply.error) : run.again("the server has not caught up");
  };
}

void patch_objects(SubstepRun& run) {
  const plan::Substep& substep = run.substep();
  const auto request_for = [&](const ObjectId& id) {
    return kube::merge_patch(substep.resource, id, substep.body, substep.subresource);
  };
  run.send_all(mapped(substep.objects, request_for),
               [&run](const ApiError& error) { error ? run.fail(error) : run.finish(); });
}

void await_sizes(SubstepRun& run) {
  run.list({run.substep().resource, run.step.id().ns, kube::Detail::whole}, [&run](const Objects& claims) {
    std::vector<std::string> on_node;
    for (const Object& claim : claims) {
      const Json& body = claim.body();
      const Json& capacity = at(body, "status.capacity.storage");
      if (!is_among(claim.id(), run.substep().objects) || !is_less(capacity, kinds::requested_size(body))) continue;
      const std::string trouble = join_filled(
          {health::Condition(body, "ControllerResizeError").text(), health::Condition(body, "NodeResizeError").text()},
          "; ");
      const std::string state = join_filled({claim.id().name + " has " + bare_text(capacity), trouble}, ": ");
      if (kinds::asks_for_too_much(claim))
        return run.fail({Reason::invalid, "its volume cannot grow that far: " + state,
                         "Deploy a smaller size that is above what it has."});
      if (!health::Condition(body, "FileSystemResizePending").is_true()) return run.again(state);
      on_node.push_back(claim.id().name);
    }
    if (!on_node.empty()) {
      run.report(
          SubstepRunner::Progress::warning,
          fmt::format("the volume of {} has grown, and its file system follows at the latest when a pod next starts",
                      some_of(on_node)));
    }
    run.finish();
  });
}

// The delete goes through only for the very state that has been stored.
void delete_alone(SubstepRun& run) {
  const ApiResource& resource = run.substep().resource;
  run.get(resource, run.step.id(), [&run, &resource](const MaybeObject& live) {
    if (!live) return run.finish();
    const std::optional<Object>& planned = run.remade ? run.remade : run.step.live;
    if (!planned || live->uid() != planned->uid())
      return run.fail({Reason::invalid, "it was replaced after the plan was made", "Run this again."});
    if (live->terminating()) return run.again("the old one is " + health::deletion_blocker(*live));
    run.get(secrets_resource(), plan::copy_id(live->id()), [&run, &resource, old = *live](const MaybeObject& stored) {
      const Json secret = plan::copy_secret(old);
      const bool is_stored = stored && at(stored->body(), "data") == at(secret, "data");
      run.send(is_stored ? kube::remove_alone(resource, old)
                         : kube::apply(secrets_resource(), secret, stored ? stored->uid() : "", kube::Detail::metadata),
               then_look_again(run));
    });
  });
}

// A workload that the server refuses with the change is put back without it, so that its pods have a controller.
void create_from_copy(SubstepRun& run, const Object& copy) {
  const bool is_refused = !run.memory.refusal.empty();
  run.send(kube::apply(run.substep().resource, plan::body_from_copy(copy, is_refused ? Json() : run.substep().body), "",
                       kube::Detail::metadata, plan::copy_manager),
           [&run, is_refused](const kube::Reply& reply) {
             const bool is_final = reply.error.is(Reason::invalid) ||
                                   (reply.error.is(Reason::not_admitted) && !reply.error.exceeds_quota());
             if (is_final && !is_refused && !run.substep().body.is_null()) {
               run.memory.refusal = reply.error.message;
               return run.go_on();
             }
             reply.error.exceeds_quota() ? run.again(reply.error.message) : then_look_again(run)(reply);
           });
}

void recreate_with(SubstepRun& run, const MaybeObject& live, const MaybeObject& secret) {
  const MaybeObject copy = secret ? plan::copy_in(*secret, run.step.id()) : std::nullopt;
  if (!live && !copy) return run.fail({Reason::invalid, "it was deleted after the plan was made", "Run this again."});
  if (!live) return create_from_copy(run, *copy);
  if (live->terminating()) return run.again("the old one is " + health::deletion_blocker(*live));
  if (copy && plan::lacks_own_managers(*live)) {
    const Json patch = {
        {"metadata", {{"uid", live->uid()}, {"managedFields", plan::managers_from_copy(*copy, *live)}}}};
    return run.send(kube::merge_patch(run.substep().resource, live->id(), patch), then_look_again(run));
  }
  // Pods go with a workload only once it has adopted them, and those below a partition keep the first revision that
  // the controller sees.
  const bool needs_adoption =
      run.step.deletes() || int_at(run.step.object.body(), "spec.updateStrategy.rollingUpdate.partition") > 0;
  if (needs_adoption && !health::observed(live->body())) return run.again("it has not adopted its pods yet");
  if (secret) return run.send(kube::remove(secrets_resource(), secret->id(), secret->uid()), then_look_again(run));
  run.remade = live;
  const std::string& refusal = run.memory.refusal;
  refusal.empty()
      ? run.finish()
      : run.fail({Reason::invalid, "it is back as it was, since the server refuses the new one: " + refusal});
}

void recreate(SubstepRun& run) {
  run.get(run.substep().resource, run.step.id(), [&run](const MaybeObject& live) {
    run.get(secrets_resource(), plan::copy_id(run.step.id()),
            [&run, live](const MaybeObject& secret) { recreate_with(run, live, secret); });
  });
}

// An empty patch stores the object anew if, and only if, its stored form is out of date. A field manager that names a
// version which is gone would make every later apply fail.
void rewrite_page(SubstepRun& run) {
  const ApiResource& resource = run.substep().resource;
  run.send(kube::list_page({resource}, run.memory.page), [&run, &resource](const kube::Reply& reply) {
    if (reply.error.is(Reason::expired)) run.memory.page.clear();
    if (reply.error.is(Reason::expired) || reply.error.absent()) return run.again(reply.error.message);
    if (reply.error) return run.fail(reply.error);
    const auto request_for = [&](const Json& item) {
      const Object object = kube::object_from(item, resource, kube::Detail::whole);
      const auto is_older = [&](const Json& entry) { return text_at(entry, "apiVersion") != resource.api_version(); };
      const bool has_older = std::ranges::any_of(list_at(item, "metadata.managedFields"), is_older);
      return kube::merge_patch(resource, object.id(), has_older ? managers_version_patch(object) : Json::object());
    };
    run.send_all(mapped(list_at(reply.body, "items"), request_for),
                 [&run, next = text_at(reply.body, "metadata.continue")](const ApiError& error) {
                   if (error.is(Reason::conflict)) return run.again(error.message);
                   if (error) return run.fail(error);
                   run.memory.page = next;
                   next.empty() ? run.finish() : run.go_on();
                 });
  });
}

// What discovery shows of the version in which a resource is stored: eight bytes of a digest.
std::string storage_version_hash(const ApiResource& resource) {
  const std::string hex = sha256_hex(resource.api_version() + "/" + resource.kind);
  std::string bytes;
  for (std::size_t i = 0; i < 16; i += 2) bytes += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
  return base64_encode(bytes);
}

// A write that comes before the server has switched would store the old version again. Discovery tells that of one
// server, and the others of the cluster are given a moment more.
void rewrite_all(SubstepRun& run) {
  constexpr auto time_for_other_servers = std::chrono::seconds(2);
  const ApiResource& resource = run.substep().resource;
  const std::string waits_for = "the server does not store " + resource.version + " yet";
  if (run.memory.is_rewriting) return rewrite_page(run);
  if (run.memory.has_switched) {
    if (run.time_without_progress() < time_for_other_servers) return run.again(waits_for);
    run.memory.is_rewriting = true;
    return run.go_on();
  }
  run.send({.path = "/apis/" + resource.api_version()}, [&run, &resource, waits_for](const kube::Reply& reply) {
    const auto has_switched = [&](const Json& each) {
      return text_at(each, "name") == resource.plural &&
             text_at(each, "storageVersionHash") == storage_version_hash(resource);
    };
    if (std::ranges::none_of(list_at(reply.body, "resources"), has_switched)) return run.again(waits_for);
    run.memory.has_switched = true;
    run.go_on();
  });
}

void delete_stuck_among(SubstepRun& run, const Object& set, const Objects& pods) {
  const auto is_due = [&](const Object& pod) {
    return is_among(pod.id(), run.substep().objects) && !run.memory.deleted.contains(pod.id().name);
  };
  const Object* stuck = health::stuck_pod(set, pods);
  if (stuck != nullptr && is_due(*stuck)) {
    // The pod may have come up since it was read.
    return run.send(
        kube::remove_unchanged(run.substep().resource, *stuck), [&run, pod = *stuck](const kube::Reply& reply) {
          if (reply.error) return then_look_again(run)(reply);
          run.memory.deleted.insert(pod.id().name);
          run.report(SubstepRunner::Progress::done,
                     fmt::format("delete {}: it failed on a superseded revision", pod.id().str(pod.id().ns)));
          run.go_on();
        });
  }
  const auto is_left = [&](const Object& pod) { return is_due(pod) && health::is_superseded(set, pod); };
  const bool is_over =
      health::observed(set.body()) && std::ranges::none_of(health::pods_holding_up(set, pods), is_left);
  is_over ? run.finish() : run.again("a pod of a superseded revision is not ready");
}

void delete_stuck(SubstepRun& run) {
  run.get(run.step.resource, run.step.id(), [&run](const MaybeObject& live) {
    if (!live) return run.finish();
    run.list({run.substep().resource, live->id().ns, kube::Detail::whole, kinds::pod_query(*live)},
             [&run, set = *live](const Objects& pods) { delete_stuck_among(run, set, pods); });
  });
}

}  // namespace

void act(SubstepRunner::Run& run) {
  switch (run.substep().kind) {
    case plan::Substep::Kind::patch: return patch_objects(run);
    case plan::Substep::Kind::await_size: return await_sizes(run);
    case plan::Substep::Kind::delete_alone: return delete_alone(run);
    case plan::Substep::Kind::recreate: return recreate(run);
    case plan::Substep::Kind::rewrite: return rewrite_all(run);
    case plan::Substep::Kind::delete_stuck: return delete_stuck(run);
  }
}

}  // namespace davit::apply
