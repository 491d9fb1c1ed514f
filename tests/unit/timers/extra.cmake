target_sources(test_grid PRIVATE ${PROJECT_SOURCE_DIR}/src/inprocess/agent/timers/grid.c)
