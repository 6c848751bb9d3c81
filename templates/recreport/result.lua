-- The `result` shortcode.
local installed = dofile(quarto.utils.resolve_path("installed.lua"))

installed.refuse_study_without_filter()

local shortcodes
return {
  result = function(...)
    shortcodes = shortcodes or installed.load("result.lua") or installed.stop(installed.NO_RESULTS)
    return shortcodes.result(...)
  end,
}
