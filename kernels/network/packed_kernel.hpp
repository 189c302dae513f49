// The base of the tuned kernels. A grid's rows are the output's pixels, numbered through the whole
// batch so that small maps fill a tile too, and its columns are the output's channels.
#pragma once

#include "network/footprints.hpp"
#include "network/packing.hpp"
#include "pagefall/launch.hpp"

namespace pagefall::network {

using Four = Pack<float, 4>;

/// A pixel of the batch.
struct Pixel {
  Index image;
  unsigned number;
};

struct PackedKernel {
  static constexpr bool separate_views = true;
  Layer layer;
  View<const float> in;
  View<float> out;

  /// GPUs share out the pixels, so they exchange only parts of the images at their borders.
  Grid grid_of(Shape tile) const {
    const Index pixels = out.rows() * layer.out.pixels();
    return cover(Shape(pixels, layer.out.channels), tile).at({Axis::rows, pixels, tile.rows});
  }

  /// Declares what lies under the grid's `rows` in some groups of the input.
  void reads_under(Touches& touch, Range rows, Range groups) const {
    each_piece(rows, [&](Range images, Range pixels) {
      const Range under = layer.pointwise() ? pixels : lines_under(layer, pixels);
      declare(touch, Access::read, in, {layer.in}, {images, groups, under});
    });
  }
  /// Declares the grid's `cells` in a tensor of the output's shape.
  void declare_cells(Touches& touch, Access access, const RawView& view, Tensor tensor,
                     const Box& cells) const {
    each_piece(cells.rows, [&](Range images, Range pixels) {
      declare(touch, access, view, {tensor}, {images, groups_of(cells.cols), pixels});
    });
  }
  static Range groups_of(Range channels) {
    return {channels.begin / group_channels, ceil_div(channels.end, group_channels)};
  }

  PAGEFALL_KERNEL Pixel first_pixel(const Block& block) const {
    const Index row = block.origin().row, image = row / layer.out.pixels();
    return {image, unsigned(row - image * layer.out.pixels())};
  }
  PAGEFALL_KERNEL Pixel after(Pixel first, int rows) const {
    const unsigned number = first.number + rows, pixels = layer.out.pixels();
    return {first.image + number / pixels, number % pixels};
  }

 private:
  /// Calls `visit(images, pixels)` for the end of an image, whole images, and the start of one.
  template <class Visit>
  void each_piece(Range rows, Visit visit) const {
    const Index pixels = layer.out.pixels();
    while (!rows.empty()) {
      const Index image = rows.begin / pixels;
      const Range within = rows.shifted(-image * pixels) & Range(0, pixels);
      const Index images = std::max<Index>(1, within.begin == 0 ? rows.size() / pixels : 0);
      visit(Range(image, image + images), within);
      rows.begin += images * within.size();
    }
  }
  /// `cells` are images, groups and pixels.
  static void declare(Touches& touch, Access access, const RawView& view, Groups tensor,
                      const Box& cells) {
    Matrix{tensor.at, tensor.group_cells()}.declare(
        touch, access, view, cells.with(Axis::cols, cells.cols.scaled(tensor.width())));
  }
};

}  // namespace pagefall::network
