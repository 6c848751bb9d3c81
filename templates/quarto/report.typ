// What the tables need, in any document.
#let rec-grey = rgb("#5f6672")

// Otherwise a long table prints over the foot of the page.
#show figure.where(kind: "quarto-float-tbl"): set block(breakable: true)

// A long name may break after its separators, and a long word anywhere, so that it cannot run off the page.
#let rec-name(name) = {
  let broken = name.replace(regex("\S{18,}"), word => word.text
    .replace(regex("[^_=,]{18,}"), run => run.text.clusters().join(sym.zws))
    .replace(regex("[_=,]"), found => found.text + sym.zws))
  [#text(broken)<rec-name>]
}
#let rec-value(value, note, marked: false, bold: false, underlined: false) = {
  box(if bold { strong(value) } else if underlined { underline(value) } else { value })
  if marked { box(width: 0pt, align(left, box(width: 0.5em, "*"))) }
  if note != "" {
    linebreak()
    box(text(size: 0.8em, fill: rec-grey, note))
  }
}
#let rec-verdict(outcome, words) = box(
  width: 7.4em, inset: (x: 0.4em), outset: (y: 0.22em), radius: 0.2em,
  fill: rgb((pass: "#00694e", fail: "#b3340b", inconclusive: "#ffd666").at(outcome)),
  text(size: 0.9em, weight: "bold", fill: if outcome == "inconclusive" { black } else { white }, (pass: "✓ ", fail: "✗ ", inconclusive: "? ").at(outcome) + words),
)
#let rec-spark(svg) = pad(y: -0.25em, image(bytes(svg), format: "svg", width: 8.5em, alt: "Density"))
#let rec-rule = table.hline(stroke: 0.3pt + luma(200))

#let rec-table(header, names, ..cells) = layout(page => {
  set par(leading: 0.35em)
  set table.cell(breakable: false)
  set text(number-width: "tabular", hyphenate: false)
  let lay-out(size) = text(size: size, table(
    columns: header.len(),
    align: (column, _) => horizon + if column < names { left } else { right },
    inset: (x: 0.5em, y: 0.32em),
    stroke: none,
    table.hline(stroke: 0.7pt),
    table.header(..header.map(name => table.cell(strong(rec-name(name)))), table.hline(stroke: 0.4pt)),
    ..cells,
    table.hline(stroke: 0.7pt),
  ))
  // Shrink a wide table a little before short names have to wrap. Long ones wrap instead.
  let natural = measure({
    show <rec-name>: name => context box(width: calc.min(measure(name).width, 11em.to-absolute()), name)
    lay-out(8.5pt)
  })
  let least = if names == header.len() { 8.5pt } else { 7pt }
  let size = calc.max(least, 8.5pt * calc.min(1, page.width / natural.width))
  block(breakable: natural.height > 7cm, width: 100%, align(center, lay-out(size)))
})
// A row that starts with metadata becomes a subheader, which Typst never leaves alone at the foot of a page.
#let rec-keep-headings(grid) = {
  let (children, ..options) = grid.fields()
  let is-heading(row) = row.first().body.at("children", default: ()).any(part => part.func() == metadata)
  let rows = children.filter(child => child.func() == table.cell).chunks(grid.columns.len())
  if not rows.any(is-heading) { return grid }
  set table.cell(breakable: false)
  table(
    ..options,
    ..children.filter(child => child.func() != table.cell),
    ..rows.map(row => if is-heading(row) { table.header(level: 2, repeat: false, ..row) } else { row }).flatten(),
  )
}
// Typst draws a variable font at its thinnest weight, which is all that conda-forge's CJK font has.
#show regex("[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]+"): it => context text(stroke: 0.025em + text.fill, it)
