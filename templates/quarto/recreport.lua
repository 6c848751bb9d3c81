-- The filter of a project that names it by its path, and so has no extension. Such a project has recreport's look.
local filling = dofile(quarto.utils.resolve_path("filling.lua"))

function Pandoc(doc)
  return filling.fill(doc, true)
end
