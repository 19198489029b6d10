#include <gmock/gmock.h>

#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/trainer/trainer.hpp"

namespace nt {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

auto trainer_from(const char* json) {
  return [config = from_json<TrainerConfig>(json)] { const Trainer trainer(config); };
}

TEST(Services, NamingOneSaysHowToUploadAfterwards) {
  for (const char* json : {R"({"loggers": [{"name": "wandb"}]})",
                           R"({"loggers": [], "callbacks": [{"name": "wandb_watch"}]})",
                           R"({"loggers": [], "callbacks": [{"name": "wandb_upload_code"}]})"}) {
    EXPECT_THAT(trainer_from(json),
                ThrowsMessage<UsageError>(HasSubstr("nshtrainer upload wandb")));
  }
  for (const char* json :
       {R"({"loggers": [], "hf_hub": {"enabled": true}})",
        R"({"loggers": [], "callbacks": [{"name": "hf_hub", "enabled": true}]})"}) {
    EXPECT_THAT(trainer_from(json), ThrowsMessage<UsageError>(HasSubstr("nshtrainer upload hub")));
  }
}

TEST(Services, DisabledOnesDoNoHarm) {
  EXPECT_NO_THROW(trainer_from(R"({
    "fast_dev_run": true,
    "callbacks": [{"name": "hf_hub"}, {"name": "wandb_watch", "enabled": false}]})")());
}

TEST(Services, TheTokenIsReadAndNeverWritten) {
  const auto config = from_json<TrainerConfig>(R"({
    "hf_hub": {"token": "hf_secret"}, "callbacks": [{"name": "hf_hub", "token": "hf_secret"}]})");
  EXPECT_EQ(config.hf_hub.token, "hf_secret");
  EXPECT_THAT(to_json(config), Not(HasSubstr("hf_secret")));
}

}  // namespace
}  // namespace nt
