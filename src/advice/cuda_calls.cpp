#include "advice/cuda_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "support/text.hpp"

namespace pagefall {
namespace {

std::string identifier_for(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

std::string call_for(const HintRecord& hint, const BufferRecord& buffer) {
  const std::string name = identifier_for(buffer.name);
  const std::string range = hint.bytes >= buffer.bytes ? fmt::format("{0}, {0}_bytes", name)
                                                       : fmt::format("(char*){} + {}, {}", name,
                                                                     hint.offset_bytes, hint.bytes);
  const std::string location = hint.gpu < 0
                                   ? "{cudaMemLocationTypeHost, 0}"
                                   : fmt::format("{{cudaMemLocationTypeDevice, {}}}", hint.gpu);
  if (!is_advice(hint.word))
    return fmt::format("cudaMemPrefetchAsync({}, {}, 0, stream);", range, location);
  return fmt::format("cudaMemAdvise({}, {}, {});", range, kind_of(hint.word).advice, location);
}

}  // namespace

std::vector<std::string> cuda_calls(const Record& record) {
  std::vector<std::string> lines;
  // The calls that were predicted, at the same moments and in the same order.
  for (const bool advice : {true, false}) {
    const std::size_t before = lines.size();
    for (const HintRecord& hint : record.hints)
      if (hint.rank == 0 && is_advice(hint.word) == advice)
        lines.push_back(call_for(hint, record.buffers.at(hint.buffer)));
    if (lines.size() > before)
      lines.insert(
          lines.begin() + std::ptrdiff_t(before),
          advice ? "// After cudaMallocManaged:" : "// After the host has filled the inputs:");
  }

  if (record.ranks > 1 && !lines.empty())
    lines.insert(lines.begin(),
                 fmt::format("// On rank 0. Each of the {} ranks does likewise for its own cells.",
                             record.ranks));

  std::vector<std::string> sliced;
  for (const BufferRecord& buffer : record.buffers)
    if (buffer.policy.find("ahead") != std::string::npos) sliced.push_back(buffer.name);
  if (sliced.empty()) return lines;
  lines.push_back("// Launch each kernel in slices. While one runs, for " + joined(sliced) + ":");
  lines.emplace_back(
      "cudaMemPrefetchAsync(next, next_bytes, {cudaMemLocationTypeDevice, gpu}, 0, inward);");
  lines.emplace_back("// Unless it lies in the part that you keep on the GPU for later launches:");
  lines.emplace_back(
      "cudaMemPrefetchAsync(last, last_bytes, {cudaMemLocationTypeHost, 0}, 0, outward);");
  return lines;
}

}  // namespace pagefall
