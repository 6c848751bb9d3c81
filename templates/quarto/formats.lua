-- What each output format needs of the Markdown that recreport wrote, and of the document around it.
local FOLDER = pandoc.path.directory(debug.getinfo(1, "S").source:sub(2))
local staged = dofile(FOLDER .. "/staged.lua")

local M = {}

local MARKDOWN = "markdown-auto_identifiers-table_attributes-citations-raw_tex-raw_html-implicit_figures"
local PICTURES = "recreport_files"
local MEDIA_TYPES = { [".svg"] = "image/svg+xml", [".png"] = "image/png", [".jpg"] = "image/jpeg" }

-- Which of the written formats suits the output. Plain Markdown serves any that has none of its own.
M.name = pandoc.List({ "html", "typst", "latex", "docx" }):find_if(quarto.doc.is_format) or "markdown"

-- Adds what the tables need. Only with `has_look` does the rest of the document change too.
function M.add_style(fonts, has_look)
  local include = quarto.doc.include_text
  if M.name == "html" then
    local page = has_look and not quarto.doc.has_bootstrap() and staged.asset("page.css") or ""
    include("in-header", "<style>" .. fonts .. page .. staged.asset("report.css") .. "</style>")
    include("after-body", "<script>" .. staged.asset("report.js") .. "</script>")
  elseif M.name == "typst" then
    if has_look then
      -- Without the time of day, the same study gives the same bytes.
      include("in-header", "#set document(date: none)")
      -- Only a rule that precedes Quarto's template reaches the padding around the title.
      include("in-header", "#show block.where(inset: 2em): it => pad(x: 2em, bottom: 0.8em, it.body)")
    end
    include("before-body", (has_look and staged.asset("page.typ") or "") .. staged.asset("report.typ"))
  elseif M.name == "latex" then
    -- The commands are written out, so that the .tex file needs no package of ours. \result is left to the author.
    local commands = staged.asset("recreport.sty"):match("\\RequirePackage.-\n%% After \\input{numbers}")
    include("in-header", table.concat({
      "\\makeatletter", (commands:gsub("%%[^\n]*$", "")), "\\makeatother", "\\extrafloats{200}",
      -- A wide table already spans the page, so shrinking is all that is left.
      "\\renewcommand\\rectoowide[1]{\\resizebox{\\linewidth}{!}{#1}}",
    }, "\n"))
  end
end

-- Text that prints as it stands. `symbols` gives the LaTeX for each character that pdflatex would stop at.
function M.literal(text, symbols)
  if M.name == "typst" then
    -- Pandoc leaves some of Typst's markup unescaped: lists, headings and terms at a line's start, dashes and dots anywhere.
    if text:find("[/+=-]") or text:find("^%s*%d+%.") or text:find("...", 1, true) then
      return { pandoc.RawInline("typst", '#"' .. text:gsub('[\\"]', "\\%0") .. '";') }
    end
  elseif M.name == "latex" then
    local inlines, start = pandoc.List(), 1
    for at, character, after in text:gmatch("()([\xC2-\xF4][\x80-\xBF]*)()") do
      if symbols[character] then
        inlines:extend({ pandoc.Str(text:sub(start, at - 1)), pandoc.RawInline("latex", symbols[character]) })
        start = after
      end
    end
    return inlines .. { pandoc.Str(text:sub(start)) }
  end
  return { pandoc.Str(text) }
end

-- Quarto's many passes each visit every word, so a run of words becomes one element.
local function join_words(inlines, symbols)
  local joined, words = pandoc.Inlines({}), {}
  local function flush()
    if #words > 0 then joined:extend(M.literal(table.concat(words), symbols)) end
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

-- The pages' own folder is hidden and never published, so each picture is copied to where Quarto takes it along.
local function place_picture(image, files, study)
  if image.src:sub(1, #files) ~= files then return nil end
  local content = staged.read(image.src)
  local stem, suffix = pandoc.path.split_extension(pandoc.path.filename(image.src))
  -- Two studies may have figures of the same name.
  local name = stem .. "-" .. pandoc.utils.sha1(content):sub(1, 8) .. suffix
  if M.name == "html" and study.has_look then
    -- A project embeds a page's files only after its PDF is made, which clears the media bag.
    image.src = "data:" .. MEDIA_TYPES[suffix] .. ";base64," .. quarto.base64.encode(content)
    return image
  elseif M.name == "docx" then
    pandoc.mediabag.insert(name, MEDIA_TYPES[suffix], content)
  else
    -- Not the media bag, which the document's next format may clear, and which a manuscript's LaTeX bundle lacks.
    pandoc.system.make_directory(PICTURES, true)
    name = PICTURES .. "/" .. name
    if not staged.read(name) then staged.write(name, content) end
  end
  -- In a whole book, Quarto would look for any other path in the chapter's folder.
  image.src = (study.is_whole_book and "/" or "") .. name
  return image
end

-- Pandoc would write a longtable, which stops a two-column document. Rows of boxes break across columns as well.
local function as_latex_rows(grid)
  local function latex(code) return pandoc.RawInline("latex", code) end
  local rule = pandoc.RawBlock("latex", "\\smallskip\\hrule\\smallskip")
  local blocks = pandoc.Blocks({ pandoc.RawBlock("latex", "\\begingroup\\footnotesize\\parskip=2pt"), rule })
  local function add(rows)
    for _, row in ipairs(rows) do
      local line = pandoc.Inlines({ latex("\\noindent") })
      for column, cell in ipairs(row.cells) do
        local alignment, share = table.unpack(grid.colspecs[column])
        local flush = alignment == "AlignRight" and "raggedleft" or "raggedright"
        local width = (share or 1 / #grid.colspecs) * cell.col_span - 0.012
        line:insert(latex(("\\parbox[t]{%.3f\\linewidth}{\\%s\\strut{}"):format(width, flush)))
        line:extend(pandoc.utils.blocks_to_inlines(cell.contents))
        line:insert(latex("}\\hspace{.01\\linewidth}"))
      end
      blocks:insert(pandoc.Para(line))
    end
    blocks:insert(rule)
  end
  add(grid.head.rows)
  for _, body in ipairs(grid.bodies) do add(body.body) end
  blocks:insert(pandoc.RawBlock("latex", "\\endgroup"))
  return blocks
end

local FOR_LATEX = {
  -- A notebook's tables come as HTML.
  { RawBlock = function(raw) return raw.format == "html" and pandoc.read(raw.text, "html").blocks or nil end },
  -- Highlighting needs the soul package, which takes only plain text.
  { Table = as_latex_rows, Span = function(span) return span.classes:includes("mark") and pandoc.Strong(span.content) or nil end },
}

-- The blocks for Markdown that was written for a study, which is as `placeholders.fill` takes it.
function M.read(markdown, study)
  local files, symbols = study.pages .. "/files", study.written.symbols
  local blocks = pandoc.read(markdown:gsub("\1", function() return files end), MARKDOWN).blocks
  for _, filter in ipairs(M.name == "latex" and FOR_LATEX or {}) do blocks = blocks:walk(filter) end
  return blocks:walk({
    -- A Markdown writer needs the spaces, to know where a line may break and what must be escaped.
    Inlines = M.name ~= "markdown" and function(inlines) return join_words(inlines, symbols) end or nil,
    Image = function(image) return place_picture(image, files, study) end,
  })
end

-- Pandoc escapes a file's name for Typst as if it were prose, and Typst reads nothing outside the project.
-- Word's properties would publish its path. A copy in the project, under a plain name, has none of these troubles.
local function plain_copy(value)
  local path = pandoc.utils.stringify(value)
  local content = staged.read(pandoc.path.join({ pandoc.path.directory(quarto.doc.input_file), path }))
  if not content then return value end
  local _, extension = pandoc.path.split_extension(path)
  local name = ".recreport/quarto/cited" .. pandoc.utils.sha1(content) .. extension
  staged.write(staged.in_project(name), content)
  return quarto.project.offset:gsub("\\", "/") .. "/" .. name
end

function M.copy_citation_files(meta)
  if M.name ~= "typst" and M.name ~= "docx" then return end
  for _, key in ipairs({ "bibliography", "csl" }) do
    local value = meta[key]
    if value then meta[key] = pandoc.utils.type(value) == "List" and value:map(plain_copy) or plain_copy(value) end
  end
end

return M
