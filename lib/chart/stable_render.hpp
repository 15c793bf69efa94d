// Makes one render of several, with the generated values that keep what they were.
#pragma once

#include "chart/earlier_release.hpp"
#include "kinds/secrets.hpp"

namespace davit::chart {

struct Renders {
  std::vector<Objects> all;  // Of the same inputs. The first is the one to deploy.
  std::function<Objects()> another;
  Traits traits;
  Json values;  // Those that the user gave.
  Json defaults;
};

struct StableRender {
  Kept kept;
  plan::Findings findings;
  Objects as_stored;  // With every generated field as it was last deployed, even if it is renewed.
};

// Reads the live objects that have generated values, and adds to the renders if they are too few to judge one.
// `regenerated` is what --regenerate names.
StableRender stable_render(Renders& renders, Evidence::Inputs inputs, bool may_checksums_be_stale,
                           const EarlierRelease& earlier, const std::vector<std::string>& regenerated,
                           const plan::Options& options, ClusterView& view);

Json without_source_marks(Json body);

// Whether deploying the documents would change what `earlier` deployed.
bool differs(const Objects& documents, const EarlierRelease& earlier, bool with_hooks, const plan::Options& options,
             ClusterView& view);

// Whether each generated value that a revision remembers is still in its live object, if that is there.
bool are_values_live(const Objects& documents, const std::vector<GeneratedField>& generated,
                     const plan::Options& options, ClusterView& view);

// Where the document's object is. Without a name if it can have none there.
ObjectId live_id_of(const Object& document, const plan::Options& options, const Discovery& discovery);

// Marks the fields that hold a generated secret, or a value from a Secret that was looked up. Returns the mask.
kinds::SecretMask mark_secrets(Kept& kept, const Renders& renders, const ClusterView& view);

}  // namespace davit::chart
