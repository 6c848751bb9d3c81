-- Finds the studies in a document, which is one file or a whole book, and has their placeholders filled.
local FOLDER = pandoc.path.directory(debug.getinfo(1, "S").source:sub(2))
local staged = dofile(FOLDER .. "/staged.lua")
local formats = dofile(FOLDER .. "/formats.lua")
local placeholders = dofile(FOLDER .. "/placeholders.lua")

local M = {}

-- In a book that is rendered as one document, Quarto opens each chapter and part with such a marker.
local function book_item(block)
  local encoded = block.t == "RawBlock" and block.text:match("^<!%-%- quarto%-file%-metadata: (%S+) %-%->")
  local item = encoded and pandoc.json.decode(quarto.base64.decode(encoded), false)
  return item and item.bookItemType and item or nil
end

-- The runs of blocks that each come from one file, and whether they make up a whole book.
local function split_by_file(blocks)
  local parts = pandoc.List({ { blocks = pandoc.Blocks({}) } })
  for _, block in ipairs(blocks) do
    local item = book_item(block)
    if item then
      parts:insert({ file = item.bookItemFile and item.bookItemFile:gsub("\\", "/"), blocks = pandoc.Blocks({}) })
    end
    parts[#parts].blocks:insert(block)
  end
  local is_whole_book = #parts > 1
  if not is_whole_book then parts[1].file = staged.document() end
  return parts, is_whole_book
end

-- Ids count across a book, so those of each study after the first end in its file's name.
local function id_suffix(study, book)
  for _, item in ipairs(book and book.render or {}) do
    local chapter = item.file and pandoc.utils.stringify(item.file):gsub("\\", "/")
    if chapter == study then return "" end
    if chapter and staged.is_study(chapter) then
      return "-" .. pandoc.path.split_extension(study):lower():gsub("[^%w]+", "-")
    end
  end
  return ""
end

local function ids_in(blocks)
  local ids = {}
  local function note(element)
    if not element.classes:includes("recreport") then ids[element.identifier] = true end
  end
  blocks:walk({
    Header = note, Div = note, Figure = note, Image = note, Table = note,
    -- Quarto has yet to read the id in a table's caption, or the label of a cell.
    Str = function(word) ids[word.text:match("^{#([%w-]+)") or ""] = true end,
  })
  return ids
end

-- A shortcode runs later, when nothing says which chapter it stood in.
local function name_study_in_shortcodes(blocks, study)
  return blocks:walk({
    Span = function(span)
      if not span.classes:includes("quarto-shortcode__") then return nil end
      local name = span.content[1]
      if not (name and name.attributes and name.attributes["data-value"] == "result") then return nil end
      span.content:insert(pandoc.Span({}, pandoc.Attr("", { "quarto-shortcode__-param" }, {
        ["data-is-shortcode"] = "1", ["data-raw"] = "", ["data-key"] = "chapter", ["data-value"] = study,
      })))
      return span
    end,
  })
end

-- Fills a document. With `has_look`, it also takes recreport's fonts, colours and page layout.
function M.fill(doc, has_look)
  -- A project may list the filter both by name and by path.
  if doc.meta["recreport-filled"] then return nil end
  local parts, is_whole_book = split_by_file(doc.blocks)
  local blocks, studies, fonts, taken = pandoc.Blocks({}), pandoc.List(), "", nil
  for _, part in ipairs(parts) do
    local is_study = part.file and (staged.is_study(part.file) or (doc.meta.recreport and not is_whole_book))
    if part.file and is_whole_book then part.blocks = name_study_in_shortcodes(part.blocks, part.file) end
    if is_study or (part.file and placeholders.any_in(part.blocks)) then
      if quarto.version < { 1, 9 } then staged.stop("Quarto " .. tostring(quarto.version) .. " is too old. Install Quarto 1.9.") end
      local pages = staged.pages(part.file)
      local written = staged.json(pages, formats.name)
      taken = taken or ids_in(doc.blocks)
      part.blocks = placeholders.fill(part.blocks, {
        pages = pages, written = written, taken = taken, id_suffix = id_suffix(part.file, doc.meta.book),
        is_chapter = is_whole_book or doc.meta.book ~= nil, is_whole_book = is_whole_book, has_look = has_look,
      })
      fonts = fonts .. written.fonts
      studies:insert(part.file)
    end
    blocks:extend(part.blocks)
  end
  if #studies == 0 then return nil end
  doc.blocks, doc.meta["recreport-filled"] = blocks, true
  formats.add_style(fonts, has_look)
  formats.copy_citation_files(doc.meta)
  for _, study in ipairs(studies) do staged.report_filled(study, formats.name, is_whole_book) end
  return doc
end

return M
