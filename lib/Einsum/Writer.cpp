#include "Writer.h"

#include "hrx/Support/Join.h"

#include <charconv>

namespace hrx::einsum {

std::string_view opOf(Binary function) {
  static constexpr std::string_view ops[] = {"addf", "mulf", "minimumf", "maximumf"};
  return ops[size_t(function)];
}

std::string_view identityOf(Binary function) {
  static constexpr std::string_view literals[] = {"0.0", "1.0", "inf", "-inf"};
  return literals[size_t(function)];
}

ValueType ValueType::run(Type element, int64_t lanes) {
  return {element, lanes == 1 ? "" : text("{}x", lanes)};
}

std::string ValueType::spelling() const {
  return text(shape.empty() ? "{1}" : "vector<{0}{1}>", shape, nameOf(element));
}

Value Writer::fresh(const std::string &name) {
  std::string unique = name;
  for (int &suffix = lastSuffixes.try_emplace(name, 1).first->second; !names.insert(unique).second;)
    unique = text("{}_{}", name, ++suffix);
  return '%' + unique;
}

void Writer::comment(std::string_view words) {
  body += (body.ends_with("{\n") ? "" : "\n") + commentLines(words, indent);
}

void Writer::region(const std::string &header, const std::function<void()> &contents) {
  if (header == "else")
    body.replace(body.size() - 1, 1, " else {\n");
  else
    line("{} {{", header);
  indent += "  ";
  contents();
  indent.resize(indent.size() - 2);
  line("}}");
}

void Writer::when(const Value &condition, const std::function<void()> &contents) {
  if (condition.empty())
    return contents();
  region("scf.if " + condition, contents);
}

Values Writer::loop(const Loop &loop,
                    const std::function<Values(Value, const Values &)> &contents) {
  Values initial, current, results, bindings;
  for (const Loop::Carried &carried : loop.carried)
    initial.push_back(carried.initial);
  if (loop.from == index(0) && loop.to == loop.step)
    return contents(index(0), initial);

  for (const Loop::Carried &carried : loop.carried) {
    results.push_back(fresh(carried.name));
    current.push_back(fresh(carried.name + "_so_far"));
    bindings.push_back(text("{} = {} : {}", current.back(), carried.initial, carried.type));
  }
  Value counter = fresh(loop.counter);
  std::string types = joinText(loop.carried, ", ", &Loop::Carried::type);
  std::string header =
      text("scf.for {} = [{} to {} step {}]", counter, loop.from, loop.to, loop.step);
  if (!results.empty()) {
    std::string gap = "\n" + indent + "    ";
    header = text("{} = {}({}{}){}-> ({})", joinText(results), header, gap,
                  joinText(bindings, "," + gap), results.size() == 1 ? " " : gap, types);
  }
  region(header + (loop.unrolls ? " unroll" : ""), [&] {
    Values next = contents(counter, current);
    if (!next.empty())
      line("scf.yield {} : {}", joinText(next), types);
  });
  return results;
}

Value Writer::fold(const std::string &counter, const Value &count, const Loop::Carried &carried,
                   const std::function<Value(Value, Value)> &contents) {
  return loop({.counter = counter, .to = count, .carried = {carried}, .unrolls = true},
              [&](const Value &position, const Values &current) {
                return Values{contents(position, current[0])};
              })[0];
}

void Writer::repeat(const std::string &counter, const Value &count,
                    const std::function<void(Value)> &contents) {
  loop({.counter = counter, .to = count, .unrolls = true},
       [&](const Value &position, const Values &) {
         contents(position);
         return Values();
       });
}

Value Writer::multiplyAdd(const std::string &name, const Value &value, int64_t factor,
                          const Value &term) {
  if (factor == 0 || value == index(0))
    return term;
  if (term == index(0))
    return factor == 1 ? value : let(name, "index.mul {}, {} : index", value, index(factor));
  if (factor == 1)
    return let(name, "index.add {}, {} : index", term, value);
  return let(name, "index.madd {}, {}, {} : index", value, index(factor), term);
}

std::pair<Value, Value> Writer::divide(const std::string &quotient, const std::string &remainder,
                                       const Value &value, int64_t divisor, int64_t limit) {
  if (divisor == 1)
    return {limit == 1 ? index(0) : value, index(0)};
  if (limit <= divisor || value == index(0))
    return {index(0), value};
  std::pair results(fresh(quotient), fresh(remainder));
  line("{}, {} = index.divrem {}, {} : index", results.first, results.second, value,
       index(divisor));
  return results;
}

Value Writer::isBelow(const std::string &name, const Value &value, int64_t limit) {
  return let(name, "index.cmp slt, {}, {} : index", value, index(limit));
}

Value Writer::both(const Value &left, const Value &right) {
  if (left.empty() || right.empty())
    return left + right;
  return let("is_inside", "scalar.andi {}, {} : i1", left, right);
}

Value Writer::constant(const std::string &name, std::string_view literal, const ValueType &type) {
  return let(name, "{}.constant {} : {}", type.family(), literal, type.spelling());
}

Value Writer::convert(const std::string &name, const Value &value, const ValueType &from, Type to) {
  if (from.element == to)
    return value;
  return let(text("{}_{}", name, nameOf(to)), "{}.{} {} : {} to {}", from.family(),
             bytesOf(to) > bytesOf(from.element) ? "extf" : "fptrunc", value, from.spelling(),
             from.of(to).spelling());
}

Value Writer::apply(const std::string &name, Unary function, const Value &value,
                    const ValueType &type) {
  std::string_view own = unaryNames[size_t(function)];
  std::string result = text("{}_{}", own, name);
  switch (function) {
  case Unary::Identity:
  case Unary::Conjugate:
    return value;
  case Unary::Relu:
    return apply(result, Binary::Max, value, constant("zero", "0.0", type), type);
  case Unary::Reciprocal:
    return let(result, "{}.divf {}, {} : {}", type.family(), constant("one", "1.0", type), value,
               type.spelling());
  default:
    return let(result, "{}.{}f {} : {}", type.family(), function == Unary::Negate ? "neg" : own,
               value, type.spelling());
  }
}

Value Writer::apply(const std::string &name, Binary function, const Value &left, const Value &right,
                    const ValueType &type) {
  return let(name, "{}.{} {}, {} : {}", type.family(), opOf(function), left, right,
             type.spelling());
}

Value Writer::splat(const Value &scalar, const ValueType &type) {
  if (type.shape.empty())
    return scalar;
  return let(scalar.substr(1) + "_lanes", "vector.splat {} : {}", scalar, type.spelling());
}

void Writer::barrier() { line("kernel.barrier<workgroup> scope(workgroup) ordering(acq_rel)"); }

std::string Writer::finish() const {
  std::set<int64_t> numbers;
  for (size_t at = 0; (at = body.find("%c", at)) != body.npos;) {
    at += 2;
    int64_t number = 0;
    if (std::from_chars(&body[at], &body.back(), number).ec == std::errc())
      numbers.insert(number);
  }
  std::string constants;
  if (body.find("[%start]") != body.npos)
    constants = "  %start = index.constant 0 : offset\n";
  for (int64_t number : numbers)
    constants += text("  {} = index.constant {} : index\n", index(number), number);
  return constants + body;
}

} // namespace hrx::einsum
