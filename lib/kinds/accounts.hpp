// Which ServiceAccount an object names, and which Secrets hold an account's tokens.
#pragma once

#include "object/object.hpp"

namespace davit::kinds {

struct AccountUse {
  ObjectId account;  // Its namespace is empty when a cluster-scoped resource gives none.
  std::string field;
  bool implied = false;  // A pod that names no account runs as "default".
};

// For a workload, the account of its pods. For a custom resource, those in the known fields of its kind and in
// fields with the usual names, at any depth.
std::vector<AccountUse> accounts_named_by(const Object& object);

// The account that a workload's pods run as.
ObjectId pod_account(const Object& workload);

// The kinds that are known to make use of the account that a resource names.
std::vector<KindName> kinds_that_act_as_accounts();
bool acts_as_account(const ObjectId& id);

// The account as which a controller acts on this cluster for a custom resource. Of a kind that is not known, it is the
// one that its spec names at the top.
std::optional<ObjectId> acting_account(const Object& resource);

// The accounts of this cluster that a resource of a known kind needs for its pods, or to reach another system.
std::vector<ObjectId> accounts_used_otherwise(const Object& resource);

// Whether its controller is known to act with a token of the account, rather than impersonate it.
bool needs_token(const ObjectId& id);

// Whether its controller lets it go when its account is gone, and leaves what it has made.
bool skips_clean_up_without_account(const ObjectId& id);

// A Workflow or TaskRun that has ended needs its account no more.
bool has_ended(const Object& run);

// Resources that may be what installed the operator of another custom resource.
bool installs_operators(const ObjectId& id);

// The account that a token Secret is for.
std::optional<ObjectId> account_of_token(const Object& object);

// The annotations that link an account to a cloud provider's IAM, and an account's own as "key=value". Pods read them
// when they start.
std::vector<std::string> iam_annotations();
std::vector<std::string> iam_links(const Object& account);

// Entries of an account's secrets and imagePullSecrets that the cluster made for it.
bool is_generated_for(std::string_view account, std::string_view secret_name);

// Accounts, token Secrets, roles and bindings.
bool is_identity(const Object& object);

}  // namespace davit::kinds
