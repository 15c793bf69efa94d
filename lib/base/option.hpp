// An option as users spell it: as a flag, as a key of a stack file, and in what davit stores. Each of those is read as
// JSON, and goes through the same function.
#pragma once

#include "base/json.hpp"
#include "base/time.hpp"

namespace davit {

// Where the value of an option is kept, and which values there are.
struct OptionValue {
  // Throws unless the value is valid. `name` is the flag or key, for the message.
  using Setter = std::function<void(const Json& value, const std::string& name)>;

  OptionValue() = default;
  OptionValue(
      Json of_schema, Setter setter, std::function<Json()> getter = [] { return Json(); })
      : schema(std::move(of_schema)), set(std::move(setter)), get(std::move(getter)) {}
  OptionValue(bool* value);
  OptionValue(std::optional<bool>* value);
  OptionValue(std::string* value);
  OptionValue(std::vector<std::string>* value);
  OptionValue(Duration* value);
  OptionValue(std::int64_t* value);
  OptionValue(std::optional<std::int64_t>* value);
  OptionValue(std::size_t* value);                 // 1 or more.
  OptionValue(std::optional<std::size_t>* value);  // 0 or more.

  [[nodiscard]] const std::string& type() const { return text_at(schema, "type"); }

  Json schema;
  Setter set;
  std::function<Json()> get;  // Null for a value that is not set.
};

// The JSON Schemas of a list of texts, and of a map of texts.
Json list_schema();
Json map_schema();

struct Option {
  std::string names;  // "-a,--app"; without dashes, a positional argument. Empty if there is no flag.
  OptionValue value;
  std::string value_name;  // Empty for a boolean.
  std::string help;
  bool required = false;
  std::vector<std::string> choices;
  std::string variable;                            // Of the environment, which stands in for a flag that is not given.
  bool rare = false;                               // Only --help-all lists the flag.
  std::vector<std::string>* all_values = nullptr;  // Also gets the values that the last one wins over.
  // For a flag that is accepted only for the sake of kapp's scripts, `help` gives the reason.
  enum class Effect : std::uint8_t { as_said, none, refused } effect = Effect::as_said;
  std::string stack_key;
  std::string stored_key;
};

// "--app".
std::string long_name(const Option& option);

// Options by who takes them.
template <class Group>
struct OptionTable {
  enum Listed : bool { always, rarely };

  void add(Group group, Listed listed, std::string stack_key, std::string stored_key, Option option) {
    option.rare = listed == rarely;
    option.stack_key = std::move(stack_key);
    option.stored_key = std::move(stored_key);
    groups.push_back(group);
    all.push_back(std::move(option));
  }

  [[nodiscard]] std::vector<Option> of(Group group) const {
    std::vector<Option> found;
    for (std::size_t index = 0; index < all.size(); ++index) {
      if (groups[index] == group) found.push_back(all[index]);
    }
    return found;
  }

  [[nodiscard]] std::vector<Option> flags_of(std::initializer_list<Group> wanted) const {
    std::vector<Option> found;
    for (const Group group : wanted)
      std::ranges::copy_if(of(group), std::back_inserter(found),
                           [](const Option& each) { return !each.names.empty(); });
    return found;
  }

  std::vector<Option> all;
  std::vector<Group> groups;
};

}  // namespace davit
