// Reads the body of one `check.case`.
#pragma once

#include "Suite.h"

#include "hrx/Syntax/TokenReader.h"

namespace hrx::check {

/// Gives what a symbol names, of the kind wanted if there is one, or fails at the symbol.
using CalleeLookup = function_ref<Callee(const Token &symbol, Callee::Kind wanted)>;

/// `{` statement* `check.return` `}`. File paths are taken relative to `folder`.
void readCaseBody(TokenReader &reader, Case &into, StringRef folder, CalleeLookup findCallee);

/// A literal that must be a value of `type`.
Number readNumber(TokenReader &reader, const DataType &type);

} // namespace hrx::check
