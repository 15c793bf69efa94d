#include "deploy/masking.hpp"

namespace davit::deploy {

Masking::Masking(const plan::Plan& plan, Reporter* out) : out_(out) {
  for (const plan::Step& step : plan.steps) {
    for (const Object* each : {&step.object, step.live ? &*step.live : &step.object}) {
      if (kinds::has_secret_fields(*each)) (secrets_ ? *secrets_ : secrets_.emplace()).learn(*each);
    }
  }
  if (!secrets_) return;
  // Names are never masked.
  for (const plan::Step& step : plan.steps) secrets_->learn(Object(step.id()));
}

void Masking::mask(std::string& text) {
  if (secrets_) text = secrets_->masked(text);
}

void Masking::mask(Diagnostic& diagnostic) {
  mask(diagnostic.message);
  mask(diagnostic.hint);
}

void Masking::mask(plan::Findings& findings) {
  for (plan::Finding& each : findings.all) {
    mask(each.text);
    mask(each.brief);
  }
}

void Masking::on(const AppName& app, const Event& event) {
  Event masked = event;
  if (auto* step = std::get_if<apply::Event>(&masked)) {
    mask(step->detail);
    mask(step->hint);
  }
  if (auto* warning = std::get_if<Warning>(&masked)) mask(warning->text);
  if (auto* line = std::get_if<status::LogLine>(&masked)) mask(line->text);
  if (out_ != nullptr) out_->on(app, masked);
}

}  // namespace davit::deploy
