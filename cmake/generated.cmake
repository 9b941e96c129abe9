# Sources that the build writes. They land under generated/, at the path of the file they come from.

set(GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${GENERATED_DIR})

# Every generated header, which the linters need without the rest of a build.
add_custom_target(generated)

# Compiles each NAME.proto in a layer's folder into the layer, to be included as NAME.pb-c.h.
function(add_protobuf_sources layer)
  find_program(PROTOC_C protoc-c REQUIRED)
  file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${layer}/*.proto)
  set(outputs "")
  foreach(proto IN LISTS protos)
    string(REGEX REPLACE "proto$" "pb-c" stem ${GENERATED_DIR}/${proto})
    add_custom_command(
      OUTPUT ${stem}.c ${stem}.h
      COMMAND ${PROTOC_C} --c_out=${GENERATED_DIR} ${proto}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      DEPENDS ${proto}
      VERBATIM)
    list(APPEND outputs ${stem}.c ${stem}.h)
  endforeach()
  add_custom_target(${layer}_protobuf DEPENDS ${outputs})
  add_dependencies(generated ${layer}_protobuf)
  add_dependencies(${layer} ${layer}_protobuf)
  target_sources(${layer} PRIVATE ${outputs})
  target_include_directories(${layer} SYSTEM PUBLIC ${GENERATED_DIR})
endfunction()

# Makes NAME.EXT.h, which holds the file's text as the string NAME_EXT.
function(embed_text file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${digits})
  cmake_path(GET file FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} name)
  file(CONFIGURE OUTPUT ${GENERATED_DIR}/${file}.h
       CONTENT "static const char @name@[] = \"@escaped@\";\n" @ONLY)
endfunction()
