// TableGen's definitions, apart from all else because they are slow to compile.
#include "hrx/Dialect/Loom.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "hrx/LoomDialect.cpp.inc"
#include "hrx/LoomEnums.cpp.inc"
#include "hrx/LoomInterfaces.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "hrx/LoomTypes.cpp.inc"

#define GET_OP_CLASSES
#include "hrx/LoomOps.cpp.inc"

void hrx::loom::LoomDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "hrx/LoomTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "hrx/LoomOps.cpp.inc"
      >();
}
