#pragma once

#include <cstdint>

namespace sonde::profile {

enum class ModuleId : uint32_t {};
enum class FileId : uint32_t { unknown = 0 };
enum class FunctionId : uint32_t {};
enum class FrameId : uint32_t {};
enum class StackId : uint32_t { empty = 0 };
enum class ProcessId : uint32_t {};
enum class ThreadId : uint32_t {};
enum class MetricId : uint32_t {};
enum class SiteId : uint32_t {};
enum class RootId : uint32_t {};
enum class CodeRunId : uint32_t {};

// Nanoseconds since the recording began.
using Time = int64_t;

}  // namespace sonde::profile
