# What `./dev races` builds and runs: the fewest tests that between them start every kind of thread.
add_library(races_runtime OBJECT EXCLUDE_FROM_ALL runtime.c)
target_compile_definitions(races_runtime PRIVATE REPORTS_FOLDER="${CMAKE_BINARY_DIR}/reports")
target_link_libraries(races_runtime PRIVATE strict)
add_executable(planted_race EXCLUDE_FROM_ALL planted.c)
target_link_libraries(planted_race PRIVATE Threads::Threads strict)
if(NOT UNDERSTUDY_RACES)
  return() # the two above still give clang-tidy its flags
endif()

add_custom_target(races)

function(watch_for_races program)
  target_sources(${program} PRIVATE $<TARGET_OBJECTS:races_runtime>)
  add_dependencies(races ${program})
endfunction()

function(race_unit name)
  string(REPLACE "/" "_" program ${name}_test)
  watch_for_races(${program})
  add_test(NAME races/${name} COMMAND ${program})
endfunction()

# Runs those tests of tests/e2e/test_NAME.py whose names hold one of the words, or all if none is given.
function(race_e2e name)
  list(TRANSFORM ARGN PREPEND -k)
  add_test(NAME races/e2e/${name} COMMAND Python3::Interpreter -B test_${name}.py ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/e2e)
  set_tests_properties(races/e2e/${name} PROPERTIES
    ENVIRONMENT UNDERSTUDY=$<TARGET_FILE:understudy> TIMEOUT 300 FAIL_REGULAR_EXPRESSION "Ran 0 tests")
endfunction()

watch_for_races(understudy)
watch_for_races(planted_race)

race_unit(core/base/conveyor)
race_unit(core/base/spares)
race_unit(core/store/queue)

race_e2e(sources same_for_any_number envoys_suffix output_is_stuck gives_a_copy) # --threads on a file; the mirror
race_e2e(threads) # flows ahead of the cases
race_e2e(reload every_thread queued_case) # --threads live; SIGHUP
race_e2e(watch share_the_cases stalled_candidate an_interrupt)
race_e2e(monitor every_stage bad_scrapers test_sink test_copy)
race_e2e(notify are_posted its_own_notices tls_is_verified that_hangs)
race_e2e(jobs keep_their_order an_interrupt failing_start) # and the sandbox launcher
race_e2e(seeds same_at_any_jobs)
race_e2e(live_model a_new_prompt the_cap)
race_e2e(storage each_file_is_whole queues_in_memory sink_answers_on)
race_e2e(nats come_back spooled server_stalls)
race_e2e(workers share_the_cases cannot_finish)
race_e2e(fleet)
