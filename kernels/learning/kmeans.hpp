// What both variants of kmeans share.
#pragma once

#include "learning/points.hpp"

namespace pagefall::kmeans {

using namespace points;

inline constexpr int most_clusters = 16;
/// A cluster's row of `sums` holds the sum of each feature, and then the number of its points.
inline constexpr int sum_cols = features + 1;

/// A cluster without points stays where it was.
PAGEFALL_KERNEL float moved(float centre, Index sum, Index count) {
  if (count == 0) return centre;
  const Index rounded = (sum + count / 2) / count;
  return float(rounded);
}

/// In the tuned variant, a cluster's tally is its sums and then the centre that they were made
/// with. Every GPU gets the tallies and finds the next centres from them, so none has to send
/// those.
inline constexpr int tally_cols = sum_cols + features;

struct TunedBuffers {
  View<const float> points;
  View<float> centres;
  View<int> labels;
  View<Index> even_tallies, odd_tallies;
};

/// All iterations of the tuned variant, whose kernels are in kmeans_tuned.cu.
void run_tuned(Steps& steps, const TunedBuffers& buffers);

}  // namespace pagefall::kmeans
