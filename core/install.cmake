# `cmake --install DIR --component library` gives libncrf, its header and a file for pkg-config.
set(own_libs "-pthread -lm")
if(NCRF_HAS_CUDA)
  list(TRANSFORM CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES PREPEND -L OUTPUT_VARIABLE cuda_dirs)
  list(JOIN cuda_dirs " " cuda_dirs)
  string(PREPEND own_libs "${cuda_dirs} -lcudart_static -ldl -lrt ")
endif()
file(CONFIGURE OUTPUT ncrf.pc @ONLY CONTENT [[
prefix=${pcfiledir}/../..

Name: ncrf
Description: Part-of-speech tagging with NCRF-AE models
Version: @PROJECT_VERSION@
Requires: jansson yaml-0.1 libutf8proc libxxhash
Cflags: -I${prefix}/include
Libs: -L${prefix}/lib -lncrf @own_libs@
]])

install(TARGETS ncrf_core ARCHIVE DESTINATION lib COMPONENT library)
install(DIRECTORY include/ncrf DESTINATION include COMPONENT library)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ncrf.pc DESTINATION lib/pkgconfig COMPONENT library)
