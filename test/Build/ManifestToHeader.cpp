// Prints the header, with the prefix `k`, for the manifest on standard input.
#include "hrx/Driver/Header.h"
#include "hrx/Support/File.h"

#include <cstdio>

int main() {
  hrx::Result<std::string> json = hrx::readWholeFile("/dev/stdin");
  hrx::Result<hrx::Manifest> manifest = json ? hrx::readManifest(*json) : json.failure();
  if (!manifest) {
    std::fputs(manifest.failure().message.c_str(), stderr);
    return 1;
  }
  std::fputs(hrx::writeHeader(*manifest, "k", "").c_str(), stdout);
}
