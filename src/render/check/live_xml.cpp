#include "render/check/live_xml.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "profile/suppression_uses.h"
#include "render/check/finding_page.h"
#include "render/check/new_suppression.h"
#include "render/check/phrases.h"
#include "render/heading.h"
#include "render/text.h"

namespace sonde::render {
namespace {

// Elements, each on a line of its own, as some readers expect.
class XmlLines {
public:
    void open(std::string_view name) {
        raw(fmt::format("<{}>", name));
        open_.push_back(name);
    }

    // An outermost element is followed by an empty line.
    void close() {
        const std::string_view name = open_.back();
        open_.pop_back();
        raw(fmt::format("</{}>", name));
        if (open_.empty()) text_ += '\n';
    }

    void put(std::string_view name, std::string_view value) {
        raw(fmt::format("<{0}>{1}</{0}>", name, xml_text(value)));
    }
    void put_number(std::string_view name, uint64_t value) { put(name, std::to_string(value)); }
    void put_hex(std::string_view name, uint64_t value) { put(name, fmt::format("0x{:X}", value)); }
    void put_unless_empty(std::string_view name, std::string_view value) {
        if (!value.empty()) put(name, value);
    }
    void raw(std::string_view line) { text_.append(2 * open_.size(), ' ').append(line) += '\n'; }

    const std::string& text() const { return text_; }

private:
    std::string text_;
    std::vector<std::string_view> open_;
};

void put_status(XmlLines& xml, std::string_view state, profile::Time time) {
    const int64_t milliseconds = time / 1'000'000;
    const int64_t seconds = milliseconds / 1000;
    xml.open("status");
    xml.put("state", state);
    xml.put("time",
            fmt::format("{:02}:{:02}:{:02}:{:02}.{:03} ", seconds / 86400, seconds / 3600 % 24,
                        seconds / 60 % 60, seconds % 60, milliseconds % 1000));
    xml.close();
}

void put_command(XmlLines& xml, std::string_view name, const std::vector<std::string>& words) {
    xml.open(name);
    for (const std::string& word : words) xml.put(&word == &words.front() ? "exe" : "arg", word);
    xml.close();
}

void put_thread(XmlLines& xml, const profile::Speaker& speaker) {
    xml.put_number("tid", speaker.thread_number);
    xml.put_unless_empty("threadname", speaker.thread_name);
}

void put_unique(XmlLines& xml, uint32_t number) { xml.put("unique", fmt::format("{:#x}", number)); }

// A CDATA section cannot hold its own end, which is therefore split between two.
std::string as_cdata(std::string text) {
    constexpr std::string_view split = "]]><![CDATA[";
    for (size_t at = 0; (at = text.find("]]>", at)) != text.npos; at += split.size() + 2) {
        text.insert(at + 2, split);
    }
    return "<![CDATA[\n" + text + "]]>";
}

void put_suppression(XmlLines& xml, const NewSuppression& suppression) {
    xml.open("suppression");
    xml.put("sname", "insert_a_suppression_name_here");
    xml.put("skind", suppression.kind);
    xml.put_unless_empty("skaux", suppression.extra);
    for (const NewSuppression::Frame& frame : suppression.frames) {
        xml.raw(fmt::format("<sframe> <{0}>{1}</{0}> </sframe>", frame.is_function ? "fun" : "obj",
                            xml_text(frame.name)));
    }
    xml.raw("<rawtext>\n" + as_cdata(suppression.text()));
    xml.raw("</rawtext>");
    xml.close();
}

class ValgrindXml final : public FindingXml {
public:
    ValgrindXml(FindingOptions options, XmlOptions xml, FindingOutput output)
        : options_(std::move(options)), xml_options_(std::move(xml)), output_(std::move(output)) {}

    // An `exec` goes on in its process's document.
    void start(const profile::CheckStart& start) override {
        if (first_pid_ == 0) first_pid_ = start.pid;
        latest_ = std::max(latest_, start.time);
        if (!documents_.try_emplace(owner_of(start.pid)).second) return;
        XmlLines xml;
        xml.raw("<?xml version=\"1.0\"?>\n\n<valgrindoutput>\n");
        xml.put("protocolversion", "4");
        xml.put("protocoltool", "memcheck");
        xml.raw("");
        put_preamble(xml, start);
        put_status(xml, "RUNNING", start.time);
        output_(start.pid, xml.text());
    }

    void error(const profile::Finding& finding) override {
        XmlLines xml;
        xml.open("error");
        put_unique(xml, finding.number);
        put_thread(xml, finding.speaker);
        xml.put("kind", finding.xml_kind);
        xml.put("what", finding.text);
        put_stack(xml, finding.stack);
        for (const profile::Finding::Related& related : finding.related) {
            xml.put("auxwhat", related.text);
            if (!related.stack.empty()) put_stack(xml, related.stack);
        }
        if (options_.generates_suppressions && !finding.suppression_kind.empty()) {
            put_suppression(xml, suppression_for(finding));
        }
        xml.close();
        documents_[owner_of(finding.speaker.pid)].counts[finding.number] = finding.count;
        output_(finding.speaker.pid, xml.text());
    }

    void leak_check(const profile::Speaker& speaker, const profile::LeakCheck& check) override {
        XmlLines xml;
        put_leaks(xml, speaker, check);
        output_(speaker.pid, xml.text());
    }

    void message(const profile::Speaker& speaker, const std::string& text,
                 const profile::NamedStack& stack) override {
        std::string escaped;
        for (const std::string_view line : base::split(text, "\n"))
            escaped += xml_text(line) + '\n';
        XmlLines xml;
        xml.open("clientmsg");
        put_thread(xml, speaker);
        xml.raw("<text>" + escaped + "  </text>");
        if (!stack.empty()) put_stack(xml, stack);
        xml.close();
        output_(speaker.pid, xml.text());
    }

    // The protocol has no place for it.
    void note(uint32_t /*pid*/, const std::string& /*text*/) override {}

    void end(const profile::CheckEnd& end) override {
        latest_ = std::max(latest_, end.time);
        Document& document = documents_[owner_of(end.pid)];
        XmlLines xml;
        if (end.signal) put_signal(xml, *end.signal);
        if (owner_of(end.pid) == end.pid) put_finished(xml, document);
        if (end.leaks) put_leaks(xml, {.pid = end.pid}, *end.leaks);
        for (const profile::Finding& finding : end.errors.findings) {
            const auto count = document.counts.find(finding.number);
            if (count != document.counts.end()) count->second = finding.count;
        }
        for (const auto& use : end.errors.suppressions) profile::add_use(document.uses, use);
        if (xml_options_.is_per_process) {
            put_ending(xml, document);
            documents_.erase(end.pid);
        }
        output_(end.pid, xml.text());
    }

    void finish() override {
        for (auto& [pid, document] : std::exchange(documents_, {})) {
            XmlLines xml;
            put_ending(xml, document);
            output_(pid, xml.text());
        }
    }

private:
    struct Document {
        std::map<uint32_t, uint64_t, std::greater<>> counts;  // By the errors' numbers.
        std::vector<profile::SuppressionUse> uses;
        bool is_finished = false;
    };

    uint32_t owner_of(uint32_t pid) const { return xml_options_.is_per_process ? pid : first_pid_; }

    void put_preamble(XmlLines& xml, const profile::CheckStart& start) const {
        xml.open("preamble");
        if (!options_.is_quiet) {
            for (const std::string& line : banner_lines(options_, start)) xml.put("line", line);
        }
        xml.close();
        xml.put_number("pid", start.pid);
        xml.put_number("ppid", start.parent_pid);
        xml.put("tool", "memcheck");
        for (const auto& [variable, value] : xml_options_.qualifiers) {
            xml.raw(
                fmt::format("<logfilequalifier> <var>{}</var> <value>{}</value> "
                            "</logfilequalifier>",
                            xml_text(variable), xml_text(value)));
        }
        xml.put_unless_empty("usercomment", xml_options_.user_comment);
        xml.raw("");
        xml.open("args");
        put_command(xml, "vargv", xml_options_.tool_command);
        put_command(xml, "argv", start.command);
        xml.close();
    }

    void put_stack(XmlLines& xml, const profile::NamedStack& stack) const {
        xml.open("stack");
        for (const profile::NamedFrame& frame : stack) {
            xml.open("frame");
            xml.put_hex("ip", frame.address);
            xml.put_unless_empty("obj", frame.object);
            xml.put_unless_empty("fn", shown_name(frame, options_));
            if (!frame.file.empty() && frame.line != 0) {
                xml.put_unless_empty("dir", frame.directory);
                xml.put("file", frame.file);
                xml.put_number("line", frame.line);
            }
            xml.close();
        }
        xml.close();
    }

    void put_leaks(XmlLines& xml, const profile::Speaker& speaker,
                   const profile::LeakCheck& check) const {
        constexpr std::array<std::string_view, 4> kinds = {
            "Leak_DefinitelyLost", "Leak_IndirectlyLost", "Leak_PossiblyLost",
            "Leak_StillReachable"};
        for (const profile::LossRecord& record : check.records) {
            xml.open("error");
            put_unique(xml, record.number);
            put_thread(xml, speaker);
            xml.put("kind", kinds[static_cast<size_t>(record.kind)]);
            xml.open("xwhat");
            xml.put("text", loss_phrase(record, check.record_count));
            xml.put_number("leakedbytes", record.bytes + record.indirect_bytes);
            xml.put_number("leakedblocks", record.blocks);
            xml.close();
            put_stack(xml, record.stack);
            if (options_.generates_suppressions) put_suppression(xml, suppression_for(record));
            xml.close();
        }
    }

    void put_signal(XmlLines& xml, const profile::FatalSignal& signal) const {
        xml.open("fatal_signal");
        put_thread(xml, signal.speaker);
        xml.put("signo", std::to_string(signal.signal));
        xml.put("signame", describe_signal(signal.signal));
        if (!fault_phrase(signal).empty()) {
            xml.put("sicode", std::to_string(signal.code));
            xml.put("event", fault_phrase(signal));
        }
        if (has_fault_address(signal)) xml.put_hex("siaddr", signal.address);
        put_stack(xml, signal.stack);
        xml.close();
    }

    void put_finished(XmlLines& xml, Document& document) const {
        if (!std::exchange(document.is_finished, true)) put_status(xml, "FINISHED", latest_);
    }

    void put_ending(XmlLines& xml, Document& document) const {
        put_finished(xml, document);
        xml.open("errorcounts");
        for (const auto& [number, count] : document.counts) {
            xml.open("pair");
            xml.put_number("count", count);
            put_unique(xml, number);
            xml.close();
        }
        xml.close();
        xml.open("suppcounts");
        for (const profile::SuppressionUse& use : document.uses) {
            xml.open("pair");
            xml.put_number("count", use.count);
            xml.put("name", use.name);
            xml.close();
        }
        xml.close();
        xml.raw("</valgrindoutput>\n");
    }

    FindingOptions options_;
    XmlOptions xml_options_;
    FindingOutput output_;
    uint32_t first_pid_ = 0;
    profile::Time latest_ = 0;
    std::map<uint32_t, Document> documents_;  // Those that are open, by their owners' pids.
};

}  // namespace

std::unique_ptr<FindingXml> valgrind_xml(FindingOptions options, XmlOptions xml,
                                         FindingOutput output) {
    return std::make_unique<ValgrindXml>(std::move(options), std::move(xml), std::move(output));
}

}  // namespace sonde::render
