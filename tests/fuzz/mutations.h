// libFuzzer's own changes rarely get past a checksum or keep nested lengths true. These do, and
// what they make is a real file, which `sonde report` can be given.
#pragma once

#include <random>
#include <string>

namespace sonde::fuzz {

using Random = std::minstd_rand;

// Those of libFuzzer, and numbers at the edges of their types.
void mutate_binary(std::string& bytes, Random& random);
// The same for numbers in text. It also repeats, drops and moves lines.
void mutate_text(std::string& text, Random& random);
// Changes one field of a protocol buffer, at any depth.
void mutate_message(std::string& message, Random& random);
// Changes the message of one chunk, which it compresses and checksums again.
void mutate_recording(std::string& file, Random& random);

}  // namespace sonde::fuzz
