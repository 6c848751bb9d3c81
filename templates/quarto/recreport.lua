-- Fills each `::: {.recreport}` placeholder with the sections that the pre-render step wrote.
local staged = dofile(quarto.utils.resolve_path("staged.lua"))

local MARKDOWN = "markdown-auto_identifiers-table_attributes-citations-raw_tex-raw_html-implicit_figures"

local function output_format()
  if quarto.doc.is_format("html") then return "html" end
  return quarto.doc.is_format("typst") and "typst" or "docx"
end

local function add_style(format, fonts)
  local function asset(name) return staged.read(quarto.utils.resolve_path(name)) end
  if format == "html" then
    quarto.doc.include_text("in-header", "<style>" .. fonts .. asset("page.css") .. asset("report.css") .. "</style>")
    quarto.doc.include_text("after-body", "<script>" .. asset("report.js") .. "</script>")
  elseif format == "typst" then
    -- Without the time of day, the same study gives the same bytes.
    quarto.doc.include_text("in-header", "#set document(date: none)")
    -- Only a rule that precedes Quarto's template reaches the padding around the title.
    quarto.doc.include_text("in-header", "#show block.where(inset: 2em): it => pad(x: 2em, bottom: 0.8em, it.body)")
    quarto.doc.include_text("before-body", asset("report.typ"))
  end
end

-- What the author has placed by name, and the level of their top headings.
local function survey(doc)
  local named, has_placeholder, top = {}, false, 2
  doc.blocks:walk({
    Header = function(header) top = math.min(top, header.level) end,
    Div = function(div)
      if div.classes:includes("recreport") then
        has_placeholder = true
        if div.attributes.section then named[div.attributes.section] = true end
      end
    end,
  })
  return named, has_placeholder, top
end

-- A reference becomes a link when its target was placed, so that no choice of sections breaks one.
local function resolve_references(blocks, targets)
  return blocks:walk({
    Span = function(span)
      if not span.classes:includes("recreport-reference") then return nil end
      local id = span.attributes.to
      if targets[id] == true then return pandoc.Cite("@" .. id, { pandoc.Citation(id, "NormalCitation") }) end
      return targets[id] and pandoc.Link(targets[id], "#" .. id) or pandoc.Inlines("the supplement")
    end,
  })
end

-- Pandoc leaves some of Typst's markup unescaped: lists, headings and terms at a line's start, dashes and dots anywhere.
local function literal(text)
  local is_markup = text:find("[/+=-]") or text:find("^%s*%d+%.") or text:find("...", 1, true)
  if not is_markup or output_format() ~= "typst" then return pandoc.Str(text) end
  return pandoc.RawInline("typst", '#"' .. text:gsub('[\\"]', "\\%0") .. '";')
end

-- Quarto's many passes each visit every word, so a run of words becomes one element.
local function join_words(inlines)
  local joined, words = pandoc.Inlines({}), {}
  local function flush()
    if #words > 0 then joined:insert(literal(table.concat(words))) end
    words = {}
  end
  for _, inline in ipairs(inlines) do
    local kind = inline.t
    if kind == "Str" or kind == "Space" or kind == "SoftBreak" then
      words[#words + 1] = kind == "Str" and inline.text or " "
    else
      flush()
      joined:insert(inline)
    end
  end
  flush()
  return joined
end

-- Pandoc gives Word no bitmap of an SVG whose path climbs a folder, and many readers then show nothing.
local function embed(image)
  if not image.src:find("%.recreport/pages/.*%.svg$") then return nil end
  local name = "recreport/" .. pandoc.path.filename(image.src)
  pandoc.mediabag.insert(name, "image/svg+xml", staged.read(image.src))
  image.src = name
  return image
end

-- Pandoc escapes a file's name for Typst as if it were prose, and Typst reads nothing outside the project.
-- Word's properties would publish its path. A copy in the project, under a plain name, has none of these troubles.
local function plain_copy(value)
  local path = pandoc.utils.stringify(value)
  local content = staged.read(pandoc.path.join({ pandoc.path.directory(quarto.doc.input_file), path }))
  if not content then return value end
  local _, extension = pandoc.path.split_extension(path)
  local name = ".recreport/quarto/cited" .. pandoc.utils.sha1(content) .. extension
  local copy = assert(io.open(pandoc.path.join({ quarto.project.directory, name }), "wb"))
  assert(copy:write(content))
  assert(copy:close())
  return pandoc.path.join({ quarto.project.offset, name })
end

local function copy_citation_files(meta)
  for _, key in ipairs({ "bibliography", "csl" }) do
    local value = meta[key]
    if value then meta[key] = pandoc.utils.type(value) == "List" and value:map(plain_copy) or plain_copy(value) end
  end
end

function Pandoc(doc)
  if not doc.meta.recreport or doc.meta["recreport-filled"] then return nil end
  doc.meta["recreport-filled"] = true
  local format, pages = output_format(), staged.pages()
  local written = staged.json(pages, format)
  local named, has_placeholder, top = survey(doc)
  local targets, appendices = {}, 0

  local part_of, parts = "", 0

  -- Letters an appendix, or numbers a part of the one that it shares with the sections before it.
  local function head_appendix(section, blocks)
    local title, opens = blocks[1], section.part_of == "" or section.part_of ~= part_of
    if opens then appendices, parts = appendices + 1, 0 end
    local letter = string.char(64 + appendices)
    local name = "Appendix\u{a0}" .. letter
    if section.part_of == "" then
      targets[title.identifier] = name
      title.content = pandoc.Inlines(name .. ": ") .. title.content
    else
      parts = parts + 1
      targets[title.identifier] = name .. "." .. parts
      title.level, title.content = 3, pandoc.Inlines(letter .. "." .. parts .. " ") .. title.content
      if opens then blocks:insert(1, pandoc.Header(2, name .. ": " .. section.part_of, { id = "appendix-" .. letter })) end
    end
    if format == "typst" and opens and appendices == 1 then
      blocks:insert(1, pandoc.RawBlock("typst", "#pagebreak(weak: true)\n#set text(size: 0.9em)"))
    end
  end

  local function read(section)
    local markdown = section.markdown:gsub("\1", function() return pages .. "/files" end)
    local blocks = pandoc.read(markdown, MARKDOWN).blocks
    for id in markdown:gmatch("::: {#(%a%a%a%-[%w-]+)}") do targets[id] = true end
    targets[blocks[1].identifier] = true
    if section.appendix then head_appendix(section, blocks) end
    part_of = section.part_of
    return blocks:walk({
      Inlines = join_words,
      Image = format == "docx" and embed or nil,
      Header = function(header)
        if section.appendix or header.level > 2 then header.classes:insert("unnumbered") end
        header.level = header.level + top - 2
        return header
      end,
    })
  end

  local function fill(div)
    if not div.classes:includes("recreport") then return nil end
    local wanted, blocks, names = div.attributes.section, pandoc.Blocks({}), {}
    for _, section in ipairs(written.sections) do
      table.insert(names, section.name)
      if section.name == wanted or not (wanted or named[section.name]) then blocks:extend(read(section)) end
    end
    if wanted and #blocks == 0 and wanted ~= "details" then
      staged.stop("This study has no section '" .. wanted .. "'. It has: " .. table.concat(names, ", ") .. ".")
    end
    return blocks
  end

  if not has_placeholder then doc.blocks:insert(pandoc.Div({}, { class = "recreport" })) end
  doc.blocks = resolve_references(doc.blocks:walk({ Div = fill }), targets)
  add_style(format, written.fonts)
  if format ~= "html" then copy_citation_files(doc.meta) end
  staged.publish(format)
  return doc
end
