// Queuing the slices of one part: in, kernel and out each have their own lanes.
#pragma once

#include "run/kept_cells.hpp"

namespace pagefall {

/// The slices follow what is in the GPU's compute queue, and that queue waits for them. While one
/// runs, the next ones are copied or prefetched in, and the last ones go back.
void run_slices(const Walk& walk, Keeping& keeping, int gpu, const SlicedPart& part);

}  // namespace pagefall
