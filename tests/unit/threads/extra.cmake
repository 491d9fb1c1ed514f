target_sources(test_utf16 PRIVATE ${PROJECT_SOURCE_DIR}/src/inprocess/agent/threads/utf16.c)
