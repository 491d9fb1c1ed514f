judder_layer(recorder/launch USES model)
judder_layer(recorder/perf USES base)
judder_layer(recorder/batch USES model recorder/symbols)
judder_layer(recorder/symbolize USES recorder/batch recorder/launch formats/recording)
judder_layer(recorder/jit USES recorder/batch recorder/launch)
judder_layer(recorder/unwinding USES recorder/jit)

# Each other folder of sources/ is a source of evidence, which may use sources/shared but no other source.
judder_layer(recorder/sources/shared USES recorder/batch recorder/launch)
file(GLOB evidence_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/recorder/sources/*)
list(FILTER evidence_sources EXCLUDE REGEX "/shared$|\\.")
foreach(source IN LISTS evidence_sources)
    judder_layer(${source} USES recorder/sources/shared recorder/perf wire/trace)
endforeach()
judder_layer(recorder/sources USES ${evidence_sources})

judder_layer(recorder/retain USES recorder/symbolize recorder/launch analysis)
judder_layer(recorder USES recorder/sources recorder/unwinding recorder/retain LINKS Threads::Threads)
