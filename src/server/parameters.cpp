#include "server/parameters.h"

#include <charconv>

#include "base/error.h"

namespace sonde::server {
namespace {

// Hands out each parameter once, so that those that nobody took can be refused.
class Words {
public:
    explicit Words(std::multimap<std::string, std::string> words) : words_(std::move(words)) {}

    std::vector<std::string> list(const std::string& name) {
        std::vector<std::string> values;
        const auto [first, last] = words_.equal_range(name);
        for (auto word = first; word != last; ++word) values.push_back(word->second);
        words_.erase(first, last);
        return values;
    }

    std::string text(const std::string& name) {
        const std::vector<std::string> values = list(name);
        if (values.size() > 1) base::fail("'{}' is given more than once", name);
        return values.empty() ? "" : values.front();
    }

    bool flag(const std::string& name) {
        const std::string value = text(name);
        if (value.empty() || value == "0" || value == "1") return value == "1";
        base::fail("'{}' takes 1 or 0, not '{}'", name, value);
    }

    std::optional<uint32_t> number(const std::string& name) {
        const std::string value = text(name);
        if (value.empty()) return std::nullopt;
        const char* end = value.data() + value.size();
        uint32_t result = 0;
        const auto [rest, error] = std::from_chars(value.data(), end, result);
        if (error == std::errc() && rest == end) return result;
        base::fail("'{}' takes a whole number from 0 up, not '{}'", name, value);
    }

    void refuse_rest() const {
        if (!words_.empty()) base::fail("there is no parameter '{}'", words_.begin()->first);
    }

private:
    std::multimap<std::string, std::string> words_;
};

analysis::Shape parse_shape(Words& words) {
    const std::string group = words.text("group");
    return {.modules = words.list("module"),
            .focus = words.list("focus"),
            .prune = words.list("prune"),
            .hide = words.list("hide"),
            .own_code = words.flag("own-code"),
            .fold_recursion = words.flag("fold-recursion"),
            .by_thread = words.flag("by-thread"),
            .group = group.empty() ? analysis::Group::function : analysis::parse_group(group)};
}

}  // namespace

Parameters parse_parameters(const std::multimap<std::string, std::string>& words) {
    Words rest(words);
    const Query query{rest.text("metric"),
                      {.process = rest.text("process"),
                       .thread = rest.text("thread"),
                       .from = rest.text("from"),
                       .to = rest.text("to"),
                       .shape = parse_shape(rest)}};
    Parameters parameters{{query, rest.number("function"), rest.number("moment")},
                          rest.number("version")};
    rest.refuse_rest();
    return parameters;
}

}  // namespace sonde::server
