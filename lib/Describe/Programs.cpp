// A program's entry in the manifest.
#include "ProgramRanges.h"

#include "hrx/Analysis/Facts.h"
#include "hrx/Analysis/HostFormulas.h"
#include "hrx/Describe/Describe.h"
#include "hrx/Dialect/Diagnostics.h"
#include "hrx/Dialect/Emitter.h"
#include "hrx/Dialect/Limits.h"
#include "hrx/Support/Join.h"
#include "hrx/Transforms/Passes.h"

namespace hrx {

namespace {
struct LaunchedKernel {
  loom::KernelOp op;
  const KernelEntry *entry = nullptr;
};
using LaunchedKernels = llvm::StringMap<LaunchedKernel>;

class ProgramDescriber {
public:
  ProgramDescriber(loom::ProgramOp program, const LaunchedKernels &kernels)
      : program(program), kernels(kernels), ranges(program) {}

  LogicalResult describe(ProgramEntry &result) {
    auto checkEach = [&](Operation *op) { return WalkResult(check(op)); };
    if (program.getBody().walk<WalkOrder::PreOrder>(checkEach).wasInterrupted() ||
        failed(ranges.resolve()))
      return failure();
    FailureOr<ProgramFormulas> derived = deriveProgramFormulas(program, ranges.bytes(), facts);
    if (failed(derived))
      return failure();
    formulas = std::move(*derived);

    describeArguments();
    for (auto [temporary, name] :
         llvm::zip(ranges.temporaries, llvm::drop_begin(ranges.names, argumentNames.size())))
      entry.temporaries.push_back({name, formula(temporary.getBytes()), temporary.getAlignment()});
    entry.parameters = ranges.parameters;
    program.walk([&](Operation *op) {
      if (isValid)
        schedule(op);
    });
    if (!isValid)
      return failure();
    for (size_t number : llvm::seq(launches.size()))
      warnOfConflict(number);
    result = std::move(entry);
    return success();
  }

private:
  /// A launch's use of a buffer.
  struct Use {
    const ProgramRanges::Range *range;
    bool writes;
    /// The range's ends, where they are constants.
    std::optional<int64_t> begin;
    std::optional<int64_t> end;
  };
  struct Group {
    bool isConcurrent;
    size_t firstLaunch;
  };

  LogicalResult check(Operation *op) {
    if (auto launch = dyn_cast<loom::LaunchOp>(op))
      return fit(launch, kernels.at(launch.getKernel()));
    if (isa<scf::WhileOp>(op))
      return report(op->getLoc(), Diag::NotBuiltYet, "'scf.while' in a program");
    if (isa<loom::LoadOp>(op))
      return report(op->getLoc(), Diag::NotBuiltYet, "a load in a program");
    if (auto requirement = dyn_cast<loom::RequireOp>(op);
        requirement && op->getParentOp() == program &&
        loom::integerValue(requirement.getCondition()) == 0)
      return report(op->getLoc(), Diag::UnmetCondition);
    if (isa<scf::IfOp, loom::AssertOp, loom::DecidedOp, loom::RequireOp, loom::TemporaryOp,
            loom::BeginGroupOp, loom::EndGroupOp>(op) ||
        (isMemoryEffectFree(op) && !isa<loom::QueryOp, loom::DataOp>(op)))
      return success();
    return report(op->getLoc(), Diag::NotInProgram);
  }

  /// Checks a launch against its kernel, and adds what the kernel's code takes for granted.
  static LogicalResult fit(loom::LaunchOp launch, LaunchedKernel kernel) {
    std::string signature =
        llvm::formatv("[{0}]({1})",
                      launch.getWorkgroups().empty()
                          ? joinText(kernel.entry->workload, ", ", &WorkloadArgument::type)
                          : "",
                      joinText(kernel.entry->args, ", ", &KernelArgument::type));
    if (signature != launch.getSignature())
      return report(launch.getLoc(), Diag::SignatureMismatch, launch.getKernel(), signature,
                    launch.getSignature())
                 .attachNote(kernel.op.getLoc())
             << "it is defined here";

    Emitter b(launch);
    for (auto [input, bytes] : llvm::zip(launch.getInputsMutable(),
                                         kernel.op.getViewBytes().value_or(ArrayRef<int64_t>())))
      if (bytes > 0)
        input.set(b.make<loom::WindowOp>(input.get(), b.i64(bytes)));
    for (auto [count, least, most] :
         llvm::zip(launch.getWorkgroups(), *kernel.op.getMinWorkgroups(),
                   *kernel.op.getMaxWorkgroups())) {
      // A count of 0 launches nothing, so it is as good as 1.
      int64_t lowest = least > 1 ? least : 0;
      std::optional<int64_t> known = loom::integerValue(count);
      if (!known)
        b.make<loom::RequireOp>(b.make<loom::PredicateOp>(
            loom::PredicateKind::Range, ValueRange{count, b.i64(lowest), b.i64(most)}));
      else if (*known < lowest || *known > most)
        return report(launch.getLoc(), Diag::BadParameter, "this workgroup count",
                      llvm::formatv("from {0} to {1}, which is what '{2}' is compiled for", lowest,
                                    most, launch.getKernel()));
    }
    return success();
  }

  /// Only the first error counts, so after one the result does not matter.
  template <typename... Args> void fail(Location location, Diag diagnostic, const Args &...args) {
    if (std::exchange(isValid, false))
      report(location, diagnostic, args...);
  }

  Formula parse(const std::string &text) {
    Result<Formula> parsed = Formula::parse(text, argumentNames);
    if (parsed)
      return *parsed;
    fail(program.getLoc(), Diag::LimitExceeded, "the nesting of a launch formula",
         Formula::maxNesting);
    return {};
  }

  Formula formula(Value value) {
    std::string text = formulas.of(value);
    if (text.empty())
      fail(formulas.blame(value), Diag::NotBuiltYet, ProgramFormulas::lackingFeature);
    return parse(text);
  }

  void describeArguments() {
    entry.name = program.getSymbol();
    entry.isPublic = program.getExported();
    for (auto [name, type, fact] :
         llvm::zip(ranges.names, program.getArgTypes().getAsValueRange<StringAttr>(),
                   formulas.arguments.limits)) {
      argumentNames.push_back(name);
      entry.args.push_back({name, type.str(), Access::None, toLimits(fact)});
    }
    for (const Condition &condition : formulas.arguments.conditions)
      entry.argConditions.emplace_back(parse(condition.formula)).wording = condition.wording;
  }

  void schedule(Operation *op) {
    if (auto group = dyn_cast<loom::BeginGroupOp>(op))
      groups.push_back({group.getConcurrent(), launches.size()});
    else if (isa<loom::EndGroupOp>(op))
      groups.pop_back();
    else if (auto launch = dyn_cast<loom::LaunchOp>(op))
      describeLaunch(launch);
  }

  void describeLaunch(loom::LaunchOp op) {
    if (int64_t(launches.size()) == limits::programLaunches)
      return fail(op.getLoc(), Diag::LimitExceeded, "the number of launches in a program",
                  limits::programLaunches);
    ProgramLaunch &launch = entry.launches.emplace_back();
    launch.kernel = op.getKernel();
    if (std::string guard = formulas.guardOf(op); !guard.empty())
      launch.condition = parse(guard);
    for (Value value : op.getWorkload())
      launch.workload.push_back(formula(value));
    for (Value count : op.getWorkgroups())
      launch.workgroups.push_back(formula(count));
    for (auto [depth, group] : llvm::enumerate(groups)) {
      size_t child = depth + 1 < groups.size() ? groups[depth + 1].firstLaunch : launches.size();
      if (group.isConcurrent && group.firstLaunch < child)
        launch.concurrentWith.push_back({group.firstLaunch, child - 1});
    }

    launches.push_back(op);
    uses.emplace_back();
    for (auto [value, argument] : llvm::zip(op.getInputs(), kernels.at(launch.kernel).entry->args))
      if (argument.type == "buffer")
        launch.args.emplace_back(describeRange(value, argument));
      else
        launch.args.emplace_back(formula(value));
  }

  BufferRange describeRange(Value address, const KernelArgument &argument) {
    Access access = argument.access;
    const ProgramRanges::Range *range = ranges.find(address);
    if (!range) {
      fail(launches.back().getLoc(), Diag::NotConstant, "which buffer this launch is given");
      return {};
    }
    if (access != Access::None)
      uses.back().push_back({range, access != Access::Read, loom::integerValue(range->offset),
                             range->end ? loom::integerValue(range->end) : std::nullopt});
    if (range->buffer < entry.args.size() && access != Access::None) {
      ProgramArgument &whole = entry.args[range->buffer];
      bool agrees = whole.access == Access::None || whole.elementType == argument.elementType;
      whole.elementType = agrees && !range->parameter ? argument.elementType : "";
      whole.access = combine(whole.access, access);
    }
    return {range->buffer, formula(range->offset),
            range->isWindow ? std::optional(formula(range->size)) : std::nullopt, range->parameter};
  }

  bool mayConflict(const Use &a, const Use &b) {
    auto endsBefore = [&](const Use &first, const Use &second) {
      if (first.end && second.begin)
        return *first.end <= *second.begin;
      // The loader checks that both lie in the buffer, so their distance has not wrapped.
      Value end = first.range->end, begin = second.range->offset;
      return end && --proofsLeft > 0 &&
             (facts.wrappedDistance(end, begin) >= 0 ||
              facts.proves(loom::PredicateKind::Le, {end, begin}));
    };
    return a.range->buffer == b.range->buffer && (a.writes || b.writes) && !endsBefore(a, b) &&
           !endsBefore(b, a);
  }

  void warnOfConflict(size_t number) {
    for (auto [first, last] : entry.launches[number].concurrentWith)
      for (size_t other : llvm::seq_inclusive(first, last))
        for (const Use &theirs : uses[other])
          for (const Use &own : uses[number])
            if (mayConflict(theirs, own))
              return warn(launches[other], launches[number], own);
  }

  void warn(loom::LaunchOp earlier, loom::LaunchOp later, const Use &use) const {
    StringRef buffer = StringRef(ranges.names[use.range->buffer]).split('#').first;
    report(later.getLoc(), Diag::ConcurrentConflict, earlier.getKernel(), later.getKernel(), buffer,
           (use.writes ? later : earlier).getKernel())
            .attachNote(earlier.getLoc())
        << "'" << earlier.getKernel() << "' is launched here";
  }

  loom::ProgramOp program;
  const LaunchedKernels &kernels;
  ProgramRanges ranges;
  ProgramFormulas formulas;
  /// A program asks nothing of a kernel's shape.
  Facts facts{loom::KernelOp()};

  ProgramEntry entry;
  std::vector<std::string> argumentNames;
  SmallVector<Group> groups;
  /// Both follow the entry's launches.
  SmallVector<loom::LaunchOp> launches;
  std::vector<SmallVector<Use>> uses;
  /// Pairs grow with the square of a group's size. Past this, they just count as unproven.
  int64_t proofsLeft = 1'000'000;
  bool isValid = true;
};
} // namespace

FailureOr<std::vector<ProgramEntry>> extractPrograms(ModuleOp module,
                                                     ArrayRef<KernelEntry> entries) {
  LaunchedKernels kernels;
  for (auto [kernel, entry] : llvm::zip_equal(module.getOps<loom::KernelOp>(), entries))
    kernels[entry.name] = {kernel, &entry};
  std::vector<ProgramEntry> programs;
  bool isValid = true;
  for (auto program : llvm::make_early_inc_range(module.getOps<loom::ProgramOp>()))
    isValid &= succeeded(compileOrLeaveOut(program, [&] {
      ProgramEntry entry;
      if (failed(ProgramDescriber(program, kernels).describe(entry)))
        return failure();
      programs.push_back(std::move(entry));
      program.erase();
      return success();
    }));
  if (!isValid)
    return failure();
  return programs;
}

} // namespace hrx
