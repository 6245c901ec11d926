// The dialect, its types and its enums. README.md beside this file gives the reasons.
#ifndef LOOM_BASE
#define LOOM_BASE

include "Traits.td"

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/ViewLikeInterface.td"

def LoomDialect : Dialect {
  let name = "loom";
  let summary = "The parts of Loom that arith, math, scf and vector lack";
  let cppNamespace = "::hrx::loom";
  let useDefaultTypePrinterParser = 1;
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
  let extraClassDeclaration = [{
    /// Set by the parser. Parses the record that a `loom.need_size` numbers again, into a module,
    /// with the sizes known so far. Gives null after an error.
    std::function<::mlir::Operation *(uint64_t record, ::llvm::ArrayRef<int64_t> sizes,
                                      ::mlir::ModuleOp into)> parseInstance;
  }];
}

class LoomOp<string mnemonic, list<Trait> traits = []> : Op<LoomDialect, mnemonic, traits>;

def Buffer : TypeDef<LoomDialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "the address of a byte: a buffer, or the origin of a view";
}

// An op's address operands say what it does there.
defvar ReadAddress = Arg<Buffer, "", [MemRead]>;
defvar WrittenAddress = Arg<Buffer, "", [MemWrite]>;
defvar UpdatedAddress = Arg<Buffer, "", [MemRead, MemWrite]>;

// Gives another address in the same memory as its operand `buffer`.
class ViewOp<string mnemonic, list<Trait> traits = []>
    : LoomOp<mnemonic, [Computation, ViewLikeOpInterface] # traits> {
  let results = (outs Buffer:$result);
  let extraClassDeclaration = [{
    ::mlir::Value getViewSource() { return getBuffer(); }
  }];
}

def Encoding : TypeDef<LoomDialect, "Encoding"> {
  let mnemonic = "encoding";
  let summary = "a layout or a number format, known at compile time";
}

def Number : AnyTypeOf<[AnySignlessInteger, AnyFloat]>;
def NumberLike : AnyTypeOf<[Number, FixedVectorOfRank<[1]>]>;
def FloatOrVector : AnyTypeOf<[AnyFloat, FixedVectorOfRankAndType<[1], [AnyFloat]>]>;

// Each case is [C++ name, Loom's spelling].
class LoomEnum<string name, string summary, list<list<string>> cases>
    : I32EnumAttr<name, summary, !foreach(i, !range(cases),
          I32EnumAttrCase<!head(cases[i]), i, !head(!tail(cases[i]))>)> {
  let cppNamespace = "::hrx::loom";
}

def PredicateKind : LoomEnum<"PredicateKind", "predicate", [
  ["Range", "range"], ["Eq", "eq"], ["Ne", "ne"], ["Lt", "lt"], ["Le", "le"], ["Gt", "gt"],
  ["Ge", "ge"], ["MultipleOf", "multiple_of"], ["PowerOfTwo", "power_of_two"],
  ["NotNan", "not_nan"], ["NotInf", "not_inf"], ["Finite", "finite"]]>;

def Combiner : LoomEnum<"Combiner", "combining kind", [
  ["AddI", "addi"], ["MulI", "muli"], ["MinSI", "minsi"], ["MaxSI", "maxsi"], ["MinUI", "minui"],
  ["MaxUI", "maxui"], ["AndI", "andi"], ["OrI", "ori"], ["XOrI", "xori"], ["AddF", "addf"],
  ["MulF", "mulf"], ["MinimumF", "minimumf"], ["MaximumF", "maximumf"], ["MinNumF", "minnumf"],
  ["MaxNumF", "maxnumf"]]>;

def Scope : LoomEnum<"Scope", "scope", [
  ["Thread", "thread"], ["Subgroup", "subgroup"], ["Workgroup", "workgroup"],
  ["Device", "device"], ["System", "system"]]>;

def Ordering : LoomEnum<"Ordering", "ordering", [
  ["Relaxed", "relaxed"], ["Acquire", "acquire"], ["Release", "release"], ["AcqRel", "acq_rel"],
  ["SeqCst", "seq_cst"]]>;

def MemorySpace : LoomEnum<"MemorySpace", "memory space", [
  ["Global", "global"], ["Workgroup", "workgroup"], ["Private", "private"]]>;

#endif
