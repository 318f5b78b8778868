sonde_layer(tui USES render LIBRARIES ${CURSES_LIBRARY} ${TERMINFO_LIBRARY})
# The headers of ncurses make macros of common words.
set_source_files_properties(screen.cpp terminal_guard.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
