#include "apply/writer.hpp"

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/guard_policy.hpp"
#include "kinds/normalize.hpp"
#include "kube/requests.hpp"
#include "object/field_managers.hpp"
#include "object/other_tools.hpp"

namespace davit::apply {

using kube::Detail;
using plan::Action;
using plan::Step;
using std::chrono::seconds;

Writer::Writer(kube::Client& client, std::function<kube::WriteGate()> gate, Duration timeout)
    : client_(client), gate_(std::move(gate)), timeout_(timeout) {}

Duration Writer::retry_period(const Step& step, const ApiError& error) const {
  if (error.is(Reason::webhook_down)) return std::min<Duration>(timeout_, seconds(60));
  if (error.is(Reason::not_admitted) && step.leaves()) {
    return seconds(contains(error.message, kinds::guard_prefix) ? 20 : 0);
  }
  // The server's caches of CRDs, roles, Namespaces and accounts lag behind the steps that came first.
  const bool may_lag =
      error.absent() || error.is(Reason::escalation) || error.is(Reason::not_admitted) || error.is(Reason::invalid);
  return seconds(may_lag && !step.leaves() && step.validation() != plan::Validation::passed ? 3 : 0);
}

void Writer::send(const Step& step, kube::Request request, kube::OnReply done, Clock::time_point began) {
  request.gate = [gate = gate_, alive = lifetime_.token()] {
    return alive.expired() ? kube::WriteGate::never : gate();
  };
  client_.send(request, lifetime_.wrap([this, &step, request, done = std::move(done), began](kube::Reply reply) {
    const Duration spent = Clock::now() - began;
    if (!reply.error || spent >= retry_period(step, reply.error)) {
      done(std::move(reply));
      return;
    }
    const Duration pause = std::clamp<Duration>(spent / 2, std::chrono::milliseconds(100), seconds(2));
    client_.loop().after(pause,
                         lifetime_.wrap([this, &step, request, done, began] { send(step, request, done, began); }));
  }));
}

void Writer::amend(const Step& step, const std::function<Json(const Object&)>& edit,
                   const std::function<void(ApiError)>& done, int attempt) {
  constexpr int most_attempts = 10;
  send(step, kube::get(step.resource, step.id(), Detail::metadata),
       [this, &step, edit, done, attempt](kube::Reply read) {
         const Json patch =
             read.error ? Json() : edit(kube::object_from(std::move(read.body), step.resource, Detail::metadata));
         if (patch.is_null()) {
           done(read.error);
           return;
         }
         send(step, kube::merge_patch(step.resource, step.id(), patch),
              [this, &step, edit, done, attempt](const kube::Reply& reply) {
                reply.error.is(Reason::conflict) && attempt < most_attempts ? amend(step, edit, done, attempt + 1)
                                                                            : done(reply.error);
              });
       });
}

void Writer::apply(const Step& step, const Object* existing, const Done& done) {
  const Json quirk = existing != nullptr ? kinds::patch_before_apply(step.object, *existing) : Json();
  if (existing == nullptr || (quirk.is_null() && !step.takeover)) {
    apply_over(step, existing, step.action(), done);
    return;
  }
  const auto first_write = [&step, existing, quirk](const Object& live) {
    if (live.uid() != existing->uid()) return Json();
    Json patch = step.takeover ? takeover_patch(step.taken_over(live)) : Json::object();
    if (!quirk.is_null()) patch.update(quirk);
    return patch;
  };
  amend(step, first_write, [this, &step, existing, done](const ApiError& error) {
    error ? done({.error = error}) : apply_over(step, existing, step.action(), done);
  });
}

void Writer::apply_over(const Step& step, const Object* existing, Action action, const Done& done, bool mended) {
  Marks marks = step.marks;
  marks.adopted = marks.adopted || action == Action::adopt;
  const Detail detail = step.wait ? Detail::whole : Detail::metadata;
  const bool creates = existing == nullptr;
  kube::Request request =
      kube::apply(step.resource, with_marks(step.body(existing), marks), creates ? "" : existing->uid(), detail);
  send(step, std::move(request),
       [this, &step, action, detail, creates, done, mended, live = creates ? Object() : *existing](kube::Reply reply) {
         if (reply.error.is(Reason::stale_managers) && !creates && !mended) {
           amend(step, managers_version_patch, [this, &step, live, action, done](const ApiError& error) {
             error ? done({.error = error}) : apply_over(step, &live, action, done, true);
           });
         } else if (reply.error.is(Reason::conflict) && creates) {
           resolve_conflict(step, done);
         } else if (reply.error.is(Reason::conflict)) {
           done({.error = {Reason::conflict, "it was deleted or replaced after the plan was made", "Run this again."}});
         } else {
           done({action, kube::object_from(std::move(reply.body), step.resource, detail), false, reply.error});
         }
       });
}

// The object exists after all: by this very write, whose reply was lost, or by someone else's, as when a new
// Namespace is given its default account.
void Writer::resolve_conflict(const Step& step, const Done& done) {
  send(step, kube::get(step.resource, step.id(), Detail::whole), [this, &step, done](kube::Reply reply) {
    if (reply.error) {
      done({.error = reply.error});
      return;
    }
    const Object existing = kube::object_from(std::move(reply.body), step.resource, Detail::whole);
    const Marks marks = marks_of(existing);
    const bool own = marks.present() && marks.app_id == step.marks.app_id;
    const std::string owner = marks.present() ? "the app " + marks.owner : other_tool(existing);
    if (!own && !owner.empty()) {
      done({.error = {Reason::conflict, owner + " made it after the plan was made"}});
    } else {
      // What a Namespace is given came with the app's own Namespace, not before the app.
      const bool adopts = own ? marks.adopted : !kinds::is_cluster_default(existing);
      apply_over(step, &existing, adopts ? Action::adopt : step.action(), done);
    }
  });
}

void Writer::remove(const Step& step, const Object& live, bool foreground, const Done& done) {
  send(step, kube::remove(step.resource, step.id(), live.uid(), foreground), [&step, live, done](kube::Reply reply) {
    // A conflict is another object of that name or, for a Namespace, a deletion already under way. Waiting tells.
    if (reply.error.is(Reason::conflict)) {
      done({Action::remove, live});
    } else if (reply.error.absent() || (!reply.error && !has(reply.body, "metadata.deletionTimestamp"))) {
      done({Action::remove, live, true});
    } else {
      done(
          {Action::remove, kube::object_from(std::move(reply.body), step.resource, Detail::whole), false, reply.error});
    }
  });
}

void Writer::orphan(const Step& step, const std::string& uid, const Done& done) {
  const auto take_marks_off = [&step, uid](const Object& live) {
    // Without an app, as for delete -f, the marks are not this run's to remove.
    const bool marked =
        step.previous_owner || (!step.marks.app_id.empty() && live.label(app_label) == step.marks.app_id);
    if (live.uid() != uid || !marked) return Json();
    Json patch = orphan_patch(live, step.policy.on_orphan.removed_annotations);
    for (const auto& [key, value] : step.policy.on_orphan.annotations) patch["metadata"]["annotations"][key] = value;
    for (const auto& [key, value] : step.policy.on_orphan.labels)
      patch["metadata"]["labels"][key] = value ? Json(*value) : Json();
    return patch;
  };
  amend(step, take_marks_off, [&step, done](const ApiError& error) {
    done({Action::orphan, step.object, false, error.absent() ? ApiError{} : error});
  });
}

}  // namespace davit::apply
