#include "hrx/Driver/Variants.h"

#include "JsonFile.h"

#include "hrx/Artifact/Selection.h"

#include <set>

namespace hrx {

using Json = nlohmann::ordered_json;

static constexpr size_t maxVariants = 4096;

static Failure tooMany() {
  return {"there are more than " + std::to_string(maxVariants) + " variants"};
}

/// Replaces each variant with one for each of the values that `name` takes.
static Status multiply(std::vector<Variant> &variants, Job::Bindings Variant::*section,
                       const std::string &name, const Json &given) {
  const Json values = given.is_array() ? given : Json::array({given});
  if (values.empty())
    return Failure{"'" + name + "' has an empty list of values"};
  if (variants.size() * values.size() > maxVariants)
    return tooMany();
  if (variants.front().key().contains(name))
    return Failure{"'" + name + "' is bound twice in one variant"};
  std::vector<Variant> product;
  for (const Variant &variant : variants)
    for (const Json &value : values) {
      if (value.is_structured() || value.is_null())
        return Failure{"each value of '" + name + "' must be a number, a boolean or a string"};
      (product.emplace_back(variant).*section)[name] =
          value.is_string() ? value.get<std::string>() : value.dump();
    }
  variants = std::move(product);
  return {};
}

/// Nested objects give dotted names, as in a config file.
static Status multiplyByEach(std::vector<Variant> &variants, Job::Bindings Variant::*section,
                             const std::string &prefix, const Json &bindings) {
  for (const auto &[name, value] : bindings.items())
    HRX_TRY(value.is_object() ? multiplyByEach(variants, section, prefix + name + ".", value)
                              : multiply(variants, section, prefix + name, value));
  return {};
}

static Result<std::vector<Variant>> expandProduct(const Json &product) {
  Failure malformed{R"(expected an object such as {"config": {"rows": [1, 2]}, )"
                    R"("defines": {"TYPE": "f32"}}, or a list of them)"};
  if (!product.is_object())
    return malformed;
  std::vector<Variant> variants(1);
  for (const auto &[section, bindings] : product.items()) {
    if ((section != "config" && section != "defines") || !bindings.is_object())
      return Failure{"cannot use '" + section + "': " + malformed.message};
    HRX_TRY(multiplyByEach(variants, section == "config" ? &Variant::config : &Variant::defines, "",
                           bindings));
  }
  return variants;
}

static Status addVariants(const Json &json, std::vector<Variant> &variants) {
  std::set<VariantKey> keys;
  for (const Json &product : json.is_array() ? json : Json::array({json})) {
    Result<std::vector<Variant>> expanded = expandProduct(product);
    HRX_TRY(expanded);
    for (Variant &variant : *expanded) {
      if (!keys.insert(variant.key()).second)
        return Failure{"the variant " + describeVariant(variant.key()) + " is listed twice"};
      variants.push_back(std::move(variant));
    }
    if (variants.size() > maxVariants)
      return tooMany();
  }
  if (variants.empty())
    return Failure{"the list of variants is empty"};
  return {};
}

Result<std::vector<Variant>> readVariants(const std::string &path) {
  std::vector<Variant> variants;
  HRX_TRY(readJsonFile<Json>(path, [&](const Json &json) { return addVariants(json, variants); }));
  return variants;
}

} // namespace hrx
