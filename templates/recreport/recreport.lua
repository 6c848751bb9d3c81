-- Fills each `::: {.recreport}` placeholder.
local installed = dofile(quarto.utils.resolve_path("installed.lua"))

function Pandoc(doc)
  local filling = installed.load("filling.lua")
  if filling then return filling.fill(doc, doc.meta["recreport-look"] == true) end
  if doc.meta.recreport then installed.stop(installed.NO_RESULTS) end
  doc.blocks:walk({
    Div = function(div)
      if div.classes:includes("recreport") then installed.stop(installed.NO_RESULTS) end
    end,
  })
end
