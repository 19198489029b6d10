#include "nshtrainer/services/hub.hpp"

#include "services/python_only.hpp"

namespace nt {

void HuggingFaceHubAutoCreateConfig::describe(Fields<HuggingFaceHubAutoCreateConfig>& f) {
  using T = HuggingFaceHubAutoCreateConfig;
  f.doc("How a run's repository on the Hub is created.");
  f.add("enabled", &T::enabled, "Create the repository if it is missing.");
  f.add("private", &T::is_private, "Hide a new repository from the public.");
  f.add("namespace", &T::name_space, "The user or organization that owns it; by default you.");
}

std::shared_ptr<Callback> HuggingFaceHubConfig::create(const RunSettings&) const {
  if (enabled) throw python_only("hf_hub", "hub");
  return nullptr;
}

void HuggingFaceHubConfig::describe(Fields<HuggingFaceHubConfig>& f) {
  using T = HuggingFaceHubConfig;
  f.tag("hf_hub");
  f.doc("Uploads a run's config, code and checkpoints to the Hugging Face Hub (Python only).");
  f.add("enabled", &T::enabled, "Whether anything is uploaded.");
  f.add("token", &T::token, "The access token; by default that of `hf auth login` or `HF_TOKEN`.")
      .secret();
  f.add("auto_create", &T::auto_create, "How the repository is created.");
  f.add("save_config", &T::save_config, "Upload the trainer's config as `config.json`.");
  f.add("save_checkpoints", &T::save_checkpoints, "Upload each checkpoint to `checkpoints/`.");
  f.add("save_code", &T::save_code, "Upload nshrunner's snapshot of the code to `code/`.");
  f.add("save_in_background", &T::save_in_background, "Go on training during an upload.");
  f.add("on_login_error", &T::on_login_error, "Whether a failed login warns, raises or is silent.")
      .one_of({"warn", "error", "ignore"});
}

}  // namespace nt
