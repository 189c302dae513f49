// A workload's own check, without the plain reference, notices a block that never ran.
#include <gtest/gtest.h>

#include <map>

#include "host_run.hpp"

namespace pagefall {
namespace {

using Settings = std::map<std::string, std::string>;

/// The settings to try a workload with: its own, unless those make it large at any size. A network
/// checks one image by computing it again, and the others against their twins.
std::vector<Settings> small_settings(const std::string& workload, bool tuned) {
  if (workload == "image-stream") return {{{"width", "96"}, {"height", "54"}}};
  // Only then do the tuned variant's lists last long enough to reach the last segment.
  if (workload == "bfs") return {{{"n", "131072"}}};
  if (workload == "cg") return {{{"iterations", "40"}}};
  // Smaller matrices leave some of the tuned kernels without work.
  if (tuned && (workload == "lud" || workload == "gaussian" || workload == "gramschmidt"))
    return {{{"n", "260"}}};
  if (workload.starts_with("yolo") || workload.starts_with("resnet")) {
    std::vector<Settings> all{{{"image", "16"}, {"batch", "1"}}};
    if (workload == "yolov3-tiny") all.push_back({{"image", "16"}, {"batch", "4"}});
    return all;
  }
  return {{}};
}

void expect_skips_to_fail(const WorkloadEntry& entry, const InstanceRequest& request) {
  const Instance instance = make_instance(entry, request);
  instance.workload->prepare();
  HostRun steps(instance);
  steps.run();
  EXPECT_NO_THROW(steps.check());
  const std::set<std::string> kernels = steps.kernels;
  ASSERT_FALSE(kernels.empty());
  for (const std::string& kernel : kernels) {
    steps.run(kernel);
    EXPECT_THROW(steps.check(), WrongResult) << kernel;
  }
}

TEST(SkippedBlock, FailsEveryWorkloadInEveryVariant) {
  ASSERT_FALSE(workloads().empty());
  for (const auto& [name, entry] : workloads()) {
    for (const bool tuned : {false, true}) {
      if (tuned && !entry.info.has_tuned) continue;
      if (tuned && (name == "resnet50" || name == "yolov3"))
        continue;  // No kernel is theirs alone.
      SCOPED_TRACE(name + (tuned ? ", tuned" : ""));
      for (const Settings& set : small_settings(name, tuned))
        expect_skips_to_fail(entry, {.size_bytes = Index{128} << 10, .set = set, .tuned = tuned});
    }
  }
}

}  // namespace
}  // namespace pagefall
