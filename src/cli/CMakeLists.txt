sonde_layer(cli USES capture formats render push server tui EXCLUDE main.cpp
            LIBRARIES CLI11::CLI11 tomlplusplus::tomlplusplus)
file(CONFIGURE OUTPUT generated/version.h CONTENT [[#define SONDE_VERSION "@PROJECT_VERSION@"]] @ONLY)
target_include_directories(sonde_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Each shell's script becomes a raw string literal. An edit to one runs CMake again.
foreach(shell bash zsh fish)
  file(READ help/completion.${shell} script)
  string(APPEND scripts "constexpr const char* ${shell}_script = R\"sh(${script})sh\";\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS help/completion.${shell})
endforeach()
file(CONFIGURE OUTPUT generated/completion_scripts.h CONTENT "#pragma once\n@scripts@" @ONLY)

add_executable(sonde main.cpp)
target_link_libraries(sonde PRIVATE sonde_cli)
set_target_properties(sonde PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The same program under a second name. The link is a hard one, so that it keeps its name when a
# tool resolves its path.
set(valgrind ${PROJECT_BINARY_DIR}/bin/sonde-valgrind)
add_custom_command(TARGET sonde POST_BUILD BYPRODUCTS ${valgrind}
                   COMMAND ln -f $<TARGET_FILE:sonde> ${valgrind} ||
                           cp -f $<TARGET_FILE:sonde> ${valgrind})
add_dependencies(sonde sonde-http sonde-curl)
if(TARGET sonde_agent)
  add_dependencies(sonde sonde_agent)
endif()
if(TARGET sonde_translator)
  add_dependencies(sonde sonde_translator)
endif()

# The program writes its own man pages and completions, into the tree that is installed.
set(share ${PROJECT_BINARY_DIR}/share)
set(bash ${share}/bash-completion/completions/sonde)
set(zsh ${share}/zsh/site-functions/_sonde)
set(fish ${share}/fish/vendor_completions.d/sonde.fish)
add_custom_command(TARGET sonde POST_BUILD VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}/man
                   COMMAND $<TARGET_FILE:sonde> help --man-pages ${share}/man/man1)
foreach(shell bash zsh fish)
  cmake_path(GET ${shell} PARENT_PATH folder)
  add_custom_command(TARGET sonde POST_BUILD VERBATIM BYPRODUCTS ${${shell}}
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
                     COMMAND $<TARGET_FILE:sonde> completion ${shell} > ${${shell}})
endforeach()

include(GNUInstallDirs)
set(SONDE_ZSH_COMPLETIONS_DIR ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING
    "Where zsh's completion goes. Under /usr, Debian reads only share/zsh/vendor-completions")
install(DIRECTORY ${share}/man/man1 DESTINATION ${CMAKE_INSTALL_MANDIR})
install(FILES ${zsh} DESTINATION ${SONDE_ZSH_COMPLETIONS_DIR})
# bash and fish look for a script by the name of the program.
foreach(name sonde sonde-valgrind)
  install(FILES ${bash} RENAME ${name}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${fish} RENAME ${name}.fish
          DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endforeach()
