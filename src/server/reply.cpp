#include "server/reply.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <utility>

#include "render/text.h"

namespace sonde::server {
namespace {

static_assert(std::endian::native == std::endian::little, "columns are sent as they lie in memory");

// A browser views numbers in place only at a multiple of their size.
size_t padding_after(size_t size) { return -size % sizeof(double); }

}  // namespace

Reply& Reply::key(std::string_view name) {
    value(name);
    json_ += ':';
    follows_value_ = false;
    return *this;
}

void Reply::value(std::string_view text) { literal(render::json_string(text)); }

void Reply::value(double number) {
    literal(std::isfinite(number) ? fmt::format("{}", number) : "0");
}

std::string Reply::finish() && {
    json_.append(padding_after(sizeof(uint32_t) + json_.size()), ' ');
    const auto size = static_cast<uint32_t>(json_.size());
    std::string bytes;
    bytes.reserve(sizeof size + json_.size() + columns_.size());
    bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(json_).append(columns_);
    return bytes;
}

void Reply::separate() {
    if (std::exchange(follows_value_, true)) json_ += ',';
}

void Reply::literal(std::string_view text) {
    separate();
    json_ += text;
}

void Reply::open(char bracket) {
    separate();
    json_ += bracket;
    follows_value_ = false;
}

void Reply::close(char bracket) {
    json_ += bracket;
    follows_value_ = true;
}

void Reply::add_column(std::string_view type, size_t length, std::string_view bytes) {
    literal(fmt::format(R"({{"column":"{}","at":{},"length":{}}})", type, columns_.size(), length));
    columns_.append(bytes).append(padding_after(bytes.size()), '\0');
}

}  // namespace sonde::server
