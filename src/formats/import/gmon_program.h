// A gmon.out has addresses, but neither the name nor the build id of its program.
#pragma once

#include <memory>
#include <string>

#include "formats/import/builder.h"
#include "formats/import/gmon_records.h"
#include "symbols/elf_file.h"

namespace sonde::formats {

// The program that wrote `name`: `given` or, if that is empty, the one near the file that fits its
// records. Throws base::Error if it does not fit, or if none or several do. Warns of doubts.
std::shared_ptr<const symbols::ElfFile> find_gmon_program(const std::string& name,
                                                          const GmonRecords& records,
                                                          const std::string& given,
                                                          Builder& builder);

}  // namespace sonde::formats
