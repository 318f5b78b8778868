# CPack runs this on the staged tree, to put the libraries into it.
execute_process(COMMAND python3 -B "${CMAKE_CURRENT_LIST_DIR}/carry_libraries.py"
                        "${CPACK_TEMPORARY_DIRECTORY}" "${CPACK_SONDE_PORTABLE}"
                COMMAND_ERROR_IS_FATAL ANY)
