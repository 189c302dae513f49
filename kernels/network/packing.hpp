// Where the tuned variant keeps a table's data: the same values as the reference, in an order in
// which a tile of a convolution reads and writes whole cache lines.
//
// A tensor lies in groups of up to 32 channels. A group lies pixel after pixel, with each pixel's
// channels side by side. Channels of zeros fill the last group, so an image has 4 channels.
//
// A layer's weights lie in panels, one for each group of its output. A panel has 32 columns: a row
// of scales, a row of biases, and a row for each tap. Taps run through the channels of one group,
// then across and down the stencil, and then through the groups.
#pragma once

#include <vector>

#include "network/layers.hpp"

namespace pagefall::network {

inline constexpr int group_channels = 32;

/// A packed tensor, whose `channels` include the zeros.
struct Groups : Tensor {
  constexpr int width() const { return std::min(channels, int{group_channels}); }
  constexpr Index group_cells() const { return Index{pixels()} * width(); }
  constexpr Index col(int channel, Index pixel) const {
    return at + channel / group_channels * group_cells() + pixel * width() +
           channel % group_channels;
  }
};

/// The weights of a convolution whose tensors are packed.
struct Panels {
  static constexpr int scales = 0, biases = 1, first_tap = 2;
  /// Rows of zeros follow the taps, up to a multiple of this.
  static constexpr int tap_multiple = 16;

  Index at;
  int count, rows;

  constexpr explicit Panels(const Layer& layer)
      : at(layer.filters),
        count(int(ceil_div(layer.out.channels, group_channels))),
        rows(first_tap + int(round_up(layer.taps(), tap_multiple))) {}
  constexpr Index panel_cells() const { return Index{rows} * group_channels; }
  constexpr Index cell(int channel, int row) const {
    return at + channel / group_channels * panel_cells() + Index{row} * group_channels +
           channel % group_channels;
  }
  constexpr Index end() const { return at + count * panel_cells(); }
};

/// A tap of a packed convolution: a channel of its input, and a place in its stencil.
struct Tap {
  int channel, y, x;

  constexpr Tap(const Layer& layer, unsigned number) : channel(0), y(0), x(0) {
    const unsigned width = Groups{layer.in}.width(), size = layer.stencil.size;
    const unsigned place = number / width, line = place / size;
    channel = int(line / size * width + number % width);
    y = int(line % size);
    x = int(place % size);
  }
};

class Packing {
 public:
  explicit Packing(const Table& table);

  /// The table's layers, whose tensors are `Groups`, and whose `filters` is where `Panels` begin.
  const std::vector<Layer>& layers() const { return packed_; }
  Groups image() const { return tensors_.front().packed; }
  Index activation_cells() const { return tensors_.back().packed.end(); }
  Index weight_cells() const { return weight_cells_; }

  /// An image's row as the reference has it.
  std::vector<float> unpacked(const float* row) const;
  void pack(const std::vector<float>& cells, float* row) const;

  /// For each of the packed `cells`, calls `copy(cell, source)` with its cell in the reference's
  /// weights, or `set(cell, value)` if it has none.
  template <class Copy, class Set>
  void each_weight(Range cells, Copy copy, Set set) const {
    for (Index cell = cells.begin; cell < cells.end;) {
      const PanelRow row = row_at(cell);
      for (Index i = cell % group_channels; i < group_channels && cell < cells.end; ++i, ++cell)
        i < row.count ? copy(cell, row.source + i * row.stride) : set(cell, row.rest);
    }
  }

 private:
  struct Stored {
    Tensor plain;
    Groups packed;
  };
  /// The first `count` cells come from the reference's, `stride` apart. The others are `rest`.
  struct PanelRow {
    Index count = 0, source = 0, stride = 1;
    float rest = 0;
  };

  void store(Tensor plain);
  Tensor find(Tensor plain) const;
  PanelRow row_at(Index cell) const;

  std::vector<Layer> plain_, packed_;
  std::vector<Stored> tensors_;
  Index weight_cells_ = 0;
};

}  // namespace pagefall::network
