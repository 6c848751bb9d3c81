-- Finds what the pre-render step left for a study, and refuses it when it is missing or stale.
-- A study is named by its path within the project.
local M = {}

local FOLDER = pandoc.path.directory(debug.getinfo(1, "S").source:sub(2))

function M.stop(message)
  io.stderr:write("recreport: " .. message .. "\n")
  os.exit(1)
end

function M.read(path)
  local file = io.open(path, "rb")
  if not file then return nil end
  local content = file:read("a")
  file:close()
  return content
end

function M.write(path, content, mode)
  local file = assert(io.open(path, mode or "wb"))
  assert(file:write(content))
  assert(file:close())
end

-- The text of a file beside this one.
function M.asset(name)
  return M.read(pandoc.path.join({ FOLDER, name }))
end

function M.in_project(path)
  return pandoc.path.join({ quarto.project.directory or ".", path })
end

-- The document that Quarto is rendering.
function M.document()
  return (pandoc.path.make_relative(quarto.doc.input_file, quarto.project.directory or "."):gsub("\\", "/"))
end

local function stamp_file(study)
  return M.in_project(".recreport/staged/" .. study .. ".json")
end

-- Whether a document's front matter has recreport's settings.
function M.is_study(document)
  local front_matter = (M.read(M.in_project(document)) or ""):match("^[^\n-]*%-%-%-(.-)\n%-%-%-") or ""
  return front_matter:find("\nrecreport:") ~= nil or M.read(stamp_file(document)) ~= nil
end

local function is_unchanged(path, recorded)
  local exists, modified = pcall(pandoc.system.times, path)
  return exists and modified:sub(1, #recorded) == recorded
end

local function fresh_stamp(study)
  local name, stamp = pandoc.path.filename(study), M.read(stamp_file(study))
  local advice = " Render it in a project or under a profile that lists it, or run: recreport report " .. name
  if not stamp and not M.is_study(study) then
    M.stop(name .. " asks for results, but its front matter has no 'recreport:' settings.")
  end
  if not stamp then M.stop(name .. " has no results." .. advice) end
  stamp = pandoc.json.decode(stamp, false)
  local fresh = M.read(M.in_project(study)):gsub("\r", ""):find(stamp.front_matter, 1, true)
  for path, modified in pairs(stamp.inputs) do
    fresh = fresh and is_unchanged(path, modified)
  end
  if not fresh then M.stop("The results of " .. name .. " are stale." .. advice) end
  return stamp
end

-- The folder of a study's pages, from the folder of the document.
function M.pages(study)
  return ((quarto.project.offset or "."):gsub("\\", "/")) .. "/" .. fresh_stamp(study).pages
end

function M.json(folder, name)
  return pandoc.json.decode(M.read(folder .. "/" .. name .. ".json"), false)
end

local SUFFIXES = { html = ".html", typst = ".pdf", docx = ".docx" }

-- Tells the post-render step that the study was rendered, and under which name. A whole book has no name of a study's.
-- Where the pre-render step asks for it, this also publishes the supplement at once.
function M.report_filled(study, format, is_whole_book)
  local stem = is_whole_book and "" or pandoc.path.split_extension(pandoc.path.filename(quarto.doc.output_file))
  M.write(M.in_project(".recreport/staged/" .. study .. ".filled"), stem .. "\n", "ab")
  local arguments = fresh_stamp(study).publish
  if not arguments then return end
  if stem ~= "" and SUFFIXES[format] then table.insert(arguments, stem .. SUFFIXES[format]) end
  pandoc.pipe("recreport", arguments, "")
end

return M
