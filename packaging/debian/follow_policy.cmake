# CPack runs this on the staged files, to make the changes that Debian's policy asks for.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
set(docs ${share}/doc/understudy)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(REMOVE ${docs}/LICENSE)
file(CREATE_LINK copyright ${docs}/LICENSE SYMBOLIC)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/changelog DESTINATION ${docs})
execute_process(COMMAND gzip -9n ${share}/man/man1/understudy.1 ${docs}/changelog COMMAND_ERROR_IS_FATAL ANY)
# Whatever the builder's umask.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
