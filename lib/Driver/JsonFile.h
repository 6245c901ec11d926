// The JSON that users write: config files, variants and lists of jobs.
#pragma once

#include "hrx/Support/Result.h"

#include <cstdint>
#include <functional>
#include <vector>

namespace hrx {

/// Unlike a JSON library's value, this keeps a number as it was spelled.
struct JsonValue {
  enum Kind : uint8_t { Null, Boolean, Number, String, List, Object } kind = Null;
  /// Of a scalar.
  std::string text;
  /// Of a member of an object.
  std::string key;
  /// Of a list or an object, in the file's order.
  std::vector<JsonValue> items;

  bool isScalar() const { return kind == Boolean || kind == Number || kind == String; }
};

/// Gives the file's JSON to `take`. It may have comments, but no object may repeat a key. Any
/// failure names the file.
Status readJsonFile(const std::string &path, const std::function<Status(const JsonValue &)> &take);

} // namespace hrx
