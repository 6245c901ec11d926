#pragma once

#include "Parser.h"

namespace hrx {

/// Reads an encoding, and fails if its family, or one of its keys or words, is not Loom's.
DictionaryAttr parseKnownEncoding(Parser &p);

} // namespace hrx
