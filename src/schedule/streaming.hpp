// The plan of one GPU under `stream` and `ahead`: what it keeps, and how it slices each part.
#pragma once

#include "schedule/schedule.hpp"

namespace pagefall {

class StreamPlanner {
 public:
  /// Chooses the GPU's kept windows and slices its parts, in `schedule`, which must outlive this.
  /// Throws OutOfMemory, naming the buffer, if the smallest slice of a kernel does not fit.
  StreamPlanner(Schedule& schedule, int gpu, SlicingLimits limits);

  /// Slices a part that the rehearsal lacked, beside the same kept windows.
  void slice(const Launch& launch, Part& part);

 private:
  void slice(Part& part, SlicedPart sliced, Index step, std::vector<Stay> stays);
  bool keeps(int buffer, const Box& box) const;

  Schedule& schedule_;
  int gpu_;
  SlicingLimits limits_;
  Slicer slicer_;
};

}  // namespace pagefall
