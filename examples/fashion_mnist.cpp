// Trains the classifier of classifier.hpp on Fashion-MNIST. Try --help.

#include <iomanip>
#include <iostream>

#include "classifier.hpp"

int main(int argc, char** argv) try {
  const auto config = nt::parse_command_line<fashion_mnist::Experiment>(argc, argv);
  if (!config) return 0;
  auto data = fashion_mnist::load_splits(config->data);

  nt::Trainer trainer(config->trainer);
  fashion_mnist::Classifier model(config->model);
  trainer.fit(model, data.train, data.validation);
  const double accuracy = trainer.test(model, data.test).at(0).at("test/acc");
  std::cout << "test accuracy: " << std::fixed << std::setprecision(4) << accuracy
            << "\nrun folder: " << trainer.settings().folder.string() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
