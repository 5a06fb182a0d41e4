include(../embed.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ncrf ${sources})
target_include_directories(ncrf PRIVATE ..)
target_link_libraries(ncrf PRIVATE ncrf_train)

file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/config/presets/*.yaml)
ncrf_embed(ncrf cli_presets ${presets})

# The program links only in a tree that has the trainer.
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/core/train/train.c)
  set_target_properties(ncrf PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
