# These files only hand over to the installed recreport, so they need no update when it is upgraded.
title: recreport
author: The recreport authors
version: 1.0.0
quarto-required: ">=1.9.0"
contributes:
  filters:
    - at: pre-ast
      path: recreport.lua
  shortcodes:
    - result.lua
  metadata:
    project:
      pre-render: [recreport pre-render]
      post-render: [recreport post-render]
