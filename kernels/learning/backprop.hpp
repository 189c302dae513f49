// What both variants of backprop share.
#pragma once

#include "pagefall/workload.hpp"

namespace pagefall::backprop {

/// The hidden units, and the inputs in each partial sum.
inline constexpr int hidden = 16, side = 16;
inline constexpr float rate = 0.3F, momentum = 0.3F;

/// Inputs in a block of the tuned forward kernel. The home's unit is a multiple of it.
inline constexpr int tuned_rows = 256;

/// The operands of the kernel that adjusts the weights.
struct Adjustment {
  View<const float> input, deltas;
  View<float> weights, changes;
  Home home;

  void footprint(Touches& touch, Box cells) const {
    touch.reads(input, cells.rows);
    touch.reads(deltas, cells.cols);
    touch.updates(weights, cells);
    touch.updates(changes, cells);
  }
};

struct Layer {
  View<const float> input, deltas;
  View<float> weights, changes, partials;
  View<double> totals;  ///< A row for each unit of the home.
  Home home;
};

// The tuned variant's steps before and after the host's. Their kernels are in backprop_tuned.cu.
void forward_tuned(Steps& steps, const Layer& layer);
void adjust_tuned(Steps& steps, const Layer& layer);

}  // namespace pagefall::backprop
