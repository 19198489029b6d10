#pragma once

#include <ATen/ops/empty.h>
#include <zlib.h>

#include <filesystem>
#include <memory>
#include <stdexcept>

#include "nshtrainer/data/tensor_loader.hpp"

namespace fashion_mnist {

/// Where Debian's `dataset-fashion-mnist` puts the files.
inline constexpr const char* kDefaultFolder = "/usr/share/datasets/fashion-mnist";

/// The bytes of a gzipped IDX file that follow its header.
inline at::Tensor read_idx(const std::filesystem::path& path, int64_t header, int64_t bytes) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), &gzclose);
  // Asking for a byte too many reads to the end, where zlib verifies the checksum.
  const at::Tensor content = at::empty({header + bytes + 1}, at::kByte);
  const int64_t count = file ? gzread(file.get(), content.data_ptr(), content.numel()) : -1;
  int status = Z_OK;
  if (file) gzerror(file.get(), &status);
  if (count != header + bytes || status != Z_OK) {
    throw std::runtime_error(path.string() +
                             " is missing or damaged. Run `sudo apt install dataset-fashion-mnist`,"
                             " or pass --data DIR for a folder with the four .gz files from "
                             "https://github.com/zalandoresearch/fashion-mnist");
  }
  return content.slice(0, header, header + bytes);
}

/// The flattened images, from 0 to 1, and labels of the `train` or `t10k` part.
inline nt::Example load(const std::filesystem::path& folder, const std::string& part) {
  const int64_t count = part == "train" ? 60000 : 10000;
  const at::Tensor images = read_idx(folder / (part + "-images-idx3-ubyte.gz"), 16, count * 784);
  const at::Tensor labels = read_idx(folder / (part + "-labels-idx1-ubyte.gz"), 8, count);
  return {images.view({count, 784}).to(at::kFloat).div_(255), labels.to(at::kLong)};
}

/// The batches of a run.
struct Splits {
  nt::TensorLoader train;
  nt::TensorLoader validation;
  nt::TensorLoader test;
};

/// Holds the last 5,000 training images out for validation.
inline Splits load_splits(const std::filesystem::path& folder) {
  const auto [x, y] = load(folder, "train");
  const auto [test_x, test_y] = load(folder, "t10k");
  const int64_t split = 55000;
  return {{x.slice(0, 0, split), y.slice(0, 0, split), {.batch_size = 64, .shuffle = true}},
          {x.slice(0, split), y.slice(0, split), {.batch_size = 500}},
          {test_x, test_y, {.batch_size = 500}}};
}

}  // namespace fashion_mnist
