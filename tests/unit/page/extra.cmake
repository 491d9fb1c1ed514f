target_sources(test_page PRIVATE unit/analysis/story.c)
