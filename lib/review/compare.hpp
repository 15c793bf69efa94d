// Plans the work tree against a git revision: the revision is deployed into a snapshot, which stands in for the
// cluster.
#pragma once

#include "review/checkout.hpp"
#include "stack/plan.hpp"

namespace davit::review {

// `request` has the sources that `inputs` give in the work tree.
deploy::Prepared compare_app(const Checkout& base, const deploy::Request& request, const source::Inputs& inputs);

// `stack` has been read from `file`, with `variables`.
stack::Plan compare_stack(const Checkout& base, const stack::Stack& stack, const std::string& file,
                          stack::GivenVariables variables, stack::Options options, const stack::Listener& out);

}  // namespace davit::review
