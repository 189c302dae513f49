// The reference kernels. A grid is (image, channel, pixel), and GPUs share out the images.
#include "common/rounds.hpp"
#include "network/footprints.hpp"
#include "network/network.hpp"

namespace pagefall::network {

constexpr Matrix matrix_of(const Tensor& tensor) { return {tensor.at, tensor.pixels()}; }

struct LayerKernel {
  static constexpr bool separate_views = true;
  Layer layer;
  View<const float> in;
  View<float> out;

  Grid grid_of(int rows, Shape tile) const {
    return cover(Shape(out.rows(), rows, layer.out.pixels()), tile).at({Axis::planes, out.rows()});
  }

  /// Declares the whole lines of the input that lie under the pixels of `cells`.
  void reads_under(Touches& touch, const Box& cells, Range channels) const {
    matrix_of(layer.in).declare(touch, Access::read, in,
                                {cells.planes, channels, lines_under(layer, cells.cols)});
  }

  /// Calls `visit(tap, value)` for one channel under a pixel's stencil, with `outside` off the map.
  template <class Visit>
  PAGEFALL_KERNEL void slide(const Thread& t, float outside, Visit visit) const {
    const int size = layer.stencil.size, side = layer.in.side;
    const int top = int(t.col) / layer.out.side * layer.stencil.stride - layer.stencil.pad;
    const int left = int(t.col) % layer.out.side * layer.stencil.stride - layer.stencil.pad;
    for (int y = top, tap = 0; y < top + size; ++y)
      for (int x = left; x < left + size; ++x, ++tap) {
        const bool inside = y >= 0 && y < side && x >= 0 && x < side;
        visit(tap, inside ? in(t.plane, layer.in.col(t.row, y * side + x)) : outside);
      }
  }
};

/// Unfolds the input into `out`, the scratch: a row for each tap, a column for each output pixel.
struct Im2col : LayerKernel {
  Grid grid() const { return grid_of(layer.in.channels, {8, 32}); }
  void footprint(Touches& touch, Box cells) const {
    reads_under(touch, cells, cells.rows);
    const Range taps = cells.rows.scaled(layer.stencil.size * layer.stencil.size);
    Matrix{0, layer.out.pixels()}.declare(touch, Access::write, out, cells.with(Axis::rows, taps));
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.cells([&](Thread t) {
      const Index first = t.row * layer.stencil.size * layer.stencil.size;
      slide(t, 0, [&](int tap, float value) {
        out(t.plane, (first + tap) * layer.out.pixels() + t.col) = value;
      });
    });
  }
};

/// Pools or enlarges, with a thread per output.
struct Resample : LayerKernel {
  Grid grid() const { return grid_of(layer.out.channels, {8, 32}); }
  void footprint(Touches& touch, Box cells) const {
    reads_under(touch, cells, cells.rows);
    matrix_of(layer.out).declare(touch, Access::write, out, cells);
  }
  PAGEFALL_KERNEL void operator()(Block block) const {
    block.cells([&](Thread t) { out(t.plane, layer.out.col(t.row, t.col)) = value(t); });
  }
  PAGEFALL_KERNEL float value(const Thread& t) const {
    if (layer.operation == Operation::enlarge) {
      const int y = int(t.col) / layer.out.side, x = int(t.col) % layer.out.side;
      const int by = layer.stencil.stride;
      return in(t.plane, layer.in.col(t.row, y / by * layer.in.side + x / by));
    }
    const Op op = layer.operation == Operation::maximum ? Op::max : Op::sum;
    float result = identity<float>(op);
    slide(t, result, [&](int, float value) { result = combine(op, result, value); });
    return op == Op::max ? result : result / float(layer.in.pixels());
  }
};

/// The filters times the unfolded input, `in`, and then scale, bias, shortcut and activation.
/// A thread has four neighbouring pixels of every eighth channel of the tile.
struct Convolve : LayerKernel {
  static constexpr bool stages = true;
  static constexpr int max_threads = 128, min_blocks = 4;
  static constexpr int side = 64, depth = 32, thread_rows = 8, each = side / thread_rows;
  using Four = Pack<float, 4>;
  struct Shared {
    Four filters[2][side][depth / 4 + 1];  // Padded, as a warp reads two rows at once.
    Four inputs[2][depth][side / 4];
  };
  struct Sums {
    Four of[each];
  };
  View<const float> weights;
  Index unfolded;  ///< The column of `in` at which its matrix begins.
  /// These lie far from the filters and the output, so each is streamed in a window of its own.
  View<const float> scales = weights, biases = weights, shortcut = out;

  Grid grid() const {
    return grid_of(layer.out.channels, {side, side}).with_threads({thread_rows, side / 4});
  }
  PAGEFALL_KERNEL Index steps() const { return ceil_div(layer.taps(), depth); }
  void footprint(Touches& touch, Box cells, Range rounds) const {
    const Range taps = rounds.scaled(depth) & Range(0, layer.taps());
    Matrix{layer.filters, layer.taps()}.declare(touch, Access::read, weights, {cells.rows, taps});
    Matrix{unfolded, layer.out.pixels()}.declare(touch, Access::read, in,
                                                 cells.with(Axis::rows, taps));
    if (rounds.end < steps()) return;
    if (layer.normalises) touch.reads(scales, cells.rows.shifted(layer.scales));
    touch.reads(biases, cells.rows.shifted(layer.biases));
    if (layer.shortcut.channels > 0)
      matrix_of(layer.shortcut).declare(touch, Access::read, shortcut, cells);
    matrix_of(layer.out).declare(touch, Access::write, out, cells);
  }

  PAGEFALL_KERNEL void operator()(Block block, Shared& s) const {
    const Box tile = block.box();
    const int pixels = int(tile.cols.size());
    PerThread<Sums> sums(block);
    const auto taps_in = [&](int round) {
      return std::min(layer.taps() - round * depth, int{depth});
    };
    const auto fetch = [&](Thread t, int round, int slot) {
      stage_filters(block, s.filters[slot], tile, t.id, round * depth, taps_in(round));
      stage_inputs(block, s.inputs[slot], tile, t.id, round * depth, taps_in(round));
    };
    double_buffered(block, int(steps()), fetch, [&](int round, int slot) {
      block.threads([&](Thread t) {
        if (4 * t.x < pixels) multiply(sums[t], s.filters[slot], s.inputs[slot], t, taps_in(round));
      });
    });
    block.threads([&](Thread t) {
      PAGEFALL_UNROLL
      for (int i = 0; i < each; ++i) {
        const Point first(tile.planes.begin, t.row + i * thread_rows, tile.cols.begin + 4 * t.x);
        if (first.row < tile.rows.end && 4 * t.x < pixels) finish(first, sums[t].of[i]);
      }
    });
  }

 private:
  using Filters = Four[side][depth / 4 + 1];
  using Inputs = Four[depth][side / 4];

  /// What lies outside the tile is not staged: it only reaches sums that are never stored.
  PAGEFALL_KERNEL void stage_filters(const Block& block, Filters& to, const Box& tile, int id,
                                     int first, int taps) const {
    constexpr int fours = depth / 4;
    const bool packed = (layer.filters | layer.taps()) % 4 == 0 && weights.packs<4>();
    const int four = id % fours, channels = int(tile.rows.size());
    if (4 * four >= taps) return;
    for (int row = id / fours; row < channels; row += max_threads / fours) {
      const Index at = layer.filters + (tile.rows.begin + row) * layer.taps() + first + 4 * four;
      if (packed) {
        block.stage<4>(to[row][four].cells, weights, at);
        continue;
      }
      for (int i = 0; i < 4; ++i)
        if (4 * four + i < taps) block.stage(&to[row][four][i], weights, at + i);
    }
  }

  /// Cell by cell, since maps such as 7 x 7 and 13 x 13 leave no row aligned.
  PAGEFALL_KERNEL void stage_inputs(const Block& block, Inputs& to, const Box& tile, int id,
                                    int first, int taps) const {
    constexpr int rows_at_once = max_threads / side;
    const int pixel = id % side;
    if (pixel >= tile.cols.size()) return;
    const Index top = unfolded + Index{first} * layer.out.pixels() + tile.cols.begin + pixel;
    PAGEFALL_UNROLL
    for (int i = 0; i < depth; i += rows_at_once) {
      const int tap = i + id / side;
      if (tap < taps)
        block.stage(&to[tap][pixel / 4][pixel % 4], in,
                    {tile.planes.begin, top + Index{tap} * layer.out.pixels()});
    }
  }

  static PAGEFALL_KERNEL void multiply(Sums& kept, const Filters& filters, const Inputs& inputs,
                                       const Thread& t, int taps) {
    Sums sums = kept;
    const auto add = [&](int four, int part) {
      const Four input = inputs[4 * four + part][t.x];
      PAGEFALL_UNROLL
      for (int i = 0; i < each; ++i) {
        const float filter = filters[t.y + i * thread_rows][four][part];
        Four& sum = sums.of[i];
        sum = {sum[0] + filter * input[0], sum[1] + filter * input[1], sum[2] + filter * input[2],
               sum[3] + filter * input[3]};
      }
    };
    for (int four = 0; four < taps / 4; ++four) {
      PAGEFALL_UNROLL
      for (int part = 0; part < 4; ++part) add(four, part);
    }
    for (int part = 0; part < taps % 4; ++part) add(taps / 4, part);
    kept = sums;
  }

  /// Stores up to four pixels of one channel, from `first` on.
  PAGEFALL_KERNEL void finish(Point first, const Four& sums) const {
    const float scale = layer.normalises ? scales(layer.scales + first.row) : 1;
    const float bias = biases(layer.biases + first.row);
    const int of_box = int(first.row) % box_channels;
    const bool logistic = layer.activation == Activation::detection && of_box != 2 && of_box != 3;
    PAGEFALL_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (first.col + i >= layer.out.pixels()) return;
      float x = scale * sums[i] + bias;
      if (layer.activation == Activation::leaky && x < 0) x *= 0.1F;
      if (logistic) x = 1 / (1 + expf(-x));
      if (layer.shortcut.channels > 0)
        x += shortcut.get({first.plane, layer.shortcut.col(first.row, first.col + i)});
      if (layer.activation == Activation::relu && x < 0) x = 0;
      out(first.plane, layer.out.col(first.row, first.col + i)) = x;
    }
  }
};

void Network::run(Steps& steps) const {
  if (packing_) return run_packed(steps);
  for (const Layer& layer : layers_) {
    if (layer.operation != Operation::convolve) {
      steps.launch(Resample{{layer, activations_, activations_}});
    } else if (layer.pointwise()) {
      steps.launch(Convolve{{layer, activations_, activations_}, weights_, layer.in.at});
    } else {
      steps.launch(Im2col{{layer, activations_, scratch_}});
      steps.launch(Convolve{{layer, scratch_, activations_}, weights_, 0});
    }
  }
}

}  // namespace pagefall::network
