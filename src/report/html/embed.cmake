# SPDX-License-Identifier: Apache-2.0
# Makes web/ into strings for document.cpp. The scripts share one scope, in this order.
set(web_scripts dom units state table plot heat_map summary kernels explain flame memory ranks timeline_canvas timeline causal diff history scaling main)

function(quern_append_literal variable file)
  set(path "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/web/${file}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  set(${variable} "${${variable}}R\"web(${text})web\",\n" PARENT_SCOPE)
endfunction()

foreach(part html style scripts)
  set(web_${part}_literals "")
endforeach()
quern_append_literal(web_html_literals page.html)
quern_append_literal(web_style_literals style.css)
foreach(script IN LISTS web_scripts)
  quern_append_literal(web_scripts_literals ${script}.js)
endforeach()
foreach(part html style scripts)
  file(CONFIGURE OUTPUT embedded/${part}.inc CONTENT "@web_${part}_literals@" @ONLY)
endforeach()
target_include_directories(quern_command PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
