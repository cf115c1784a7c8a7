# cmake -DPACKAGE=FOLDER -DOUTPUT=FILE -P bundle.cmake writes the package as one Python file: its
# __init__.py, with the text of each other file in the table _BUNDLED.

file(GLOB parts ${PACKAGE}/*.py)
list(FILTER parts EXCLUDE REGEX "__init__")
set(table "")
foreach(part IN LISTS parts)
  file(READ ${part} text)
  if(text MATCHES "'''")
    message(FATAL_ERROR "${part} has three single quotes in a row, which would end its text")
  endif()
  cmake_path(GET part STEM name)
  string(APPEND table "\"${name}\": r'''${text}''',\n")
endforeach()
file(READ ${PACKAGE}/__init__.py text)
string(REPLACE "_BUNDLED: dict[str, str] = {}" "_BUNDLED: dict[str, str] = {\n${table}}" text "${text}")
file(WRITE ${OUTPUT} "${text}")
