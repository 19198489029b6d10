#include "checkpoint/snapshot.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <sys/mman.h>

#include <unordered_map>

#include "checkpoint/tree.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

class Snapshots::Block {
 public:
  explicit Block(size_t size)
      : size_(size),
        data_(::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (data_ == MAP_FAILED) {
      throw IoError(concat("no memory for a copy of the checkpoint (", size,
                           " bytes); synchronous checkpoint IO needs none"));
    }
    ::madvise(data_, size_, MADV_HUGEPAGE);
    // A loader's forked workers would otherwise keep each old snapshot alive.
    ::madvise(data_, size_, MADV_WIPEONFORK);
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { ::munmap(data_, size_); }

  size_t size() const { return size_; }
  char* data() const { return static_cast<char*>(data_); }
  void discard_content() { ::madvise(data_, size_, MADV_FREE); }

 private:
  size_t size_;
  void* data_;
};

Value Snapshots::take(Value state) {
  struct Copy {
    size_t offset = 0;
    at::Tensor bytes;
  };
  constexpr size_t kAlignment = 64;
  std::unordered_map<const c10::StorageImpl*, Copy> copies;
  size_t size = 0;
  Value sources = map_leaves(std::move(state), [&](const Value& leaf) -> Value {
    if (leaf.get_if<PickledObject>() != nullptr) return leaf;
    at::Tensor tensor = with_plain_memory(as_tensor(leaf));
    if (copies.try_emplace(tensor.storage().unsafeGetStorageImpl(), Copy{size}).second) {
      size += (tensor.storage().nbytes() / kAlignment + 1) * kAlignment;
    }
    return tensor;
  });
  if (size > 0 && (block_.use_count() != 1 || block_->size() < size)) {
    block_.reset();
    block_ = std::make_shared<Block>(size);
  }
  return map_leaves(std::move(sources), [&](const Value& leaf) -> Value {
    if (leaf.get_if<PickledObject>() != nullptr) return leaf;
    const at::Tensor& tensor = as_tensor(leaf);
    Copy& copy = copies.at(tensor.storage().unsafeGetStorageImpl());
    if (!copy.bytes.defined()) {
      const at::Tensor bytes = storage_bytes(tensor);
      const auto keep_block = [block = block_](void*) {};
      copy.bytes = at::from_blob(block_->data() + copy.offset, bytes.sizes(), keep_block,
                                 at::TensorOptions(c10::kByte));
      copy.bytes.copy_(bytes);
    }
    return at::empty({0}, tensor.scalar_type())
        .set_(copy.bytes.storage(), tensor.storage_offset(), tensor.sizes(), tensor.strides());
  });
}

void Snapshots::rest() {
  if (block_.use_count() == 1) block_->discard_content();
}

}  // namespace nt
