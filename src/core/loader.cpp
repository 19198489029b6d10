#include "nshtrainer/core/loader.hpp"

#include "nshtrainer/config/schema.hpp"

namespace nt {

Loaders DataSource::loaders(Stage stage) {
  switch (stage) {
    case Stage::train: return train_dataloader();
    case Stage::validate: return val_dataloader();
    case Stage::test: return test_dataloader();
    case Stage::predict: break;
  }
  return predict_dataloader();
}

std::string DataModule::state_key() const { return class_name(typeid(*this)); }

}  // namespace nt
