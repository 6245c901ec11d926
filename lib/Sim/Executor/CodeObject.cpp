#include "hrx/Sim/CodeObject.h"

#include "Executor/DecodedCode.h"

#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/BinaryFormat/MsgPackReader.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace hrx::sim {
namespace {

[[noreturn]] void refuse(const Twine &reason) {
  throw LoadError{LoadError::Invalid, ("invalid code object: " + reason).str()};
}

template <typename T> T require(Expected<T> value) {
  if (!value)
    refuse(toString(value.takeError()));
  return std::move(*value);
}

bool fits(uint64_t offset, uint64_t size, uint64_t limit) {
  return offset <= limit && size <= limit - offset;
}

std::optional<uint32_t> asNumber(msgpack::DocNode node) {
  if (node.isEmpty() || node.getKind() != msgpack::Type::UInt)
    return std::nullopt;
  return node.getUInt();
}

/// Whether the next value is whole and has only strings as keys. LLVM cannot compare some others.
bool hasPlainKeys(msgpack::Reader &reader, bool isKey = false, int depth = 0) {
  constexpr int maxDepth = 32;
  msgpack::Object value;
  if (!expectedToOptional(reader.read(value)).value_or(false) || depth > maxDepth ||
      (isKey && value.Kind != msgpack::Type::String))
    return false;
  bool isMap = value.Kind == msgpack::Type::Map;
  if (isMap || value.Kind == msgpack::Type::Array)
    for (size_t item = 0; item < value.Length; ++item)
      if ((isMap && !hasPlainKeys(reader, true)) || !hasPlainKeys(reader, false, depth + 1))
        return false;
  return true;
}

} // namespace

/// `ELFFile` returns errors, where `ObjectFile`'s symbols and sections end the process.
class CodeObject::Loader {
public:
  Loader(CodeObject &code, const object::ELF64LEFile &elf) : code(code), elf(elf) {}

  /// Returns the processor that the code was compiled for.
  StringRef checkTarget() const {
    const auto &header = elf.getHeader();
    if (header.e_machine != ELF::EM_AMDGPU || header.e_type != ELF::ET_DYN ||
        header.e_ident[ELF::EI_OSABI] != ELF::ELFOSABI_AMDGPU_HSA)
      refuse("not a linked AMDHSA shared object");
    const Chip &chip = code.chip();
    StringRef target = processorName(header.e_flags & ELF::EF_AMDGPU_MACH);
    bool wrongFeatures =
        (header.e_flags & ELF::EF_AMDGPU_FEATURE_XNACK_V4) == ELF::EF_AMDGPU_FEATURE_XNACK_ON_V4 ||
        (header.e_flags & ELF::EF_AMDGPU_FEATURE_SRAMECC_V4) ==
            ELF::EF_AMDGPU_FEATURE_SRAMECC_OFF_V4;
    bool isGeneric = target == StringRef(chip.generic);
    if ((target != StringRef(chip.name) && !isGeneric) || wrongFeatures)
      throw LoadError{LoadError::WrongChip,
                      formatv("code for {0}{1} does not run on {2}{3}", target,
                              wrongFeatures ? " with other features" : "", chip.name,
                              chip.features)};
    if (isGeneric && header.e_ident[ELF::EI_ABIVERSION] < ELF::ELFABIVERSION_AMDGPU_HSA_V6)
      refuse("a generic target needs code object version 6");
    return target;
  }

  bool allowsXnack() const {
    return (elf.getHeader().e_flags & ELF::EF_AMDGPU_FEATURE_XNACK_V4) ==
           ELF::EF_AMDGPU_FEATURE_XNACK_ANY_V4;
  }

  void mapSegments(AddressSpace &memory) {
    constexpr uint64_t largestImage = uint64_t{1} << 28;
    auto segments = make_filter_range(require(elf.program_headers()), [](const auto &segment) {
      return segment.p_type == ELF::PT_LOAD;
    });
    uint64_t size = 0;
    for (const auto &segment : segments) {
      if (!fits(segment.p_offset, segment.p_filesz, code.file.size()) ||
          !fits(segment.p_vaddr, segment.p_memsz, largestImage) ||
          segment.p_filesz > segment.p_memsz)
        refuse("a segment is out of bounds");
      size = std::max<uint64_t>(size, segment.p_vaddr + segment.p_memsz);
    }
    code.loadedImage = memory.allocate(size, Place::Code);
    if (!code.loadedImage)
      throw LoadError{LoadError::OutOfMemory, "no memory for the code object"};
    Allocation &image = code.image();
    image.writable = {size, 0};
    for (const auto &segment : segments) {
      uint64_t begin = segment.p_vaddr, end = begin + segment.p_memsz;
      std::memset(image.storage + begin, 0, segment.p_memsz);
      std::memcpy(image.storage + begin, elf.base() + segment.p_offset, segment.p_filesz);
      if (segment.p_flags & ELF::PF_X)
        code.text = {image.base + begin, image.base + begin + segment.p_filesz};
      if (segment.p_flags & ELF::PF_W)
        image.writable = {std::min(image.writable.begin, begin), std::max(image.writable.end, end)};
    }
  }

  void readSymbols() {
    for (const Section &table : require(elf.sections()))
      if (table.sh_type == ELF::SHT_SYMTAB || table.sh_type == ELF::SHT_DYNSYM)
        for (const ElfSymbol &symbol : require(elf.symbols(&table)))
          readSymbol(symbol, table);
    sort(code.functionStarts);
  }

  void readSections() {
    for (const auto &section : require(elf.sections())) {
      if (section.sh_type == ELF::SHT_RELA && (section.sh_flags & ELF::SHF_ALLOC))
        relocate(section);
      else if (section.sh_type == ELF::SHT_NOTE)
        readNotes(section);
      else if (require(elf.getSectionName(section)) == StringRef(manifestSectionName))
        readDeclarations(toStringRef(require(elf.getSectionContents(section))));
    }
  }

private:
  using Section = object::ELF64LE::Shdr;
  using ElfSymbol = object::ELF64LE::Sym;

  std::byte *bytesAt(uint64_t address, uint64_t size) const {
    if (!code.image().contains(address, size))
      refuse("an address lies outside the segments");
    return code.image().at(address);
  }

  void readSymbol(const ElfSymbol &symbol, const Section &table) {
    uint64_t address = code.image().base + symbol.st_value;
    if (symbol.getType() == ELF::STT_FUNC)
      code.functionStarts.push_back(address);
    if (table.sh_type != ELF::SHT_DYNSYM)
      return;
    StringRef name = require(symbol.getName(require(elf.getStringTableForSymtab(table))));
    if (symbol.isUndefined() && !name.empty())
      throw LoadError{LoadError::UndefinedSymbol, ("undefined symbol " + name).str()};
    if (symbol.getType() != ELF::STT_OBJECT)
      return;
    Symbol exported{name.str(), address, symbol.st_size, {}};
    if (name.consume_back(".kd"))
      exported.kernel = readKernel(name, address);
    code.exported.push_back(std::move(exported));
  }

  Kernel readKernel(StringRef name, uint64_t address) {
    Kernel kernel{.name = name.str(), .code = &code};
    auto &descriptor = kernel.descriptor;
    std::memcpy(&descriptor, bytesAt(address, sizeof descriptor), sizeof descriptor);
    kernel.entry = address + descriptor.kernel_code_entry_byte_offset;
    if (code.chip().architecture.hasWave32 &&
        (descriptor.kernel_code_properties & amdhsa::KERNEL_CODE_PROPERTY_ENABLE_WAVEFRONT_SIZE32))
      kernel.lanes = 32;
    code.functionStarts.push_back(kernel.entry);
    return kernel;
  }

  Kernel *findKernel(StringRef symbolName) {
    for (Symbol &symbol : code.exported)
      if (symbol.kernel && symbol.name == symbolName)
        return &*symbol.kernel;
    return nullptr;
  }

  void relocate(const Section &section) {
    uint64_t base = code.image().base;
    for (const auto &relocation : require(elf.relas(section))) {
      uint64_t value = base + relocation.r_addend;
      uint32_t type = relocation.getType(false);
      if (type == ELF::R_AMDGPU_ABS64) {
        const Section *symbols = require(elf.getSection(section.sh_link));
        if (const auto *symbol = require(elf.getRelocationSymbol(relocation, symbols)))
          value += symbol->st_value;
      } else if (type != ELF::R_AMDGPU_RELATIVE64) {
        refuse("unsupported relocation " + elf.getRelocationTypeName(type));
      }
      std::memcpy(bytesAt(base + relocation.r_offset, sizeof value), &value, sizeof value);
    }
  }

  void readNotes(const Section &section) {
    Error error = Error::success();
    for (const auto &note : elf.notes(section, error))
      if (note.getType() == ELF::NT_AMDGPU_METADATA)
        readMetadata(note.getDescAsStringRef(4));
    if (error)
      refuse(toString(std::move(error)));
  }

  void readMetadata(StringRef blob) {
    msgpack::Document document;
    msgpack::Reader reader(blob);
    if (!hasPlainKeys(reader) || !document.readFromBlob(blob, false) ||
        document.getRoot().isEmpty() || !document.getRoot().isMap())
      return;
    msgpack::DocNode kernels = document.getRoot().getMap()["amdhsa.kernels"];
    if (!kernels.isArray())
      return;
    for (msgpack::DocNode node : kernels.getArray()) {
      if (!node.isMap() || !node.getMap()[".symbol"].isString())
        continue;
      msgpack::MapDocNode fields = node.getMap();
      Kernel *kernel = findKernel(fields[".symbol"].getString());
      if (!kernel)
        continue;
      if (auto limit = asNumber(fields[".max_flat_workgroup_size"]))
        kernel->maxWorkgroupSize = *limit;
      if (msgpack::DocNode required = fields[".reqd_workgroup_size"]; required.isArray()) {
        auto extent = [&](size_t axis) { return asNumber(required.getArray()[axis]).value_or(1); };
        kernel->requiredWorkgroupSize = {extent(0), extent(1), extent(2)};
      }
    }
  }

  /// A manifest that cannot be read declares nothing: AMD's runtime would ignore it too.
  void readDeclarations(StringRef json) {
    Result<Manifest> manifest = readManifest(json);
    if (!manifest)
      return;
    for (const KernelEntry &entry : manifest->kernels)
      if (Kernel *kernel = findKernel(entry.symbol + ".kd")) {
        kernel->declaredArguments = entry.args;
        kernel->declaredKernargSize = entry.kernargSize;
      }
  }

  CodeObject &code;
  const object::ELF64LEFile &elf;
};

CodeObject::CodeObject(std::string_view bytes, const Chip &chip, AddressSpace &memory)
    : loadedFor(chip), file(bytes) {
  if (!StringRef(file).starts_with("\177ELF\2\1"))
    refuse("not a 64-bit little-endian ELF file");
  object = std::make_unique<object::ELF64LEObjectFile>(require(object::ELF64LEObjectFile::create(
      MemoryBufferRef(file, "code object"), /*InitContent=*/false)));
  Loader loader(*this, cast<object::ELF64LEObjectFile>(*object).getELFFile());
  StringRef processor = loader.checkTarget();
  loader.mapSegments(memory);
  try {
    loader.readSymbols();
    loader.readSections();
  } catch (const LoadError &) {
    memory.free(image());
    throw;
  }
  decodedForWaveSize = {
      std::make_unique<DecodedCode>(*this, processor.str(), 32, loader.allowsXnack()),
      std::make_unique<DecodedCode>(*this, processor.str(), 64, loader.allowsXnack())};
}

CodeObject::~CodeObject() = default;

ByteRange CodeObject::functionAround(uint64_t address) const {
  if (address < text.begin || address >= text.end)
    return {};
  auto next = upper_bound(functionStarts, address);
  return {next == functionStarts.begin() ? text.begin : std::max(text.begin, next[-1]),
          next == functionStarts.end() ? text.end : std::min(text.end, *next)};
}

std::vector<std::optional<SourceLine>>
CodeObject::sourceLines(std::span<const uint64_t> addresses) const {
  auto ignore = [](Error error) { consumeError(std::move(error)); };
  // The constructor has read the section table.
  const auto &elf = cast<object::ELF64LEObjectFile>(*object).getELFFile();
  StringMap<std::unique_ptr<MemoryBuffer>> sections;
  for (const auto &section : cantFail(elf.sections())) {
    std::optional<StringRef> name = expectedToOptional(elf.getSectionName(section));
    auto contents = expectedToOptional(elf.getSectionContents(section));
    if (name && contents && name->consume_front("."))
      sections[*name] = MemoryBuffer::getMemBuffer(toStringRef(*contents), "", false);
  }
  auto dwarf = DWARFContext::create(sections, sizeof(uint64_t), true, ignore, ignore);
  std::vector<std::optional<SourceLine>> lines;
  for (uint64_t address : addresses) {
    std::optional<DILineInfo> info = dwarf->getLineInfoForAddress(
        {address - image().base, object::SectionedAddress::UndefSection},
        DILineInfoSpecifier(DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath));
    lines.emplace_back();
    if (info && info->Line)
      lines.back() = SourceLine{info->FileName, info->Line, info->Column};
  }
  return lines;
}

} // namespace hrx::sim
