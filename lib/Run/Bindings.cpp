#include "Bindings.h"
#include "hrx/Host/ArrayFile.h"
#include "hrx/Host/ScalarText.h"
#include "hrx/Support/Join.h"
#include "hrx/Support/Suggestion.h"

#include <filesystem>

namespace hrx::run {

bool Signature::has(const std::string &name) const {
  return std::ranges::count(declared, name, &Declared::name) != 0;
}

Signature Signature::buffers() const {
  Signature some = *this;
  std::erase_if(some.declared, [](const Declared &argument) { return argument.type != "buffer"; });
  return some;
}

std::string Signature::describe() const {
  return declared.empty() ? "none" : joinText(declared, ", ", [](const Declared &argument) {
    return argument.name + ": " + argument.type;
  });
}

Status Signature::check(const std::string &name, const std::string &kind) const {
  if (has(name))
    return {};
  return Failure{title + " has no " + kind + " '" + name + "'; it has " + describe() +
                 didYouMean(name, declared, &Declared::name)};
}

std::optional<std::string> aliasedName(std::string_view text) {
  constexpr std::string_view same = "same:";
  if (!text.starts_with(same))
    return std::nullopt;
  return std::string(text.substr(same.size()));
}

Result<Array> Bindings::readArray(const std::string &name, const std::string &text) const {
  if (text.starts_with(zerosPrefix))
    return parseShapeAndType(text.substr(zerosPrefix.size()));
  ArraySource source = ArraySource::parse(text);
  Result<ArrayFile> file = readArrayFile(source, name);
  HRX_TRY(file);
  for (const auto &[saved, path] : request.saves)
    if (std::error_code absent;
        file->hasOtherEntries && std::filesystem::equivalent(source.path, path, absent))
      return Failure{"saving '" + saved + "' as " + path + " would lose the rest of that archive"};
  return std::move(file->array);
}

Status checkElementType(const std::string &text, const DataType &given, const std::string &user,
                        const std::string &usedType) {
  const DataType *used = findElementType(usedType);
  if (!used || !isMisread(given, *used))
    return {};
  return Failure{text + " holds " + std::string(given.name) + ", but " + user + " " + usedType +
                 "; convert the array, or pass its bytes as u8"};
}

void writeArray(hrx_slice to, const Array &array) {
  if (array.bytes.empty())
    fill(to, uint8_t{0});
  else
    throwOnError(hrx_write(to, array.bytes.data()));
}

Status Bindings::checkNames(const Signature &signature, const RunRequest::Texts &given) const {
  for (const auto &[name, text] : given)
    HRX_TRY(signature.check(name, "argument"));
  for (const auto &[name, path] : request.saves)
    HRX_TRY(signature.buffers().check(name, "buffer"));
  for (const std::string &name : request.prints)
    HRX_TRY(signature.buffers().check(name, "buffer"));

  Signature missing = signature;
  std::erase_if(missing.declared,
                [&](const auto &argument) { return given.contains(argument.name); });
  if (!missing.declared.empty())
    return Failure{signature.title + " needs a value for " + missing.describe()};
  return {};
}

Result<hrx_value> Bindings::bindBuffer(const std::string &name, const Signature &signature,
                                       const RunRequest::Texts &given) {
  std::string owner = aliasedName(given.at(name)).value_or(name);
  if (owner != name)
    HRX_TRY(signature.buffers().check(owner, "buffer"));
  if (aliasedName(given.at(owner)))
    return Failure{"'" + owner + "' has no buffer of its own to share"};
  if (!buffers.contains(owner)) {
    Result<Array> array = readArray(owner, given.at(owner));
    HRX_TRY(array);
    hrx_slice slice =
        allocations.emplace_back(device.allocate(*byteSize(*array->type, array->shape)));
    writeArray(slice, *array);
    buffers[owner] = {{.type = array->type, .shape = array->shape}, slice};
  }
  return hrx_slice_value(buffers.try_emplace(name, buffers.at(owner)).first->second.slice);
}

Status Bindings::bind(const Signature &signature, const RunRequest::Texts &given,
                      std::vector<Argument> &values) {
  HRX_TRY(checkNames(signature, given));
  for (const auto &[name, type, access, elementType] : signature.declared) {
    Result<hrx_value> value =
        type == "buffer" ? bindBuffer(name, signature, given) : parseScalar(type, given.at(name));
    if (!value)
      return Failure{"argument '" + name + "': " + value.failure().message};
    values.emplace_back(*value);
  }
  return settleElementTypes(signature, given);
}

/// The layout of an array's bytes once elements of another type have replaced its own.
static Array overwrittenAs(const DataType &type, const Array &old) {
  if (type.bytes() == old.type->bytes())
    return {&type, old.shape};
  uint64_t size = *byteSize(*old.type, old.shape);
  return size % type.bytes() == 0 ? Array{&type, {size / type.bytes()}}
                                  : Array{findElementType("u8"), {size}};
}

Status Bindings::settleElementTypes(const Signature &signature, const RunRequest::Texts &given) {
  for (const Signature::Declared &argument : signature.declared) {
    if (argument.type != "buffer")
      continue;
    const std::string &text = given.at(argument.name);
    Array &array = buffers.at(argument.name).array;
    bool onlyWrites = argument.access == Access::Write;
    Status status =
        checkElementType(text, *array.type, signature.title + (onlyWrites ? " writes" : " reads"),
                         argument.elementType);
    if (status)
      continue;
    // A result may replace, in place, an input of another type.
    if (!onlyWrites || !aliasedName(text))
      return Failure{"argument '" + argument.name + "': " + status.failure().message};
    array = overwrittenAs(*findElementType(argument.elementType), array);
  }
  return {};
}

const Array &Bindings::fetch(const std::string &name) {
  auto &[array, slice] = buffers.at(name);
  if (array.bytes.empty()) {
    array.bytes.resize(slice.size);
    throwOnError(hrx_read(array.bytes.data(), slice));
  }
  return array;
}

} // namespace hrx::run
