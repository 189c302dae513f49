// What 2dconv and 3dconv share: B = one stencil applied to the interior of A.
#pragma once

#include "pagefall/workload.hpp"
#include "stencil/3dconv_tuned.hpp"
#include "stencil/convolution_kernels.hpp"

namespace pagefall::convolution {

template <int depth>
class Convolution : public Workload {
 public:
  Convolution(Setup& setup, Shape shape)
      : tuned_(setup.tuned()),
        a0_(setup.noise()),
        stencil_{setup.input<float>("A", shape, a0_), setup.buffer<float>("B", shape)} {
    setup.result(stencil_.b);
    const auto cells = double(shape.count());
    setup.work({.flops = 18.0 * depth * cells, .bytes = 8 * cells});
  }

  void run(Steps& steps) const override {
    using Tuned = std::conditional_t<depth == 1, Marching, ThroughPlanes>;
    tuned_ ? steps.launch(Tuned{stencil_}) : steps.launch(PerCell<depth>{stencil_});
  }

  void check(Check& check) const override {
    check.rows(stencil_.b, [&](Point first, const float* cells, Index count) {
      for (Index i = 0; i < count; i += piece)
        check_piece(check, {first.plane, first.row, first.col + i}, cells + i,
                    std::min(piece, count - i));
    });
  }

  void plain(Arrays& arrays) const override {
    const auto a = arrays[stencil_.a], b = arrays[stencil_.b];
    std::fill_n(b.cells, b.shape.count(), border);
    for (Index plane = reach; plane < a.shape.planes - reach; ++plane)
      for (Index row = 1; row < a.shape.rows - 1; ++row)
        for (Index col = 1; col < a.shape.cols - 1; ++col) {
          b(plane, row, col) = 0;
          for (int z = 0; z < depth; ++z)
            for (int y = 0; y < 3; ++y)
              for (int x = 0; x < 3; ++x)
                b(plane, row, col) +=
                    stencil_.weight(z, y, x) * a(plane + z - reach, row + y - 1, col + x - 1);
        }
  }

 private:
  static constexpr int reach = Stencil<depth>::reach;
  static constexpr Index piece = 256;

  /// Regenerating A is what costs, so each of its cells is made once for three results.
  void check_piece(Check& check, Point first, const float* cells, Index count) const {
    float expected[piece] = {}, line[piece + 2] = {};
    const bool interior = stencil_.is_interior_row(first.plane, first.row);
    for (int z = 0; interior && z < depth; ++z) {
      for (int y = 0; y < 3; ++y) {
        for (Index i = 0; i < count + 2; ++i)
          line[i] = a0_(first.plane + z - reach, first.row + y - 1, first.col + i - 1);
        for (Index i = 0; i < piece; ++i)
          expected[i] += stencil_.weight(z, y, 0) * line[i] +
                         stencil_.weight(z, y, 1) * line[i + 1] +
                         stencil_.weight(z, y, 2) * line[i + 2];
      }
    }
    const Shape shape = stencil_.b.shape();
    const Index start = (first.plane * shape.rows + first.row) * shape.cols + first.col;
    for (Index i = 0; i < count; ++i) {
      const Near near{interior && stencil_.is_interior_col(first.col + i) ? expected[i] : border,
                      1e-5 * depth};
      if (!near.admits(cells[i])) check.expect(cells[i], near, "B", start + i);
    }
  }

  bool tuned_;
  Noise a0_;
  Stencil<depth> stencil_;
};

}  // namespace pagefall::convolution
