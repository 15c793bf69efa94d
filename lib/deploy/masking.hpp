// The door through which all that a run says about a plan leaves it. What davit writes may quote any field, such as an
// image or a host, and so one that is secret.
#pragma once

#include "deploy/reporter.hpp"
#include "kinds/secrets.hpp"

namespace davit::deploy {

class Masking : public Reporter {
 public:
  // Without `out`, events go nowhere.
  explicit Masking(const plan::Plan& plan, Reporter* out = nullptr);

  void on(const AppName& app, const Event& event) override;
  void mask(Diagnostic& diagnostic);
  void mask(plan::Findings& findings);

 private:
  void mask(std::string& text);

  std::optional<kinds::SecretMask> secrets_;
  Reporter* out_;
};

}  // namespace davit::deploy
