target_sources(test_bpf PRIVATE ${PROJECT_SOURCE_DIR}/src/inprocess/writer/bpf.c)
