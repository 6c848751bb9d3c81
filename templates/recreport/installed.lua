-- Finds the Lua of the installed recreport, which its pre-render step copies into the project.
local M = {}

function M.stop(message)
  io.stderr:write("recreport: " .. pandoc.path.filename(quarto.doc.input_file) .. " " .. message .. "\n")
  os.exit(1)
end

-- The module of this name, or nil if no render of the project has copied it yet.
function M.load(name)
  local chunk = loadfile(pandoc.path.join({ quarto.project.directory or ".", ".recreport", "quarto", name }))
  return chunk and chunk()
end

M.NO_RESULTS = "has no results. Render it in a Quarto project that lists it, or with `recreport report`."

-- Quarto loads an extension's shortcodes for every document, but its filter only where that is listed.
-- So only the shortcode's file, by calling this, can stop a study from rendering as an empty page.
function M.refuse_study_without_filter()
  local filters = param and param("quarto-filters")
  if not filters or quarto.json.encode(filters):find("recreport.lua", 1, true) then return end
  local file = io.open(quarto.doc.input_file, "rb")
  if not file then return end
  local front_matter = file:read("a"):match("^[^\n-]*%-%-%-(.-)\n%-%-%-") or ""
  file:close()
  if front_matter:find("\nrecreport:") then
    M.stop("would have no report. The project must render it, and _quarto.yml must have `filters: [recreport]`.")
  end
end

return M
