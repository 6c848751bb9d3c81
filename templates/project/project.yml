project:
  type: default
  output-dir: _output
  render:
    - reports/*.qmd

filters:
  - recreport
