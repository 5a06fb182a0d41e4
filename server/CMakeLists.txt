add_subdirectory(jobs)
add_subdirectory(cli)
add_subdirectory(daemon)
