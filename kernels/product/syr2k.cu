// syr2k: C = alpha (A B' + B A') + beta C, over the full square. A and B are n x m.
#include "common/linear_check.hpp"
#include "product/product.hpp"

namespace pagefall::syr2k {

using product::Operands;

/// A thread per cell, k ascending.
struct BothProducts : Operands {
  View<const float> b_by_row = b, a_by_col = a;  ///< So that they can lie apart when streamed.

  Grid grid() const { return cover(c.shape(), product::reference_tile); }
  void footprint(Touches& touch, Box cells, Range k) const {
    Operands::footprint(touch, cells, k);
    touch.reads(b_by_row, {cells.rows, k});
    touch.reads(a_by_col, {cells.cols, k});
  }
  PAGEFALL_KERNEL void operator()(Block block) const { product::sum_per_cell(*this, block); }
  PAGEFALL_KERNEL float term(Index row, Index col, Index k) const {
    return a(row, k) * b(col, k) + b_by_row(row, k) * a_by_col(col, k);
  }
};

class Syr2k : public Workload {
 public:
  explicit Syr2k(Setup& setup)
      : m_(setup.integer("m", "columns of A and B; 0 makes them square", 0, {.least = 0})),
        n_(setup.dimension("n", "side of C",
                           [this](double n) { return 4 * n * (n + 2 * width(n)); },
                           {.multiple = 128})),
        tuned_(setup.tuned()),
        a0_(setup.noise()),
        b0_(setup.noise()),
        c0_(setup.noise()),
        first_{setup.input<float>("A", {n_, width(n_)}, a0_),
               setup.input<float>("B", {n_, width(n_)}, b0_),
               setup.input<float>("C", {n_, n_}, c0_),
               alpha,
               beta,
               true},
        second_{first_.b, first_.a, first_.c, alpha, 1, true} {
    setup.result(first_.c);
    setup.work({.flops = 4.0 * n_ * n_ * width(n_), .bytes = 8.0 * n_ * (n_ + width(n_))});
  }

  void run(Steps& steps) const override {
    if (!tuned_) return steps.launch(BothProducts{first_});
    for (const auto& operands : {first_, second_}) product::multiply_by_tiles(steps, operands);
  }

  void check(Check& check) const override {
    const Vector x = probe(n_);
    const auto half = [&](const Noise& left, const Noise& right) {
      return times(check, n_, left, times(check, width(n_), transposed(right), x));
    };
    const Vector first = half(a0_, b0_), second = half(b0_, a0_);
    const Vector expected =
        scaled_sum(alpha, scaled_sum(1, first, 1, second), beta, times(check, n_, c0_, x));
    expect_product(check, first_.c, x, expected, 2 * width(n_));
  }

  void plain(Arrays& arrays) const override {
    for (const auto& operands : {first_, second_}) product::multiply_plainly(arrays, operands);
  }

 private:
  template <class Number>
  Number width(Number n) const {
    return m_ > 0 ? Number(m_) : n;
  }

  static constexpr float alpha = 1.5F, beta = 0.75F;
  Index m_, n_;
  bool tuned_;
  Noise a0_, b0_, c0_;
  Operands first_, second_;
};

const Registration<Syr2k> registration({.name = "syr2k",
                                        .summary = "C = alpha (A B' + B A') + beta C",
                                        .has_tuned = true,
                                        .host_bytes = 3 << 20});

}  // namespace pagefall::syr2k
