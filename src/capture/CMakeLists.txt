sonde_layer(capture USES store symbols unwind wire)
# The path of every heap event. As in the target, pairing words into vectors only stalls it.
set_source_files_properties(agents/agent_image.cpp heap/heap_ledger.cpp PROPERTIES
                            COMPILE_OPTIONS -fno-tree-slp-vectorize)
