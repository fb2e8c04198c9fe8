# Diderot programs as CMake targets, built by `dbuild compile`. Needs CMake 3.20.
#
#   add_diderot_executable(NAME SOURCE [OPTION...])
#   add_diderot_library(NAME SOURCE [STATIC | SHARED] [NAMESPACE PREFIX] [JSON] [OPTION...])
#
# where an OPTION is one of
#
#   TARGET T                    sequential, parallel (the default), cuda or opencl
#   DOUBLE, LONG_INT, SNAPSHOT  as the flags of the same names
#   CONSTANTS NAME=VALUE...     values for the program's constants
#   OPTIONS FLAG...             any other flags of `dbuild compile`
#   WORKING_DIRECTORY FOLDER    what file names in the program are relative to; by default the current source folder
#   DEPENDS FILE...             images that the build itself makes; others are found through a depfile

include_guard(GLOBAL)
cmake_policy(VERSION 3.20...3.31)

find_program(DBUILD dbuild DOC "The dbuild command")
if(NOT DBUILD)
  message(FATAL_ERROR "dbuild is not on the PATH. Install it, or set DBUILD to its path.")
endif()

# dbuild links executables itself. A language whose link step is a copy makes them ordinary targets all the same,
# fit for install(), add_test() and $<TARGET_FILE>.
set(CMAKE_DIDEROT_LINK_EXECUTABLE "\"${CMAKE_COMMAND}\" -E copy <OBJECTS> <TARGET>" CACHE INTERNAL "")

macro(_diderot_parse switches single_values)
  cmake_parse_arguments(PARSE_ARGV 2 arg
    "DOUBLE;LONG_INT;SNAPSHOT;${switches}" "TARGET;WORKING_DIRECTORY;${single_values}" "CONSTANTS;OPTIONS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Unknown arguments for the Diderot program ${name}: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT arg_TARGET)
    set(arg_TARGET parallel)
  endif()
  set(base "${CMAKE_CURRENT_BINARY_DIR}/${name}.dbuild/${name}")
endmacro()

# Adds the command that makes `products`, from the variables that _diderot_parse has set.
function(_diderot_compile source flags products)
  foreach(switch DOUBLE LONG_INT SNAPSHOT JSON)
    if(arg_${switch})
      string(TOLOWER "--${switch}" flag)
      string(REPLACE "_" "-" flag "${flag}")
      list(APPEND flags "${flag}")
    endif()
  endforeach()
  list(TRANSFORM arg_CONSTANTS PREPEND "--C")
  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  cmake_path(APPEND CMAKE_CURRENT_SOURCE_DIR "${arg_WORKING_DIRECTORY}" OUTPUT_VARIABLE workdir)
  cmake_path(GET base PARENT_PATH folder)
  file(REAL_PATH "${DBUILD}" script)
  if(CMAKE_CXX_COMPILER)
    set(environment "CXX=${CMAKE_CXX_COMPILER}")
  endif()
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.28)
    set(jobserver JOB_SERVER_AWARE TRUE)
  endif()
  add_custom_command(
    OUTPUT ${products}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND "${CMAKE_COMMAND}" -E env ${environment}
      "${DBUILD}" compile "--target=${arg_TARGET}" "$<$<CONFIG:Debug>:-g>" ${flags} ${arg_CONSTANTS} ${arg_OPTIONS}
      "--depfile=${base}.d" -o "${base}" "${source}"
    DEPENDS "${source}" "${script}" ${arg_DEPENDS}
    DEPFILE "${base}.d"
    WORKING_DIRECTORY "${workdir}"
    COMMENT "Building the Diderot program ${name}"
    VERBATIM COMMAND_EXPAND_LISTS ${jobserver})
  list(GET products 0 linked)
  set_source_files_properties("${linked}" PROPERTIES EXTERNAL_OBJECT TRUE)
endfunction()

function(add_diderot_executable name source)
  _diderot_parse("" "")
  _diderot_compile("${source}" --exec "${base}")
  add_executable(${name} "${base}")
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE DIDEROT)
endfunction()

# Whatever links the library finds its header, NAME.h, and Teem.
function(add_diderot_library name source)
  _diderot_parse("STATIC;SHARED;JSON" NAMESPACE)
  set(flags --static)
  set(products "${base}.o" "${base}.h")
  if(arg_NAMESPACE)
    list(APPEND flags "--namespace=${arg_NAMESPACE}")
  endif()
  if(arg_JSON)
    list(APPEND products "${base}.json")
  endif()
  _diderot_compile("${source}" "${flags}" "${products}")

  if(arg_SHARED OR (BUILD_SHARED_LIBS AND NOT arg_STATIC))
    add_library(${name} SHARED ${products})
  else()
    add_library(${name} STATIC ${products})
  endif()
  if(CMAKE_CXX_COMPILER_LOADED)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  else()
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  endif()

  find_library(TEEM_LIBRARY teem REQUIRED)
  find_path(TEEM_INCLUDE_DIR teem/nrrd.h REQUIRED)
  cmake_path(GET base PARENT_PATH folder)
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>" "${TEEM_INCLUDE_DIR}")
  target_link_libraries(${name} PUBLIC "${TEEM_LIBRARY}" PRIVATE stdc++ m pthread ${CMAKE_DL_LIBS})
  if(arg_TARGET STREQUAL "cuda")
    find_package(CUDAToolkit REQUIRED)
    target_link_libraries(${name} PRIVATE CUDA::cudart_static)
  elseif(arg_TARGET STREQUAL "opencl")
    find_library(OpenCL_LIBRARY OpenCL REQUIRED)
    target_link_libraries(${name} PRIVATE "${OpenCL_LIBRARY}")
  endif()
endfunction()
