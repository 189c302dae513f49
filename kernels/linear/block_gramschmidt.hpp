// The tuned gramschmidt.
#pragma once

#include "pagefall/workload.hpp"

namespace pagefall::gramschmidt {

/// A = Q R, with A used up. A must be well conditioned: errors grow with the square of its
/// condition number.
void factor_by_panels(Steps& steps, const View<float>& a, const View<float>& r,
                      const View<float>& q);
Work work_by_panels(Shape matrix);

}  // namespace pagefall::gramschmidt
