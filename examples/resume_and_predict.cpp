// Finishes in C++ a run that Python began, and labels the test images with its best weights:
//
//   python examples/fashion_mnist.py trainer.id=demo trainer.max_epochs=2
//   build/examples/resume_and_predict --checkpoint nshtrainer_logs/demo/checkpoint/last.ckpt

#include <iostream>

#include "classifier.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/trainer/from_checkpoint.hpp"

namespace {

struct Options {
  std::filesystem::path checkpoint;
  std::filesystem::path data = fashion_mnist::kDefaultFolder;
  int64_t epochs = 8;

  static void describe(nt::Fields<Options>& f) {
    f.add("checkpoint", &Options::checkpoint, "A checkpoint of the classifier.").required();
    f.add("data", &Options::data, "The folder with Fashion-MNIST's four .gz files.");
    f.add("epochs", &Options::epochs, "The epochs of the whole run.").at_least(1);
  }
};

}  // namespace

int main(int argc, char** argv) try {
  const auto options = nt::parse_command_line<Options>(argc, argv);
  if (!options) return 0;

  // The checkpoint holds both configs. The trainer's has the run's id, so its logs go on too.
  auto config = nt::hparams_from_checkpoint<nt::TrainerConfig>(options->checkpoint);
  config.max_epochs = options->epochs;
  nt::Trainer trainer(config);
  const auto model = nt::from_checkpoint<fashion_mnist::Classifier>(options->checkpoint);
  auto data = fashion_mnist::load_splits(options->data);
  trainer.fit(*model, data.train, data.validation, {.ckpt_path = options->checkpoint});

  const nt::List batches = trainer.predict(*model, data.test, {.ckpt_path = "best"}).at(0);
  std::string labels;
  for (const nt::Value& batch : batches) {
    for (const at::Tensor& label : nt::as_tensor(batch).cpu().unbind()) {
      labels += std::to_string(label.item<int64_t>()) + '\n';
    }
  }
  const auto path = trainer.settings().folder / "labels.txt";
  nt::write_file(path, labels);
  std::cout << "labels: " << path.string() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
