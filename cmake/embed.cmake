# lpmac_embed(TARGET FUNCTION GLOB...)
#
# Compiles text files into TARGET, so that the program needs nothing beside it. They are returned,
# by file name, from
#   const std::map<std::string, std::string_view>& lpmac::FUNCTION();
function(lpmac_embed target function)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(rows "")
  foreach(path IN LISTS files)
    get_filename_component(name ${path} NAME)
    file(READ ${path} text)
    string(APPEND rows "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(source ${PROJECT_BINARY_DIR}/generated/${function}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <map>
#include <string>
#include <string_view>

namespace lpmac {
// NOLINTNEXTLINE(readability-function-size): its lines are the files' own
const std::map<std::string, std::string_view>& @function@() {
  static const std::map<std::string, std::string_view> files = {
@rows@  };
  return files;
}
}  // namespace lpmac
]])
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
