#include "chart/generated_values.hpp"

#include <numeric>
#include <ranges>

#include "base/containers.hpp"
#include "base/text.hpp"
#include "chart/certificates.hpp"
#include "chart/template_functions.hpp"

namespace davit::chart {
namespace {

using Value = GeneratedValue;
using ValueList = std::vector<Value*>;
using Inputs = Evidence::Inputs;

constexpr const char* may_hide_change = "it may be made from the values";

void keep_if(bool has_evidence, Value& value, const char* why_not) {
  const bool is_kept = has_evidence && value.earlier && !value.is_regenerated;
  value.result = is_kept ? value.earlier.value_or("") : value.fresh();
  value.why_renewed = is_kept || !value.earlier || value.is_regenerated ? "" : why_not;
}

// Numbers the blocks so that those have one number whose certificates and keys belong together.
std::vector<std::size_t> sets_among(const std::vector<Pem>& blocks) {
  std::vector<std::size_t> sets(blocks.size());
  std::iota(sets.begin(), sets.end(), 0);
  const auto root = [&](std::size_t index) {
    while (sets[index] != index) index = sets[index] = sets[sets[index]];
    return index;
  };
  std::map<std::string, std::size_t> holders;
  for (std::size_t index = 0; index < sets.size(); ++index) {
    for (const std::string& id : blocks[index].key_ids)
      sets[root(index)] = root(holders.try_emplace(id, index).first->second);
  }
  for (std::size_t index = 0; index < sets.size(); ++index) sets[index] = root(index);
  return sets;
}

// What is the same in every render is what the chart asks for.
bool is_equivalent(const Pem& earlier, const Pem& fresh, const Pem& other) {
  return earlier.properties.size() == fresh.properties.size() &&
         std::ranges::all_of(fresh.properties, [&](const std::string& each) {
           return !is_among(each, other.properties) || is_among(each, earlier.properties);
         });
}

// A certificate, its key and its issuer are all kept or all new.
void decide_certificates(const ValueList& values, Timestamp now) {
  std::vector<Pem> fresh;
  std::vector<Pem> earlier;
  for (const Value* each : values) {
    fresh.push_back(read_pem(each->fresh()));
    earlier.push_back(read_pem(each->earlier.value_or("")));
  }
  const std::vector<std::size_t> sets = sets_among(fresh);
  const std::vector<std::size_t> earlier_sets = sets_among(earlier);
  std::map<std::size_t, const char*> renewed;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const Value& value = *values[index];
    if (value.is_regenerated) {
      renewed[sets[index]] = "it goes with a value that is regenerated";
    } else if (value.is_unreadable || values[sets[index]]->is_unreadable) {
      continue;
    } else if (!value.earlier || earlier_sets[index] != earlier_sets[sets[index]]) {
      renewed.emplace(sets[index], "a certificate, its key and its issuer no longer fit each other");
    } else if (!is_equivalent(earlier[index], fresh[index], read_pem(value.samples[1]))) {
      renewed[sets[index]] = "the chart asks for another certificate or key";
    } else if (earlier[index].renew_at.value_or(now) < now) {
      renewed[sets[index]] = "a certificate is near its end";
    }
  }
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto why = renewed.find(sets[index]);
    keep_if(why == renewed.end(), *values[index], why == renewed.end() ? "" : why->second);
  }
}

// Decides the tokens, and then what the chart has computed from them.
class TokenDecider {
 public:
  explicit TokenDecider(const Evidence& evidence) : evidence_(evidence) {}

  void add(Value& value) {
    const Traits& traits = evidence_.traits;
    constexpr std::size_t shortest_digest = 16;
    const std::string all = join(value.samples, "");
    if (value.kind == Span::Kind::bcrypt) {
      hashes_.push_back(&value);
    } else if (traits.hashes && !value.is_in_name && value.fresh().size() >= shortest_digest && is_hex(all) &&
               all.find_first_of("abcdef") != std::string::npos) {
      digests_.push_back(&value);
    } else if (traits.encrypts && !value.is_in_name && std::ranges::all_of(value.samples, is_like_ciphertext)) {
      ciphertexts_.push_back(&value);
    } else {
      tokens_.push_back(&value);
    }
  }

  void run() {
    for (Value* each : tokens_) keep_if(!each->is_in_name || evidence_.inputs != Inputs::changed, *each, "");
    std::erase_if(digests_, [&](Value* each) { return settle_unexplained(*each); });
    align_overlaps();
    for (Value* each : digests_) each->result = sha_sum(summed_token(*each)->result, each->fresh().size());
    for (Value* each : ciphertexts_) decide_ciphertext(*each);
    for (Value* each : hashes_) decide_hash(*each);
  }

 private:
  [[nodiscard]] const Value* summed_token(const Value& digest) const {
    const auto found = std::ranges::find_if(
        tokens_, [&](const Value* each) { return sha_sum(each->fresh(), digest.fresh().size()) == digest.fresh(); });
    return found == tokens_.end() ? nullptr : *found;
  }

  // A digest of something unknown may cover the tokens beside it, which then have to be new as well.
  bool settle_unexplained(Value& digest) {
    if (summed_token(digest) != nullptr) return false;
    const bool is_token = evidence_.traits.hashes_random_text && !evidence_.traits.hashes_values;
    keep_if(evidence_.inputs == Inputs::same || is_token, digest, may_hide_change);
    for (Value* each : digest.why_renewed.empty() ? ValueList() : tokens_) {
      if (std::ranges::includes(each->templates, digest.templates))
        keep_if(false, *each, "a digest beside it is renewed");
    }
    return true;
  }

  // One token may be part of another, as after `trunc`, or with a prefix.
  void align_overlaps() {
    constexpr std::size_t shortest = 5;
    for (Value* part : tokens_) {
      for (Value* whole : part->fresh().size() < shortest ? ValueList() : tokens_) {
        const std::size_t at = whole->fresh().find(part->fresh());
        if (whole == part || at == std::string::npos || whole->samples[1].find(part->samples[1]) != at) continue;
        if (whole->result != whole->fresh() && !part->is_regenerated) {
          part->result = whole->result.substr(std::min(at, whole->result.size()), part->fresh().size());
        } else {
          whole->result = replace_all(whole->fresh(), part->fresh(), part->result);
        }
      }
    }
  }

  [[nodiscard]] std::string with_results(std::string text) const {
    for (const Value* each : tokens_) text = replace_all(std::move(text), each->fresh(), each->result);
    return text;
  }

  [[nodiscard]] std::vector<std::string> passwords() const {
    std::vector<std::string> all;
    for (const Value* each : tokens_) all.push_back(each->fresh());
    append(all, evidence_.passwords);
    return all;
  }

  void decide_ciphertext(Value& value) const {
    keep_if(evidence_.inputs == Inputs::same, value, may_hide_change);
    const auto is_text = [](char c) { return c == '\n' || c == '\t' || (c >= ' ' && c <= '~'); };
    for (const std::string& password : passwords()) {
      const std::optional<std::string> text = decrypt_aes(password, value.fresh());
      if (!text || !std::ranges::all_of(*text, is_text)) continue;
      const bool is_right = decrypt_aes(with_results(password), value.earlier.value_or("")) == with_results(*text);
      keep_if(is_right && evidence_.inputs != Inputs::changed, value, may_hide_change);
      if (value.result == value.fresh())
        value.result = encrypt_aes(with_results(password), with_results(*text), value.fresh());
      return;
    }
  }

  void decide_hash(Value& value) const {
    // Each try takes some 50 ms, by design.
    constexpr std::ptrdiff_t most_tries = 48;
    keep_if(evidence_.inputs == Inputs::same, value, may_hide_change);
    const auto is_kept = [](const Value* each) { return each->result != each->fresh(); };
    if (!value.earlier && std::ranges::none_of(tokens_, is_kept)) return;
    const std::vector<std::string> all = passwords();
    for (const std::string& password : all | std::views::take(most_tries + std::ssize(tokens_))) {
      if (bcrypt(password, value.fresh()) != value.fresh()) continue;
      const std::string kept = with_results(password);
      keep_if(value.earlier && bcrypt(kept, *value.earlier) == *value.earlier, value, "it hashes another password");
      if (value.result == value.fresh() && kept != password) value.result = bcrypt(kept, value.fresh());
      return;
    }
  }

  const Evidence& evidence_;
  ValueList tokens_;
  ValueList digests_;
  ValueList ciphertexts_;
  ValueList hashes_;
};

}  // namespace

GeneratedValues decide_values(GeneratedValues values, const Evidence& evidence) {
  TokenDecider tokens(evidence);
  ValueList certificates;
  for (Value& each : values | std::views::values) {
    switch (each.kind) {
      case Span::Kind::pem: certificates.push_back(&each); break;
      case Span::Kind::time: keep_if(evidence.inputs != Inputs::changed, each, ""); break;
      case Span::Kind::unknown: keep_if(evidence.inputs == Inputs::same, each, may_hide_change); break;
      default: tokens.add(each);
    }
  }
  tokens.run();
  decide_certificates(certificates, evidence.now);
  return values;
}

}  // namespace davit::chart
