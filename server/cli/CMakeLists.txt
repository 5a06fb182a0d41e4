include(../embed.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ncrf ${sources})
target_include_directories(ncrf PRIVATE ..)
target_link_libraries(ncrf PRIVATE ncrf_train)

file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/config/presets/*.yaml)
ncrf_embed(ncrf cli_presets ${presets})
