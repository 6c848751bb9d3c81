-- {{< result MEASURE STATISTIC [SYSTEM] versus= group= scenario= show= >}} quotes a row of results.csv.
local FOLDER = pandoc.path.directory(debug.getinfo(1, "S").source:sub(2))
local staged = dofile(FOLDER .. "/staged.lua")
local formats = dofile(FOLDER .. "/formats.lua")

local KEYS = { "measure", "statistic", "system", "versus", "group", "scenario" }
-- The versus comes last, so that only those of the chosen data set are offered.
local SEARCH_ORDER = { 1, 2, 3, 5, 6, 4 }
-- The data pick the versus of these statistics, so the author need not name it.
local AGAINST_STRONGEST = pandoc.List({ "improvement", "strongest-difference" })
local LATEX_SYMBOLS = { ["−"] = "\\ensuremath{-}", ["∞"] = "\\ensuremath{\\infty}" }
local quotes_by_study = {}

-- Narrows the rows key by key, so that a failure names the key at fault. Letter case counts only to break a tie.
local function search(quotes, key)
  local rows = pandoc.List()
  for joined, forms in pairs(quotes) do
    local row = { forms = forms }
    for part in (joined .. "\t"):gmatch("(.-)\t") do table.insert(row, part) end
    rows:insert(row)
  end
  for _, place in ipairs(SEARCH_ORDER) do
    local typed = key[place]
    if KEYS[place] == "versus" and typed == "" and AGAINST_STRONGEST:includes(rows[1][2]) then break end
    local kept = rows:filter(function(row) return row[place] == typed end)
    if #kept == 0 then kept = rows:filter(function(row) return row[place]:lower() == typed:lower() end) end
    if #kept == 0 then
      local choices = pandoc.List()
      for _, row in ipairs(rows) do
        if row[place] ~= "" and not choices:includes(row[place]) then choices:insert(row[place]) end
      end
      choices:sort()
      if #choices == 0 then return nil, "Leave out the " .. KEYS[place] .. "." end
      local listed = table.concat(choices, ", ", 1, math.min(#choices, 30)) .. (#choices > 30 and ", …" or ".")
      return nil, "Choose the " .. KEYS[place] .. " from: " .. listed
    end
    rows = kept
  end
  return rows[1].forms
end

local function result(args, kwargs)
  local given, key, described = {}, {}, {}
  for name, value in pairs(kwargs) do
    if name ~= "show" and name ~= "chapter" and not pandoc.List(KEYS):includes(name) then
      staged.stop("The result shortcode has no option '" .. name .. "'.")
    end
    given[name] = pandoc.utils.stringify(value)
  end
  -- In a book that is rendered as one document, the filter has named the chapter.
  local study = given.chapter or staged.document()
  quotes_by_study[study] = quotes_by_study[study] or staged.json(staged.pages(study), "quotes")
  local quotes = quotes_by_study[study]
  for place, name in ipairs(KEYS) do
    key[place] = given[name] or pandoc.utils.stringify(args[place] or "")
    if key[place] ~= "" then table.insert(described, name .. " '" .. key[place] .. "'") end
  end
  local forms, advice = quotes[table.concat(key, "\t")], nil
  if not forms then forms, advice = search(quotes, key) end
  described = table.concat(described, ", ")
  if not forms then staged.stop("No row of results.csv has " .. described .. " and no other key. " .. advice) end
  local form = given.show or "value"
  local text = forms[form] or staged.stop("The result with " .. described .. " has no '" .. form .. "'.")
  return formats.name == "latex" and pandoc.Inlines(formats.literal(text, LATEX_SYMBOLS)) or pandoc.Str(text)
end

return { result = result }
