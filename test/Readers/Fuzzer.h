// What the libFuzzer targets share. Each defines `fuzz`, which gets one input.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

/// Unlike `assert`, it holds in every build.
#define DEMAND(...)                                                                                \
  ((__VA_ARGS__) ? void()                                                                          \
                 : (std::fprintf(stderr, "%s:%d: false: %s\n", __FILE__, __LINE__, #__VA_ARGS__),  \
                    std::abort()))

static void fuzz(std::string_view input);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz({reinterpret_cast<const char *>(data), size});
  return 0;
}
