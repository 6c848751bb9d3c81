# A bare `quarto render` builds the default study. Each _quarto-NAME.yml adds a study: `--profile NAME`.
project:
  type: default
  output-dir: _output
  render:
    - reports/default.qmd
  pre-render: recreport pre-render
  post-render: recreport post-render

# The pre-render step puts these in place. Other projects get the hooks and both files from the extension.
filters:
  - at: pre-ast
    path: .recreport/quarto/recreport.lua
shortcodes:
  - .recreport/quarto/result.lua

metadata-files:
  - templates/quarto/format.yml
