# CPack runs this on the staged tree, to bring it into line with Debian's policy.
set(share "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share")

file(GLOB pages "${share}/man/man1/*.1")
execute_process(COMMAND gzip --best --no-name ${pages} COMMAND_ERROR_IS_FATAL ANY)
# Debian's zsh looks in site-functions only under /usr/local.
file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")

file(READ "${share}/doc/sonde/LICENSE" licence)
file(WRITE "${share}/doc/sonde/copyright"
     "${licence}\nNOTICES.md, in this folder, names the libraries that are built into Sonde.\n")
file(COPY_FILE "${CMAKE_CURRENT_LIST_DIR}/lintian-overrides" "${share}/sonde.overrides")
file(MAKE_DIRECTORY "${share}/lintian/overrides")
file(RENAME "${share}/sonde.overrides" "${share}/lintian/overrides/sonde")
