#include "hrx/Host/Parameters.h"

#include <map>
#include <set>

namespace hrx::host {

std::vector<ProgramArgument> argumentsTypedByParameters(const ProgramEntry &program) {
  std::map<size_t, std::set<std::string>> types;
  for (const ProgramParameter &parameter : program.parameters)
    types[parameter.buffer].insert(parameter.elementType);
  std::vector<ProgramArgument> arguments = program.args;
  for (const auto &[buffer, found] : types)
    if (found.size() == 1)
      arguments[buffer].elementType = *found.begin();
  return arguments;
}

} // namespace hrx::host
