#include <gmock/gmock.h>

#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"
#include "nshtrainer/trainer/trainer.hpp"

namespace nt {
namespace {

void expect_saved_but_refused(std::string_view field, const char* reason) {
  const auto config = from_json<TrainerConfig>(concat(R"({"loggers": [], )", field, "}"));
  EXPECT_TRUE(from_json<TrainerConfig>(to_json(config)) == config);
  EXPECT_THAT([&] { const Trainer trainer(config); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr(reason)));
}

TEST(ThirdPartyPlugins, ThoseOfPythonLibrariesNeedThePythonFrontEnd) {
  for (const char* plugin :
       {R"({"name": "bitsandbytes_precision", "mode": "nf4", "ignore_modules": ["head"]})",
        R"({"name": "deepspeed_precision", "precision": "bf16-mixed"})",
        R"({"name": "fsdp_precision", "precision": "16-true"})"}) {
    expect_saved_but_refused(concat(R"("plugins": [)", plugin, "]"), "needs the Python front end");
  }
}

TEST(ThirdPartyPlugins, ShardedStrategiesNeedThePythonFrontEnd) {
  for (const char* strategy : {R"("fsdp")", R"({"name": "fsdp", "wrap_classes": ["Block"]})",
                               R"("deepspeed_stage_3")", R"({"name": "deepspeed", "stage": 1})"}) {
    expect_saved_but_refused(concat(R"("strategy": )", strategy), "needs the Python front end");
  }
}

TEST(ThirdPartyPlugins, XlaAndTransformerEngineAreNotSupported) {
  for (const char* plugin :
       {R"({"name": "transformer_engine_precision", "weights_dtype": {"name": "bfloat16"}})",
        R"({"name": "xla_precision", "precision": "bf16-true"})", R"({"name": "xla_environment"})",
        R"({"name": "xla_checkpoint"})"}) {
    expect_saved_but_refused(concat(R"("plugins": [)", plugin, "]"), "is not supported");
  }
  expect_saved_but_refused(R"("accelerator": {"name": "tpu"})", "use the accelerator cpu or gpu");
}

}  // namespace
}  // namespace nt
