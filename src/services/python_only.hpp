#pragma once

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

/// The error for naming, in a C++ program, the config `tag` of a service with a Python client.
inline UsageError python_only(std::string_view tag, std::string_view service) {
  return UsageError{concat("\"", tag, "\" needs a Python client, so a C++ program cannot use it. ",
                           "Leave it out, keep the CSV logger, and upload the run afterwards:\n",
                           "  pip install 'nshtrainer[", service, "]'\n", "  nshtrainer upload ",
                           service, " RUN_FOLDER")};
}

}  // namespace nt
