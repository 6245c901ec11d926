#pragma once

#include "hrx/Artifact/File.h"

#include <nlohmann/json.hpp>

namespace hrx {

/// Gives the file's JSON, which may have comments, to `take`. Any failure names the file.
template <typename Json> Status readJsonFile(const std::string &path, auto take) {
  constexpr int maxDepth = 64;
  Result<std::string> text = readTextFile(path, "JSON");
  HRX_TRY(text);
  auto inFile = [&](std::string_view reason) {
    return Failure{("in '" + path + "': ").append(reason)};
  };
  auto limitDepth = [](int depth, auto, auto &) {
    return depth <= maxDepth ? true : throw std::length_error("its values nest too deeply");
  };
  try {
    Status taken = take(Json::parse(*text, limitDepth, true, /*ignore_comments=*/true));
    return taken ? taken : inFile(taken.failure().message);
  } catch (const std::length_error &error) {
    return inFile(error.what());
  } catch (const nlohmann::json::exception &error) {
    std::string_view reason = error.what();
    return inFile(reason.substr(reason.find("] ") + 2));
  }
}

} // namespace hrx
