#pragma once
#include "translator/check/step.h"
namespace sonde::translator {
inline void start_trials(Assembler&) {}
inline Code write_trial(Assembler&, const Instruction&, const Step&) { return nullptr; }
}
