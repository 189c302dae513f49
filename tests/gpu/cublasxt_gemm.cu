// cublasXt's float product of matrices in pinned host memory, which it streams through the GPU in
// tiles. It prints the median seconds for each side of a tile as one JSON object:
//   cublasxt_gemm SIDE TILE...
#include <cublasXt.h>

#include <cstdio>
#include <cstdlib>

#include "random_cells.cuh"
#include "timing.cuh"

int main(int count, char** words) {
  if (count < 3) return std::puts("usage: cublasxt_gemm SIDE TILE..."), 2;
  const std::int64_t n = std::atoll(words[1]), cells = n * n;
  float *const noise = random_cells(3 * cells), *a = nullptr;
  require(cudaMallocHost(&a, 3 * cells * sizeof(float)));
  require(cudaMemcpy(a, noise, 3 * cells * sizeof(float), cudaMemcpyDefault));
  float *const b = a + cells, *const c = b + cells;

  cublasXtHandle_t library = nullptr;
  int gpu = 0;
  require(cublasXtCreate(&library));
  require(cublasXtDeviceSelect(library, 1, &gpu));
  const float alpha = 1.5F, beta = 0.75F;
  for (int i = 2; i < count; ++i) {
    require(cublasXtSetBlockDim(library, std::atoi(words[i])));
    const double seconds = median_seconds([&] {
      require(cublasXtSgemm(library, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &alpha, b, n, a, n, &beta,
                            c, n));
    });
    std::printf("%s\"%s\": %g", i == 2 ? "{" : ", ", words[i], seconds);
  }
  std::puts("}");
}
