sonde_layer(base LIBRARIES fmt::fmt absl::flat_hash_map absl::flat_hash_set Threads::Threads
            ${CMAKE_DL_LIBS})
