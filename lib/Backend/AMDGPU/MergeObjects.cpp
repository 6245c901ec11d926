// Several object files become one, with the single metadata note that runtimes expect.
#include "MergeObjects.h"

#include "Linker.h"

#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/ObjCopy/CommonConfig.h"
#include "llvm/ObjCopy/ELF/ELFConfig.h"
#include "llvm/ObjCopy/ELF/ELFObjcopy.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/EndianStream.h"

namespace hrx {

using namespace llvm;

static constexpr StringLiteral noteSection = ".note";
static constexpr StringLiteral kernelsKey = "amdhsa.kernels";

/// Appends the object's kernel to `metadata`. All else is the same in every object.
static Error addMetadata(const object::ELF64LEObjectFile &file, StringRef symbol,
                         msgpack::Document &metadata) {
  auto append = [](msgpack::DocNode *held, msgpack::DocNode, msgpack::DocNode key) {
    return key.isString() && key.getString() == kernelsKey ? int(held->getArray().size()) : 0;
  };
  const auto &elf = file.getELFFile();
  for (const auto &section : cantFail(elf.sections())) {
    if (section.sh_type != ELF::SHT_NOTE)
      continue;
    Error error = Error::success();
    for (const auto &note : elf.notes(section, error))
      if (note.getType() == ELF::NT_AMDGPU_METADATA &&
          !metadata.readFromBlob(note.getDescAsStringRef(section.sh_addralign), false, append))
        return createStringError("cannot merge the metadata of '" + symbol + "'");
    if (error)
      return error;
  }
  msgpack::MapDocNode &kernel = metadata.getRoot().getMap()[kernelsKey].getArray().back().getMap();
  kernel[".name"] = metadata.getNode(symbol, /*Copy=*/true);
  kernel[".symbol"] = metadata.getNode(symbol.str() + ".kd", /*Copy=*/true);
  return Error::success();
}

/// An ELF note: the sizes of its owner's name and of its contents, its type, and those two, padded.
static std::string asNote(msgpack::Document &metadata) {
  constexpr StringLiteral owner = "AMDGPU";
  std::string contents, note;
  metadata.writeToBlob(contents);
  raw_string_ostream out(note);
  for (size_t field : {owner.size() + 1, contents.size(), size_t(ELF::NT_AMDGPU_METADATA)})
    support::endian::write<uint32_t>(out, field, endianness::little);
  out << owner << '\0';
  out.write_zeros(offsetToAlignment(note.size(), Align(4))) << contents;
  out.write_zeros(offsetToAlignment(note.size(), Align(4)));
  return note;
}

/// The object under its new name; with `note` in place of its own, or with none if that is empty.
static Expected<std::string> rewrite(object::ELF64LEObjectFile &file, const KernelObject &kernel,
                                     StringRef note) {
  objcopy::CommonConfig config;
  std::string descriptor = kernel.newSymbol + ".kd";
  config.SymbolsToRename[kernel.symbol] = kernel.newSymbol;
  config.SymbolsToRename[kernel.symbol + ".kd"] = descriptor;
  if (note.empty())
    cantFail(config.ToRemove.addMatcher(
        objcopy::NameOrPattern::create(noteSection, objcopy::MatchStyle::Literal, nullptr)));
  else
    config.UpdateSection.emplace_back(noteSection, MemoryBuffer::getMemBuffer(note, "", false));
  std::string bytes;
  raw_string_ostream out(bytes);
  if (Error error = objcopy::elf::executeObjcopyOnBinary(config, {}, file, out))
    return error;
  return bytes;
}

Expected<std::string> mergeObjects(ArrayRef<KernelObject> kernels) {
  msgpack::Document metadata;
  std::vector<NewArchiveMember> members;
  for (const KernelObject &kernel : kernels) {
    auto file = object::ELF64LEObjectFile::create({kernel.bytes, "kernel.o"});
    if (!file)
      return file.takeError();
    if (Error error = addMetadata(*file, kernel.newSymbol, metadata))
      return error;
    Expected<std::string> bytes =
        rewrite(*file, kernel, &kernel == &kernels.back() ? asNote(metadata) : "");
    if (!bytes)
      return bytes.takeError();
    members.emplace_back().Buf = MemoryBuffer::getMemBufferCopy(*bytes);
    members.back().MemberName = "kernel.o";
  }
  // As an archive, any number of objects take one file descriptor.
  Expected<std::unique_ptr<MemoryBuffer>> archive =
      writeArchiveToBuffer(members, SymtabWritingMode::NoSymtab, object::Archive::K_GNU,
                           /*Deterministic=*/true, /*Thin=*/false);
  if (!archive)
    return archive.takeError();
  return linkRelocatable((*archive)->getBuffer());
}

} // namespace hrx
