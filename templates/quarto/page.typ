// recreport's look, for a document that has none of its own.
#let rec-ink = rgb("#1d3557")

#show heading: set text(fill: rec-ink)
#show heading.where(level: 1): set block(above: 1.6em, below: 0.8em)
#show link: set text(fill: rec-ink)
#show ref: set text(fill: rec-ink)
#show figure: set block(above: 1.2em, below: 1.2em)
#set list(spacing: 0.85em)
// Long names would stretch justified lines, or push them into the margin.
#set par(justify: false)
// The notices on page one.
#show quote.where(block: true): set block(above: 1em, below: 1em)
#show quote.where(block: true): it => block(
  width: 100%, inset: (x: 0.9em, y: 0.7em), fill: rgb("#fdf8ee"), stroke: (left: 2pt + rgb("#e69f00")), it.body,
)
#show figure.caption: caption => block(sticky: caption.position == top, width: 100%, align(left, text(size: 8.5pt)[
  *#caption.supplement #context caption.counter.display(caption.numbering).* #caption.body
]))

// A generated name may break after its separators, so that it cannot leave a line half empty.
#show regex("\S{30,}"): word => word.text.replace(regex("[_=,]"), found => found.text + sym.zws)
