// The NAME=VALUE arguments of a command line, as values and buffers on a device.
#pragma once

#include "hrx/Artifact/Manifest.h"
#include "hrx/Host/Array.h"
#include "hrx/Run/Run.h"

namespace hrx::run {

using namespace host;

/// The names and types of a list of arguments.
struct Signature {
  struct Declared {
    std::string name;
    std::string type;
    /// Buffers only.
    Access access = Access::None;
    std::string elementType;
  };

  Signature(std::string title, const auto &arguments) : title(std::move(title)) {
    for (const auto &argument : arguments)
      if constexpr (requires { argument.elementType; })
        declared.push_back({argument.name, argument.type, argument.access, argument.elementType});
      else
        declared.push_back({argument.name, argument.type});
  }

  bool has(const std::string &name) const;
  Signature buffers() const;
  std::string describe() const;
  /// Fails, saying that there is no such `kind` of thing, unless it has the name.
  Status check(const std::string &name, const std::string &kind) const;

  /// Such as `kernel 'saxpy'`.
  std::string title;
  std::vector<Declared> declared;
};

inline constexpr std::string_view zerosPrefix = "zeros:";

/// The NAME of `same:NAME`, by which a buffer argument shares another's buffer.
std::optional<std::string> aliasedName(std::string_view text);

/// Refuses the array that `text` names if `user`, such as `kernel 'k' reads`, would take its
/// numbers for others. `usedType` is empty if it is not known.
Status checkElementType(const std::string &text, const DataType &given, const std::string &user,
                        const std::string &usedType);

/// The slice must have the array's size.
void writeArray(hrx_slice to, const Array &array);

class Bindings {
public:
  Bindings(const RunRequest &request, const Device &device) : request(request), device(device) {}

  /// Gives the values in declaration order. Checks the names of the request's outputs too.
  Status bind(const Signature &signature, const RunRequest::Texts &given,
              std::vector<Argument> &values);

  /// From `zeros:SHAPExTYPE`, which leaves its bytes empty, or from a file.
  Result<Array> readArray(const std::string &name, const std::string &text) const;

  /// The type and shape of a buffer argument.
  const Array &layoutOf(const std::string &name) const { return buffers.at(name).array; }
  /// What a buffer argument holds when it is first asked for.
  const Array &fetch(const std::string &name);

private:
  struct Bound {
    /// Its bytes are filled in only when an output needs them.
    Array array;
    hrx_slice slice;
  };

  Status checkNames(const Signature &signature, const RunRequest::Texts &given) const;
  Status settleElementTypes(const Signature &signature, const RunRequest::Texts &given);
  Result<hrx_value> bindBuffer(const std::string &name, const Signature &signature,
                               const RunRequest::Texts &given);

  const RunRequest &request;
  const Device &device;
  std::vector<Buffer> allocations;
  std::map<std::string, Bound> buffers;
};

/// As `Bindings::bind`, where `given` may also name parameters, as `NAME` or `BUFFER:NAME`. A
/// buffer whose parameters are all given need not be.
Status bindWithParameters(const ProgramEntry &program, RunRequest::Texts given, Bindings &bindings,
                          std::vector<Argument> &values);

} // namespace hrx::run
