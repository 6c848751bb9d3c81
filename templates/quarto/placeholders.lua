-- Fills one study's `::: {.recreport}` placeholders with the sections, tables and figures that were written for it.
local FOLDER = pandoc.path.directory(debug.getinfo(1, "S").source:sub(2))
local staged = dofile(FOLDER .. "/staged.lua")
local formats = dofile(FOLDER .. "/formats.lua")

local M = {}

local PREFIXES = { table = "tbl-", figure = "fig-" }
local KINDS = { ["tbl-"] = "table", ["fig-"] = "figure" }

local function is_placeholder(div)
  return div.classes:includes("recreport")
end

function M.any_in(blocks)
  local has_one = false
  blocks:walk({ Div = function(div) has_one = has_one or is_placeholder(div) end })
  return has_one
end

-- The id of the table or figure that a placeholder asks for, if it asks for one.
local function wanted_display(div)
  for kind, prefix in pairs(PREFIXES) do
    if div.attributes[kind] then return prefix .. div.attributes[kind]:gsub("^" .. prefix:sub(1, 3) .. "%-", "") end
  end
  return KINDS[div.identifier:sub(1, 4)] and div.identifier or nil
end

local function check_placeholder(div, display, displays)
  local choices = 0
  for name in pairs(div.attributes) do
    if name == "section" or PREFIXES[name] then
      choices = choices + 1
    elseif not (display and name:match("^%a%a%a%-")) then
      staged.stop("A placeholder has no option '" .. name .. "'. It takes section, table or figure.")
    end
  end
  if choices > 1 or (display and div.attributes.section) then staged.stop("A placeholder takes one section, table or figure.") end
  if not display then return end
  local prefix = display:sub(1, 4)
  if not displays[display] then
    local names = pandoc.List()
    for id in pairs(displays) do
      if id:sub(1, 4) == prefix then names:insert(id:sub(5)) end
    end
    names:sort()
    staged.stop(("This study has no %s '%s'. It has: %s."):format(KINDS[prefix], display:sub(5), table.concat(names, ", ")))
  end
  if div.identifier ~= "" and div.identifier:sub(1, 4) ~= prefix then
    staged.stop(("The id of a %s must begin with '%s', and '%s' does not."):format(KINDS[prefix], prefix, div.identifier))
  end
end

-- What the author has placed by name, and the level of their top headings.
local function survey(blocks, displays)
  local sections, placed, top = {}, {}, 2
  blocks:walk({
    Header = function(header) top = math.min(top, header.level) end,
    Div = function(div)
      if not is_placeholder(div) then return nil end
      local display = wanted_display(div)
      check_placeholder(div, display, displays)
      if display and placed[display] then staged.stop(display .. " is placed twice. Refer to it with @" .. display .. ".") end
      if display then placed[display] = div.identifier end
      if div.attributes.section then sections[div.attributes.section] = true end
    end,
  })
  return sections, placed, top
end

local function cross_reference(id)
  return pandoc.Cite("@" .. id, { pandoc.Citation(id, "NormalCitation") })
end

-- `study` has the folder of `pages`, what was `written` there for this format, the ids that the author has `taken`,
-- an `id_suffix`, and the flags `is_chapter`, `is_whole_book` and `has_look`. Returns the filled blocks.
function M.fill(blocks, study)
  local written = study.written
  local named_sections, placed, top = survey(blocks, written.displays)
  if study.is_chapter then top = 2 end
  local authors_ids = {}
  for _, id in pairs(placed) do authors_ids[id] = true end
  -- For each id of ours that is in the document: true if Quarto numbers it, or else the words of a link to it.
  local targets = {}

  local function id_in_document(id)
    if (placed[id] or "") ~= "" then return placed[id] end
    local is_taken = study.taken[id .. study.id_suffix] or authors_ids[id .. study.id_suffix]
    return id .. study.id_suffix .. (is_taken and "-report" or "")
  end

  local function read(markdown)
    return formats.read(markdown, study):walk({
      RawBlock = function(raw)
        if raw.format ~= "latex" then return nil end
        raw.text = raw.text:gsub("\\ref{(tbl%-[%w-]+)}", function(id) return "\\ref{" .. id_in_document(id) .. "}" end)
        return raw
      end,
    })
  end

  local function display(id, div)
    local parts = read(written.displays[id].markdown)
    local float = parts[1]
    float.identifier, targets[id] = id_in_document(id), true
    for name, value in pairs(div.attributes) do
      if not PREFIXES[name] then float.attributes[name] = value end
    end
    if #div.content > 0 then
      local caption = pandoc.utils.blocks_to_inlines(div.content)
      float.content[#float.content] = pandoc.Para(caption .. pandoc.Inlines(written.displays[id].cut))
    end
    return parts
  end

  local appendices, shared_title, shared_parts = 0, "", 0

  -- Letters an appendix, or numbers a part of the one that it shares with the sections before it.
  local function head_appendix(section, parts)
    local title, opens = parts[1], section.part_of == "" or section.part_of ~= shared_title
    if opens then appendices, shared_parts = appendices + 1, 0 end
    local letter = string.char(64 + appendices)
    local name = "Appendix\u{a0}" .. letter
    if section.part_of == "" then
      targets[title.identifier] = name
      title.content = pandoc.Inlines(name .. ": ") .. title.content
    else
      shared_parts = shared_parts + 1
      targets[title.identifier] = name .. "." .. shared_parts
      title.level, title.content = 3, pandoc.Inlines(letter .. "." .. shared_parts .. " ") .. title.content
      if opens then parts:insert(1, pandoc.Header(2, name .. ": " .. section.part_of, { id = "appendix-" .. letter })) end
    end
    if formats.name == "typst" and opens and appendices == 1 and study.has_look and not study.is_chapter then
      parts:insert(1, pandoc.RawBlock("typst", "#pagebreak(weak: true)\n#set text(size: 0.9em)"))
    end
  end

  local function section_blocks(section)
    local parts = read(section.markdown)
    -- Another's document may not number its sections.
    targets[parts[1].identifier] = study.has_look or parts[1].content:clone()
    if section.appendix then head_appendix(section, parts) end
    shared_title = section.part_of
    return parts:walk({
      Header = function(header)
        if section.appendix or header.level > 2 then header.classes:insert("unnumbered") end
        header.level = header.level + top - 2
        if header.identifier ~= "" then header.identifier = id_in_document(header.identifier) end
        return header
      end,
      Div = function(div)
        local id = div.identifier
        if placed[div.attributes.continues or ""] then return {} end
        if not KINDS[id:sub(1, 4)] then return nil end
        if placed[id] then return pandoc.Para({ pandoc.Str("See "), cross_reference(id_in_document(id)), pandoc.Str(".") }) end
        div.identifier, targets[id] = id_in_document(id), true
        return div
      end,
    })
  end

  local function fill(div)
    if not is_placeholder(div) then return nil end
    if wanted_display(div) then return display(wanted_display(div), div) end
    local wanted, parts, names = div.attributes.section, pandoc.Blocks({}), {}
    for _, section in ipairs(written.sections) do
      table.insert(names, section.name)
      if section.name == wanted or not (wanted or named_sections[section.name]) then parts:extend(section_blocks(section)) end
    end
    if wanted and #parts == 0 and wanted ~= "details" then
      staged.stop("This study has no section '" .. wanted .. "'. It has: " .. table.concat(names, ", ") .. ".")
    end
    return parts
  end

  if not M.any_in(blocks) then blocks:insert(pandoc.Div({}, { class = "recreport" })) end
  return blocks:walk({ Div = fill }):walk({
    -- In the author's text, an id of ours means this study's, whatever it is called in the document.
    Cite = function(cite)
      for _, citation in ipairs(cite.citations) do
        local id = citation.id
        local is_authors = authors_ids[id] or (study.taken[id] and not placed[id])
        if targets[id] and not is_authors then citation.id = id_in_document(id) end
      end
      return cite
    end,
    -- A reference of ours becomes a link when its target was placed, so that no choice of sections breaks one.
    Span = function(span)
      if not span.classes:includes("recreport-reference") then return nil end
      local id = span.attributes.to
      if targets[id] == true then return cross_reference(id_in_document(id)) end
      return targets[id] and pandoc.Link(targets[id], "#" .. id_in_document(id)) or pandoc.Inlines("the supplement")
    end,
  })
end

return M
