// How the operands of a packed convolution reach shared memory.
#pragma once

#include "network/packed_kernel.hpp"
#include "product/tile_sums.hpp"

namespace pagefall::network {

/// A cell of a view, from which others in its row are reached. On a GPU it is just an address, so
/// that a loop does not multiply by the view's pitch again. The cell itself need not exist.
template <class T>
class Anchor {
 public:
  Anchor() = default;
#ifdef __CUDA_ARCH__
  PAGEFALL_KERNEL Anchor(const View<T>& view, Point at) : cell_(view.address(at, 0, {})) {}
  /// A view whose cell `at(by)` is the one `by` columns further on.
  PAGEFALL_KERNEL View<T> view() const {
    View<T> moved;
    moved.origin = const_cast<float*>(cell_);
    return moved;
  }
  PAGEFALL_KERNEL Point at(int by) const { return by; }

 private:
  T* cell_ = nullptr;
#else
  Anchor(const View<T>& view, Point at) : view_(&view), at_(at) {}
  const View<T>& view() const { return *view_; }
  Point at(int by) const { return {at_.row, at_.col + by}; }

 private:
  const View<T>* view_ = nullptr;
  Point at_;
#endif
};

/// Where four taps lie from the corner of a pixel's stencil. `lines` has a bit for their row of the
/// stencil and one for their column, or is `nowhere`.
struct alignas(8) TapPlace {
  static constexpr unsigned first_column = 1U << 8, nowhere = 1U << 16;
  int offset;
  unsigned lines;

  PAGEFALL_KERNEL static TapPlace of(const Layer& layer, int number) {
    if (number >= layer.taps()) return {0, nowhere};
    const Tap tap(layer, number);
    const Groups in{layer.in};
    return {int(in.col(tap.channel, tap.y * in.side + tap.x) - in.at),
            1U << tap.y | first_column << tap.x};
  }
};

/// Where a row of a tile lies: in which image from the tile's first, and how many cells into a
/// group of the output and of the input, where its stencil has its corner.
struct alignas(16) RowPlace {
  int image, out, corner;
  unsigned off_map;  ///< The bits of `TapPlace::lines` that give zeros.

  PAGEFALL_KERNEL static RowPlace of(const Layer& layer, Pixel pixel) {
    const Groups in{layer.in}, out{layer.out};
    const Stencil stencil = layer.stencil;
    const auto on_map = [&](int from) {
      return (1U << std::min(stencil.size, in.side - from)) - (1U << std::max(0, -from));
    };
    const int top = int(pixel.number / out.side) * stencil.stride - stencil.pad;
    const int left = int(pixel.number % out.side) * stencil.stride - stencil.pad;
    return {int(pixel.image), int(pixel.number) * out.width(), (top * in.side + left) * in.width(),
            ~(on_map(top) | on_map(left) * TapPlace::first_column)};
  }
};

/// Gathers a tile of the unfolded input, with zeros off the map.
template <class T>
struct InputLoader : product::TileLoader<T, T::height, true> {
  using Base = product::TileLoader<T, T::height, true>;
  static constexpr int packs_per_row = T::depth / 8, rows = Base::packs / packs_per_row;

  Anchor<const float> corner[rows];
  unsigned off_map[rows];

  /// `first` is the input's first cell in the tile's first image.
  PAGEFALL_KERNEL void aim(int id, const View<const float>& in, Point first, const RowPlace* tile) {
    PAGEFALL_UNROLL
    for (int i = 0; i < rows; ++i) {
      const RowPlace row = tile[Base::at_side(id, i * packs_per_row)];
      corner[i] = {in, {first.row + row.image, first.col + row.corner}};
      off_map[i] = row.off_map;
    }
  }
  PAGEFALL_KERNEL void start(Block block, int id, const TapPlace* taps, typename Base::Tile& tile) {
    PAGEFALL_UNROLL
    for (int i = 0; i < Base::packs; ++i) {
      const Anchor<const float>& from = corner[i / packs_per_row];
      const int s = Base::at_side(id, i), d = Base::at_k(id, i);
      const TapPlace tap = taps[d / 4];
      const bool on_map = (tap.lines & off_map[i / packs_per_row]) == 0;
      const Point at = from.at(tap.offset);
      if (!block.async()) {
        this->held[i] = on_map ? from.view().template load<4>(at) : Four{};
        continue;
      }
      PAGEFALL_UNROLL
      for (int j = 0; j < 4; ++j) {
        float& cell = tile[d + j][s / 4][s % 4];
        on_map ? block.stage(&cell, from.view(), {at.row, at.col + j}) : void(cell = 0);
      }
    }
  }
};

/// Copies a tile of filters from their panels.
template <class T>
struct FilterLoader : product::TileLoader<T, T::width, false> {
  using Base = product::TileLoader<T, T::width, false>;
  Anchor<const float> first;

  PAGEFALL_KERNEL void aim(int id, const View<const float>& weights, Panels panels, int channel) {
    first = {weights,
             panels.cell(channel + Base::at_side(id, 0), Panels::first_tap + Base::at_k(id, 0))};
  }
  PAGEFALL_KERNEL void start(Block block, int id, int turn, typename Base::Tile& tile) {
    PAGEFALL_UNROLL
    for (int i = 0; i < Base::packs; ++i) {
      const Index at =
          first.at(turn * T::depth * group_channels).col + Base::at_k(0, i) * group_channels;
      if (block.async()) {
        block.stage<4>(tile[Base::at_k(id, i)][Base::at_side(id, i) / 4].cells, first.view(), at);
      } else {
        this->held[i] = first.view().template load<4>(at);
      }
    }
  }
};

}  // namespace pagefall::network
