# Programs for the scripts here. They need a GPU, so only the target gpu_programs builds them.
add_custom_target(gpu_programs DEPENDS pagefall)
if(NOT PAGEFALL_HAS_NVCC)
  return()
endif()

# A baseline from one of NVIDIA's libraries, where the toolkit has that library.
function(pagefall_baseline name library)
  if(TARGET CUDA::${library})
    add_executable(${name} EXCLUDE_FROM_ALL ${name}.cu)
    target_link_libraries(${name} PRIVATE CUDA::cudart CUDA::${library})
    target_compile_options(${name} PRIVATE --expt-relaxed-constexpr)
    add_dependencies(gpu_programs ${name})
  endif()
endfunction()
pagefall_baseline(baselines cublas)
pagefall_baseline(cublasxt_gemm cublas)
pagefall_baseline(cusolver_factors cusolver)
pagefall_baseline(cusparse_spmv cusparse)

add_executable(partition_sms EXCLUDE_FROM_ALL partition_sms.cu)
pagefall_link_product(partition_sms)
add_dependencies(gpu_programs partition_sms)

add_executable(room_left EXCLUDE_FROM_ALL room_left.cpp)
pagefall_link_product(room_left)
target_link_libraries(room_left PRIVATE pagefall_cuda_headers)
add_dependencies(gpu_programs room_left)

add_executable(recorded_pages EXCLUDE_FROM_ALL recorded_pages.cpp)
pagefall_link_product(recorded_pages)
add_dependencies(gpu_programs recorded_pages)

# Programs that know nothing of Pagefall, for `record` and `exec`.
foreach(name known_pages waves)
  add_executable(${name} EXCLUDE_FROM_ALL exec/${name}.cu)
  target_link_libraries(${name} PRIVATE CUDA::cudart_static)
  add_dependencies(gpu_programs ${name})
endforeach()

if(PAGEFALL_HAS_NCCL)
  add_executable(exchange_rate EXCLUDE_FROM_ALL exchange_rate.cpp)
  pagefall_link_product(exchange_rate)
  target_link_libraries(exchange_rate PRIVATE ${NCCL_LIBRARY} MPI::MPI_CXX pagefall_cuda_headers)
  add_dependencies(gpu_programs exchange_rate)
endif()
