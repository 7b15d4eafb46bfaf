# SPDX-License-Identifier: Apache-2.0
# What lets any child of the command start with the recorder preloaded, whatever its C library.
include(CheckCSourceCompiles)

# glibc 2.34 moved these into libc, under a version that older ones lack. Linked against stand-ins
# that have no versions, the recorder finds them in either place.
set(moved_from_dl dladdr dlclose dlerror dlinfo dlopen dlsym dlvsym)
set(moved_from_pthread
    __pthread_key_create pthread_cond_clockwait pthread_create pthread_detach pthread_getspecific
    pthread_join pthread_key_create pthread_key_delete pthread_mutex_trylock pthread_once
    pthread_setname_np pthread_setspecific pthread_sigmask pthread_timedjoin_np)
set(old_libraries dl pthread)
set(old_versions 2 0)
foreach(library version IN ZIP_LISTS old_libraries old_versions)
  list(TRANSFORM moved_from_${library} REPLACE ".+" "void \\0(void) {}" OUTPUT_VARIABLE functions)
  list(JOIN functions "\n" functions)
  file(CONFIGURE OUTPUT stand_ins/${library}.c CONTENT "@functions@\n" @ONLY)
  add_library(quern_old_${library} SHARED EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/stand_ins/${library}.c")
  set_target_properties(
    quern_old_${library} PROPERTIES OUTPUT_NAME ${library} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY stand_ins
                                    C_VISIBILITY_PRESET default EXPORT_COMPILE_COMMANDS OFF COMPILE_OPTIONS -w)
endforeach()

# loader/old_glibc.cpp has these.
set(newer_than_old_glibc
    __isoc23_strtol __isoc23_strtoll __isoc23_strtoul __isoc23_strtoull __libc_single_threaded
    _dl_find_object fstat fstatat lstat pthread_cond_clockwait stat)
check_linker_flag(CXX "LINKER:--fatal-warnings,-z,nopack-relative-relocs" QUERN_CAN_UNPACK_RELOCATIONS)

function(quern_suit_old_glibc target)
  target_sources(${target} PRIVATE loader/old_glibc.cpp)
  target_link_libraries(${target} PRIVATE -Wl,--push-state,--no-as-needed quern_old_dl quern_old_pthread -Wl,--pop-state)
  # The stand-ins must never be found when it runs.
  set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON INSTALL_RPATH "")
  list(TRANSFORM newer_than_old_glibc PREPEND "LINKER:--wrap=" OUTPUT_VARIABLE wraps)
  target_link_options(${target} PRIVATE ${wraps} $<$<BOOL:${QUERN_CAN_UNPACK_RELOCATIONS}>:LINKER:-z,nopack-relative-relocs>)
endfunction()

# The launcher preloads quern/$PLATFORM/libquern.so. glibc's loader puts the name of the processor
# there, which tells a 32-bit program from others, and musl's takes the path as it stands. Where
# the recorder cannot run, the folder links to a library with nothing in it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(own_platforms x86_64 haswell xeon_phi)
  set(CMAKE_REQUIRED_FLAGS "-m32 -fPIC")
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared -nostdlib)
  check_c_source_compiles("int nothing;" QUERN_CAN_BUILD_32_BITS)
  unset(CMAKE_REQUIRED_FLAGS)
  unset(CMAKE_REQUIRED_LINK_OPTIONS)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(own_platforms aarch64)
endif()

set(recorder_folder "${QUERN_BIN_DIR}/${QUERN_RECORDER_FROM_BIN}")
set(preloaded libquern.so libquern-threads.so libquern-waits.so libquern-site.so)

# Without FILE, each name links to the library of that name.
function(quern_add_platform platform)
  foreach(name IN LISTS preloaded)
    set(file ${ARGN} ${name})
    list(GET file 0 file)
    add_custom_command(
      TARGET quern_recorder POST_BUILD VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${recorder_folder}/${platform}"
      COMMAND "${CMAKE_COMMAND}" -E create_symlink ../${file} "${recorder_folder}/${platform}/${name}")
  endforeach()
  install(DIRECTORY "${recorder_folder}/${platform}" DESTINATION "${QUERN_RECORDER_DIR}")
endfunction()

function(quern_add_empty_library name)
  file(CONFIGURE OUTPUT stand_ins/empty.c CONTENT "typedef int nothing;\n")
  add_library(quern_${name} MODULE "${CMAKE_CURRENT_BINARY_DIR}/stand_ins/empty.c")
  set_target_properties(quern_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${recorder_folder}"
                                                 COMPILE_OPTIONS "${ARGN}" LINK_OPTIONS "-nostdlib;${ARGN}" EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(quern_recorder quern_${name})
  install(TARGETS quern_${name} LIBRARY DESTINATION "${QUERN_RECORDER_DIR}")
endfunction()

function(quern_add_platforms)
  # A makefile that expands the path once more takes $P for a variable.
  foreach(platform IN LISTS own_platforms ITEMS LATFORM)
    quern_add_platform(${platform})
  endforeach()
  quern_add_empty_library(empty)
  quern_add_platform("$PLATFORM" empty.so)
  if(QUERN_CAN_BUILD_32_BITS)
    quern_add_empty_library(empty32 -m32)
    quern_add_platform(i586 empty32.so)
    quern_add_platform(i686 empty32.so)
  endif()
endfunction()
