// Carries out the write of one step, and copes with what has changed since it was planned.
#pragma once

#include "kube/client.hpp"
#include "plan/plan.hpp"

namespace davit::apply {

struct Written {
  plan::Action action = plan::Action::keep;  // A create turns into an adoption if the object has appeared meanwhile.
  Object object;                             // As the server returned it.
  bool gone = false;
  ApiError error;
};

// Steps must outlive the writer.
class Writer {
 public:
  using Done = std::function<void(Written)>;

  // `gate` is asked before each attempt at a write. `timeout` bounds the retries while a webhook is down.
  Writer(kube::Client& client, std::function<kube::WriteGate()> gate, Duration timeout);

  // `existing` is null for a create, and must outlive the write.
  void apply(const plan::Step& step, const Object* existing, const Done& done);
  // With `foreground`, the object stays until its dependents are gone.
  void remove(const plan::Step& step, const Object& live, bool foreground, const Done& done);
  void orphan(const plan::Step& step, const std::string& uid, const Done& done);

 private:
  using Clock = std::chrono::steady_clock;

  void send(const plan::Step& step, kube::Request request, kube::OnReply done, Clock::time_point began = Clock::now());
  // Reads the object, and sends the patch that `edit` makes of it unless that is null; again if the object changed in
  // between.
  void amend(const plan::Step& step, const std::function<Json(const Object&)>& edit,
             const std::function<void(ApiError)>& done, int attempt = 1);
  void apply_over(const plan::Step& step, const Object* existing, plan::Action action, const Done& done,
                  bool mended = false);
  void resolve_conflict(const plan::Step& step, const Done& done);
  [[nodiscard]] Duration retry_period(const plan::Step& step, const ApiError& error) const;

  kube::Client& client_;
  std::function<kube::WriteGate()> gate_;
  Duration timeout_;
  http::Lifetime lifetime_;
};

}  // namespace davit::apply
