# sonde_layer(NAME [USES layer...] [LIBRARIES library...]) makes the current folder the static
# library sonde_NAME. Its include path holds links to itself and to the layers that it uses, and
# to no other, so an include against the flow of data does not compile.
function(sonde_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES;EXCLUDE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(REMOVE_ITEM sources "" ${arg_EXCLUDE})
  list(TRANSFORM arg_USES PREPEND sonde_)
  add_library(sonde_${name} STATIC ${sources})
  sonde_include_own_folder(sonde_${name} ${name})
  sonde_join_sources(sonde_${name} ${sources})
  target_link_libraries(sonde_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})
  # The layers that run in the target use no other, and have flags of their own. When it optimises,
  # GCC 12 raises false warnings in precompiled headers.
  if(NOT SONDE_SANITIZE AND NOT SONDE_QUICK)
    return()
  elseif(name STREQUAL base)
    target_precompile_headers(sonde_base PRIVATE ${PROJECT_SOURCE_DIR}/cmake/common_headers.h)
  elseif(arg_USES)
    target_precompile_headers(sonde_${name} REUSE_FROM sonde_base)
  endif()
endfunction()

# Most of a file's compile time goes into the same headers and templates, so the files of a folder
# are compiled a dozen at a time. Their private names must therefore differ.
function(sonde_join_sources target)
  if(SONDE_QUICK)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source ${ARGN})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    math(EXPR count_${folder} "${count_${folder}} + 1")
    math(EXPR batch "(${count_${folder}} - 1) / 12")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}${batch})
  endforeach()
endfunction()

function(sonde_include_own_folder target name)
  set(include_dir ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_dir})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_dir}/${name} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${include_dir})
endfunction()

# Code that runs in the profiled program: no exceptions, no runtime library. Pairing words into
# vectors makes loads wait for the stores before them, which slows the stack walk by a third.
function(sonde_in_target target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  if(SONDE_QUICK)
    target_compile_options(${target} PRIVATE -O2 -U_GLIBCXX_ASSERTIONS)
  endif()
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        CXX_VISIBILITY_PRESET hidden)
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics
                         -fno-tree-slp-vectorize -fno-stack-protector -fasynchronous-unwind-tables -U_FORTIFY_SOURCE)
endfunction()
