// resnet18 and resnet50: He, Zhang, Ren and Sun's residual networks, for 1,000 classes. As in
// torchvision, a bottleneck takes its stride in the 3 x 3 convolution.
#include <array>

#include "network/network.hpp"

namespace pagefall::resnet {

using namespace network;

/// The block's input, projected if the block changes its shape.
Tensor shortcut(Table& table, Tensor in, int channels, int stride) {
  if (in.channels == channels && stride == 1) return in;
  return table.convolve(in, channels, centred(1, stride), Activation::none);
}

Tensor basic_block(Table& table, Tensor in, int width, int stride) {
  const Tensor skip = shortcut(table, in, width, stride);
  const Tensor x = table.convolve(in, width, centred(3, stride), Activation::relu);
  return table.convolve(x, width, centred(3), Activation::relu, skip);
}

Tensor bottleneck(Table& table, Tensor in, int width, int stride) {
  const Tensor skip = shortcut(table, in, 4 * width, stride);
  Tensor x = table.convolve(in, width, centred(1), Activation::relu);
  x = table.convolve(x, width, centred(3, stride), Activation::relu);
  return table.convolve(x, 4 * width, centred(1), Activation::relu, skip);
}

void stack(Table& table, Tensor (*block)(Table&, Tensor, int, int), std::array<int, 4> blocks) {
  Tensor x = table.convolve(table.image(), 64, centred(7, 2), Activation::relu);
  x = table.max_pool(x, centred(3, 2));
  for (int stage = 0; stage < 4; ++stage)
    for (int i = 0; i < blocks[stage]; ++i)
      x = block(table, x, 64 << stage, stage > 0 && i == 0 ? 2 : 1);
  table.output(table.global_average(x), 1000, Activation::none);
}

void resnet18(Table& table) { stack(table, basic_block, {2, 2, 2, 2}); }
void resnet50(Table& table) { stack(table, bottleneck, {3, 4, 6, 3}); }

// On the host, the default sizes hold one image.
const Registration<NetworkOf<resnet18, 224>> registration18({.name = "resnet18",
                                                             .summary = "ResNet-18, forward",
                                                             .has_tuned = true,
                                                             .host_bytes = Index{72} << 20});
const Registration<NetworkOf<resnet50, 224>> registration50({.name = "resnet50",
                                                             .summary = "ResNet-50, forward",
                                                             .has_tuned = true,
                                                             .host_bytes = Index{160} << 20});

}  // namespace pagefall::resnet
