# Before glibc 2.34, timers are in librt.
sonde_layer(capture USES store symbols unwind wire LIBRARIES rt)
# The path of every heap event. As in the target, pairing words into vectors only stalls it.
set_source_files_properties(agents/agent_image.cpp heap/heap_ledger.cpp PROPERTIES
                            COMPILE_OPTIONS -fno-tree-slp-vectorize)
