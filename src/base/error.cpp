#include "base/error.h"

#include <system_error>

namespace sonde::base {

std::string describe_errno(int number) { return std::generic_category().message(number); }

}  // namespace sonde::base
