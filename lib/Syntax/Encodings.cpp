// Layouts and schemas as values.
#include "Parser.h"

#include "hrx/Dialect/Encodings.h"

namespace hrx {

static Operands finishEncoding(Parser &p, Value value) {
  p.expect(":");
  LoomType type = p.type();
  p.demand(type.kind == LoomType::Encoding, "an encoding", type);
  return {{value, type}};
}

void addEncodingOps(OpTable &table) {
  table["encoding.layout.dense"] = [](Parser &p) {
    return finishEncoding(p, p.b.make<loom::LayoutOp>(ValueRange()));
  };

  table["encoding.layout.strided"] = [](Parser &p) {
    return finishEncoding(p, p.b.make<loom::LayoutOp>(ValueRange(p.indices())));
  };

  table["encoding.define"] = [](Parser &p) {
    Value encoding = loom::buildEncoding(p.b, p.encoding());
    if (p.at("{"))
      p.unsupported(p.peek(), "an encoding with run-time parameters");
    return finishEncoding(p, encoding);
  };

  // Every layout is known by the time it is used, so promises about one add nothing.
  table["encoding.layout.assume.dense"] = table["encoding.layout.assume.strided"] = [](Parser &p) {
    Operand layout = p.operand({LoomType::Encoding});
    Dictionary options(p, {"rank"});
    return finishEncoding(p, layout.value);
  };
}

} // namespace hrx
