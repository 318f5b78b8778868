#pragma once

namespace sonde::tui {

// A byte that was typed, or one of the keys below.
using Key = int;

namespace key {

inline constexpr Key tabulator = '\t';
inline constexpr Key enter = '\n';
inline constexpr Key escape = 0x1b;
inline constexpr Key backspace = 0x7f;
inline constexpr Key up = 0x100;
inline constexpr Key down = 0x101;
inline constexpr Key left = 0x102;
inline constexpr Key right = 0x103;
inline constexpr Key page_up = 0x104;
inline constexpr Key page_down = 0x105;
inline constexpr Key home = 0x106;
inline constexpr Key end = 0x107;
inline constexpr Key back_tabulator = 0x108;

constexpr Key control(char letter) { return letter & 0x1f; }

}  // namespace key
}  // namespace sonde::tui
