require(cmocka cmocka)

add_library(test_support STATIC support/support.c)
target_link_libraries(test_support PUBLIC case PkgConfig::cmocka PRIVATE strict)
target_compile_definitions(test_support PRIVATE TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

# tests/FOLDER/NAME_test.c tests the library of FOLDER. The other C files beside it are its helpers.
file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
foreach(source ${unit_tests})
  string(REGEX REPLACE "^(core/)?([a-z]+)/.*" "\\2" library ${source})
  string(REGEX REPLACE "_test\\.c$" "" name ${source})
  string(REPLACE "/" "_" program ${name}_test)
  get_filename_component(folder ${source} DIRECTORY)
  string(REPLACE "/" "_" helpers ${folder}_helpers)
  if(NOT TARGET ${helpers})
    file(GLOB helper_sources CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER helper_sources EXCLUDE REGEX "_test\\.c$")
    if(helper_sources)
      add_library(${helpers} STATIC ${helper_sources})
      target_link_libraries(${helpers} PUBLIC ${library} test_support PRIVATE strict)
    else()
      add_library(${helpers} INTERFACE)
    endif()
  endif()
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE ${helpers} ${library} test_support strict)
  add_test(NAME ${name} COMMAND ${program})
endforeach()

# Without libFuzzer, a fuzz target runs on its corpus and on seeded mutations of it.
file(GLOB fuzz_targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/fuzz fuzz/*.c)
foreach(source ${fuzz_targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} fuzz/${source})
  target_link_libraries(fuzz_${name} PRIVATE cli strict)
  if(UNDERSTUDY_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE support/mutate.c)
    target_link_libraries(fuzz_${name} PRIVATE test_support)
    add_test(NAME fuzz/${name} COMMAND fuzz_${name} fuzz/corpus/${name})
  endif()
endforeach()

add_executable(print_answers sink/programs/print_answers.c)
target_link_libraries(print_answers PRIVATE sink strict)

add_test(NAME e2e/install_sdks COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/e2e/sdks/install.sh ${CMAKE_BINARY_DIR}/sdks)
set_tests_properties(e2e/install_sdks PROPERTIES FIXTURES_SETUP sdks TIMEOUT 600)

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
file(GLOB end_to_end_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/e2e e2e/test_*.py)
foreach(script ${end_to_end_tests})
  string(REGEX REPLACE "^test_(.*)\\.py$" "e2e/\\1" name ${script})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${script} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/e2e)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT UNDERSTUDY=$<TARGET_FILE:understudy> TIMEOUT 300)
  file(STRINGS e2e/${script} uses_sdks REGEX "harness\\.SDKS")
  if(uses_sdks)
    set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED sdks)
  endif()
endforeach()

# It writes its files with the helpers of the store.
target_link_libraries(cli_audit_test PRIVATE core_store_helpers)

# Its test compiles it, to suit whichever build is tested. This gives clang-tidy its flags.
add_library(set_clock OBJECT EXCLUDE_FROM_ALL e2e/programs/set_clock.c)

add_subdirectory(races)
