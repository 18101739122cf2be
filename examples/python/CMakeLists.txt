# The Python package. Its libraries come from the wheels that pyproject.toml names, so it needs only a compiler.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# Sets `variable` to the file of an installed wheel whose path ends in `ending`.
function(deept_file_of variable wheel ending)
  set(code "import sys, importlib.metadata as m"
    "print(next(f.locate().as_posix() for f in m.files(sys.argv[1]) if f.as_posix().endswith(sys.argv[2])))")
  execute_process(COMMAND ${Python_EXECUTABLE} -c "${code}" ${wheel} ${ending}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${path} PARENT_SCOPE)
endfunction()

function(deept_add_headers target wheel header)
  deept_file_of(path ${wheel} /${header})
  string(REGEX REPLACE "/${header}$" "" folder ${path})
  target_include_directories(${target} SYSTEM INTERFACE ${folder})
endfunction()

add_library(Eigen3::Eigen INTERFACE IMPORTED)
deept_add_headers(Eigen3::Eigen cmeel-eigen Eigen/Core)
set(deept_include ${PROJECT_SOURCE_DIR}/include)
include(${PROJECT_SOURCE_DIR}/cmake/package/Core.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Thrust.cmake)

# The readers of models and properties, without those of text, data sets and ONNX files.
add_library(deept_models INTERFACE)
target_compile_definitions(deept_models INTERFACE DEEPT_MODELS_ONLY)
deept_add_headers(deept_models nlohmann-json nlohmann/json.hpp)
deept_add_headers(deept_models cmeel-zlib zlib.h)
deept_add_headers(deept_models cmeel-gmp gmp.h)
deept_file_of(zlib cmeel-zlib /libz.so.1)
deept_file_of(gmp cmeel-gmp /libgmp.so.10)
target_link_libraries(deept_models INTERFACE ${zlib} ${gmp})

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
include(${PROJECT_SOURCE_DIR}/cmake/Programs.cmake)
set(runtime_libraries deept_models)
add_subdirectory(../runtime runtime)

file(GLOB binding_files CONFIGURE_DEPENDS bindings/*.cpp)
deept_gather(bindings ${binding_files})
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${bindings})
target_link_libraries(_core PRIVATE deept::deept deept_runtime deept_models eigen_kernels)
target_compile_definitions(_core PRIVATE DEEPT_VERSION="${PROJECT_VERSION}")
deept_apply_flags(_core)
target_compile_options(_core PRIVATE -O1)
set(library_folders $ORIGIN ${CUDAToolkit_LIBRARY_DIR})
set_target_properties(_core PROPERTIES INSTALL_RPATH "${library_folders}")
install(TARGETS _core DESTINATION deept)
install(FILES ${zlib} ${gmp} DESTINATION deept)
