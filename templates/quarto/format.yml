# recreport's fonts, colours and page layout. Without it, a document keeps Quarto's or its template's.
recreport-look: true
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
