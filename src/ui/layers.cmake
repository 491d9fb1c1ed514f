judder_layer(ui/text USES analysis/compare wire/trace LINKS PkgConfig::JANSSON)
judder_layer(ui/top USES ui/text LINKS PkgConfig::NCURSES)
judder_layer(ui/page USES ui/text)

file(GLOB page_assets CONFIGURE_DEPENDS src/ui/page/web/*.js src/ui/page/web/*.css)
add_custom_command(OUTPUT page_assets.c DEPENDS ${page_assets} cmake/EmbedPage.cmake
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/src/ui/page/web -DOUTPUT=page_assets.c
            -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake VERBATIM)
target_sources(judder_ui_page PRIVATE page_assets.c)

judder_layer(ui/cli USES ui/top ui/page formats/import formats/export recorder)
add_executable(judder src/ui/main.c)
target_link_libraries(judder PRIVATE judder_ui_cli)
add_dependencies(judder agent)
install(TARGETS judder RUNTIME DESTINATION bin)
