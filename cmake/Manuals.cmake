# What is installed for people to read: the manual, and the pages and completions that judder writes about itself.

install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/judder)
install(DIRECTORY docs DESTINATION share/doc/judder)
# The manual links to both.
install(DIRECTORY examples include DESTINATION share/doc/judder PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)

if(JUDDER_SANITIZE) # a sanitizer that cannot start should fail the tests, not the build
    return()
elseif(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(WARNING "With no emulator to run judder in, there will be no manual pages and no shell completion")
    return()
endif()

set(manuals ${PROJECT_BINARY_DIR}/manuals)
add_custom_command(TARGET judder POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${manuals}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${manuals}
    COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:judder> --write-manuals ${manuals})
install(DIRECTORY ${manuals}/ DESTINATION share/man/man1 FILES_MATCHING PATTERN *.1)
install(FILES ${manuals}/judder.bash DESTINATION share/bash-completion/completions RENAME judder)
install(FILES ${manuals}/_judder DESTINATION share/zsh/site-functions)
