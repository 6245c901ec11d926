// A bundle's entries lie inside it, and come back unchanged from a new bundle.
#include "Fuzzer.h"

#include "hrx/Artifact/CodeObject.h"

#include <algorithm>

using namespace hrx;

static void fuzz(std::string_view file) {
  Result<std::vector<CodeObject>> objects = readCodeObjects(file);
  DEMAND(objects ? !objects->empty() : !objects.failure().message.empty());
  Result<std::vector<BundleSlice>> slices = readBundle(file);
  if (!slices)
    return;
  for (const BundleSlice &slice : *slices)
    DEMAND(slice.bytes.begin() >= file.begin() && slice.bytes.end() <= file.end());

  std::string written = writeBundle(*slices);
  Result<std::vector<BundleSlice>> again = readBundle(written);
  DEMAND(again && std::ranges::equal(*slices, *again, [](const auto &a, const auto &b) {
           return a.target == b.target && a.bytes == b.bytes;
         }));
}
