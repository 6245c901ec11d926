// Constants and read-only bytes.
#include "Views.h"

namespace hrx {

Global parseData(Parser &p) {
  Global data{LoomType::buffer()};
  if (p.at("align"))
    data.alignment = parseAlignment(p);
  bool isText = p.choose("kind of data", {"bytes", "utf8"}) == 1;
  p.expect("(");
  const Token &token = p.peek();
  std::string written = p.string(), bytes;
  if (!isText && (written.size() % 2 != 0 || !llvm::tryGetFromHex(written, bytes)))
    p.fail(token, Diag::BadParameter, "the data", "pairs of hexadecimal digits");
  p.expect(")");
  data.value = p.b.getStringAttr(isText ? written : bytes);
  return data;
}

static Operands valueOf(Parser &p, const Global &global) {
  p.expect(":");
  demandResult(p, p.type(), global.type);
  if (auto bytes = dyn_cast<StringAttr>(global.value))
    return {{p.b.make<loom::DataOp>(bytes, p.b.getI64IntegerAttr(global.alignment)), global.type}};
  return {{p.b.constant(global.type.lower(p.context), cast<TypedAttr>(global.value)), global.type}};
}

/// symbol `:` type
static Operands parseGlobalLoad(Parser &p) {
  const Token &symbol = p.expect(Token::Symbol);
  const auto &globals = p.globals.contains(symbol.name()) ? p.globals : *p.sharedGlobals;
  auto global = globals.find(symbol.name());
  if (global == globals.end()) {
    p.expect(":");
    LoomType type = p.type();
    // This is no error yet, so nothing else bounds the time that the hints take.
    constexpr unsigned mostCandidates = 256;
    std::string hint;
    if (globals.size() <= mostCandidates)
      hint = suggestion(symbol.name(), llvm::to_vector(globals.keys()), "@");
    p.b.setLoc(p.locate(symbol));
    return {{p.b.make<loom::UndefinedOp>(type.lower(p.context), symbol.name(), hint), type}};
  }
  if (global->second.isAmbiguous)
    p.fail(symbol, Diag::AmbiguousSymbol, symbol.name());
  if (const std::optional<Unsupported> &lack = global->second.lack)
    throw Unsupported{p.locate(symbol), lack->feature, lack->reason};
  return valueOf(p, global->second);
}

void addReadOnlyDataOps(OpTable &table) {
  table.add("global.load", "@g : T", "A global's value.", parseGlobalLoad);
  table.add("buffer.constant", R"-(utf8("text") : buffer)-", "Read-only data.",
            [](Parser &p) { return valueOf(p, parseData(p)); });
  table.add("buffer.length", "%b", "The size of read-only data.", [](Parser &p) -> Operands {
    return {{p.b.make<loom::LengthOp>(p.operand(LoomType::buffer()).value),
             LoomType::scalar("offset")}};
  });
}

} // namespace hrx
