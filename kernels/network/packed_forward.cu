// The tuned forward pass: a kernel for each layer, and a tile for each convolution.
#include <limits>

#include "network/implicit_product.hpp"
#include "network/network.hpp"

namespace pagefall::network {

/// Pools or enlarges, with a thread for four channels of a pixel.
struct ResampleGroups : PackedKernel {
  static constexpr int max_threads = 256, pixels = max_threads * 4 / group_channels;

  Grid grid() const {
    return grid_of({pixels, group_channels}).with_threads({pixels, group_channels / 4});
  }
  void footprint(Touches& touch, Box cells) const {
    reads_under(touch, cells.rows, groups_of(cells.cols));
    declare_cells(touch, Access::write, out, layer.out, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    const Box tile = block.box();
    const Pixel first = first_pixel(block);
    block.threads([&](Thread t) {
      const int channel = int(tile.cols.begin) + 4 * t.x;
      if (t.row >= tile.rows.end || channel >= tile.cols.end) return;
      const Pixel pixel = after(first, t.y);
      out.store({pixel.image, Groups{layer.out}.col(channel, pixel.number)}, value(pixel, channel));
    });
  }

 private:
  PAGEFALL_KERNEL Four value(Pixel pixel, int channel) const {
    const Groups from{layer.in};
    const auto at = [&](int y, int x) {
      return in.load<4>({pixel.image, from.col(channel, y * from.side + x)});
    };
    const int y = int(pixel.number) / layer.out.side, x = int(pixel.number) % layer.out.side;
    const int size = layer.stencil.size, stride = layer.stencil.stride;
    if (layer.operation == Operation::enlarge) return at(y / stride, x / stride);
    if (layer.operation == Operation::average) {
      Four sum{};
      for (int i = 0; i < from.pixels(); ++i) sum = combined(Op::sum, sum, at(0, i));
      const auto count = float(from.pixels());
      return {sum[0] / count, sum[1] / count, sum[2] / count, sum[3] / count};
    }
    // A place off the map repeats the nearest on it, so that no load waits for a branch.
    const auto line = [&](int own, int i) {
      return std::clamp(own * stride - layer.stencil.pad + std::min(i, size - 1), 0, from.side - 1);
    };
    Four most = at(line(y, 0), line(x, 0));
    for (int top = 0; top < size; top += 3)
      for (int left = 0; left < size; left += 3) {
        PAGEFALL_UNROLL
        for (int i = 0; i < 9; ++i)
          most = combined(Op::max, most, at(line(y, top + i / 3), line(x, left + i % 3)));
      }
    return most;
  }
  PAGEFALL_KERNEL static Four combined(Op op, Four a, const Four& b) {
    PAGEFALL_UNROLL
    for (int i = 0; i < 4; ++i) a[i] = combine(op, a[i], b[i]);
    return a;
  }
};

namespace {

/// A tiling, and how fast an SM that is full of its blocks runs, relative to the others.
struct Choice {
  Shape tile;
  double speed;
  void (*launch)(Steps&, const PackedKernel&, View<const float> weights);

  template <class T>
  static constexpr Choice of(double speed) {
    return {{T::height, T::width},
            speed,
            [](Steps& steps, const PackedKernel& kernel, View<const float> weights) {
              steps.launch(ImplicitProduct<T>{kernel, weights});
            }};
  }
};

// Speeds are those of the ResNets' 3 x 3 layers on an H100. Tiles of 128 x 128 ran no faster in any
// layer, and leave more SMs idle at the end.
constexpr Choice choices[] = {
    Choice::of<product::Tiling<8, 8, 2, 2, 16, 3>>(1),     // 64 pixels by 128 channels
    Choice::of<product::Tiling<8, 8, 4, 1, 16, 3>>(0.97),  // 128 by 64
    Choice::of<product::Tiling<8, 4, 2, 2, 16, 4>>(0.84),  // 64 by 64
    Choice::of<product::Tiling<8, 4, 4, 1, 16, 4>>(0.74),  // 128 by 32
};

/// The tiling with which the busiest SM is done first. It depends on neither the card nor the
/// split.
const Choice& choose(const Layer& layer, Index batch) {
  constexpr Index sms = 132;  // An H100's or an H200's.
  const Index channels = round_up(layer.out.channels, group_channels);
  return *std::ranges::min_element(choices, {}, [&](const Choice& choice) {
    if (channels % choice.tile.cols != 0) return std::numeric_limits<double>::infinity();
    const Index tiles =
        ceil_div(batch * layer.out.pixels(), choice.tile.rows) * (channels / choice.tile.cols);
    return double(ceil_div(tiles, sms) * choice.tile.count()) / choice.speed;
  });
}

}  // namespace

void Network::run_packed(Steps& steps) const {
  for (const Layer& layer : packing_->layers()) {
    const PackedKernel kernel{layer, activations_, activations_};
    if (layer.operation == Operation::convolve) {
      choose(layer, activations_.rows()).launch(steps, kernel, weights_);
    } else {
      steps.launch(ResampleGroups{kernel});
    }
  }
}

}  // namespace pagefall::network
