#include <algorithm>
#include <unordered_map>

#include "nshtrainer/config/value.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt {
namespace {

// Below this size a scan beats hashing.
constexpr size_t kIndexedFrom = 24;

size_t hash_of_key(const Value& key) {
  if (key.is_string()) return std::hash<std::string>()(key.as_string());
  if (key.is_number()) return std::hash<double>()(key.as_double());
  size_t hash = 0;
  if (key.is_sequence()) {
    for (const Value& part : key.as_list()) hash = hash * 31 + hash_of_key(part);
  }
  return hash;
}

}  // namespace

struct Dict::Index {
  std::unordered_multimap<size_t, size_t> positions;  // By hash of key.
};

Dict::Dict() = default;
Dict::Dict(Dict&& other) noexcept = default;
Dict& Dict::operator=(Dict&& other) noexcept = default;
Dict::~Dict() = default;

Dict::Dict(std::initializer_list<Item> items) {
  for (const auto& [key, value] : items) (*this)[key] = value;
}

Dict::Dict(const Dict& other)
    : items_(other.items_),
      index_(other.index_ ? std::make_unique<Index>(*other.index_) : nullptr) {}

Dict& Dict::operator=(const Dict& other) {
  *this = Dict(other);
  return *this;
}

const Value* Dict::find(const Value& key) const {
  if (!index_) {
    const auto item = std::ranges::find(items_, key, &Item::first);
    return item == items_.end() ? nullptr : &item->second;
  }
  for (auto [entry, last] = index_->positions.equal_range(hash_of_key(key)); entry != last;
       ++entry) {
    if (items_[entry->second].first == key) return &items_[entry->second].second;
  }
  return nullptr;
}

const Value& Dict::at(const Value& key) const {
  if (const Value* value = find(key)) return *value;
  throw Error("missing key " + key.summary());
}

Value& Dict::operator[](const Value& key) {
  if (const Value* value = find(key)) return const_cast<Value&>(*value);
  items_.emplace_back(key, Value());
  if (items_.size() >= kIndexedFrom) {
    if (!index_) index_ = std::make_unique<Index>();
    for (size_t i = index_->positions.size(); i < items_.size(); ++i) {
      index_->positions.emplace(hash_of_key(items_[i].first), i);
    }
  }
  return items_.back().second;
}

void Dict::erase(const Value& key) {
  Dict kept;
  for (auto& [name, value] : items_) {
    if (name != key) kept[name] = std::move(value);
  }
  *this = std::move(kept);
}

void Dict::update(const Dict& other) {
  for (const auto& [key, value] : other) (*this)[key] = value;
}

size_t Dict::size() const { return items_.size(); }
const Dict::Item* Dict::begin() const { return items_.data(); }
const Dict::Item* Dict::end() const { return items_.data() + items_.size(); }

bool Dict::operator==(const Dict& other) const {
  return size() == other.size() && std::ranges::all_of(items_, [&](const Item& item) {
           const Value* twin = other.find(item.first);
           return twin != nullptr && *twin == item.second;
         });
}

}  // namespace nt
