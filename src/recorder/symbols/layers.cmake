judder_layer(recorder/symbols USES base LINKS PkgConfig::DW ${IBERTY_LIBRARY})
target_include_directories(judder_recorder_symbols SYSTEM PRIVATE ${IBERTY_INCLUDE_DIR})
