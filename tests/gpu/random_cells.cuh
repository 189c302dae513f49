// The baseline programs' data. Arithmetic on zeros draws less power, and so runs at a higher clock.
#pragma once

#include <cstdint>

#include "timing.cuh"

static __global__ void scramble(float* cells, std::int64_t count) {
  const std::int64_t i = blockIdx.x * std::int64_t{blockDim.x} + threadIdx.x;
  const std::uint64_t bits = i * 0x9e3779b97f4a7c15;
  if (i < count) cells[i] = float(((bits ^ bits >> 29) * 0xbf58476d1ce4e5b9) >> 40) * 0x1p-23F - 1;
}

/// Device memory that holds noise in [-1, 1).
inline float* random_cells(std::int64_t count) {
  float* cells = nullptr;
  require(cudaMalloc(&cells, count * sizeof(float)));
  scramble<<<unsigned(count / 256 + 1), 256>>>(cells, count);
  return cells;
}
