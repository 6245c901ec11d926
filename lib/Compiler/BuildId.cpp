// The id is read from the loaded image, as the file may since have been replaced.
#include "hrx/Compiler/BuildId.h"

#include <algorithm>
#include <cstdint>
#include <span>

#include <link.h>

namespace hrx {

using Segment = ElfW(Phdr);

/// A note is a header, a name and a description, and the last two each end with padding.
static std::string_view findBuildId(std::string_view notes, size_t alignment) {
  constexpr std::string_view owner(ELF_NOTE_GNU, sizeof ELF_NOTE_GNU);
  auto padded = [&](size_t size) { return (size + alignment - 1) / alignment * alignment; };
  while (notes.size() >= sizeof(ElfW(Nhdr))) {
    const auto &note = *reinterpret_cast<const ElfW(Nhdr) *>(notes.data());
    size_t description = padded(sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note, note.n_namesz) == owner)
      return notes.substr(description, note.n_descsz);
    notes.remove_prefix(std::min(padded(description + note.n_descsz), notes.size()));
  }
  return {};
}

/// Stops the search, and stores the id, at the module that holds this very function.
static int visitModule(dl_phdr_info *module, size_t, void *result) {
  std::span<const Segment> segments(module->dlpi_phdr, module->dlpi_phnum);
  uintptr_t own = reinterpret_cast<uintptr_t>(&visitModule) - module->dlpi_addr;
  if (std::ranges::none_of(segments, [&](const Segment &segment) {
        return segment.p_type == PT_LOAD && own - segment.p_vaddr < segment.p_memsz;
      }))
    return 0;
  auto &id = *static_cast<std::string_view *>(result);
  for (const Segment &segment : segments)
    if (segment.p_type == PT_NOTE && id.empty()) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the dynamic linker gives addresses as numbers.
      const auto *notes = reinterpret_cast<const char *>(module->dlpi_addr + segment.p_vaddr);
      id = findBuildId({notes, segment.p_memsz}, std::max<size_t>(segment.p_align, 4));
    }
  return 1;
}

std::string_view compilerBuildId() {
  std::string_view id;
  dl_iterate_phdr(visitModule, &id);
  return id;
}

} // namespace hrx
