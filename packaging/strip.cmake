# CPack runs this on the staged tree. What runs in the profiled program keeps its symbols and line
# tables: the recorder names the frames in it, and so does a debugger of that program.
set(tree "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
file(GLOB files "${tree}/bin/*" "${tree}/lib/sonde/*")
list(FILTER files EXCLUDE REGEX "/(libsonde-agent[^/]*|sonde-translator)$")
execute_process(COMMAND "${CPACK_SONDE_STRIP}" --strip-unneeded --remove-section=.comment ${files}
                COMMAND_ERROR_IS_FATAL ANY)
