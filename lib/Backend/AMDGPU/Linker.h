// lld, in this process and without temporary files. Any thread may link at any time.
#pragma once

#include "llvm/Support/Error.h"

#include <string>

namespace hrx {

/// Links an object file into a code object that has one more section.
llvm::Expected<std::string> linkCodeObject(llvm::StringRef object, llvm::StringRef sectionName,
                                           llvm::StringRef sectionContents);

/// Links all the members of an archive into one object file.
llvm::Expected<std::string> linkRelocatable(llvm::StringRef archive);

} // namespace hrx
