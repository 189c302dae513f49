// The kernels that move cells for the runner itself. They run on a GPU, unlike a copy engine or the
// host, so managed pages stay where the workload's kernels have them.
#pragma once

#include <vector>

#include "device/device.hpp"

namespace pagefall {

void copy_by_kernel(Device& device, Queue queue, const Window& to, const Window& from,
                    const Box& box);
/// Copies a box in each of its places.
void copy_repeats_by_kernel(Device& device, Queue queue, const Window& to, const Window& from,
                            const Box& box, Repeat repeat);
void combine_by_kernel(Device& device, Queue queue, const Window& to, const Window& from,
                       const Box& box, Scalar scalar, Op op);
/// Sets cells to `value`, which is one cell of 1, 4 or 8 bytes.
void set_by_kernel(Device& device, Queue queue, const Window& to, const Box& box,
                   const void* value);

/// One launch of each of these kernels, for loading them.
std::vector<Launch> utility_launches();

}  // namespace pagefall
