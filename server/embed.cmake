# ncrf_embed(TARGET SYMBOL FILE...) compiles files into TARGET, as a table that C declares with
#   extern const ncrf_embedded_file SYMBOL[];
include_guard(GLOBAL)

function(ncrf_embed target symbol)
  set(arrays "")
  set(rows "")
  set(index 0)
  foreach(file ${ARGN})
    get_filename_component(file ${file} ABSOLUTE)
    get_filename_component(name ${file} NAME)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} hex HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
    string(APPEND arrays "static const char file${index}[] = {${bytes}0};\n")
    string(APPEND rows "    {\"${name}\", {file${index}, sizeof file${index} - 1}},\n")
    math(EXPR index "${index} + 1")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "base/embedded.h"

@arrays@
const ncrf_embedded_file @symbol@[] = {
@rows@    {0},
};
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
