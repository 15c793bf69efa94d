// A stack's rollback is a deploy of another stack: the one that a revision describes, with stored manifests for
// sources.
#pragma once

#include "stack/history.hpp"

namespace davit::stack {

// Of each selected target, as its cluster has them. It evaluates no helmfile.
std::vector<std::pair<Target, Revisions>> read_histories(const Stack& stack, const Options& options);

// With the apps of the revision `number` or, without one, of the last good revision before the current. Enters those in
// `options`. Throws if there is none.
Stack stack_at_revision(const Stack& stack, std::optional<std::int64_t> number, Options& options);

// The request for an entry of such a stack, whose own record is `of_stack`. Throws if the manifests are not stored.
deploy::Request restoring(const App& app, const AppName& of_stack);

// Whether the app is at its entry's revision, which has no manifests to compare it with; or ran outside the stack then.
bool needs_no_restoring(const App& app);

}  // namespace davit::stack
