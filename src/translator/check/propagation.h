#pragma once
#include "translator/check/reach.h"
namespace sonde::translator {
inline void propagate(Thread& thread, const Step& step) {
  define_registers(thread, all_registers);
  for (const Access& access : std::span(step.accesses.data(), step.access_count)) check_access(thread, step, access);
}
}
