// A convolution as one product, pixels by taps times taps by channels, whose left operand is never
// stored: a tile of it is gathered from the input. Scale, bias, shortcut and activation follow.
#pragma once

#include <cmath>

#include "network/tile_loaders.hpp"

namespace pagefall::network {

/// The tile's width must divide that of the layer's panels.
template <class T>
struct ImplicitProduct : PackedKernel {
  static_assert(Panels::tap_multiple % T::depth == 0 && T::width % group_channels == 0);
  static constexpr bool stages = true;
  static constexpr int max_threads = T::threads, min_blocks = T::min_blocks;
  using Sums = product::TileSums<T, InputLoader<T>, FilterLoader<T>>;

  /// A `TapPlace` for every four taps follows.
  struct Shared : Sums::Shared {
    RowPlace rows[T::height];
  };
  struct Registers : Sums::Registers {
#ifndef __CUDA_ARCH__
    /// The host would spend most of a small batch on the threads beyond its last pixel.
    bool idle;
    void read(int id, const typename Sums::Shared& shared, int slot, int d, int turn) {
      if (!idle) Sums::Registers::read(id, shared, slot, d, turn);
    }
    void add(int turn) {
      if (!idle) Sums::Registers::add(turn);
    }
#endif
  };

  View<const float> weights, shortcut = in;

  PAGEFALL_KERNEL int turns() const { return (layer.taps() + T::depth - 1) / T::depth; }
  Grid grid() const {
    return grid_of({T::height, T::width})
        .with_threads(T::threads)
        .with_extra_shared(Index{sizeof(TapPlace)} * turns() * T::depth / 4);
  }
  /// A step has as many taps as a full group has channels.
  Index steps() const { return ceil_div(layer.taps(), group_channels); }
  void footprint(Touches& touch, Box cells, Range some) const {
    const Index per_group = ceil_div(steps(), groups_of({0, layer.in.channels}).end);
    reads_under(touch, cells.rows, {some.begin / per_group, ceil_div(some.end, per_group)});
    const Range taps = some.scaled(group_channels) & Range(0, Index{turns()} * T::depth);
    const Range rows(taps.begin == 0 ? 0 : Panels::first_tap + taps.begin,
                     Panels::first_tap + taps.end);
    Matrix{layer.filters, Panels(layer).panel_cells()}.declare(
        touch, Access::read, weights, {groups_of(cells.cols), rows.scaled(group_channels)});
    if (some.end < steps()) return;
    if (layer.shortcut.channels > 0)
      declare_cells(touch, Access::read, shortcut, layer.shortcut, cells);
    declare_cells(touch, Access::write, out, layer.out, cells);
  }

  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    auto* const taps = block.extra_shared<TapPlace>();
    const Pixel first = first_pixel(block);
    const int rows = int(block.box().rows.size()), channel = int(block.origin().col);
    block.threads([&](Thread t) {
      for (int i = t.id; i < T::height; i += T::threads)
        shared.rows[i] =
            i < rows ? RowPlace::of(layer, after({0, first.number}, i)) : RowPlace{.off_map = ~0U};
      for (int i = t.id; i < turns() * T::depth / 4; i += T::threads)
        taps[i] = TapPlace::of(layer, 4 * i);
    });
    block.sync();
    PerThread<Registers> registers(block);
    block.threads([&](Thread t) {
      registers[t].next_a.aim(t.id, in, {first.image, layer.in.at}, shared.rows);
      registers[t].next_b.aim(t.id, weights, Panels(layer), channel);
#ifndef __CUDA_ARCH__
      registers[t].idle = Registers::first_row(t.id) >= rows;
#endif
    });
    Sums::add_turns(block, shared, registers, turns(), [&](Thread t, int turn, int slot) {
      registers[t].next_a.start(block, t.id, taps + turn * (T::depth / 4), shared.a[slot]);
      registers[t].next_b.start(block, t.id, turn, shared.b[slot]);
    });
    block.threads([&](Thread t) {
      const int own = channel + Registers::first_col(t.id);
      if (own >= layer.out.channels || Registers::first_row(t.id) >= rows) return;
      normalise(registers[t], own);
      store(t.id, registers[t], shared, {first.image, Groups{layer.out}.col(own, 0)}, rows);
    });
  }

 private:
  /// Applies all that comes before the shortcut. `channel` is the thread's first.
  PAGEFALL_KERNEL void normalise(Registers& mine, int channel) const {
    const Panels panels(layer);
    Four scale[T::cols / 4], bias[T::cols / 4];
    PAGEFALL_UNROLL
    for (int j = 0; j < T::cols / 4; ++j) {
      const Index at = panels.cell(channel, 0) + j * panels.panel_cells();
      scale[j] = weights.load<4>(at + Panels::scales * group_channels);
      bias[j] = weights.load<4>(at + Panels::biases * group_channels);
    }
    each_sum(mine, [&](float x, int j) { return scale[j / 4][j % 4] * x + bias[j / 4][j % 4]; });
    if (layer.activation == Activation::leaky)
      each_sum(mine, [](float x, int) { return fmaxf(x, 0.1F * x); });
    if (layer.activation == Activation::detection)
      each_sum(mine, [&](float x, int j) {
        return detected(x, channel + j / 4 * group_channels + j % 4);
      });
  }

  /// `first` is the thread's first channel in the first pixel of the tile's first image.
  PAGEFALL_KERNEL void store(int id, Registers& mine, const Shared& shared, Point first,
                             int rows) const {
    const auto next_group = int(Groups{layer.out}.group_cells());
    const auto row_of = [&](int i) { return Registers::first_row(id) + i / 4 * 16 + i % 4; };
    const auto cell_of = [&](int i, Index shift) {
      const RowPlace& row = shared.rows[std::min(row_of(i), rows - 1)];
      return Point(first.row + row.image, first.col + shift + row.out);
    };
    // All shortcuts are loaded before the first store, which might alias them.
    if (layer.shortcut.channels > 0) {
      PAGEFALL_UNROLL
      for (int i = 0; i < T::rows; ++i) {
        const Anchor<const float> from(shortcut, cell_of(i, layer.shortcut.at - layer.out.at));
        PAGEFALL_UNROLL
        for (int j = 0; j < T::cols / 4; ++j) {
          const Four skip = from.view().load<4>(from.at(j * next_group));
          PAGEFALL_UNROLL
          for (int n = 0; n < 4; ++n) mine.sums[i][4 * j + n] += skip[n];
        }
      }
    }
    if (layer.activation == Activation::relu)
      each_sum(mine, [](float x, int) { return fmaxf(x, 0); });
    PAGEFALL_UNROLL
    for (int i = 0; i < T::rows; ++i) {
      if (row_of(i) >= rows) return;
      const Anchor<float> to(out, cell_of(i, 0));
      PAGEFALL_UNROLL
      for (int j = 0; j < T::cols / 4; ++j) {
        const float* x = &mine.sums[i][4 * j];
        to.view().store(to.at(j * next_group), Four{x[0], x[1], x[2], x[3]});
      }
    }
  }

  /// Replaces each sum by `change(sum, its column among the thread's)`.
  template <class Change>
  PAGEFALL_KERNEL static void each_sum(Registers& mine, Change change) {
    PAGEFALL_UNROLL
    for (int i = 0; i < T::rows; ++i) {
      PAGEFALL_UNROLL
      for (int j = 0; j < T::cols; ++j) mine.sums[i][j] = change(mine.sums[i][j], j);
    }
  }
  PAGEFALL_KERNEL static float detected(float x, int channel) {
    const int of_box = channel % box_channels;
    const bool is_size = of_box == 2 || of_box == 3;
    return is_size || channel >= detection_channels ? x : 1 / (1 + expf(-x));
  }
};

}  // namespace pagefall::network
