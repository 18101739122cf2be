# deept::deept: the domain, transformers, networks and verifiers. Needs Eigen, and uses OpenMP if it is there.
#
# The files in this folder make the targets both in deept's own tree and in the installed package, which therefore holds
# no path of the machine that built it. Each sets deept_missing to what it could not find, and then makes no target.

# Makes deept::NAME, and sets deept_target to the name by which to change it.
macro(deept_add_library name)
  if(deept_IS_TOP_LEVEL)  # a compiler does not warn about an imported target's headers
    set(deept_target deept_${name})
    add_library(${deept_target} INTERFACE)
    add_library(deept::${name} ALIAS ${deept_target})
  else()
    set(deept_target deept::${name})
    add_library(${deept_target} INTERFACE IMPORTED GLOBAL)
  endif()
endmacro()

# Sets deept_missing to the names whose variable, which follows each, is false.
function(deept_list_missing)
  set(missing "")
  while(ARGN)
    list(POP_FRONT ARGN name variable)
    if(NOT ${variable})
      list(APPEND missing ${name})
    endif()
  endwhile()
  list(JOIN missing ", " missing)
  set(deept_missing "${missing}" PARENT_SCOPE)
endfunction()

set(deept_missing "")
if(TARGET deept::deept)
  return()
endif()

# No version request suits both Eigen 3.4 and Eigen 5, so the headers check the version themselves.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 QUIET NO_MODULE)
  deept_list_missing(Eigen Eigen3_FOUND)
endif()
if(deept_missing)
  return()
endif()
find_package(OpenMP QUIET COMPONENTS CXX)

deept_add_library(deept)
target_include_directories(${deept_target} INTERFACE ${deept_include})
target_compile_features(${deept_target} INTERFACE cxx_std_20)
target_link_libraries(${deept_target} INTERFACE Eigen3::Eigen)
if(TARGET OpenMP::OpenMP_CXX)
  target_link_libraries(${deept_target} INTERFACE OpenMP::OpenMP_CXX)
endif()
