# lpmac_layer(NAME [USES layers...] [PUBLIC libraries...] [PRIVATE libraries...])
#
# Makes model/NAME the static library lpmac_NAME, whose headers are included as "lpmac/NAME/...".
# Each layer has an include root of its own and may use only layers that are already declared, so
# an include that goes against the order does not compile.
function(lpmac_layer name)
  cmake_parse_arguments(arg "" "" "USES;PUBLIC;PRIVATE" ${ARGN})
  set(folder ${PROJECT_SOURCE_DIR}/model/${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  add_library(lpmac_${name} STATIC ${sources})

  set(root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${root}/lpmac)
  file(CREATE_LINK ${folder} ${root}/lpmac/${name} SYMBOLIC)
  target_include_directories(lpmac_${name} PUBLIC $<BUILD_INTERFACE:${root}>)

  foreach(used IN LISTS arg_USES)
    if(NOT TARGET lpmac_${used})
      message(FATAL_ERROR "layer ${name} may use only the layers above it, not ${used}")
    endif()
    target_link_libraries(lpmac_${name} PUBLIC lpmac_${used})
  endforeach()
  target_link_libraries(lpmac_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
