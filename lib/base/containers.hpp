// Small operations on containers.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

namespace davit {

template <class Range, class Value>
bool is_among(const Value& value, const Range& range) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

inline bool is_among(std::string_view value, std::initializer_list<std::string_view> options) {
  return std::ranges::find(options, value) != options.end();
}

template <class Item>
void append(std::vector<Item>& items, std::vector<Item> more) {
  items.insert(items.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

template <class Item>
void add_once(std::vector<Item>& items, std::type_identity_t<Item> item) {
  if (!is_among(item, items)) items.push_back(std::move(item));
}

// What `make`, a function or a member, gives for each item.
template <class Range, class Make>
auto mapped(const Range& items, const Make& make) {
  std::vector<std::decay_t<decltype(std::invoke(make, *std::begin(items)))>> results;
  results.reserve(std::size(items));
  for (const auto& item : items) results.push_back(std::invoke(make, item));
  return results;
}

// The items that pass the test.
template <class Container, class Test>
Container filtered(Container items, const Test& test) {
  erase_if(items, [&](const auto& item) { return !test(item); });
  return items;
}

// Null if the map has no such key.
template <class Map>
const typename Map::mapped_type* find_in(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

template <class Key, class Value>
std::vector<Value> values_of(std::map<Key, Value> map) {
  std::vector<Value> values;
  values.reserve(map.size());
  for (auto& [key, value] : map) values.push_back(std::move(value));
  return values;
}

}  // namespace davit
