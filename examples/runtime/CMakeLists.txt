# deept_runtime, which the command and Python link. `runtime_libraries` give it the readers' dependencies.

# The engines do the arithmetic. The other sources mostly parse the same headers, so they are compiled as one, and lightly.
file(GLOB runtime_files CONFIGURE_DEPENDS *.cpp)
deept_gather(runtime ${runtime_files})
set(engines engines/eigen_float64.cpp engines/eigen_float32.cpp engines/mondeq.cpp)
set(sources SOURCES ${engines} ${runtime} THRUST_SOURCES engines/thrust.cpp)
option(DEEPT_GATHER_RUNTIME "Compile the runtime as one source, which is quicker while the tests keep other cores busy" OFF)
if(DEEPT_GATHER_RUNTIME)
  deept_gather(whole_runtime ${engines} ${runtime} engines/thrust.cpp)
  set(sources THRUST_SOURCES ${whole_runtime})
endif()
deept_program(deept_runtime AS_LIBRARY ${sources} LIBRARIES ${runtime_libraries})
target_compile_definitions(deept_runtime PRIVATE $<$<TARGET_EXISTS:deept::onnx>:DEEPT_WITH_ONNX>)
target_include_directories(deept_runtime INTERFACE ..)
set_source_files_properties(${runtime} PROPERTIES COMPILE_OPTIONS -O1)

if(DEEPT_THRUST STREQUAL "CUDA")  # the one source that nvcc compiles, to check it without building all the others
  deept_program(cuda_engine AS_LIBRARY HEADER_ONLY THRUST_SOURCES engines/thrust.cpp LIBRARIES ${runtime_libraries})
  set_target_properties(cuda_engine PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
