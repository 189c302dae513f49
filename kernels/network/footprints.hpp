// What the footprints of both variants are made of.
#pragma once

#include "network/layers.hpp"
#include "pagefall/footprint.hpp"

namespace pagefall::network {

/// A matrix that lies row after row in each row of a buffer, from column `at`.
struct Matrix {
  Index at, width;

  /// Declares `cells`, whose planes are the buffer's rows. Whole rows of the matrix are one box.
  void declare(Touches& touch, Access access, const RawView& view, const Box& cells) const {
    if (cells.empty()) return;
    const bool whole = cells.cols.size() == width;
    const Range first =
        whole ? cells.rows.scaled(width) : cells.cols.shifted(cells.rows.begin * width);
    const Box box(cells.planes, first.shifted(at));
    const Repeat repeat = whole ? Repeat{} : Repeat{cells.rows.size(), width};
    access == Access::read ? touch.reads(view, box, repeat) : touch.writes(view, box, repeat);
  }
};

/// The pixels of the whole lines of a layer's input that lie under some of its output's `pixels`.
inline Range lines_under(const Layer& layer, Range pixels) {
  const auto [size, stride, pad] = layer.stencil;
  const Range own(pixels.begin / layer.out.side, ceil_div(pixels.end, layer.out.side));
  const Range lines =
      layer.operation == Operation::enlarge
          ? Range(own.begin / stride, ceil_div(own.end, stride))
          : Range(own.begin * stride - pad, (own.end - 1) * stride + std::max(size - pad, stride));
  return (lines & Range(0, layer.in.side)).scaled(layer.in.side);
}

}  // namespace pagefall::network
