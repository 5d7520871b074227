# What `cmake --install` and the .deb hold. docs/install.md lists it.
include(GNUInstallDirs)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)

# The man page bears the release's date rather than the build's, so that builds are reproducible.
set_source_files_properties(cli/man_page.c PROPERTIES COMPILE_DEFINITIONS UNDERSTUDY_DATE="2026-12-25")

# Installs what the program prints when it is given the remaining arguments.
function(install_printed name folder)
  set(file ${PROJECT_BINARY_DIR}/printed/${name})
  add_custom_command(OUTPUT ${file} DEPENDS understudy
    COMMAND ${CMAKE_COMMAND} -E make_directory printed
    COMMAND understudy ${ARGN} > ${file})
  add_custom_target(print_${name} ALL DEPENDS ${file})
  install(FILES ${file} DESTINATION ${folder})
endfunction()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS understudy)
install_printed(understudy.1 ${CMAKE_INSTALL_MANDIR}/man1 help --man)
install_printed(understudy ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
install_printed(_understudy ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completion zsh)
install(FILES README.md LICENSE ${packaging}/debian/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${packaging}/github ${packaging}/kubernetes DESTINATION ${CMAKE_INSTALL_DOCDIR}/packaging)

# These write to /etc whatever the prefix, so they must be asked for: --component services.
set(services COMPONENT services EXCLUDE_FROM_ALL)
install(DIRECTORY ${packaging}/systemd/ DESTINATION lib/systemd/system ${services})
install(FILES ${packaging}/sysusers.conf DESTINATION lib/sysusers.d RENAME understudy.conf ${services})
install(FILES ${packaging}/apparmor DESTINATION ${CMAKE_INSTALL_DATADIR}/understudy ${services})
install(DIRECTORY ${packaging}/etc/ DESTINATION /etc ${services})

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS
  ${PROJECT_BINARY_DIR} understudy program /
  ${PROJECT_BINARY_DIR} understudy services /)
set(CPACK_PRE_BUILD_SCRIPTS ${packaging}/debian/follow_policy.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The understudy authors <maintainers@understudy.example>"
  CACHE STRING "The Maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "shows what a new release of an AI agent would have done")
set(CPACK_PACKAGE_DESCRIPTION
  "understudy mirrors an agent's production traffic, redacts the personal data,
and replays it into a new release inside a sandbox. The actions that the
release proposes are recorded and compared with production's, and never
reach the real world.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "jq, libfaketime, zstd")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${packaging}/debian/)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
