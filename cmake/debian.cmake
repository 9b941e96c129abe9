# CPack runs this on the staged files, to put them the way that Debian has them.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
execute_process(COMMAND gzip -9n ${share}/man/man1/walfault.1 COMMAND_ERROR_IS_FATAL ANY)
