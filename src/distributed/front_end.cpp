#include "nshtrainer/distributed/front_end.hpp"

#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "nshtrainer/distributed/groups.hpp"

namespace nt {

// C++ objects cannot be sent to a new process, so it builds its own by running the program.
StartMethod FrontEnd::start_method(StartMethod wanted) const {
  return wanted == StartMethod::spawn ? StartMethod::popen : wanted;
}

void FrontEnd::start_ranks(World& world, StartMethod method) {
  if (method == StartMethod::fork) {
    world.fork();
  } else {
    world.launch();
  }
}

ProcessGroups FrontEnd::create_groups(World& world, c10::Device device, Duration) {
  const auto group = world.create_group(device);
  return {group, group};
}

void FrontEnd::end_process(int status) {
  std::cout.flush();
  std::fflush(nullptr);
  std::_Exit(status);
}

}  // namespace nt
