#include "trace/symbols/frame_origin.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

enum class Match {
  module_name_prefix,
  function_prefix,
  jit_function_prefix,
  native_function_suffix,  ///< Before the parameters.
  path_prefix,
  path_part,
  file_suffix,
  hashed_file_suffix,  ///< After a name that is a hash, as in the cache of `torch.compile`.
};

struct OriginRule {
  FrameOrigin origin;
  Match match;  ///< A path is that of the module or of the source file.
  std::vector<std::string_view> patterns;
};

const std::vector<OriginRule>& origin_rules() {
  using enum FrameOrigin;
  using enum Match;
  static const std::vector<OriginRule> rules{
      {system_library,
       module_name_prefix,
       {"libc.so", "libc-", "libpthread", "libstdc++", "libc++"}},
      {loader, module_name_prefix, {"ld-linux"}},
      {standard_library,
       function_prefix,
       {"std::", "__gnu_cxx::", "alloc::", "core::", "__rust", "__rdl"}},
      // The libraries and stubs of Node and the JVM.
      {standard_library, path_prefix, {"node:"}},
      {standard_library,
       jit_function_prefix,
       {"Builtin:", "BytecodeHandler:", "RegExp:", "java.", "jdk.", "sun.", "StubRoutines",
        "Interpreter"}},
      {operator_new, function_prefix, {"operator new"}},
      {allocator,
       native_function_suffix,
       {"malloc", "calloc", "realloc", "zalloc", "palloc", "_alloc", "Malloc", "Calloc", "Realloc",
        "::alloc", "strdup", "::allocate", "::do_allocate", "memalign"}},
      {memory_pool,
       function_prefix,
       {"std::pmr::monotonic_buffer_resource::", "std::pmr::unsynchronized_pool_resource::",
        "std::pmr::synchronized_pool_resource::", "std::pmr::__pool_resource::"}},
      {generated, function_prefix, {"__pyx_", "__Pyx_"}},
      {generated, path_prefix, {"<eval_with_key", "<dynamic-", "<attrs generated", "<generated"}},
      {generated, path_part, {"/torchinductor_", "/.triton/cache/", "/__autograph_generated"}},
      {generated, file_suffix, {"_pb2.py", ".pb.cc", ".pb.h"}},
      {generated, hashed_file_suffix, {".py", ".cpp"}},
      {interpreter, module_name_prefix, {"python", "libpython"}},
      {python_extension, path_part, {"/lib-dynload/"}},
      {foreign_call, module_name_prefix, {"libffi", "_ctypes"}},
      {python_frozen, path_prefix, {"<frozen"}},
      {python_import, path_prefix, {"<frozen importlib"}},
      {gpu_runtime,
       module_name_prefix,
       {"libOpenCL", "libcuda.", "libcudart", "libcupti", "libamdhip64"}},
      // The CUDA runtime is usually linked into the program.
      {gpu_runtime,
       function_prefix,
       {"__cudart", "libcudart_static", "cudaMalloc", "cudaError cudaMalloc",
        "hipError_t hipMalloc"}},
      {profiler, module_name_prefix, {"libhiwater_"}},
      {profiler, path_prefix, {"<hiwater"}},
      {installed,
       path_prefix,
       {"/lib", "/usr/lib", "/usr/include/", "/usr/local/include/", "/usr/local/lib", "/rustc/",
        "/rust/deps/"}},
      {installed,
       path_part,
       {"/site-packages/", "/dist-packages/", "/lib/python3", "/libpython3", "/include/c++/",
        "/.cargo/registry/", "/.rustup/", "/lib/gcc/", "/include/c10/", "/include/ATen/",
        "/include/torch/", "/include/rmm/", "/include/thrust/", "/include/python3",
        "/include/pybind11/", "/huggingface/modules/", "/node_modules/", "/runtime/cgo/"}}};
  return rules;
}

bool is_named_by_hash(std::string_view path) {
  constexpr std::size_t min_hash_length = 40;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") >= min_hash_length;
}

bool frame_matches(const StackFrame& frame, Match match, std::string_view pattern) {
  const std::string_view module = frame.module;
  switch (match) {
    case Match::module_name_prefix:
      return module.substr(module.rfind('/') + 1).starts_with(pattern);
    case Match::function_prefix: return frame.function.starts_with(pattern);
    case Match::jit_function_prefix:
      return module == jit_module && frame.function.starts_with(pattern);
    case Match::native_function_suffix:
      return !module.empty() && std::string_view(frame.function)
                                    .substr(0, frame.function.find('('))
                                    .ends_with(pattern);
    case Match::hashed_file_suffix:
      return frame.file.ends_with(pattern) && is_named_by_hash(frame.file);
    case Match::file_suffix: return frame.file.ends_with(pattern);
    case Match::path_prefix: return module.starts_with(pattern) || frame.file.starts_with(pattern);
    case Match::path_part: break;
  }
  return module.find(pattern) != std::string::npos || frame.file.find(pattern) != std::string::npos;
}

}  // namespace

bool is_from(const StackFrame& frame, std::initializer_list<FrameOrigin> any_of) {
  return std::ranges::any_of(origin_rules(), [&](const OriginRule& rule) {
    return std::ranges::count(any_of, rule.origin) > 0 &&
           std::ranges::any_of(rule.patterns, [&](std::string_view pattern) {
             return frame_matches(frame, rule.match, pattern);
           });
  });
}

bool matches_user_pattern(const StackFrame& frame, std::string_view pattern) {
  return contains_pattern(frame.function, pattern) || contains_pattern(frame.module, pattern) ||
         (!frame.file.empty() &&
          contains_pattern(fmt::format("{}:{}", frame.file, frame.line), pattern));
}

}  // namespace hiwater
