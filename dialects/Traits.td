// How an op tells the analyses what it does. Each assumes the worst of an op that says nothing.
#ifndef LOOM_TRAITS
#define LOOM_TRAITS

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class LoomTrait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::hrx::loom";
}

// The results follow from the operands, whichever lane runs the op. Without this trait, an op is
// taken to give each lane results of its own.
def LaneIndependent : LoomTrait<"LaneIndependent">;
def Computation : TraitList<[Pure, LaneIndependent]>;

// Each element of the result comes from the element in the same place of the first operand.
def MapsElements : LoomTrait<"MapsElements">;

// The op knows the layout of the fragments that it takes, so its meaning is the same on any chip.
def TakesFragments : LoomTrait<"TakesFragments">;

// The result is the start of memory that no other address leads to.
def OwnStorage : LoomTrait<"OwnStorage">;

// The op may wait for what another agent writes. As a write, this also keeps an op whose result is
// not used.
def Synchronization : Resource<"::hrx::loom::Synchronization">;
def Synchronizes : MemoryEffects<[MemWrite<Synchronization>]>;

// The op's accesses are indivisible, so each needs its natural alignment.
def Atomic : LoomTrait<"Atomic">;

def FootprintOpInterface : OpInterface<"FootprintOpInterface"> {
  let description = [{
    An op that knows which elements it touches. Without this interface, an effect on an address may
    reach any byte of the buffer.
  }];
  let cppNamespace = "::hrx::loom";
  let methods = [
    InterfaceMethod<"The elements that the op covers from one of its addresses",
                    "::hrx::loom::Footprint", "getFootprint", (ins "::mlir::OpOperand &":$address)>
  ];
}
def HasFootprint : DeclareOpInterfaceMethods<FootprintOpInterface>;

#endif
