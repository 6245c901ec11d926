// Copies, fills and comparisons of ranges of bytes.
#include "Views.h"

namespace hrx {

using arith::CmpIPredicate;

static Value parseLength(Parser &p) {
  p.expect(",");
  return p.operand(LoomType::scalar("offset")).value;
}

/// Covers `length` bytes with pieces of 16, and then of one.
static void forEachPiece(Parser &p, Value length, function_ref<void(Value, VectorType)> visit) {
  Emitter &b = p.b;
  Value start = b.i64(0);
  for (int64_t width : {16, 1}) {
    Value end = b.mask(length, -width);
    auto loop = b.make<scf::ForOp>(start, end, b.i64(width));
    // A program that reaches the loop is refused in the name of the source's op.
    loop->setAttr("loom.expands", b.getStringAttr(p.op->text));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    visit(loop.getInductionVar(), VectorType::get(width, b.getI8Type()));
    start = end;
  }
}

static Value loadBytes(Emitter &b, Type type, Value origin, Value position) {
  return b.make<loom::LoadOp>(type, b.make<loom::AdvanceOp>(origin, position), Value(), 1);
}

static void storeBytes(Emitter &b, Value bytes, Value origin, Value position) {
  b.make<loom::StoreOp>(bytes, b.make<loom::AdvanceOp>(origin, position), Value(), 1);
}

/// address `,` address `,` length
static Operands parseCopy(Parser &p) {
  Value source = parseByteAddress(p);
  p.expect(",");
  Value target = parseByteAddress(p);
  forEachPiece(p, parseLength(p), [&](Value position, VectorType piece) {
    storeBytes(p.b, loadBytes(p.b, piece, source, position), target, position);
  });
  return {};
}

/// value `,` address `,` length `:` type. The last copy of the pattern may be partial.
static Operands parseFill(Parser &p) {
  Operand pattern = p.operand();
  p.expect(",");
  Value target = parseByteAddress(p);
  Value length = parseLength(p);
  p.annotation(pattern);
  p.demand(pattern.type.isScalar(loom::FixedWidth) && pattern.type.element->bits >= 8,
           "an integer or float of a byte or more", pattern.type);
  Emitter &b = p.b;
  unsigned bits = pattern.type.element->bits;
  Value word = b.reinterpret(pattern.value, b.getIntegerType(bits));
  forEachPiece(p, length, [&](Value position, VectorType piece) {
    Value bytes;
    if (piece.getNumElements() == 1) {
      Value shift = b.resize(b.mask(b.mul(position, 8), bits - 1), bits);
      bytes = b.resize(b.make<arith::ShRUIOp>(word, shift), 8);
    } else {
      bytes = b.splat(word, VectorType::get(8 * piece.getNumElements() / bits, word.getType()));
    }
    storeBytes(b, bytes, target, position);
  });
  return {};
}

/// address `,` address `,` length. Gives -1, 0 or 1, by the first unsigned bytes that differ.
static Operands parseCompare(Parser &p) {
  Value left = parseByteAddress(p);
  p.expect(",");
  Value right = parseByteAddress(p);
  Value length = parseLength(p);
  Emitter &b = p.b;
  auto loop = b.make<scf::WhileOp>(
      TypeRange{b.getI64Type(), b.getI32Type()}, ValueRange{b.i64(0), b.i32(0)},
      [&](OpBuilder &nested, Location location, ValueRange state) {
        Emitter test(location, nested);
        test.make<scf::ConditionOp>(
            test.make<arith::AndIOp>(test.compare(CmpIPredicate::slt, state[0], length),
                                     test.compare(CmpIPredicate::eq, state[1], 0)),
            state);
      },
      [&](OpBuilder &nested, Location location, ValueRange state) {
        Emitter step(location, nested);
        Value x = loadBytes(step, step.getI8Type(), left, state[0]);
        Value y = loadBytes(step, step.getI8Type(), right, state[0]);
        Value order = step.select(step.compare(CmpIPredicate::ult, x, y), step.i32(-1),
                                  step.resize(step.compare(CmpIPredicate::ne, x, y), 32));
        step.make<scf::YieldOp>(ValueRange{step.add(state[0], 1), order});
      });
  return {{loop.getResult(1), LoomType::scalar("i32")}};
}

void addByteOps(OpTable &table) {
  table.add("buffer.copy", "%a[%bytes], %b[%bytes], %n",
            "Copies from a to b, which must not overlap.", parseCopy);
  table.add("buffer.fill", "%x, %b[%bytes], %n : T", "Repeats a value's bytes.", parseFill);
  table.add("buffer.compare", "%a[%bytes], %b[%bytes], %n",
            "-1, 0 or 1, by the first bytes that differ.", parseCompare);
}

} // namespace hrx
