#include <ATen/ops/empty.h>

#include <fstream>
#include <span>
#include <sstream>

#include "checkpoint/fixtures.hpp"
#include "random_values.hpp"

namespace nt::test {
namespace {

// Random bits of any type, seen through a view that may be offset, strided and transposed.
at::Tensor random_tensor(RandomValues& random) {
  const auto type = random.one_of(std::array{at::kFloat, at::kDouble, at::kHalf, at::kBFloat16,
                                             at::kLong, at::kChar, at::kComplexFloat, at::kUInt16});
  std::vector<int64_t> sizes(random.below(4));
  for (int64_t& size : sizes) size = random.below(5);
  at::Tensor tensor = at::empty(sizes, type);
  for (auto& byte : std::span(static_cast<uint8_t*>(tensor.data_ptr()), tensor.nbytes())) {
    byte = random.below(256);
  }
  if (tensor.dim() > 0 && random.flag()) tensor = tensor.slice(0, 1, {}, 2);
  return random.flag() ? tensor.transpose(0, -1) : tensor;
}

Value random_state(RandomValues& random, int depth) {
  switch (random.below(depth > 0 ? 12 : 6)) {
    case 0: return random.flag() ? Value() : Value(random.flag());
    case 1: return random.integer();
    case 2: return random.real();
    case 3: return random.text();
    case 4: return std::string{'\xed', static_cast<char>(random.below(256)), '\x80'};
    case 5: return random_tensor(random);
    default: break;
  }
  List items(random.below(5));
  for (Value& item : items) item = random_state(random, depth - 1);
  if (random.flag()) return random.flag() ? Value(items) : Tuple{items};
  Dict dict;
  for (const Value& item : items)
    dict[random.flag() ? Value(random.text()) : random.integer()] = item;
  return dict;
}

std::string element_bytes(const at::Tensor& tensor) {
  const at::Tensor dense = tensor.contiguous();
  const std::span bytes(static_cast<const char*>(dense.const_data_ptr()), dense.nbytes());
  return {bytes.begin(), bytes.end()};
}

// Text that tells any two trees apart, down to kinds, order and bits.
std::string spelt_out(const Value& tree) {
  std::ostringstream text;
  text << static_cast<int>(tree.kind()) << '(';
  if (tree.is_sequence()) {
    for (const Value& item : tree.as_list()) text << spelt_out(item);
  } else if (tree.is_dict()) {
    for (const auto& [key, item] : tree.as_dict()) text << spelt_out(key) << spelt_out(item);
  } else if (const auto* tensor = tree.get_if<at::Tensor>()) {
    text << tensor->dtype() << tensor->sizes() << element_bytes(*tensor);
  } else if (tree.kind() == Value::Kind::real) {
    text << std::bit_cast<uint64_t>(tree.as_double());
  } else {
    text << (tree.is_string() ? tree.as_string() : tree.summary());
  }
  return text.str() + ')';
}

TEST(RandomStates, SurviveAFileBitForBit) {
  const TempFolder folder;
  const fs::path path = folder.path() / "state.pt";
  RandomValues random(1);
  for (int i = 0; i < 300; ++i) {
    const Value state = random_state(random, 4);
    std::ofstream(path, std::ios::binary) << file_bytes(state);
    ASSERT_EQ(spelt_out(read_torch_file(path).state), spelt_out(state)) << "state " << i;
  }
}

}  // namespace
}  // namespace nt::test
