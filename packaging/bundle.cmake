# SPDX-License-Identifier: Apache-2.0
# Installs the libraries that the programs take from QUERN_BUNDLE_FROM. They get a folder of their own:
# the recorder's may be put on LD_LIBRARY_PATH, and must not bring them into the user's program.
set(bundled_dir "${QUERN_RECORDER_DIR}/bundled")
quern_path_between(to_bundled "${CMAKE_INSTALL_BINDIR}" "${bundled_dir}")
foreach(program quern_cli quern-sedov quern-fft-bench)
  if(TARGET ${program})
    # DT_RPATH, unlike DT_RUNPATH, comes before whatever older libraries a loaded module names.
    target_link_options(${program} PRIVATE LINKER:--disable-new-dtags LINKER:--as-needed)
    set_target_properties(${program} PROPERTIES INSTALL_RPATH "$ORIGIN/${to_bundled}" INSTALL_RPATH_USE_LINK_PATH FALSE)
    install(TARGETS ${program} RUNTIME_DEPENDENCY_SET bundled)
  endif()
endforeach()
install(
  RUNTIME_DEPENDENCY_SET bundled
  DESTINATION "${bundled_dir}"
  DIRECTORIES "${QUERN_BUNDLE_FROM}/lib"
  PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|m|dl|rt|pthread))\\.so")
install(DIRECTORY "${QUERN_BUNDLE_FROM}/licenses/" DESTINATION "${CMAKE_INSTALL_DOCDIR}/bundled" OPTIONAL)
