# The pre-render step puts this filter and shortcode in place, so they match the installed recreport.
filters:
  - at: pre-ast
    path: .recreport/quarto/recreport.lua
shortcodes:
  - .recreport/quarto/result.lua

number-sections: true
# Word's page and styles. Under `format`, it would make every render write Word too.
reference-doc: .recreport/quarto/reference.docx
format:
  html:
    # One file that loads nothing from the network.
    embed-resources: true
    html-math-method: mathml
    theme: none
    anchor-sections: false
    code-copy: false
    citations-hover: false
    crossrefs-hover: false
    footnotes-hover: false
    toc: true
    toc-depth: 2
    toc-title: Contents
  typst:
    papersize: a4
    margin: {x: 2cm, y: 2cm}
    fontsize: 10pt
