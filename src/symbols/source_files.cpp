#include "symbols/source_files.h"

#include <md5.h>
#include <sys/stat.h>

#include "symbols/module_tables.h"
#include "symbols/named_file.h"

namespace sonde::symbols {
namespace {

using profile::SourceCheck;

constexpr off_t largest_source = off_t{32} << 20;

std::string md5_of(std::string_view text) {
    MD5_CTX context;
    MD5Init(&context);
    MD5Update(&context, as_region(text).data, text.size());
    std::string digest(MD5_DIGEST_LENGTH, '\0');
    MD5Final(reinterpret_cast<uint8_t*>(digest.data()), &context);
    return digest;
}

std::optional<std::string> read_regular(const std::string& path, struct stat& status) {
    const base::Descriptor file = open_named_file(path);
    if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size == 0 || status.st_size > largest_source) {
        return std::nullopt;
    }
    auto text = base::read_all(file.get());
    // Again, so that the time covers a write during the read.
    return text && fstat(file.get(), &status) == 0 ? text : std::nullopt;
}

}  // namespace

profile::SourceText expect_source(Symbolizer& module, uint64_t file_offset, std::string_view file) {
    ModuleTables& tables = module.tables();
    profile::SourceText row{.built_unix_ns = tables.module->image().written_unix_ns()};
    const auto address = tables.module->address_of(file_offset);
    if (address && tables.debug_info) row.checksum = tables.debug_info->checksum_of(*address, file);
    row.is_compilers_checksum = !row.checksum.empty();
    return row;
}

std::string read_source(const std::string& path, Origin origin, profile::SourceText& row) {
    struct stat status {};
    auto text = read_regular(path, status);
    // The compiler's directory is not known, so such a path may lead to a mere namesake.
    const bool is_doubtful = origin == Origin::compiler && !path.starts_with('/');
    if (!text || text->empty()) {
        row.check = SourceCheck::missing;
        return {};
    }
    if (!row.checksum.empty()) {
        row.check = md5_of(*text) != row.checksum ? SourceCheck::differs
                    : row.is_compilers_checksum   ? SourceCheck::same_checksum
                                                  : SourceCheck::older;
    } else if (is_doubtful || row.built_unix_ns == 0) {
        row.check = SourceCheck::unknown;
    } else if (unix_ns(status.st_mtim) > row.built_unix_ns) {
        row.check = SourceCheck::newer;
    } else {
        row.check = SourceCheck::older;
        row.checksum = md5_of(*text);
    }
    if (!text->ends_with('\n')) *text += '\n';
    return std::move(*text);
}

}  // namespace sonde::symbols
