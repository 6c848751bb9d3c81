-- Finds what the pre-render step left for this document, and refuses it when it is missing or stale.
local M = {}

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

local function is_unchanged(path, recorded)
  local found, modified = pcall(pandoc.system.times, path)
  return found and modified:sub(1, #recorded) == recorded
end

local function fresh_stamp()
  local source, root = quarto.doc.input_file, quarto.project.directory
  local name = pandoc.path.filename(source)
  local stamp = root and M.read(pandoc.path.join({
    root, ".recreport", "staged", pandoc.path.make_relative(source, root) .. ".json" }))
  local advice = " Render it in a project or under a profile that lists it, or run: recreport report " .. name
  if not stamp then M.stop(name .. " has no results." .. advice) end
  stamp = pandoc.json.decode(stamp, false)
  local fresh = M.read(source):gsub("\r", ""):find(stamp.front_matter, 1, true)
  for path, modified in pairs(stamp.inputs) do
    fresh = fresh and is_unchanged(path, modified)
  end
  if not fresh then M.stop("The results of " .. name .. " are stale." .. advice) end
  return stamp
end

function M.pages()
  return pandoc.path.join({ quarto.project.offset, fresh_stamp().pages })
end

-- Publishes the supplement now, where the pre-render step asks for that.
function M.publish(format)
  local arguments = fresh_stamp().publish
  if not arguments then return end
  table.insert(arguments, format == "typst" and ".pdf" or "." .. format)
  pandoc.pipe("recreport", arguments, "")
end

function M.json(folder, name)
  return pandoc.json.decode(M.read(pandoc.path.join({ folder, name .. ".json" })), false)
end

return M
