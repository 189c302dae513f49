// What the baseline programs share: ending at an error, and timing by events.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

inline void require(int error) {
  if (error == 0) return;
  std::fprintf(stderr, "CUDA or one of its libraries gave error %d\n", error);
  std::exit(1);
}

/// The median of five runs, after one to warm up. `prepare` runs untimed before each.
inline double median_seconds(
    const std::function<void()>& work, const std::function<void()>& prepare = [] {}) {
  cudaEvent_t start = nullptr, stop = nullptr;
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&stop));
  std::vector<float> milliseconds(5);
  prepare();
  work();
  for (float& taken : milliseconds) {
    prepare();
    require(cudaDeviceSynchronize());
    require(cudaEventRecord(start));
    work();
    require(cudaEventRecord(stop));
    require(cudaEventSynchronize(stop));
    require(cudaGetLastError());
    require(cudaEventElapsedTime(&taken, start, stop));
  }
  std::sort(milliseconds.begin(), milliseconds.end());
  return milliseconds[2] / 1e3;
}
