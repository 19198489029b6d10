#include "distributed/group_collectives.hpp"

#include <c10/core/GradMode.h>

#include <cstring>
#include <map>

#include "nshtrainer/checkpoint/torch_file.hpp"
#include "nshtrainer/distributed/groups.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

// Bounds the memory that broadcasting a whole model takes.
constexpr size_t kBroadcastBytes = size_t{64} << 20;
// Below this, latency decides, and gathering takes half the round trips of Gloo's all-reduce.
constexpr size_t kSmallSumBytes = size_t{256} << 10;

at::Tensor encode_for_ranks(const Value& value) {
  std::string bytes;
  write_torch_file(Dict{{"value", value}}, [&](std::string_view part) { bytes += part; });
  at::Tensor encoded = at::empty({std::ssize(bytes)}, at::kByte);
  std::memcpy(encoded.mutable_data_ptr(), bytes.data(), bytes.size());
  return encoded;
}

Value decode_from_rank(const at::Tensor& bytes, int64_t size) {
  const LoadedState content = parse_torch_file(
      {static_cast<const char*>(bytes.const_data_ptr()), static_cast<size_t>(size)});
  for (const std::string& skipped : content.skipped) {
    warn("only plain data and tensors pass between ranks, so this was left out: " + skipped);
  }
  return content.state.at("value");
}

c10d::ReduceOp reduce_op(Reduction reduction) {
  if (reduction == Reduction::min) return c10d::ReduceOp::MIN;
  return reduction == Reduction::max ? c10d::ReduceOp::MAX : c10d::ReduceOp::SUM;
}

// Every operation is on a copy of our own: c10d's threads must not touch a tensor that Python owns.
at::Tensor private_copy(const at::Tensor& tensor) {
  return tensor.detach().clone(at::MemoryFormat::Contiguous);
}

class GroupCollectives final : public Collectives {
 public:
  GroupCollectives(const Ranks& ranks, ProcessGroups groups, std::shared_ptr<FrontEnd> front_end)
      : Collectives(ranks), groups_(std::move(groups)), front_end_(std::move(front_end)) {}

  // A group waits for its threads, which may be waiting for the front end's lock.
  ~GroupCollectives() override {
    front_end_->block([this] { groups_ = {}; });
  }

  bool connected() const override { return true; }

  at::Tensor reduce(const at::Tensor& tensor, Reduction reduction) override {
    std::vector tensors = {private_copy(tensor)};
    wait(start(
        [&] { return group_for(tensor).allreduce(tensors, {.reduceOp = reduce_op(reduction)}); }));
    return reduction == Reduction::mean ? tensors[0].div(ranks().world_size) : tensors[0];
  }

  Pending start_sum(const at::Tensor& tensor) override {
    if (tensor.is_cpu() && tensor.nbytes() * ranks().world_size <= kSmallSumBytes) {
      return [this, tensor, gathering = start_gathering(tensor)] {
        wait(gathering.work);
        tensor.copy_(gathering.parts[0]);
        for (size_t i = 1; i < gathering.parts.size(); ++i) tensor.add_(gathering.parts[i]);
      };
    }
    std::vector tensors = {tensor};
    const auto work = start([&] { return group_for(tensor).allreduce(tensors); });
    return [this, work] { wait(work); };
  }

  at::Tensor all_gather(const at::Tensor& tensor) override {
    const Gathering gathering = start_gathering(private_copy(tensor));
    wait(gathering.work);
    return at::stack(gathering.parts);
  }

  List all_gather_object(const Value& value) override {
    const at::Tensor own = encode_for_ranks(value);
    const at::Tensor sizes = all_gather(at::full({}, own.numel(), at::kLong));
    const at::Tensor all =
        all_gather(at::constant_pad_nd(own, {0, sizes.max().item<int64_t>() - own.numel()}));
    List values;
    for (int64_t rank = 0; rank < ranks().world_size; ++rank) {
      const auto size = sizes[rank].item<int64_t>();
      values.push_back(rank == ranks().global ? value : decode_from_rank(all[rank], size));
    }
    return values;
  }

  Value broadcast(const Value& value) override {
    const bool source = ranks().global == 0;
    at::Tensor bytes = source ? encode_for_ranks(value) : at::Tensor();
    const at::Tensor size = at::full({}, source ? bytes.numel() : 0, at::kLong);
    overwrite(size);
    if (!source) bytes = at::empty({size.item<int64_t>()}, at::kByte);
    overwrite(bytes);
    return source ? value : decode_from_rank(bytes, bytes.numel());
  }

  void broadcast_tensors(const std::vector<at::Tensor>& tensors) override {
    const c10::NoGradGuard no_grad;
    std::map<std::pair<c10::DeviceType, c10::ScalarType>, Parcel> parcels;
    for (const at::Tensor& tensor : tensors) {
      if (tensor.layout() != at::kStrided || tensor.numel() == 0) continue;
      Parcel& parcel = parcels[{tensor.device().type(), tensor.scalar_type()}];
      // Without the version counter, so that a graph that has saved the tensor stays usable.
      parcel.tensors.push_back(tensor.variable_data());
      parcel.bytes += tensor.nbytes();
      if (parcel.bytes >= kBroadcastBytes) overwrite(std::exchange(parcel, {}).tensors);
    }
    for (const auto& [kind, parcel] : parcels) overwrite(parcel.tensors);
  }

  // c10d's own barrier must guess a device under NCCL.
  void barrier() override { reduce(at::zeros({1}, at::kByte), Reduction::max); }

 private:
  struct Parcel {
    std::vector<at::Tensor> tensors;
    size_t bytes = 0;
  };

  struct Gathering {
    std::vector<at::Tensor> parts;
    c10::intrusive_ptr<c10d::Work> work;
  };

  Gathering start_gathering(const at::Tensor& own) const {
    std::vector inputs = {own};
    std::vector<std::vector<at::Tensor>> outputs(1);
    for (int64_t i = 0; i < ranks().world_size; ++i) outputs[0].push_back(at::empty_like(own));
    return {outputs[0], start([&] { return group_for(own).allgather(outputs, inputs); })};
  }

  c10d::ProcessGroup& group_for(const at::Tensor& tensor) const {
    require_even_steps();
    return tensor.is_cpu() ? *groups_.host : *groups_.device;
  }

  // Starting blocks too: Gloo's threads hold its queue's lock while they free the tensors of an
  // earlier operation, for which they need the GIL if Python made those.
  c10::intrusive_ptr<c10d::Work> start(
      const std::function<c10::intrusive_ptr<c10d::Work>()>& operation) const {
    c10::intrusive_ptr<c10d::Work> work;
    front_end_->block([&] { work = operation(); });
    return work;
  }

  void wait(const c10::intrusive_ptr<c10d::Work>& work) const try {
    front_end_->block([&] { work->wait(); });
  } catch (const std::exception& error) {
    throw CollectiveError(concat("lost touch with the other ranks: ", error.what()));
  }

  void overwrite(const at::Tensor& tensor) {
    std::vector tensors = {tensor};
    wait(start([&] { return group_for(tensor).broadcast(tensors); }));
  }

  void overwrite(const std::vector<at::Tensor>& alike) {
    if (alike.empty()) return;
    std::vector<at::Tensor> rows;
    rows.reserve(alike.size());
    for (const at::Tensor& tensor : alike) rows.push_back(tensor.reshape({-1}));
    const at::Tensor flat = at::cat(rows);
    overwrite(flat.view(at::kByte));
    if (ranks().global == 0) return;
    int64_t offset = 0;
    for (const at::Tensor& tensor : alike) {
      tensor.copy_(flat.narrow(0, offset, tensor.numel()).view(tensor.sizes()));
      offset += tensor.numel();
    }
  }

  ProcessGroups groups_;
  std::shared_ptr<FrontEnd> front_end_;
};

}  // namespace

std::shared_ptr<Collectives> connect_ranks(World& world, c10::Device device, Duration timeout,
                                           std::shared_ptr<FrontEnd> front_end) {
  ProcessGroups groups = front_end->create_groups(world, device, timeout);
  return std::make_shared<GroupCollectives>(world.ranks(), std::move(groups), std::move(front_end));
}

}  // namespace nt
