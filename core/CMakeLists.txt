pkg_check_modules(CORE_LIBS REQUIRED IMPORTED_TARGET jansson yaml-0.1 libutf8proc libxxhash)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)

# libncrf: all that serving needs.
file(GLOB sources CONFIGURE_DEPENDS base/*.c text/*.c lattice/*.c model/*.c infer/*.c
     infer/reference/*.c)
add_library(ncrf_core STATIC ${sources})
set_target_properties(ncrf_core PROPERTIES OUTPUT_NAME ncrf)
target_include_directories(ncrf_core PUBLIC . include)
target_link_libraries(ncrf_core PUBLIC PkgConfig::CORE_LIBS Threads::Threads m)

# Training is a library of its own, so that the daemon links neither it nor OpenBLAS.
file(GLOB sources CONFIGURE_DEPENDS train/*.c)
add_library(ncrf_train STATIC ${sources})
target_link_libraries(ncrf_train PUBLIC ncrf_core PkgConfig::OPENBLAS)
