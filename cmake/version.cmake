# Defines lpmac::program_version(): the release and a digest of every source that results depend on.
# A sweep reuses only what this very version stored, so a rebuilt program never sees stale results.
if(CMAKE_SCRIPT_MODE_FILE)
  set(digests "")
  foreach(path IN LISTS sources)
    file(SHA256 ${path} digest)
    string(APPEND digests ${digest})
  endforeach()
  string(SHA256 digest "${digests}")
  string(SUBSTRING ${digest} 0 16 digest)
  file(WRITE ${output} "#include <string_view>
namespace lpmac {
std::string_view program_version() { return \"${release}-${digest}\"; }
}  // namespace lpmac
")
  return()
endif()

function(lpmac_add_version target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/model/*.?pp
       ${PROJECT_SOURCE_DIR}/rtl/*.sv ${PROJECT_SOURCE_DIR}/rtl/*.svh)
  list(FILTER sources EXCLUDE REGEX "/model/(cli|python|report)/[^/]*$")
  set(output ${PROJECT_BINARY_DIR}/generated/program_version.cpp)
  add_custom_command(
    OUTPUT ${output} DEPENDS ${sources} COMMENT "Digesting the sources" VERBATIM
    COMMAND ${CMAKE_COMMAND} "-Dsources=${sources}" -Doutput=${output}
            -Drelease=${PROJECT_VERSION} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
