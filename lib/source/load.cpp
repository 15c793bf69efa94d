#include "source/load.hpp"

#include <future>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/normalize.hpp"
#include "kinds/secrets.hpp"
#include "manifest/reader.hpp"
#include "source/manifest_sources.hpp"
#include "source/sops.hpp"

namespace davit::source {
namespace {

manifest::Loaded parse(Fetched fetched, Duration timeout, bool allow_empty) {
  auto& [files, loaded] = fetched;
  const std::string first_file = files.size() == 1 ? files.front().name : "";
  loaded.add(decrypted_objects_in(std::move(files), Origin::file, timeout));
  throw_if_any(std::move(loaded.problems));
  if (loaded.objects.empty() && !allow_empty) {
    throw Error("the input holds no objects",
                "If a command before the pipe made it, check that command. To remove an app, use davit delete.",
                {first_file});
  }
  return std::move(loaded);
}

}  // namespace

manifest::Loaded load(const Inputs& inputs, bool allow_empty, const std::function<void()>& meanwhile) {
  if (!inputs.has_manifests()) {
    meanwhile();
    return {};
  }
  // The bytes are read first: what pipes them in may take long, and a credential plugin may want the terminal.
  Fetched fetched;
  for (const ManifestSource& each : manifest_sources()) {
    if (!(inputs.*each.arguments).empty()) each.fetch(inputs, fetched);
  }
  const bool is_readable = fetched.loaded.problems.empty();
  // So may sops.
  const bool may_ask =
      std::ranges::any_of(fetched.unparsed, [](const manifest::File& each) { return contains(each.bytes, "ENC["); });
  auto parsing =
      std::async(std::launch::async | std::launch::deferred, parse, std::move(fetched), inputs.timeout, allow_empty);
  if (may_ask) parsing.wait();
  try {
    if (is_readable) meanwhile();
  } catch (const Error&) {
    parsing.get();
    throw;
  }
  return parsing.get();
}

void name_hooks(Objects& documents) {
  const auto lacks_name = [](const Object& each) { return each.id().name.empty() && needs_name(each.api_version()); };
  if (std::ranges::none_of(documents, lacks_name)) return;
  // A name is there for all to read, so it must not help to guess a secret.
  std::string digest;
  for (const Object& each : documents) {
    if (!kinds::holds_secrets(each.id()) && !kinds::has_secret_fields(each))
      digest = sha256_hex(digest.append(to_json(each.body())));
  }
  // As the server does it, a name has 63 characters at most.
  constexpr std::size_t suffix_length = 5;
  constexpr std::size_t longest_prefix = 63 - suffix_length;
  for (Object& each : documents) {
    if (!lacks_name(each)) continue;
    digest = sha256_hex(digest);
    each.edit([&](Json& body) {
      body["metadata"]["name"] =
          text_at(body, "metadata.generateName").substr(0, longest_prefix) + digest.substr(0, suffix_length);
    });
  }
}

}  // namespace davit::source
