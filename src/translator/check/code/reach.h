// The memory that an instruction is about to touch, and whether it may.
#pragma once

#include "translator/check/code/step.h"
#include "translator/check/shadow/register_shadow.h"

namespace sonde::translator {

// Of one access. The sets have a bit for each of its first 64 bytes.
struct Reach {
    uint64_t address;
    uint64_t size;
    uint64_t selected;
    uint64_t outside;  // Out of bounds, in a load that is allowed to be.
    bool is_invalid;   // It has been reported.
};

// The elements that a masked shape touches, as a set.
uint64_t selected_elements(const Step& step);
uint64_t address_of_element(Thread& thread, const Step& step, const VectorBytes& indexes,
                            unsigned element);
bool goes_down(const Thread& thread);
SavedArea saved_area(Thread& thread, const Step& step);

// Reports what is out of bounds. A gather's is empty.
Reach check_access(Thread& thread, const Step& step, const Access& access);

// For the fault that the thread holds: an access or jump to where the program has no memory.
void report_fault(Thread& thread);

}  // namespace sonde::translator
