// yolov3 and yolov3-tiny: Redmon and Farhadi's object detectors, for 80 classes.
#include "network/network.hpp"

namespace pagefall::yolo {

using namespace network;

Tensor leaky(Table& table, Tensor in, int channels, int size, int stride = 1) {
  return table.convolve(in, channels, centred(size, stride), Activation::leaky);
}

void detect(Table& table, Tensor in, int channels) {
  table.output(leaky(table, in, channels, 3), detection_channels, Activation::detection);
}

/// A stage of Darknet-53: it halves the side, and then has `blocks` residual blocks.
Tensor stage(Table& table, Tensor in, int channels, int blocks) {
  Tensor x = leaky(table, in, channels, 3, 2);
  for (int i = 0; i < blocks; ++i)
    x = table.convolve(leaky(table, x, channels / 2, 1), channels, centred(3), Activation::leaky,
                       x);
  return x;
}

/// Detects at one scale, and gives the features that the next finer scale builds on.
Tensor scale(Table& table, Tensor in, int channels) {
  Tensor x = leaky(table, in, channels, 1);
  for (int i = 0; i < 2; ++i) x = leaky(table, leaky(table, x, 2 * channels, 3), channels, 1);
  detect(table, x, 2 * channels);
  return x;
}

void yolov3(Table& table) {
  Tensor x = leaky(table, table.image(), 32, 3);
  x = stage(table, stage(table, x, 64, 1), 128, 2);
  const Tensor fine = stage(table, x, 256, 8);
  const Tensor middle = stage(table, fine, 512, 8);
  x = scale(table, stage(table, middle, 1024, 4), 512);
  x = scale(table, table.join(leaky(table, x, 256, 1), middle), 256);
  scale(table, table.join(leaky(table, x, 128, 1), fine), 128);
}

void yolov3_tiny(Table& table) {
  Tensor x = table.image();
  for (int channels = 16; channels <= 128; channels *= 2)
    x = table.max_pool(leaky(table, x, channels, 3), {2, 2});
  const Tensor fine = leaky(table, x, 256, 3);
  x = table.max_pool(leaky(table, table.max_pool(fine, {2, 2}), 512, 3), {2, 1});
  x = leaky(table, leaky(table, x, 1024, 3), 256, 1);
  detect(table, x, 512);
  detect(table, table.join(leaky(table, x, 128, 1), fine), 256);
}

// On the host, the default sizes hold one image.
const Registration<NetworkOf<yolov3, 416>> registration({.name = "yolov3",
                                                         .summary = "YOLOv3, forward",
                                                         .has_tuned = true,
                                                         .host_bytes = Index{480} << 20});
const Registration<NetworkOf<yolov3_tiny, 416>> tiny_registration(
    {.name = "yolov3-tiny",
     .summary = "YOLOv3-tiny, forward",
     .has_tuned = true,
     .host_bytes = Index{96} << 20});

}  // namespace pagefall::yolo
