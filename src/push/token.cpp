#include "push/token.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/descriptor.h"
#include "base/error.h"

namespace sonde::push {
namespace {

std::string checked_token(std::string_view text, std::string_view source) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    text.remove_suffix(text.size() - (text.find_last_not_of(blanks) + 1));
    constexpr size_t longest = 8 << 10;
    if (text.size() > longest ||
        std::ranges::any_of(text, [](char c) { return c < ' ' || c > '~'; })) {
        base::fail("{} must hold only the token: one line of ASCII", source);
    }
    return std::string(text);
}

std::string take_variable() {
    char* value = std::getenv(token_variable);
    if (value == nullptr) return "";
    std::string text = value;
    unsetenv(token_variable);
    std::memset(value, 0, text.size());
    return text;
}

}  // namespace

Token::Token(std::string file) : file_(std::move(file)) {
    const std::string inherited = take_variable();
    if (file_.empty()) {
        text_ = checked_token(inherited, token_variable);
        return;
    }
    read_file();
    // A pipe gives its text once, and the recorder closes the descriptors that it inherits.
    std::error_code error;
    can_read_again_ = std::filesystem::is_regular_file(file_, error) &&
                      !file_.starts_with("/dev/fd/") && !file_.starts_with("/proc/") &&
                      file_ != "/dev/stdin";
}

void Token::read_file() {
    const auto text = base::read_file(file_);
    if (!text) base::fail("cannot read --token-file {}: {}", file_, base::describe_errno(errno));
    std::string token = checked_token(*text, file_);
    if (token.empty()) base::fail("--token-file {} is empty", file_);
    text_ = std::move(token);
}

const std::string& Token::current() {
    try {
        if (can_read_again_) read_file();
    } catch (const base::Error&) {
        // It may be half replaced. If the old token no longer serves, the server will say so.
    }
    return text_;
}

}  // namespace sonde::push
