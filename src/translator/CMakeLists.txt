# The translator is never sanitized: it shares its process with a program that is not.
if(SONDE_SANITIZE)
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(sonde_translator ${sources})
sonde_in_target(sonde_translator)
sonde_include_own_folder(sonde_translator translator)
target_include_directories(sonde_translator PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sonde_translator PRIVATE sonde_wire gcc)
# The program's vector and x87 registers stay in the CPU while the translator's own code runs.
target_compile_options(sonde_translator PRIVATE -mno-sse -mno-mmx -fno-stack-clash-protection
                       -fcf-protection=none -ffunction-sections)
# GCC's generic tuning clears even small structs with `rep stos`, which is slow to start.
target_compile_options(sonde_translator PRIVATE -mtune=skylake)
target_link_options(sonde_translator PRIVATE -nostdlib -static-pie
                    -Wl,-z,noexecstack,--gc-sections,--build-id)
set_source_files_properties(support/freestanding.cpp PROPERTIES COMPILE_OPTIONS -ffreestanding)
set_source_files_properties(check/text/text_primitives.cpp PROPERTIES COMPILE_OPTIONS -msse2)
set_target_properties(sonde_translator PROPERTIES OUTPUT_NAME sonde-translator
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/sonde)
install(TARGETS sonde_translator RUNTIME DESTINATION lib/sonde)
