# hrx_add_check(NAME SOURCES file... [TARGET target] [DEVICE device] [CASES name...]
#               [DEFINES NAME=TEXT...] [CONFIG KEY=VALUE...] [OPTIONS flag...])
#
# Registers the check.case records of the linked sources as the CTest test NAME.
function(hrx_add_check name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET;DEVICE" "SOURCES;CASES;DEFINES;CONFIG;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_SOURCES)
    message(FATAL_ERROR "expected hrx_add_check(${name} SOURCES file... [KEYWORD value...])")
  endif()

  # A quoted list arrives as one value. Only a binding can hold a semicolon of its own.
  foreach(keyword SOURCES CASES)
    string(REPLACE "\\;" ";" arg_${keyword} "${arg_${keyword}}")
  endforeach()

  # A list operation would split a value at its semicolons, so each is appended as text.
  set(keywords TARGET DEVICE CASES DEFINES CONFIG)
  set(flags --target --device --case --define --config)
  set(arguments "")
  foreach(source IN LISTS arg_SOURCES)
    if(NOT source STREQUAL "")
      cmake_path(ABSOLUTE_PATH source)
      string(APPEND arguments ";${source}")
    endif()
  endforeach()
  string(APPEND arguments ";${arg_OPTIONS}")
  foreach(keyword flag IN ZIP_LISTS keywords flags)
    foreach(value IN LISTS arg_${keyword})
      string(REPLACE ";" "\\;" value "${value}")
      if(NOT value STREQUAL "")
        string(APPEND arguments ";${flag}=${value}")
      endif()
    endforeach()
  endforeach()

  add_test(NAME ${name} COMMAND hrx::hrx-check ${arguments})
  set_tests_properties(${name} PROPERTIES
    SKIP_REGULAR_EXPRESSION "\nhrx-check: error: no case ran: every one was skipped\n")
endfunction()
