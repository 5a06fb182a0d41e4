# Run by CPack on the staged files. Under a strict umask, the package's folders would be root's alone.
execute_process(COMMAND chmod -R go+rX "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
