#include "CText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/raw_ostream.h"

namespace hrx {

using llvm::StringRef;

std::string cString(StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream(escaped).write_escaped(text);
  // Two question marks may start a trigraph.
  return '"' + llvm::join(llvm::split(escaped, '?'), "\\?") + '"';
}

std::string cWord(StringRef text) {
  std::string word = text.str();
  std::ranges::replace_if(word, [](char c) { return !llvm::isAlnum(c); }, '_');
  return word;
}

/// Families of macros that ISO C and POSIX define. Each is spelled out, since M_TILE or SIGMA is
/// a likely name and no macro.
static bool isLibraryMacro(StringRef word) {
  static const llvm::Regex macros(
      "^(M_(E|LOG2E|LOG10E|LN2|LN10|PI|PI_2|PI_4|1_PI|2_PI|2_SQRTPI|SQRT2|SQRT1_2)[fl]?"
      "|(FLT|DBL|LDBL)_(M(AX|IN)(_10)?(_EXP)?|TRUE_MIN|EPSILON|(MANT_|DECIMAL_)?DIG|RADIX|ROUNDS)"
      "|([SU]?CHAR|U?SHRT|U?L?LONG|WCHAR|WINT|PTRDIFF|SSIZE|RAND|PATH|NAME|FILENAME)_M(AX|IN)"
      "|FP_(NAN|INFINITE|ZERO|NORMAL|SUBNORMAL)|HUGE_VAL[FL]?|MAXFLOAT|math_errhandling"
      "|SEEK_(SET|CUR|END)|EXIT_(SUCCESS|FAILURE)|SIG(ABRT|FPE|ILL|INT|SEGV|TERM|KILL)"
      "|E(DOM|RANGE|ILSEQ|INVAL|NOMEM|NOENT|IO|AGAIN|PERM)|(BIG|LITTLE)_ENDIAN|BYTE_ORDER"
      "|CHAR_BIT|BUFSIZ|CLOCKS_PER_SEC|DECIMAL_DIG|NDEBUG)$");
  return macros.match(word);
}

static bool isReserved(StringRef word) {
  static constexpr StringRef words =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await"
      " co_return co_yield compl concept const const_cast consteval constexpr constinit continue"
      " contract_assert decltype default delete do double dynamic_cast else enum explicit export"
      " extern false float for friend goto if inline int long mutable namespace new noexcept not"
      " not_eq nullptr operator or or_eq private protected public register reinterpret_cast"
      " requires restrict return short signed sizeof static static_assert static_cast struct switch"
      " template this thread_local throw true try typedef typeid typename typeof typeof_unqual"
      " union unsigned using virtual void volatile while xor xor_eq"
      // Macros of the compiler and the C library.
      " complex errno imaginary linux noreturn stderr stdin stdout unix EOF I INFINITY NAN NULL ";
  auto startsWithAny = [&](std::initializer_list<StringRef> starts) {
    return llvm::any_of(starts, [&](StringRef start) { return word.starts_with(start); });
  };
  return words.contains((" " + word + " ").str()) || isLibraryMacro(word) ||
         (word.ends_with("_t") && startsWithAny({"int", "uint", "char", "wchar", "size"})) ||
         (word.contains('_') && startsWithAny({"INT", "UINT", "SIZE_", "HRX_"}));
}

std::string cIdentifier(StringRef text) {
  std::string word = cWord(text);
  if (word.empty() || !llvm::isAlpha(word.front()))
    return "v" + word;
  return isReserved(word) ? word + "_" : word;
}

std::pair<std::string, std::string> hideMacros(llvm::ArrayRef<std::string> words) {
  std::string before, after;
  for (const std::string &word : words) {
    // The first cannot be a macro, and the second is needed meanwhile.
    if (word == "defined" || word == "offsetof")
      continue;
    before += "#pragma push_macro(\"" + word + "\")\n#undef " + word + "\n";
    after += "#pragma pop_macro(\"" + word + "\")\n";
  }
  return {before, after};
}

std::vector<std::string> distinctNames(llvm::ArrayRef<std::string> texts,
                                       std::string (*convert)(StringRef)) {
  std::vector<std::string> names(texts.size());
  llvm::StringSet<> taken;
  for (bool wantsUnchanged : {true, false}) {
    for (auto [text, name] : llvm::zip(texts, names)) {
      std::string wanted = convert(text);
      if ((wanted == text) != wantsUnchanged)
        continue;
      name = wanted;
      for (int number = 2; !taken.insert(name).second; ++number)
        name = wanted + "_" + std::to_string(number);
    }
  }
  return names;
}

} // namespace hrx
