// The tuned networks choose their larger tiles only at sizes where a whole network takes the host
// too long. A few thin layers on many pixels reach them all.
#include "network/network.hpp"

#include <gtest/gtest.h>

#include "host_run.hpp"

namespace pagefall::network {
namespace {

void thin_layers(Table& table) {
  const Tensor narrow = table.convolve(table.image(), 16, centred(3), Activation::leaky);
  const Tensor middle = table.convolve(narrow, 64, {}, Activation::none);
  table.convolve(narrow, 64, centred(3), Activation::relu, middle);
  const Tensor wide = table.convolve(narrow, 128, {}, Activation::relu);
  table.convolve(narrow, 128, {}, Activation::leaky, wide);
  table.convolve(middle, 64, centred(1, 2), Activation::relu);
}

TEST(TunedNetwork, EveryTilingKeepsToItsFootprintAndMatchesPlainLoops) {
  // Tiles cross from one image into the next, and the last is not full.
  const WorkloadEntry entry{{.name = "thin", .has_tuned = true},
                            [](pagefall::Setup& setup) -> std::unique_ptr<Workload> {
                              return std::make_unique<Network>(setup, thin_layers, 31);
                            }};
  const Instance instance = make_instance(entry, {.set = {{"batch", "17"}}, .tuned = true});
  HostRun steps(instance);
  steps.full = true;
  for (const bool async : {false, true}) {
    steps.async = async;
    EXPECT_NO_THROW(steps.run());
    EXPECT_NO_THROW(steps.check());
  }
  const auto is_tiling = [](const KernelType* type) { return type->name() == "ImplicitProduct"; };
  EXPECT_EQ(std::ssize(steps.types), std::ranges::count_if(kernel_types(), is_tiling));
}

}  // namespace
}  // namespace pagefall::network
