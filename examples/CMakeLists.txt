# Each example is a test too: it must run, and print what `expected` matches.
function(deept_example name expected)
  deept_program(${name} SOURCES ${name}.cpp ${ARGN})
  add_dependencies(programs ${name})
  target_compile_definitions(${name} PRIVATE DEEPT_MODELS="${CMAKE_CURRENT_SOURCE_DIR}/models")
  if(DEEPT_BUILD_TESTS)
    add_test(NAME example_${name} COMMAND ${name})
    set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION ${expected})
  endif()
endfunction()

deept_example(hand_built "radius 0.5: [^\n]*certified.*radius 4: [^\n]*unknown" HEADER_ONLY)
deept_example(mondeq "radius 1.5: zonotope -[^\n]*certified.*radius 3: [^\n]*falsified")

if(NOT DEEPT_IO)
  return()
endif()

find_path(DEEPT_CLI11_INCLUDE CLI/CLI.hpp REQUIRED)
# The engines do the arithmetic. The other sources mostly parse the same headers, so they are compiled as one, and lightly.
deept_gather(front cli/settings.cpp cli/memory.cpp cli/model.cpp cli/inputs.cpp cli/verifier.cpp cli/verify.cpp
             cli/json_output.cpp cli/table.cpp cli/main.cpp)
set_source_files_properties(${front} PROPERTIES COMPILE_OPTIONS -O1)
set(host_sources cli/eigen_float64.cpp cli/eigen_float32.cpp cli/mondeq.cpp ${front})
set(sources SOURCES ${host_sources} THRUST_SOURCES cli/thrust.cpp)
if(DEEPT_THRUST STREQUAL "OMP")  # the tests' build, which has other work for the other cores
  deept_gather(command ${host_sources} cli/thrust.cpp)
  set(sources THRUST_SOURCES ${command})
endif()
deept_program(deept ${sources} LIBRARIES deept::io $<TARGET_NAME_IF_EXISTS:deept::onnx>)
target_compile_definitions(deept PRIVATE DEEPT_VERSION="${PROJECT_VERSION}")
add_dependencies(programs deept)
target_include_directories(deept SYSTEM PRIVATE ${DEEPT_CLI11_INCLUDE})

deept_example(transformer "positive.*fun: certified up to 0\\.[1-9]" LIBRARIES deept::io)
deept_example(mnist_mlp "a 7, certified up to 0\\.0[1-9].*a [^7] at 0\\.[0-9]" LIBRARIES deept::io)
deept_example(new_architecture "a 7, certified up to [0-9]\\.[0-9]" LIBRARIES deept::io)
